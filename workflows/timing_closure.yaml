description: Synthesize RTL to the least area that meets its constraints, and prove the result
params:
  max_sec: {type: number, minimum: 0, description: A limit for the last optimization of the netlist}
needs:
  not (sdc and clock_period_ns): give clock_period_ns or sdc, not both

instances:
  synthesizer: {tool: yosys}
  timer: {tool: opensta}

stage:
  - name: start
    parallel:
      - {name: kit, agent: sta, instance: timer, use: timing_libraries, with: {as: closure, library: read_liberty}}
      - {name: synthesis, agent: synthesis, instance: synthesizer, use: synthesis, with: {is_timed: "true"}}

  - name: closure
    agent: sta
    instance: timer
    stage:
      - name: closure_design
        use: timing_design
        with: {as: closure, netlists: "['synthesized.v']", load: load_netlist, constraints: constrain}
      - name: optimize
        when: synthesize.wns != null
        judge: false
        call: api_optimize
        args: {max_sec: "${max_sec}", dont_use: "${dont_use}"}
      - {name: write_eco, call: api_write_eco, args: {path: eco.tcl}, artifacts: {eco: eco.tcl}}
      - {name: write_closed, call: api_write_netlist, args: {path: closed.v}, artifacts: {netlist: closed.v}}

  # The verdict comes from the written netlist, read by a tool that no change has touched.
  - name: signoff
    parallel:
      - name: timing
        agent: sta
        instance: timer
        fresh: true
        stage:
          - name: timing_signoff
            use: timing_signoff
            with: {netlists: "['closed.v']", library: signoff_liberty, constraints: signoff_constrain}
          - {name: explanation, use: timing_advice, with: {is_closed: "true"}}
      - name: equivalence
        agent: synthesis
        instance: synthesizer
        call: api_check_equivalence
        args: {path: closed.v}
        judge: true

metrics:
  area: ${optimize.after.area or synthesize.area}
  wns_before: ${optimize.before.wns}
  wns: ${sta_report.wns}
  tns: ${sta_report.tns}
  hold_wns: ${sta_report.hold_wns}
  cell_count: ${signoff_load.cells}
  power_w: ${signoff_power.total}
  possible_period_ns: ${limits.period_ns}
  worst_path_depth: ${limits.worst_path.depth}

advice:
  - when: equivalence.verdict == 'unknown'
    text: The netlist is not proven. The stage equivalence says why, and what to change in the RTL.
