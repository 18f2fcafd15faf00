# The timing sign-off of every flow, on a new instance of opensta: all corners, modes and checks.
takes:
  as: signoff
  setup: setup_report
  hold: hold_report
  verdict: sta_report
  has_clock_tree: "false" # an expression

stage:
  - {name: $(as)_libraries, use: timing_libraries}
  - {name: $(as)_design, use: timing_design}
  - {name: $(as)_clocks, when: $(has_clock_tree), call: api_propagate_clocks, args: {move_ports: "${not (sdc or modes)}"}}
  # These only list the worst paths. The verdict holds their violations, and each counts once.
  - {name: $(setup), judge: false, call: api_report_timing, args: {max_paths: 10}}
  - {name: $(hold), desc: "Also lists paths from input ports, which are judged only with an SDC file", judge: false, call: api_report_timing, args: {max_paths: 10, path_type: hold}}
  - {name: $(as)_power, when: activity_file != null, call: api_report_power}
  - {name: $(verdict), desc: Timing sign-off, call: api_signoff_timing, args: {limit: 100}}
