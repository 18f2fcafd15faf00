# A netlist with its constraints and wires, on an instance of opensta that has the libraries.
takes:
  as: timer
  load: $(as)_load
  constraints: $(as)_constraints
  parasitics: $(as)_parasitics
  # Expressions. `spef` and `sdf` give a file, a list, or a map of them by corner.
  netlists: design_path
  spef: "null"
  sdf: "null"
params:
  top: {type: string, required: true}
  clock_port: {type: string, default: clk, description: Empty for a design without a clock}
  clock_period_ns: {type: number, description: It constrains the ports too}
  sdc: {type: string, file: read, description: In place of the clock}
  modes: {type: object, additionalProperties: {type: string}, file: read, description: "In place of sdc, an SDC file for each mode"}
  sdc_env: {type: object, additionalProperties: {type: [string, number]}, description: What an SDC file finds in $::env}
  activity_file: {type: string, file: read, description: "VCD or SAIF, for power"}
  activity_scope: {type: string, description: "The top's instance in that file, such as tb/dut"}
needs:
  sdc or modes or clock_period_ns: give clock_period_ns or sdc
  not (modes and (sdc or clock_period_ns)): modes takes the place of sdc and clock_period_ns

stage:
  - {name: $(load), call: api_load_design, args: {paths: "${$(netlists)}", top: "${top}"}}
  - name: $(constraints)
    judge: false
    choose:
      - {when: sdc, call: api_read_sdc, args: {path: "${sdc}", env: "${sdc_env}"}}
      - {when: not modes, call: api_set_clock, args: {period_ns: "${clock_period_ns}", port: "${clock_port or null}"}}
  - name: $(as)_modes
    for_each: modes
    judge: false
    call: api_read_sdc
    args: {path: "${item.value}", mode: "${item.key}", env: "${sdc_env}"}
  - name: $(parasitics)
    for_each: $(spef)
    <<: &for_a_corner
      judge: false
      args: {path: "${item.value or item}", corner: "${item.key}"}
    choose: [{when: &is_timed "not (corners and item.key) or item.key in corners", call: api_read_spef}]
  - {name: $(as)_delays, for_each: $(sdf), <<: *for_a_corner, choose: [{when: *is_timed, call: api_read_sdf}]}
  - name: $(as)_activity
    when: activity_file != null
    call: api_read_activity
    args: {path: "${activity_file}", scope: "${activity_scope}"}
