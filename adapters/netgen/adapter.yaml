name: netgen
summary: Netgen, for layout versus schematic
binary: netgen-lvs
shell: python3
language: python
script: netgen.py
version: {args: [-batch, quit], pattern: 'Netgen (\d+\.\d+\.\d+)'}
checkpoint: fork
reusable: true
tested: real
methods:
  api_run_lvs:
    summary: Compare the circuit of a layout with its netlist, with the PDK's cells as black boxes
    effect: files
    long: true
    params:
      layout: {type: string, required: true, file: read, description: "SPICE, as from magic's api_extract"}
      source: {type: string, required: true, file: read, description: A flat Verilog netlist}
      top: {type: string, required: true, pattern: '^[A-Za-z_]\w*\z'}
      pdk: {type: string, default: osu018}
      report: {type: string, default: lvs.rpt, file: write}
    returns:
      kind: {type: string}
      verdict: {type: string, enum: [pass, fail, unknown]}
      not_covered: {type: array, items: {type: string}}
      clean: {type: boolean}
      total_errors: {type: integer}
      top: {type: string}
      layout: {type: string}
      source: {type: string}
      report: {type: string}
      elapsed_s: {type: number}
