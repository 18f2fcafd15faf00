name: opensta
summary: Static timing, power and timing ECO of a gate-level netlist
binary: sta
args: ["-no_splash", "-no_init", "-exit", "{serve}"]
script: opensta.tcl
version: {args: ["-version"], pattern: '([0-9]+\.[0-9][0-9.]*)'}
checkpoint: fork
reusable: true
tested: real
errors: ['^Error( [0-9]+)?: ']
methods:
  api_read_liberty:
    summary: Read a cell library, from a file or a PDK
    details: For several corners, read each one's libraries before the design.
    effect: state
    long: true
    params:
      path: {type: string, file: read, description: A Liberty file}
      pdk: {type: string, description: "In place of path, a PDK such as osu018"}
      corner: {type: string, pattern: '^[A-Za-z0-9_.+-]+$', description: A name of your own or of the PDK's}
      all_corners: {type: boolean, description: With pdk. Read every corner of the kit}
      every_corner: {type: boolean, description: "With path. The library serves all corners, as a macro's may"}
    returns:
      corner: {type: string}
      corners: &names {type: array, items: {type: string}}
  api_load_design:
    summary: Read and link a gate-level netlist, dropping any earlier design and its constraints
    effect: state
    replaces: [api_load_design, api_read_sdc, api_set_clock, api_propagate_clocks, api_read_spef,
               api_read_sdf, api_read_activity, api_size_cell, api_insert_buffer, api_optimize]
    long: true
    params:
      path: {type: string, file: read}
      paths: {type: array, items: {type: string}, file: read}
      top: {type: string, required: true, minLength: 1}
      black_boxes:
        type: array
        items: {type: string}
        description: Cells that may lack a library. With any of them, timing cannot pass
    returns:
      linked: {type: boolean}
      top: {type: string}
      cells: {type: integer}
      black_boxes: *names
  api_read_sdc:
    summary: Add the constraints of an SDC file
    details: The file runs restricted. A forbidden command, an unknown flag or a name that matches nothing fails the read, with file and line, and nothing of it applies.
    effect: state
    long: true
    params:
      path: {type: string, required: true, file: read}
      mode: {type: string, pattern: '^[A-Za-z0-9_.+-]+$', description: "For several modes, the one that the file is for. Give it with every file or with none"}
      env: {type: object, additionalProperties: {type: [string, number]}, description: "Variables that the file sees in $::env, on top of the PDK's sdc_env"}
    returns:
      unconstrained_endpoints: {type: integer}
      constraints: &constraints
        type: object
        properties:
          hash: {type: string, description: Slacks compare only under the same hash}
          false_paths: {type: integer}
          multicycle_paths: {type: integer}
          clock_groups: {type: integer}
          disabled_arcs: {type: integer}
          clocks: {type: integer}
      warnings: *names
      warnings_total: {type: integer}
  api_set_clock:
    summary: Constrain a design that has no SDC file, or change that clock's period
    details: Every other port gets an input or output delay of 0. A design without registers gets a virtual clock.
    effect: state
    long: true
    params:
      period_ns: {type: number, required: true, minimum: 0.001, maximum: 1000000000}
      port: {type: string, description: Needed only if several ports reach the registers' clocks}
    returns:
      clock: {type: string}
      port: {type: string}
      period_ns: {type: number}
      unconstrained_endpoints: {type: integer}
      constraints: *constraints
  api_propagate_clocks:
    summary: Time the clocks through their buffers and wires, in place of ideal ones
    effect: state
    long: true
    params:
      move_ports:
        type: boolean
        default: false
        description: After api_set_clock. Inputs change at the latest register's clock and are not checked for hold; outputs are due at the earliest's
    returns:
      earliest_clock_ns: {type: number}
      latest_clock_ns: {type: number}
      unconstrained_endpoints: {type: integer}
      constraints: *constraints
  api_read_spef:
    summary: Read parasitics, for one corner or for all
    details: Fails, changing nothing, if the tool warns about any part of the file or no net gets parasitics. While a net or a corner has none, timing cannot pass.
    effect: state
    long: true
    params:
      path: {type: string, required: true, file: read}
      corner: &annotated_corner {type: string, description: All by default}
    returns:
      nets: {type: integer, description: Those with a driver and a load}
      annotated_nets: {type: integer}
      wire_capacitance_pf: {type: number}
      nets_without_parasitics: *names
  api_read_sdf:
    summary: Read delays from an SDF file, for one corner or for all
    details: Fails, changing nothing, if the tool warns about any part of the file or no arc gets a delay. While a cell's arc has none, timing cannot pass.
    effect: state
    long: true
    params:
      path: {type: string, required: true, file: read}
      corner: *annotated_corner
    returns:
      arcs: {type: integer}
      annotated_arcs: {type: integer}
      arcs_without_delay: *names
  api_read_activity:
    summary: Read switching activity for power from a VCD or SAIF file
    details: Needs OpenSTA 2.7 or later. Fails if the file has no pin of the design. While an input or a register has no activity, the power is unknown.
    effect: state
    long: true
    params:
      path: {type: string, required: true, file: read}
      scope: {type: string, description: "The design's path in the simulation, such as tb/dut"}
    returns:
      annotated_pins: {type: integer}
      pins_without_activity: *names
      warnings: *names
  api_report_timing:
    summary: Setup or hold verdict, worst and total slack, and the worst paths
    details: Unless filtered, wns and tns cover the whole design. A filter is names or glob patterns, separated by spaces.
    effect: none
    params:
      max_paths: {type: integer, minimum: 0, maximum: 1000, description: "One for each endpoint; 5 by default, 1 with detail"}
      offset: {type: integer, minimum: 0, maximum: 100000000, description: "Paths to skip, for paging"}
      path_type: &path_type {type: string, enum: [max, min, setup, hold], description: "max (setup) by default"}
      from: {type: string, pattern: '\S', description: "Clocks, ports, pins or instances"}
      through: {type: string, pattern: '\S', description: "Pins, instances or nets"}
      to: {type: string, pattern: '\S', description: "Clocks, ports, pins or instances"}
      corner: &corner {type: string, description: The worst of all corners by default}
      mode: &mode {type: string, description: The worst of all modes by default}
      detail: {type: boolean, description: Add each path's stages}
    returns:
      verdict: &verdict {type: string, enum: [pass, fail, unknown]}
      reason: {type: string}
      untimed: &untimed
        type: object
        description: "The first names of each kind of thing that is not timed, such as inputs_without_delay"
        additionalProperties: *names
      wns: {type: number, description: "The worst slack in ns, positive when met"}
      tns: {type: number}
      violating_endpoints: {type: integer}
      unconstrained_endpoints: {type: integer, description: Those with a path that the constraints miss}
      constraints: *constraints
      path_type: {type: string}
      paths:
        type: array
        items:
          type: object
          properties:
            startpoint: {type: string}
            endpoint: {type: string}
            slack: {type: number}
            stages:
              type: array
              items:
                type: object
                properties:
                  pin: {type: string}
                  cell: {type: string}
                  edge: {type: string}
                  delay: {type: number, description: "Since the stage before; for the first, its whole arrival time"}
                  arrival: {type: number}
                  slew: {type: number}
                  fanout: {type: integer}
  api_explain_timing:
    summary: What limits the clock, by path group and worst path, and the period that would be met
    effect: none
    params:
      corner: *corner
      mode: *mode
    returns:
      verdict: {type: string, enum: [fail], description: Only if setup is violated}
      wns: {type: number}
      groups:
        type: array
        description: The worst first
        items:
          type: object
          properties: {name: {type: string}, wns: {type: number}}
      worst_path:
        type: object
        properties:
          startpoint: {type: string}
          endpoint: {type: string}
          slack: {type: number}
          depth: {type: integer, description: The number of cells between its ends}
          cells: *names
      causes:
        type: array
        description: The five largest families of failing paths, among the worst 1,000 of the worst mode
        items:
          type: object
          properties:
            from: {type: string}
            to: {type: string}
            endpoints: {type: integer}
            wns: {type: number}
            slowest:
              type: object
              description: The slowest stage of the family's worst path
              properties: {pin: {type: string}, cell: {type: string}, delay: {type: number}, fanout: {type: integer}}
      period_ns: {type: number, description: "Of the fastest clock in the worst mode, once all clocks have slowed down together until setup is met. Null if that does not help"}
  api_signoff_timing:
    summary: One verdict on every corner, mode and check, with what it covers
    details: A path that the constraints leave untimed makes it unknown. What the call or the constraints narrow is named in not_covered.
    effect: none
    long: true
    params:
      corners: {type: array, items: {type: string}, minItems: 1, description: All that were read by default}
      modes: {type: array, items: {type: string}, minItems: 1, description: All by default}
      checks:
        type: array
        minItems: 1
        description: All by default
        items:
          type: string
          enum: [setup, hold, recovery, removal, clock_gating, max_transition, max_fanout, max_capacitance, min_pulse_width, min_period]
      limit: {type: integer, default: 10, minimum: 0, maximum: 1000, description: How many violations of each kind to list}
    returns:
      verdict: *verdict
      reason: {type: string}
      wns: {type: number}
      tns: {type: number}
      hold_wns: {type: number}
      violations_total: {type: integer}
      counts: {type: object, additionalProperties: {type: integer}}
      violations: &violations
        type: array
        description: The worst at each pin
        items:
          type: object
          properties:
            type: {type: string}
            pin: {type: string}
            corner: {type: string}
            mode: {type: string}
            slack: {type: number}
            value: {type: number, description: "Of a design rule, in ns, pF or loads"}
            limit: {type: number}
      covered:
        type: object
        properties: {corners: *names, modes: *names, checks: *names}
      not_covered: *names
      untimed: *untimed
      unconstrained_endpoints: {type: integer}
      constraints: *constraints
  api_describe:
    summary: An instance with its pins and alternative cells, or a net with its driver and loads
    effect: none
    params:
      cell: {type: string, description: An instance's name}
      net: {type: string}
      mode: *mode
    returns:
      kind: {type: string, enum: [cell, net]}
      name: {type: string}
      cell: {type: string}
      alternatives: *names
      fanout: {type: integer}
      capacitance_pf: {type: number}
      pins_total: {type: integer}
      pins:
        type: array
        description: The first 20; a net's drivers come first
        items:
          type: object
          properties:
            name: {type: string}
            direction: {type: string}
            net: {type: string}
            slack: {type: number}
  api_report_constraint:
    summary: Violations of every timing check and design rule, and gaps in the constraints
    details: As api_signoff_timing, but it also judges hold from the inputs after api_set_clock.
    effect: none
    params:
      limit: {type: integer, default: 10, minimum: 0, maximum: 1000, description: How many of each kind to list}
      corner: *corner
      mode: *mode
    returns:
      verdict: *verdict
      reason: {type: string}
      untimed: *untimed
      violations_total: {type: integer}
      counts: {type: object, additionalProperties: {type: integer}}
      violations: *violations
      unconstrained_endpoints: {type: integer}
      constraints: *constraints
      unconstrained: *names
      unclocked_registers: *names
      inputs_without_delay: *names
      loops: *names
  api_report_power:
    summary: Power in W, estimated from the activity of the inputs or of api_read_activity
    effect: none
    params:
      corner: &power_corner {type: string, description: The first corner in alphabetical order by default}
      mode: &power_mode {type: string, description: The mode that takes the most by default}
      activity: &activity {type: number, minimum: 0, maximum: 2, description: "Toggles of each input in a clock cycle; 0.1 by default"}
      max_instances: {type: integer, default: 0, minimum: 0, maximum: 1000, description: How many of the hungriest to list}
    returns:
      total: {type: number}
      internal: {type: number}
      switching: {type: number}
      leakage: {type: number}
      corner: {type: string}
      mode: {type: string}
      unclocked_registers: *names
      verdict: &power_verdict {type: string, enum: [unknown], description: "Only with unclocked registers, or an activity file that leaves some out"}
      reason: {type: string}
      groups: {type: object, additionalProperties: {type: number}}
      instances:
        type: array
        items: {type: object, properties: {name: {type: string}, total: {type: number}}}
  api_write_power:
    summary: Write each instance's power in W as CSV, the power_map of irem and thermal
    effect: files
    params:
      path: {type: string, required: true, file: write}
      corner: *power_corner
      mode: *power_mode
      activity: *activity
    returns:
      path: {type: string}
      instances: {type: integer}
      total: {type: number}
      unclocked_registers: *names
      verdict: *power_verdict
      reason: {type: string}
  api_size_cell:
    summary: Give an instance another cell of the same function
    effect: state
    params:
      instance: {type: string, required: true}
      cell: {type: string, required: true}
    returns:
      instance: {type: string}
      cell: {type: string}
      previous: {type: string}
  api_insert_buffer:
    summary: Put a buffer before an input pin, or between a driver and its loads
    effect: state
    params:
      pin: {type: string, required: true}
      cell: {type: string, required: true}
      except: {type: string, description: A load that stays on the driver}
      other_pins: {type: string, description: "More input pins of that net for the buffer to drive, separated by spaces"}
    returns:
      instance: {type: string}
      cell: {type: string}
      loads: {type: integer}
  api_optimize:
    summary: Buffer, resize and remap until timing and design rules are met, with the least area
    details: It works on setup, hold and design rules in all corners and modes, heeds set_dont_touch and set_dont_use, and leaves clock nets alone. The timer measures the result, and a worse one is undone. With parasitics loaded it only resizes.
    effect: state
    long: true
    params:
      max_sec: {type: number, minimum: 0, maximum: 1000000, description: "When to stop searching and take the best so far. Measuring that result comes on top"}
      dont_use: {type: array, items: {type: string}, description: "More cells to leave out, as glob patterns"}
    returns:
      before: &figures
        type: object
        properties:
          wns: {type: number}
          tns: {type: number}
          hold_wns: {type: number}
          area: {type: number, description: "In the library's unit"}
          design_rule_violations: {type: integer, description: "Of transition, capacitance and fanout"}
      after: *figures
      changes: {type: integer, description: "Instances that were added, removed, resized or rewired"}
      counts: {type: object, additionalProperties: {type: integer}, description: The changes by kind}
      timed_out: {type: boolean}
      rolled_back: {type: boolean, description: "What the search found measured worse, so nothing changed"}
      resize_only: {type: boolean, description: Parasitics are loaded}
  api_suggest_eco:
    summary: Find resizings and buffers for the worst paths, and return those measured to help
    details: The design is not changed; api_optimize does far more, and makes the changes. Each suggestion helps alone; the plan's calls were timed together, in order. A label and its calls make a candidate for api_try.
    effect: none
    long: true
    params:
      path_type: *path_type
      corner: *corner
      mode: *mode
      max_paths: {type: integer, default: 10, minimum: 1, maximum: 1000}
      max_trials: {type: integer, default: 100, minimum: 1, maximum: 10000, description: In each round}
      max_suggestions: {type: integer, default: 5, minimum: 0, maximum: 100}
      max_changes: {type: integer, default: 20, minimum: 1, maximum: 1000, description: In the plan}
      rounds: {type: integer, default: 3, minimum: 1, maximum: 100, description: Searches that the plan may take}
      buffers: {type: boolean, default: true, description: "Try buffers too, unless parasitics are loaded"}
    returns:
      wns: {type: number, description: Before any change}
      tns: {type: number}
      area: {type: number}
      trials: {type: integer}
      suggestions:
        type: array
        items: &suggestion
          type: object
          properties:
            label: {type: string}
            calls:
              type: array
              items:
                type: object
                properties:
                  method: {type: string}
                  arguments: {type: object, additionalProperties: {type: string}}
            wns: {type: number}
            tns: {type: number}
            area: {type: number}
      plan: *suggestion
  api_write_eco:
    summary: Write the changes so far as a script for OpenSTA or OpenROAD
    effect: files
    params:
      path: {type: string, required: true, file: write}
    returns:
      path: {type: string}
      changes: {type: integer}
      complete: {type: boolean, description: False if api_eval may have made other changes}
  api_write_netlist:
    summary: Write the netlist as it now is, as Verilog
    effect: files
    params:
      path: {type: string, required: true, file: write}
    returns:
      path: {type: string}
      top: {type: string}
  api_get_design_state:
    summary: What has been read and changed
    effect: none
    returns:
      linked: {type: boolean}
      design:
        type: object
        properties:
          top: {type: string}
          files: *names
          cells: {type: integer}
      libs: *names
      corners: *names
      sdc: *names
      modes: *names
      spef: *names
      sdf: *names
      activity: *names
      clocks:
        type: array
        items: {type: object, properties: {name: {type: string}, period: {type: number}}}
      eco_changes: {type: integer}
