description: Synthesize RTL, then resize and buffer until timing is met, and prove the result
params:
  max_rounds: {type: integer, minimum: 0, maximum: 100, default: 5}
needs:
  not (sdc and clock_period_ns): give clock_period_ns or sdc, not both

instances:
  synthesizer: {tool: yosys}
  timer: {tool: opensta}

stage:
  - {name: kit, agent: sta, instance: timer, use: timing_libraries, with: {as: closure, library: read_liberty}}
  - {name: synthesis, agent: synthesis, instance: synthesizer, use: synthesis}

  - name: closure
    agent: sta
    instance: timer
    stage:
      - name: closure_design
        use: timing_design
        with: {as: closure, netlists: "['synthesized.v']", load: load_netlist, constraints: constrain}
      - {name: first_timing, call: api_report_timing, judge: false}
      - name: fix
        judge: false
        loop:
          until: (retime or first_timing).verdict != 'fail' or (suggest and not suggest.plan.calls)
          max: ${max_rounds}
        stage:
          - {name: suggest, desc: Try changes on the worst paths, call: api_suggest_eco}
          - name: apply
            for_each: suggest.plan.calls
            <<: &apply {desc: A change that was measured to help, call: "${item.method}", args: "${item.arguments}"}
          - {name: retime, call: api_report_timing}
      - {name: first_hold, judge: false, <<: &hold {call: api_signoff_timing, args: {checks: [hold, removal], limit: 0}}}
      - name: fix_hold
        judge: false
        loop:
          until: (rehold or first_hold).verdict != 'fail' or (suggest_hold and not suggest_hold.plan.calls)
          max: ${max_rounds}
        stage:
          - {name: suggest_hold, desc: Try changes on the shortest paths, call: api_suggest_eco, args: {path_type: hold}}
          - {name: apply_hold, for_each: suggest_hold.plan.calls, <<: *apply}
          - {name: rehold, <<: *hold}
      - {name: write_eco, call: api_write_eco, args: {path: eco.tcl}, artifacts: {eco: eco.tcl}}
      - {name: write_closed, call: api_write_netlist, args: {path: closed.v}, artifacts: {netlist: closed.v}}

  # The verdict comes from the written netlist, read by a tool that no change has touched.
  - name: signoff
    parallel:
      - name: timing
        agent: sta
        instance: timer
        fresh: true
        use: timing_signoff
        with: {netlists: "['closed.v']", library: signoff_liberty, constraints: signoff_constrain}
      - name: equivalence
        agent: synthesis
        instance: synthesizer
        call: api_check_equivalence
        args: {path: closed.v}
        judge: true

metrics:
  wns_before: ${first_timing.wns}
  wns: ${sta_report.wns}
  tns: ${sta_report.tns}
  hold_wns: ${sta_report.hold_wns}
  cell_count: ${signoff_load.cells}
  power_w: ${signoff_power.total}
