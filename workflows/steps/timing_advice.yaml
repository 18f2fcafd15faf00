# Why timing is not met, and what to try. It follows timing_signoff, on the same instance.
takes:
  is_closed: "false" # an expression: whether hacoo has optimized the netlist

stage:
  - name: limits
    desc: What keeps the design from its clock
    when: sta_report.wns != null and sta_report.wns < 0
    judge: false
    call: api_explain_timing

findings:
  groups: ${limits.groups}
  causes: ${limits.causes}
  worst_path: ${limits.worst_path}
  possible_period_ns: ${limits.period_ns}

advice:
  - when: sta_report.verdict == 'fail' and not $(is_closed)
    text: From RTL, timing_closure synthesizes for the constraints and mends what it can. For a netlist, try api_optimize in opensta.
  - when: $(is_closed) and limits.wns < 0
    text: Synthesis and sizing do not meet this clock. Shorten or pipeline the paths under `causes` in the RTL.
  - when: limits.period_ns != null
    text: This netlist meets a period of ${limits.period_ns} ns. Only its owner may change the clock.
  - when: limits.wns < 0 and limits.period_ns == null
    text: A slower clock would not help. Look at set_max_delay and the delays of the ports on the worst path.
  - when: sta_report.verdict == 'unknown'
    text: Not all was timed. Constrain the ports and registers that the stage sta_report names, and run again.
