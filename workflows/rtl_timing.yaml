description: Synthesize RTL and sign off the netlist's timing, with no ECO and no proof
needs:
  not (sdc and clock_period_ns): give clock_period_ns or sdc, not both

instances:
  synthesizer: {tool: yosys}
  timer: {tool: opensta}

stage:
  - {name: synthesis, agent: synthesis, instance: synthesizer, release: true, use: synthesis, with: {is_final: "true"}}
  - {name: signoff, agent: sta, instance: timer, use: timing_signoff, with: {netlists: "['synthesized.v']"}}
  - {name: explanation, agent: sta, instance: timer, use: timing_advice}

metrics:
  wns: ${sta_report.wns}
  tns: ${sta_report.tns}
  hold_wns: ${sta_report.hold_wns}
  cell_count: ${synthesize.cell_count}
  cell_area: ${synthesize.cell_area}
  power_w: ${signoff_power.total}
