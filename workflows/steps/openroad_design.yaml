# A design with its constraints, on a new instance of openroad. The flow must also use
# timing_signoff, whose parameters name the kit, the top and the constraints.
takes:
  as: layout
  # Expressions, of which one gives a file.
  netlist: "null"
  db: "null"

stage:
  - name: $(as)_load
    call: api_load_design
    args:
      pdk: ${pdk}
      corners: ${corners}
      netlist: ${$(netlist)}
      top: ${$(netlist) and top}
      db: ${$(db)}
      lef: ${macro_lef}
      libs: ${macro_libs}
      threads: ${threads}
  # The layout is made for the first mode, and signed off in all.
  - name: $(as)_constraints
    judge: false
    choose:
      - {when: sdc != null or modes != null, call: api_read_sdc, args: {path: "${sdc or modes.*[0]}", env: "${sdc_env}"}}
      - {call: api_set_clock, args: {period_ns: "${clock_period_ns}", port: "${clock_port or null}"}}
