# From a netlist to a finished layout that is proven equal to it. Each group saves the layout, and
# the next loads it in a new instance, so a run that is cancelled or changed repeats only the groups
# that it must.
takes:
  netlist: design_path[0] # an expression
params:
  aspect_ratio: {type: number, description: "For openroad, like those that follow: height by width"}
  core_margin_um: {type: number, description: From the core to the die's edge}
  die_area_um: &box {type: array, items: {type: number}, minItems: 4, maxItems: 4, description: "In place of utilization: x1, y1, x2, y2"}
  core_area_um: {<<: *box, description: With die_area_um}
  pins: {type: object, additionalProperties: {type: array, items: {type: string}}, description: "The ports on the left, right, top and bottom, in their order"}
  macro_lef: &macro_files {type: array, items: {type: string}, file: read, description: Of the macros of macro_libs}
  macro_gds: *macro_files
  macro_placement: {type: object, additionalProperties: {type: object, additionalProperties: true}, description: "By instance: x_um, y_um and orientation"}
  macro_halo_um: {type: number}
  min_layer: {type: string, description: The lowest layer for signals}
  max_layer: {type: string}
  layer_adjustment: {type: number, description: The share of tracks that global routing leaves free}
  density: {type: number, description: Of the placement}
  density_addon: {type: number, description: "In place of density: how far from the least density towards 1"}
  buffer_ports: {type: boolean, description: True by default}
  setup_margin_ns: &margin {type: number, description: The slack to aim for}
  hold_margin_ns: *margin
  metal_fill: {type: boolean, description: Fill the metal layers too}
  threads: {type: integer, description: The instance's cores by default}
needs:
  ? >-
    apr_tool == 'openroad' or not (aspect_ratio or core_margin_um or die_area_um or core_area_um or
    pins or macro_lef or macro_gds or macro_placement or macro_halo_um or min_layer or max_layer or
    layer_adjustment or density or density_addon or buffer_ports != null or setup_margin_ns or
    hold_margin_ns or metal_fill or threads)
  : the parameters from aspect_ratio to threads are for a run whose apr_tool is openroad

stage:
  - name: to_placed
    kit: [{pdk: "${pdk}", needs: [physical.site, physical.rcx_rules, physical, lef, supply.power, supply.ground]}]
    reuse: true
    stage:
      - {name: netlist_design, use: openroad_design, with: {as: unplaced, netlist: "($(netlist))"}}
      - name: floorplanning
        call: api_run_apr
        args:
          stage: floorplan
          utilization: ${utilization}
          aspect_ratio: ${aspect_ratio}
          margin: ${core_margin_um}
          die_area_um: ${die_area_um}
          core_area_um: ${core_area_um}
          pins: ${pins}
          macro_placement: ${macro_placement}
          macro_halo_um: ${macro_halo_um}
          stripe_width_um: ${stripe_width_um}
          stripe_pitch_um: ${stripe_pitch_um}
          min_layer: ${min_layer}
          max_layer: ${max_layer}
          layer_adjustment: ${layer_adjustment}
      - name: placement
        call: api_run_apr
        args: {stage: place, density: "${density}", density_addon: "${density_addon}", buffer_ports: "${buffer_ports}", seed: "${seed}"}
      - {name: placed_db, call: api_save_db, args: {path: apr/placed.odb}}

  - name: to_clocked
    reuse: true
    stage:
      - {name: placed_design, use: openroad_design, with: {as: placed, netlist: "null", db: placed_db.path}}
      - {name: cts, call: api_run_apr, args: {stage: cts}}
      - name: timing_repair
        call: api_run_apr
        args: {stage: opt, <<: &margins {setup_margin_ns: "${setup_margin_ns}", hold_margin_ns: "${hold_margin_ns}"}}
      - {name: clocked_db, call: api_save_db, args: {path: apr/clocked.odb}}

  - name: to_routed
    reuse: true
    stage:
      - {name: clocked_design, use: openroad_design, with: {as: clocked, netlist: "null", db: clocked_db.path}}
      - {name: routing, call: api_run_apr, args: {stage: route, seed: "${seed}", <<: *margins}}
      - {name: routing_check, call: api_check_drc}
      - {name: routed_db, call: api_save_db, args: {path: apr/routed.odb}}

  - name: to_finished
    reuse: true
    stage:
      - {name: routed_design, use: openroad_design, with: {as: routed, netlist: "null", db: routed_db.path}}
      - {name: filling, call: api_run_apr, args: {stage: fill, metal_fill: "${metal_fill}"}}
      - {name: extraction, call: api_run_apr, args: {stage: extract}}
      - {name: final_db, call: api_save_db, args: {path: apr/layout.odb}, artifacts: {db: apr/layout.odb}}
      - {name: final_def, call: api_write_def, args: {path: apr/layout.def}, artifacts: {def: apr/layout.def}}
      - {name: final_netlist, call: api_write_netlist, args: {path: apr/netlist.v}, artifacts: {netlist: apr/netlist.v}}
      - {name: final_spef, call: api_write_spef, args: {path: apr/layout.spef}, artifacts: {spef: apr/layout.spef}}
      - {name: final_cdl, when: pv_tool == 'klayout' and run_lvs, call: api_write_cdl, args: {path: apr/netlist.cdl}}
      - name: final_gds
        when: write_gds
        call: api_write_gds
        args: {path: apr/layout.gds, merge: "${macro_gds}"}
        artifacts: {gds: apr/layout.gds}

  - name: layout_proof
    agent: synthesis
    instance: prover
    reuse: true
    stage:
      - {name: proof_library, call: api_read_liberty, args: {pdk: "${pdk}"}}
      - {name: proof_macros, for_each: macro_libs, judge: false, call: api_read_liberty, args: {path: "${item}"}}
      - name: layout_equivalence
        call: api_check_equivalence
        args: {path: "${final_netlist.path}", reference: "${$(netlist)}", top: "${top}"}
