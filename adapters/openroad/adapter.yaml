name: openroad
summary: Place and route with OpenROAD, from a netlist to GDSII
binary: openroad
args: [-no_init, -no_splash, -exit, "{serve}"]
script: openroad.tcl
version: {args: [-version], pattern: '^(\S+)'}
checkpoint: fork
reusable: true
errors: ['^\[ERROR ', '^Error:']
tested: real
builds_on:
  adapter: opensta
  methods: [api_read_sdc, api_set_clock, api_read_spef, api_report_timing, api_signoff_timing,
            api_report_constraint, api_describe, api_report_power, api_write_power]
methods:
  api_load_design:
    summary: Read a kit, and a netlist or a saved layout
    details: An instance holds one design. Give it constraints next, with api_read_sdc or api_set_clock.
    effect: state
    revision: 2
    long: true
    params:
      pdk: {type: string, required: true}
      netlist: {type: string, file: read}
      top: {type: string, minLength: 1, description: With netlist}
      db: {type: string, file: read, description: "In place of netlist, a file from api_save_db"}
      corners: &list {type: array, items: {type: string}, description: All of the kit's by default}
      lef: &macro_files {<<: *list, file: read, description: "Of macros, beside the kit's"}
      libs: *macro_files
      threads: {type: integer, minimum: 1, maximum: 1024, description: The cores that the instance may use by default}
    returns:
      top: {type: string}
      corners: &names {type: array, items: {type: string}}
      lef: {<<: *names, description: The kit's and the macros'}
      cell_count: {type: integer}
      cell_area: {type: number}
  api_run_apr:
    summary: Run one stage, and give the figures after it
    details: >-
      The stages come in the order listed. opt and fill may be left out, and route runs
      global_route if that has not run. opt and route may be repeated; to run another stage again,
      roll back to a checkpoint.
    effect: state
    revision: 2
    long: true
    params:
      stage: {type: string, enum: [floorplan, place, cts, opt, global_route, route, fill, extract], required: true}
      utilization: {type: number, minimum: 0.01, maximum: 1, description: "For floorplan; 0.5 by default"}
      aspect_ratio: {type: number, minimum: 0.01, maximum: 100, description: "For floorplan, height by width"}
      margin: {type: number, minimum: 0, description: "For floorplan, in um from the core to the die's edge"}
      die_area_um: {type: array, items: {type: number}, minItems: 4, maxItems: 4, description: "For floorplan, in place of utilization: x1, y1, x2, y2"}
      core_area_um: {type: array, items: {type: number}, minItems: 4, maxItems: 4, description: With die_area_um}
      pins:
        type: object
        description: For floorplan, the ports on each edge in their order, as names or glob patterns
        properties: {left: *names, right: *names, top: *names, bottom: *names}
      macro_placement:
        type: object
        description: For floorplan, by instance. Other macros are placed automatically
        additionalProperties:
          type: object
          properties:
            x_um: {type: number, required: true}
            y_um: {type: number, required: true}
            orientation: {type: string, enum: [R0, R90, R180, R270, MX, MY, MXR90, MYR90], default: R0}
      macro_halo_um: {type: number, minimum: 0, description: For floorplan}
      stripe_width_um: {type: number, minimum: 0.001, description: "For floorplan, of the power grid, in place of the kit's"}
      stripe_pitch_um: {type: number, minimum: 0.01, description: For floorplan}
      min_layer: {type: string, description: "For floorplan, the lowest layer for signals"}
      max_layer: {type: string, description: For floorplan}
      layer_adjustment: {type: number, minimum: 0, maximum: 1, description: "For floorplan, the share of tracks that global routing leaves free"}
      density: {type: number, minimum: 0.01, maximum: 1, description: For place}
      density_addon: {type: number, minimum: 0, maximum: 1, description: "For place, in place of density: how far from the least density towards 1"}
      buffer_ports: {type: boolean, description: "For place; true by default"}
      setup_margin_ns: {type: number, description: "For opt, global_route and route: slack to aim for"}
      hold_margin_ns: {type: number, description: Likewise}
      seed: {type: integer, minimum: 0, maximum: 2147483647, description: For place and route}
      metal_fill: {type: boolean, description: "For fill: also fill the metal layers, by the kit's rules"}
      extra_tcl: {type: string, needs: script, description: Runs before the stage}
    returns:
      stage: {type: string}
      elapsed_s: {type: number}
      <<: &figures
        stages_done: {type: integer}
        cell_count: {type: integer, description: Without fill}
        cell_area: {type: number}
        utilization: {type: number}
        die_um: {type: array, items: {type: number}, description: Width and height}
        wns: {type: number}
        tns: {type: number}
        hold_wns: {type: number}
        parasitics: {type: string, enum: [none, placement, global_routing, extracted], description: What the slacks rest on}
        wirelength_um: {type: number}
        drc_violations: {type: integer}
        antenna_violations: {type: integer}
  api_report_qor:
    summary: The figures of the layout as it is, with a verdict on its timing
    effect: none
    returns:
      <<: *figures
      verdict: &verdict {type: string, enum: [pass, fail, unknown]}
      reason: {type: string}
  api_report_congestion:
    summary: How full the routing layers are, and where
    details: Before global_route, it routes a copy of the placed design.
    effect: none
    long: true
    params:
      limit: {type: integer, default: 5, minimum: 0, maximum: 1000, description: How many of the fullest places to list}
    returns:
      overflow: {type: number, description: Wires beyond the capacity}
      layers:
        type: array
        items:
          type: object
          properties: {name: {type: string}, usage: {type: number}, overflow: {type: number}}
      hot_spots:
        type: array
        items:
          type: object
          properties:
            place: &box {type: array, items: {type: number}, minItems: 4, maxItems: 4}
            usage: {type: number, description: Of all layers together}
            overflow: {type: number}
  api_check_drc:
    summary: The router's own check of design rules, opens and antennas, which is no sign-off
    effect: none
    returns:
      verdict: *verdict
      reason: {type: string}
      drc_violations: {type: integer}
      antenna_violations: {type: integer}
  api_draw_layout:
    summary: Draw the layout, or a window of it, with the router's violations marked
    details: Needs KLayout.
    effect: files
    long: true
    params:
      picture: {type: string, default: layout.png, file: write}
      window: {<<: *box, description: "x1, y1, x2, y2 in um"}
      around: {type: string, description: "In place of window, an instance, pin or net to mark and show"}
    returns:
      picture: {type: string}
      window: *box
  api_size_cell:
    summary: Give an instance another cell of the same function, legalize and reroute
    effect: state
    revision: 2
    long: true
    params:
      instance: {type: string, required: true}
      cell: {type: string, required: true}
      reroute: &reroute {type: boolean, default: true, description: "False leaves the routing of several changes to one stage route"}
    returns:
      instance: {type: string}
      cell: {type: string}
      previous: {type: string}
      <<: *figures
  api_insert_buffer:
    summary: Put a buffer before an input pin or after a driver, legalize and reroute
    effect: state
    revision: 2
    long: true
    params:
      pin: {type: string, required: true}
      cell: {type: string, required: true}
      except: {type: string, description: A load that stays on the driver}
      reroute: *reroute
    returns:
      instance: {type: string}
      cell: {type: string}
      loads: {type: integer}
      <<: *figures
  api_run_ir_analysis:
    summary: Static voltage drop on the power grid, at every corner, judged against a limit
    details: The supply is ideal at the block's supply pins.
    effect: none
    long: true
    params:
      net: {type: string, description: Both of the kit's supply nets by default}
      voltage: {type: number, minimum: 0.01, description: The kit's by default}
      max_drop_v: {type: number, minimum: 0.000001, description: "On each net; 5% of the voltage by default"}
      activity: {type: number, minimum: 0, maximum: 2, description: "Toggles of each input in a clock cycle; 0.1 by default"}
    returns:
      verdict: *verdict
      reason: {type: string}
      worst_ir_drop_v: {type: number}
      power_w: {type: number}
  api_save_db: &write
    summary: Save the layout, without its constraints, for api_load_design or OpenROAD itself
    effect: files
    params: &path
      path: {type: string, required: true, file: write}
    returns:
      path: {type: string}
  api_write_def: {<<: *write, summary: Write the layout as DEF}
  api_write_netlist: {<<: *write, summary: "Write the gate-level Verilog, without taps and fill"}
  api_write_cdl: {<<: *write, summary: "Write the netlist with the kit's transistors, for LVS"}
  api_write_spef:
    summary: Write the extracted parasitics
    details: A corner whose extraction rules differ from the first's gets a file of its own, beside path.
    effect: files
    params: *path
    returns:
      path: {type: string}
      by_corner: {type: object, additionalProperties: {type: string}}
  api_write_gds:
    summary: Write the layout as GDSII, with the layouts of its cells
    details: Needs KLayout.
    effect: files
    long: true
    params:
      <<: *path
      merge: {<<: *list, file: read, description: GDSII of macros}
    returns:
      path: {type: string}
      not_covered: *names
  api_get_design_state:
    summary: What has been loaded and run
    effect: none
    returns:
      design: {type: object, properties: {top: {type: string}, netlist: {type: string}}}
      pdk: {type: string}
      corners: *names
      sdc: *names
      stage_history:
        type: array
        items: {type: object, properties: {stage: {type: string}, elapsed_s: {type: number}}}
