name: dft
summary: Scan insertion and stuck-at patterns, checked in Icarus Verilog
binary: iverilog
shell: python3
language: python
script: dft.py
version: {args: ["-V"], pattern: 'Icarus Verilog version ([0-9][0-9.]*)'}
checkpoint: fork
take_over: {after: [api_read_liberty, api_load_design], files: {netlist.v: api_write_netlist}}
reusable: true
tested: real
methods:
  api_read_liberty:
    summary: Read a cell library, from a file or a PDK
    effect: state
    long: true
    params:
      path: {type: string, file: read, description: A Liberty file}
      pdk: {type: string, description: "In place of path, a PDK such as osu018"}
      corner: {type: string, description: "The PDK's corner, if not its default"}
      models: {type: array, items: {type: string}, file: read, description: "The cells' Verilog, to simulate with; the PDK's by default"}
    returns:
      libs: &names {type: array, items: {type: string}}
      cells: {type: integer}
  api_load_design:
    summary: Read and flatten a gate-level netlist, in place of any earlier design
    effect: state
    long: true
    params:
      path: {type: string, file: read}
      paths: {type: array, items: {type: string}, minItems: 1, file: read}
      top: {type: string, required: true}
    returns:
      top: {type: string}
      cells: {type: integer}
      registers: {type: integer}
  api_insert_scan:
    summary: Make the flip-flops scannable, stitch them into chains and simulate a flush test
    details: A register that cannot be scanned is a violation. A design without registers stays as it is.
    effect: state
    revision: 3
    long: true
    params:
      <<: &ports
        scan_enable: &port {type: string, pattern: '^[A-Za-z_][A-Za-z0-9_]*\z', default: scan_enable, description: "An input port, active high; added if need be"}
        scan_in: {<<: *port, default: scan_in, description: An input with a bit for each chain}
        scan_out: {<<: *port, default: scan_out, description: An output with a bit for each chain}
        test_mode: {<<: *port, default: test_mode, description: "An input that is high throughout a test; added if logic drives a reset"}
      chains: {type: integer, default: 1, minimum: 1, description: More if there are more clocks or edges}
    returns: &scan
      <<: &judged
        verdict: {type: string, enum: [pass, fail, unknown]}
        reason: {type: string}
        violations: {type: array, items: {type: object}}
        violations_total: {type: integer}
        elapsed_s: {type: number}
      scanned_registers: {type: integer}
      unscanned_registers: {type: integer}
      chains: {type: integer}
      longest_chain: {type: integer}
      flush_cycles: {type: integer}
      test_mode: {type: string, description: Null if the design has no such port}
      cells: {type: integer}
  api_check_scan:
    summary: Trace the chains that the netlist already has, and simulate a flush test
    effect: state
    long: true
    params: *ports
    returns: *scan
  api_run_atpg:
    summary: Generate stuck-at patterns, and measure their coverage by fault simulation
    effect: files
    long: true
    params:
      fault_model: {type: string, enum: [stuck_at], default: stuck_at}
      target_coverage: {type: number, default: 95, minimum: 0, maximum: 100, description: In percent}
      max_patterns: {type: integer, default: 10000, minimum: 1}
      path: {type: string, default: patterns.json, file: write}
      timeout_sec: {type: integer, default: 300, minimum: 1, description: After this no more faults go to the solver}
      max_faults: {type: integer, default: 5, minimum: 0, maximum: 1000, description: How many undetected ones to list}
    returns:
      <<: *judged
      coverage: {type: number, description: Percent of the faults that are not provably redundant}
      fault_coverage: {type: number, description: Percent of all faults}
      target_coverage: {type: number}
      faults: {type: integer, description: Two on each pin of each cell}
      detected: {type: integer}
      detected_by_flush: {type: integer, description: "Of those, stuck clocks and resets, which stop the shift"}
      redundant: {type: integer}
      undetected: {type: integer}
      undetected_faults: {type: array, items: {type: object}}
      patterns: {type: integer}
      patterns_replayed: {type: integer, description: In Icarus Verilog}
      path: {type: string}
  api_write_netlist:
    summary: Write the netlist as it now is, as Verilog
    effect: files
    params:
      path: {type: string, required: true, file: write}
    returns:
      path: {type: string}
      top: {type: string}
  api_get_design_state:
    summary: What has been read and run
    effect: none
    returns:
      design: {type: object, properties: {top: {type: string}, paths: *names}}
      libs: *names
      chains: {type: integer}
