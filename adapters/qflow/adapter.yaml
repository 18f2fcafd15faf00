name: qflow
summary: Place and route with qflow, graywolf and qrouter
binary: qflow
shell: python3
language: python
script: qflow.py
version: {args: [-v], pattern: 'Qflow version (\d+\.\d+(?: revision \d+)?)'}
checkpoint: fork
take_over:
  after: [api_load_design]
  files: {layout.def: api_write_def, netlist.v: api_write_netlist, wires.spef: api_write_spef}
reusable: true
tested: real
methods:
  api_load_design:
    summary: Read a flat netlist of a PDK's cells, in place of any earlier design
    effect: state
    params:
      netlist: {type: string, required: true, file: read}
      top: {type: string, required: true, pattern: '^[A-Za-z_]\w*\z'}
      pdk: {type: string, default: osu018}
    returns:
      top: {type: string}
      cell_count: {type: integer}
  api_build_pdn:
    summary: Choose the power stripes that the stage place lays, in place of the PDK's
    effect: state
    params:
      width_um: {type: number, required: true, minimum: 0.1, maximum: 100}
      pitch_um: {type: number, required: true, minimum: 5, description: From one stripe to the next}
  api_run_apr:
    summary: Run one stage; place also buffers the clock and wide nets, and lays the power stripes
    details: Placing again drops the routes. A route with failed nets has the verdict fail.
    effect: state
    revision: 2
    long: true
    params:
      stage: {type: string, enum: [place, route], required: true}
      utilization: {type: number, minimum: 0.1, maximum: 1, description: "For place; the PDK's by default"}
      aspect_ratio: {type: number, minimum: 0.1, maximum: 10, description: "For place, height by width"}
      seed: {type: integer, minimum: 1, maximum: 2147483647, description: For place}
      layers: {type: integer, minimum: 2, description: "For route, how many metals signals may use"}
    returns:
      stage: {type: string}
      elapsed_s: {type: number}
      stages_done: {type: integer}
      cell_count: {type: integer, description: Without fill}
      die_um: {type: array, items: {type: number}, description: Width and height}
  api_check_drc:
    summary: The router's own account of the nets that it failed to route, which is no sign-off
    effect: none
    returns:
      verdict: {type: string, enum: [pass, fail, unknown]}
      drc_violations: {type: integer}
      failed_nets: {type: integer}
      violations: {type: array, items: {type: object}, description: The first 20}
      violations_total: {type: integer}
  api_write_def: &write
    summary: Write the layout as DEF
    effect: files
    params:
      path: {type: string, required: true, file: write}
    returns:
      path: {type: string}
  api_write_netlist: {<<: *write, summary: "Write the gate-level Verilog as placed, with its buffers"}
  api_write_spef:
    <<: *write
    summary: Write the resistance and ground capacitance of the routes
    returns:
      path: {type: string}
      lumped_nets: {type: integer, description: "Nets whose tree qrouter lost, each given all its capacitance behind all its resistance"}
  api_get_design_state:
    summary: What has been loaded and run
    effect: none
    returns:
      design: {type: object, properties: {top: {type: string}, netlist: {type: string}}}
      stage_history:
        type: array
        items: {type: object, properties: {stage: {type: string}, elapsed_s: {type: number}}}
