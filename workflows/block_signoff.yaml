description: From RTL through scan, place and route to timing, DRC, LVS, IR drop, heat and crosstalk
params:
  design_path: {type: array, items: {type: string}, required_without: filelist, file: read, description: "The RTL; without synthesis, the netlist"}
  clock_port: {type: string, default: clk, description: A design without registers needs none}
  sdc: {type: string, file: read, description: "In place of the clock. It must cover scan_in*, scan_out* and scan_enable too"}

  synthesis_tool: {type: string, enum: [yosys, dc, genus, none], default: yosys}
  apr_tool:
    type: string
    enum: [qflow, openroad, innovus, icc2, none]
    default: qflow
    default_if: [{when: "kit.physical and ('openroad' in installed or not kit.decks.qflow)", value: openroad}]
    description: openroad by default, where it is installed and the kit describes its layout
  dft_tool:
    type: string
    enum: [dft, dc, genus, none]
    default: dft
    default_if:
      - {when: apr_tool == 'openroad' and not kit.verilog, value: none, reason: "scan, as the kit has no Verilog models of its cells"}
  sta_tool: {type: string, enum: [opensta, primetime, none], default: opensta}
  write_gds:
    type: boolean
    default: true
    default_if:
      - {when: apr_tool != 'openroad', value: true}
      - {when: not (kit.physical.gds and kit.physical.gds_technology), value: false, reason: "GDSII, DRC and LVS, as the kit has no cell layouts or no KLayout technology"}
      - {when: "not ('klayout' in installed)", value: false, reason: "GDSII, DRC and LVS, as KLayout is not installed"}
    description: For openroad
  pv_tool:
    type: string
    enum: [magic, klayout, calibre, none]
    default: magic
    default_if:
      - {when: apr_tool != 'openroad' or kit.decks.magic, value: magic}
      - {when: not write_gds, value: none, reason: "DRC and LVS, as no GDSII is written"}
      - {when: not kit.decks.klayout, value: none, reason: "DRC and LVS, as the kit has no deck"}
      - {when: "true", value: klayout}
    description: With magic come netgen and klayout; klayout alone runs the kit's decks on openroad's GDSII
  run_lvs:
    type: boolean
    default: true
    default_if:
      - {when: pv_tool != 'klayout', value: true}
      - {when: not (kit.decks.klayout_lvs and kit.physical.cdl), value: false, reason: "LVS, as the kit has no KLayout deck with a CDL that it can read"}
      - {when: macro_lef, value: false, reason: "LVS, as the macros have no transistor netlist"}
    description: For klayout
  irem_tool:
    type: string
    enum: [irem, openroad, voltus, redhawk_sc, none]
    default: irem
    default_if: [{when: apr_tool == 'openroad', value: openroad}]
  thermal_tool: {type: string, enum: [thermal, voltus, redhawk_sc, none], default: thermal}
  sipi_tool:
    type: string
    enum: [sipi, voltus, redhawk_sc, none]
    default: sipi
    default_if:
      - {when: apr_tool == 'openroad' and not kit.decks.magic, value: none, reason: "crosstalk, as the kit has no Magic deck"}

  def_file: &given {type: string, file: read, description: "Of a finished layout, when apr_tool is none"}
  spef: &by_corner {type: [string, array, object], file: read, description: "Of a finished layout: files, or a map of them by corner"}
  sdf: *by_corner
  gds: *given

  utilization: {type: number}
  seed: {type: integer, description: Of qflow's and openroad's placement}
  stripe_width_um: &stripe {type: number, description: Of qflow's and openroad's power stripes; the PDK's by default}
  stripe_pitch_um: *stripe
  activity: {type: number, description: Toggles of each input in a clock cycle}
  ambient_c: {type: number}
  theta_c_per_w: {type: number, description: From the die to ambient}
  min_coverage: &limit {type: number, description: A limit; the tool's own by default}
  max_ir_drop_v: *limit
  max_temperature_c: *limit
  max_noise_v: *limit

  libs: &kit_files {type: array, items: {type: string}, file: read, description: For commercial tools}
  lef: *kit_files
  ndm_libs: *kit_files
  cell_gds: *kit_files
  db_libs: {<<: *kit_files, description: "For dc and primetime, if they cannot take libs"}
  corner_libs:
    type: object
    additionalProperties: {type: array, items: {type: string}}
    file: read
    description: "For primetime, the libraries of each corner to time, by its name"
  tech_tf: &kit_file {type: string, file: read, description: For commercial tools}
  qrc_tech: *kit_file
  layer_map: *kit_file
  pads: &for_redhawk {<<: *kit_file, description: "For redhawk_sc, which takes clock_period_ns beside sdc"}
  timing_windows: *for_redhawk
  drc_runset: &runset {type: string, description: One of the site's for calibre}
  lvs_runset: *runset
needs:
  not (sdc and clock_period_ns) or 'redhawk_sc' in [irem_tool, thermal_tool, sipi_tool]:
    give clock_period_ns or sdc, not both
  ? >-
    (sdc and libs) or (synthesis_tool in ['yosys', 'none'] and dft_tool in ['dft', 'none'] and
    apr_tool in ['qflow', 'openroad', 'none'] and sta_tool != 'primetime' and
    irem_tool in ['irem', 'openroad', 'none'] and
    thermal_tool in ['thermal', 'none'] and sipi_tool in ['sipi', 'none'])
  : a commercial tool needs sdc and libs
  synthesis_tool != 'none' or (design_path and not design_path[1]): without synthesis, design_path is one netlist
  synthesis_tool == 'yosys' or not (filelist or defines or parameters or dont_use or flatten != null):
    filelist, defines, parameters, flatten and dont_use are for a run whose synthesis_tool is yosys
  flatten != false or (dft_tool != 'dft' and apr_tool != 'qflow'): dft and qflow work on a flat netlist; leave flatten out
  not libs or not (corners or macro_libs): libs takes the place of the kit's corners and of macro_libs
  not sdc_env or not libs: commercial tools take no sdc_env; set the values in the SDC file
  sta_tool != 'primetime' or not sdf: sdf is for opensta
  sta_tool == 'primetime' or not corner_libs: corner_libs is for primetime
  not (spef.* or spef[1]) or not ((sta_tool == 'primetime' and (spef[1] or not corner_libs)) or irem_tool in ['voltus', 'redhawk_sc'] or thermal_tool in ['voltus', 'redhawk_sc'] or sipi_tool in ['voltus', 'redhawk_sc']):
    a commercial tool takes one spef, or primetime one for each of corner_libs
  apr_tool == 'none' or not (def_file or spef or sdf or gds): def_file, spef, sdf and gds are for a run whose apr_tool is none
  apr_tool != 'none' or not (def_file or spef or sdf or gds) or (synthesis_tool == 'none' and dft_tool == 'none'):
    a finished layout goes with its own netlist; set synthesis_tool and dft_tool to none
  apr_tool in ['qflow', 'openroad', 'innovus'] or spef or ((sdf or sta_tool == 'none') and irem_tool == 'none' and thermal_tool == 'none'):
    sta, irem and thermal need parasitics; give spef, or qflow, openroad or innovus as apr_tool, or set their tools to none
  apr_tool != 'none' or def_file or (pv_tool != 'magic' and irem_tool == 'none' and thermal_tool == 'none' and sipi_tool == 'none'):
    pv, irem, thermal and sipi need a layout; give def_file or an apr_tool, or set their tools to none
  pv_tool != 'calibre' or ((gds or apr_tool in ['innovus', 'icc2'] or (apr_tool == 'openroad' and write_gds)) and drc_runset and lvs_runset):
    calibre needs drc_runset, lvs_runset, and gds or an apr_tool that writes it
  (not stripe_width_um) == (not stripe_pitch_um): give both stripe_width_um and stripe_pitch_um
  apr_tool in ['qflow', 'openroad'] or not (seed or stripe_width_um): seed and the stripes are for qflow and openroad
  apr_tool != 'openroad' or not libs: openroad takes the kit's libraries and macro_libs, not libs
  irem_tool != 'openroad' or apr_tool == 'openroad': openroad analyses only a layout that it has made
  pv_tool != 'klayout' or (apr_tool == 'openroad' and write_gds): klayout checks the GDSII that openroad writes

instances:
  synthesizer: {tool: "${synthesis_tool}"}
  tester: {tool: "${dft_tool}"}
  router: {tool: "${apr_tool}"}
  prover: {tool: yosys}
  timer: {tool: "${sta_tool}"}
  magic: {tool: magic}
  netgen: {tool: netgen}
  klayout: {tool: klayout}
  calibre: {tool: calibre}
  power: {tool: opensta}
  rail: {tool: "${irem_tool}"}
  heat: {tool: "${thermal_tool}"}
  noise: {tool: "${sipi_tool}"}

stage:
  - name: synthesis
    when: synthesis_tool != 'none'
    agent: synthesis
    instance: synthesizer
    reuse: true
    judge: true
    stage:
      - name: with_yosys
        when: synthesis_tool == 'yosys'
        use: synthesis
        with: {libs: libs, netlist: synthesis/netlist.v, read_cells: synthesis_library, load_rtl: read_rtl, write_netlist: synthesis_netlist}
      - name: with_vendor
        when: synthesis_tool != 'yosys'
        stage:
          - {name: vendor_library, for_each: "(synthesis_tool == 'dc' and db_libs) or libs", call: api_read_liberty, args: {path: "${item}"}}
          - {name: vendor_rtl, call: api_load_design, args: {paths: "${design_path}", top: "${top}", includes: "${includes}"}}
          - {name: synthesis_sdc, call: api_read_sdc, args: {path: "${sdc}"}}
          - {name: vendor_synthesize, call: api_run_synthesis, args: {effort: "${effort}"}}
          - {name: vendor_netlist, call: api_write_netlist, args: {path: synthesis/netlist.v}}
      - name: synthesis_check
        choose:
          - {when: synthesis_tool == 'yosys', call: api_check_equivalence, args: {path: synthesis/netlist.v}}
          - {call: api_report_qor}

  - name: dft
    when: dft_tool != 'none'
    kit: [{when: dft_tool == 'dft', pdk: "${pdk}", needs: [libraries]}]
    agent: dft
    instance: tester
    reuse: true
    judge: true
    stage:
      - name: dft_library
        for_each: (dft_tool == 'dc' and db_libs) or (dft_tool != 'dft' and libs) or [null]
        call: api_read_liberty
        choose:
          - {when: dft_tool == 'dft', args: {pdk: "${pdk}"}}
          - {args: {path: "${item}"}}
      - {name: dft_load, call: api_load_design, args: {path: "${(synthesis_netlist or vendor_netlist).path or design_path[0]}", top: "${top}"}}
      - name: dft_prepare
        when: dft_tool != 'dft'
        stage:
          - {name: dft_sdc, call: api_read_sdc, args: {path: "${sdc}"}}
          - {name: dft_map, call: api_run_synthesis}
      - {name: scan, call: api_insert_scan, args: {scan_enable: scan_enable}}
      - {name: dft_netlist, call: api_write_netlist, args: {path: dft/netlist.v}}
      - name: atpg
        call: api_run_atpg
        choose:
          - when: dft_tool == 'dft'
            args: {target_coverage: "${min_coverage}", path: dft/patterns.json}
            artifacts: {patterns: dft/patterns.json}
          - args: {target_coverage: "${min_coverage}"}

  - name: apr
    when: apr_tool != 'none'
    kit: [{when: apr_tool == 'qflow', pdk: "${pdk}", needs: [decks.qflow, decks.graywolf, lef, supply.power, supply.ground]}]
    agent: apr
    instance: router
    judge: true
    stage:
      - name: with_openroad
        when: apr_tool == 'openroad'
        use: openroad_layout
        with: {netlist: "dft_netlist.path or (synthesis_netlist or vendor_netlist).path or design_path[0]"}
      - name: with_other_router
        when: apr_tool != 'openroad'
        reuse: true
        stage:
          - name: apr_load
            call: api_load_design
            choose:
              - when: apr_tool == 'qflow'
                args:
                  <<: &gates {netlist: "${dft_netlist.path or (synthesis_netlist or vendor_netlist).path or design_path[0]}", top: "${top}"}
                  pdk: ${pdk}
              - when: apr_tool == 'innovus'
                args: {<<: *gates, lef: "${lef}", libs: "${libs}", qrc_tech: "${qrc_tech}"}
              - args: {<<: *gates, lib_name: signoff, tech_tf: "${tech_tf}", ndm_libs: "${ndm_libs}"}
          - name: prepare
            when: apr_tool != 'qflow'
            stage:
              - {name: apr_sdc, call: api_read_sdc, args: {path: "${sdc}"}}
              - {name: floorplan, call: api_run_apr, args: {stage: floorplan, utilization: "${utilization}"}}
          - name: power_grid
            when: stripe_width_um or apr_tool != 'qflow'
            call: api_build_pdn
            args: {width_um: "${stripe_width_um}", pitch_um: "${stripe_pitch_um}"}
          - name: place
            call: api_run_apr
            choose:
              - {when: apr_tool == 'qflow', args: {stage: place, utilization: "${utilization}", seed: "${seed}"}}
              - {args: {stage: "${(apr_tool == 'icc2' and 'place_opt') or 'place'}"}}
          - name: clock_tree
            when: apr_tool != 'qflow'
            call: api_run_apr
            args: {stage: "${(apr_tool == 'icc2' and 'clock_opt') or 'cts'}"}
          - {name: route, call: api_run_apr, args: {stage: "${(apr_tool == 'icc2' and 'route_opt') or 'route'}"}}
          - {name: optimize, when: apr_tool == 'innovus', call: api_run_apr, args: {stage: opt}}
          - {name: route_check, when: apr_tool != 'qflow', call: api_check_drc}
          - {name: routed_def, call: api_write_def, args: {path: apr/layout.def}, artifacts: {def: apr/layout.def}}
          - {name: routed_netlist, call: api_write_netlist, args: {path: apr/netlist.v}, artifacts: {netlist: apr/netlist.v}}
          - {name: routed_spef, when: apr_tool != 'icc2', call: api_write_spef, args: {path: apr/layout.spef}, artifacts: {spef: apr/layout.spef}}
          - name: routed_gds
            when: apr_tool != 'qflow'
            call: api_write_gds
            artifacts: {gds: apr/layout.gds}
            args: {path: apr/layout.gds, layer_map: "${layer_map}", merge: "${cell_gds}"}

  # Each check loads the written files in an instance of its own.
  - name: signoff
    parallel:
      - name: sta
        when: sta_tool != 'none'
        agent: sta
        instance: timer
        reuse: true
        judge: true
        stage:
          - name: with_opensta
            when: sta_tool == 'opensta'
            use: timing_signoff
            with:
              libs: libs
              netlists: &netlists "[(routed_netlist or final_netlist).path or design_path[0]]"
              spef: &spefs routed_spef.path or final_spef.by_corner or spef
              sdf: sdf
              has_clock_tree: "true"
              as: sta
              setup: setup
              hold: hold
              verdict: timing
          - name: with_primetime
            when: sta_tool == 'primetime'
            stage:
              - name: primetime_timing
                call: api_time_corners
                args:
                  path: &netlist "${(routed_netlist or final_netlist).path or design_path[0]}"
                  top: ${top}
                  sdc: ${sdc}
                  libs: ${(not corner_libs and (db_libs or libs)) or null}
                  corner_libs: ${corner_libs}
                  spef: ${(routed_spef or final_spef).path or spef[0] or (not spef.* and spef) or null}
                  corner_spef: ${(not spef[0] and spef.* and spef) or null}

      - name: pv
        when: pv_tool != 'none'
        agent: pv
        judge: true
        stage:
          - name: with_calibre
            when: pv_tool == 'calibre'
            instance: calibre
            reuse: true
            stage:
              - name: calibre_drc
                call: api_run_drc
                args: {runset: "${drc_runset}", layout: &gds "${(routed_gds or final_gds).path or gds}", top: "${top}"}
              - {name: calibre_lvs, call: api_run_lvs, args: {runset: "${lvs_runset}", layout: *gds, source: *netlist, top: "${top}"}}
          - name: with_kit_decks
            when: pv_tool == 'klayout'
            kit: [{pdk: "${pdk}", needs: [decks.klayout]}, {when: run_lvs, pdk: "${pdk}", needs: [decks.klayout_lvs]}]
            instance: klayout
            reuse: true
            stage:
              - name: deck_drc
                call: api_run_drc
                args: {layout: *gds, top: "${top}", pdk: "${pdk}", max_violations: 100, report: pv/drc.lyrdb, picture: pv/layout.png}
                artifacts: {layout: pv/layout.png}
                not_covered: ["${final_gds.not_covered[0]}"]
              - name: deck_lvs
                when: run_lvs
                call: api_run_lvs
                args: {layout: *gds, source: "${final_cdl.path}", top: "${top}", pdk: "${pdk}", report: pv/lvs.lvsdb}
          - name: with_magic
            when: pv_tool == 'magic'
            kit: [{pdk: "${pdk}", needs: [decks.magic, decks.netgen, decks.klayout or layers, lef, supply.power, supply.ground]}]
            instance: magic
            reuse: true
            stage:
              - {name: pv_load, call: api_load_design, args: {path: &def "${(routed_def or final_def).path or def_file}", top: "${top}", pdk: "${pdk}"}}
              - {name: drc, call: api_run_drc, args: {max_violations: 100}}
              - {name: extract, call: api_extract, args: {path: pv/layout.spice}}
              - {name: stream_out, call: api_write_gds, args: {path: pv/layout.gds}, artifacts: {gds: pv/layout.gds}}
          - name: from_magic
            when: pv_tool == 'magic'
            parallel:
              - name: with_netgen
                instance: netgen
                reuse: true
                stage:
                  - name: lvs
                    call: api_run_lvs
                    args: {layout: pv/layout.spice, source: *netlist, top: "${top}", pdk: "${pdk}", report: pv/lvs.rpt}
              - name: with_klayout
                instance: klayout
                reuse: true
                stage:
                  - name: gds_drc
                    call: api_run_drc
                    args:
                      layout: pv/layout.gds
                      top: ${top}
                      pdk: ${pdk}
                      marks: ${drc.violations}
                      max_violations: 100
                      report: pv/drc.lyrdb
                      picture: pv/layout.png
                    artifacts: {layout: pv/layout.png}

      - name: from_power
        stage:
          - name: power
            when: irem_tool == 'irem' or thermal_tool == 'thermal'
            agent: sta
            instance: power
            reuse: true
            stage:
              - {name: power_libraries, use: timing_libraries, with: {as: power, libs: libs}}
              - name: power_design
                use: timing_design
                with: {as: power, netlists: *netlists, spef: *spefs}
              - name: cell_power
                call: api_write_power
                args: {path: power/cells.csv, corner: "${power_library.corner}", activity: "${activity}"}
          - name: with_power
            parallel:
              - name: irem
                when: irem_tool != 'none'
                kit:
                  - {when: irem_tool == 'irem', pdk: "${pdk}", needs: [supply.voltage, supply.power, supply.ground, supply.max_ma_per_um, supply.max_ma_per_cut]}
                  - {when: irem_tool == 'irem' and not lef, pdk: "${pdk}", needs: [lef]}
                agent: irem
                instance: rail
                reuse: true
                judge: true
                stage:
                  - name: on_own_grid
                    when: irem_tool == 'openroad'
                    stage:
                      - {name: final_design, use: openroad_design, with: {as: grid, db: final_db.path}}
                      - {name: grid_parasitics, for_each: final_spef.by_corner, call: api_read_spef, args: {path: "${item.value}", corner: "${item.key}"}}
                      - name: grid_drop
                        call: api_run_ir_analysis
                        args: {max_drop_v: "${max_ir_drop_v}", activity: "${activity}"}
                        not_covered: [electromigration]
                  - name: irem_load
                    when: irem_tool != 'openroad'
                    call: api_load_design
                    choose:
                      - when: irem_tool == 'irem'
                        args: &open_die {def_file: *def, top: "${top}", pdk: "${pdk}", lef: "${lef or (macro_lef and unplaced_load.lef)}", power_map: power/cells.csv}
                      - when: irem_tool == 'redhawk_sc'
                        args: &redhawk_die
                          <<: &die {def_file: *def, top: "${top}", lef: "${lef}", libs: "${libs}", spef: "${(routed_spef or final_spef).path or spef[0] or spef}"}
                          pads: ${pads}
                          timing_windows: ${timing_windows}
                          clock_period_ns: ${clock_period_ns}
                      - args: &voltus_die {<<: *die, netlist: *netlist, qrc_tech: "${qrc_tech}"}
                  - {name: irem_sdc, when: irem_tool == 'voltus', call: api_read_sdc, args: {path: "${sdc}"}}
                  - name: ir_drop
                    when: irem_tool != 'openroad'
                    call: api_run_ir_analysis
                    choose:
                      - when: irem_tool == 'irem'
                        args: {max_drop_v: "${max_ir_drop_v}", map: irem/ir_drop.png}
                        artifacts: {ir_drop: irem/ir_drop.png}
                      - args: {max_drop_v: "${max_ir_drop_v}"}
                  - {name: em, when: irem_tool != 'openroad', call: api_run_em_analysis}
              - name: thermal
                when: thermal_tool != 'none'
                kit: [{when: thermal_tool == 'thermal' and not lef, pdk: "${pdk}", needs: [lef]}]
                agent: thermal
                instance: heat
                reuse: true
                judge: true
                stage:
                  - name: thermal_load
                    call: api_load_design
                    choose:
                      - {when: thermal_tool == 'thermal', args: *open_die}
                      - {when: thermal_tool == 'redhawk_sc', args: *redhawk_die}
                      - {args: *voltus_die}
                  - {name: thermal_sdc, when: thermal_tool == 'voltus', call: api_read_sdc, args: {path: "${sdc}"}}
                  - name: temperature
                    call: api_run_thermal_analysis
                    choose:
                      - when: thermal_tool == 'thermal'
                        args:
                          <<: &heat_limits {ambient_c: "${ambient_c}", max_temperature_c: "${max_temperature_c}"}
                          theta_c_per_w: ${theta_c_per_w}
                          map: thermal/temperature.png
                        artifacts: {temperature: thermal/temperature.png}
                      - args: *heat_limits

      - name: sipi
        when: sipi_tool != 'none'
        kit:
          - {when: sipi_tool == 'sipi', pdk: "${pdk}", needs: [decks.magic, supply.voltage]}
          - {when: sipi_tool == 'sipi' and not lef, pdk: "${pdk}", needs: [lef]}
        agent: sipi
        instance: noise
        reuse: true
        judge: true
        stage:
          - name: sipi_load
            call: api_load_design
            choose:
              - {when: sipi_tool == 'sipi', args: {def_file: *def, top: "${top}", pdk: "${pdk}", lef: "${lef}", libs: "${libs}"}}
              - {when: sipi_tool == 'redhawk_sc', args: *redhawk_die}
              - {args: *voltus_die}
          - {name: sipi_sdc, when: sipi_tool == 'voltus', call: api_read_sdc, args: {path: "${sdc}"}}
          - name: noise
            args: {max_noise_v: "${max_noise_v}"}
            choose:
              - {when: sipi_tool == 'sipi', call: api_run_crosstalk_analysis}
              - {call: api_analyze_ssn}

table:
  synthesis:
    cells: ${synthesize.cell_count or synthesis_check.cell_count}
    area: ${synthesis_check.cell_area or synthesize.cell_area}
  dft: {scanned_registers: "${scan.scanned_registers}", coverage: "${atpg.coverage}", reason: "${reasons.dft_tool}"}
  apr:
    width_um: ${(route or routing).die_um[0]}
    height_um: ${(route or routing).die_um[1]}
    failed_nets: ${route.failed_nets}
  sta:
    setup_wns_ns: &wns ${(timing or primetime_timing).wns}
    hold_wns_ns: &hold_wns ${(timing or primetime_timing).hold_wns}
  pv:
    drc_violations: ${(calibre_drc or deck_drc or drc).violations_total}
    gds_violations: ${gds_drc.violations_total}
    lvs_errors: ${(calibre_lvs or deck_lvs or lvs).violations_total}
    reason: ${reasons.write_gds or reasons.pv_tool or reasons.run_lvs}
  irem:
    power_w: ${grid_drop.power_w or cell_power.total}
    ir_drop_v: ${(ir_drop or grid_drop).worst_ir_drop_v}
    em_ratio: ${em.worst_em_ratio}
    estimate: ${irem_tool == 'irem'}
  thermal: {peak_c: "${temperature.peak_temperature_c}", estimate: "${thermal_tool == 'thermal'}"}
  sipi: {noise_v: "${noise.worst_noise_v}", estimate: "${sipi_tool == 'sipi'}", reason: "${reasons.sipi_tool}"}

metrics:
  wns: *wns
  tns: ${(timing or primetime_timing).tns}
  hold_wns: *hold_wns
  cell_count: ${sta_load.cells}
  area: ${routing.cell_area}
  wirelength_um: ${routing.wirelength_um}
