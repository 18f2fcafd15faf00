# From RTL to a netlist of the kit's cells, on an instance of yosys. The flow must also use
# timing_signoff, whose parameters name the kit, the top and the constraints.
takes:
  netlist: synthesized.v
  read_cells: read_cells
  load_rtl: load_rtl
  write_netlist: write_netlist
  # Expressions: Liberty files in place of the kit's, whether the manifest names the netlist, and
  # whether synthesis is to meet the constraints with the least area, which leaves no margin.
  libs: "null"
  is_final: "false"
  is_timed: "false"
params:
  design_path: {type: array, items: {type: string}, required_without: filelist, file: read, description: The RTL}
  filelist: {type: string, file: list, description: "A list of the sources, with -f, -y, +incdir+ and +define+"}
  includes: {type: array, items: {type: string}, file: read, description: Folders of include files}
  defines: {type: object, additionalProperties: &value {type: [string, number, boolean]}, description: Macros and their values}
  parameters: {type: object, additionalProperties: *value, description: Of the top}
  effort: {type: string, enum: [low, medium, high], default: medium}
  flatten: {type: boolean, description: False keeps the modules}
  dont_use: {type: array, items: {type: string}, description: Patterns of cells that synthesis must not use}
  clock_gating: {type: boolean, description: Registers that share an enable get a clock gate}

stage:
  - name: $(read_cells)
    for_each: $(libs) or pdk
    kit:
      - {when: not $(libs), pdk: "${pdk}", needs: [synthesis]}
      - {when: $(libs) or macro_libs, libs: "${$(libs) or macro_libs}"}
    call: api_read_liberty
    choose: [{when: $(libs), args: {path: "${item}"}}, {args: {pdk: "${pdk}"}}]
  - {name: read_macros, for_each: macro_libs, judge: false, call: api_read_liberty, args: {path: "${item}"}}
  - name: $(load_rtl)
    call: api_load_design
    args:
      paths: ${design_path}
      filelist: ${filelist.path}
      filelist_folder: ${filelist.folder}
      top: ${top}
      includes: ${includes}
      defines: ${defines}
      parameters: ${parameters}
  - name: synthesize
    call: api_run_synthesis
    args:
      effort: ${effort}
      flatten: ${flatten}
      dont_use: ${dont_use}
      clock_gating: ${clock_gating}
      sdc: ${sdc}
      modes: ${modes}
      meet_timing: ${$(is_timed)}
      period_ns: ${$(is_timed) and clock_period_ns or null}
      clock_port: ${$(is_timed) and clock_port or null}
      sdc_env: ${$(is_timed) and sdc_env or null}
      corners: ${$(is_timed) and corners or null}
  - name: $(write_netlist)
    call: api_write_netlist
    args: {path: $(netlist)}
    artifacts: {netlist: "${$(is_final) and '$(netlist)'}"}
