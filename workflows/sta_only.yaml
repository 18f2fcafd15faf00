description: Sign off the timing of a gate-level netlist
params:
  design_path: {type: array, items: {type: string}, required_without: filelist, file: read, description: The netlist}
  spef: &by_corner {type: [array, object], default: [], file: read, description: "Parasitics: files, or a map of them by corner"}
  sdf: {<<: *by_corner, description: "Delays: files, or a map of them by corner"}
  flatten: {type: boolean, default: false}
needs:
  not (sdc and clock_period_ns): give clock_period_ns or sdc, not both

instances:
  synthesizer: {tool: yosys}
  timer: {tool: opensta}

stage:
  # The timer reads only plain netlists, so Yosys first makes one of sources that need more.
  - name: synthesis
    when: filelist or includes or defines or parameters
    agent: synthesis
    instance: synthesizer
    judge: false
    use: synthesis
    with: {is_final: "true"}
  - name: signoff
    agent: sta
    instance: timer
    use: timing_signoff
    with:
      netlists: (write_netlist and [write_netlist.path]) or design_path
      spef: spef
      sdf: sdf
      library: read_liberty
      load: load_design
      constraints: constrain
      parasitics: read_spef
  - {name: explanation, agent: sta, instance: timer, use: timing_advice}

metrics:
  wns: ${sta_report.wns}
  tns: ${sta_report.tns}
  hold_wns: ${sta_report.hold_wns}
  cell_count: ${load_design.cells}
  power_w: ${signoff_power.total}
