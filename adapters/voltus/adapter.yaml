name: voltus
summary: Cadence Voltus, IR drop and electromigration
binary: voltus
args: [-stylus, -batch, -no_gui, -files, "{serve}"]
script: voltus.tcl
version: {args: [-version], pattern: 'CDS: Voltus.* v(\d\S+)'}
# No public flow shows Voltus saving a design with its grid.
checkpoint: replay
errors: ['^\*\*ERROR']
tested: stand-in
include:
  [vendor/shell, vendor/constraints, vendor/rail, vendor/known_answers]
methods:
  api_load_design:
    summary: Read the libraries, a netlist and its layout
    effect: state
    long: true
    params:
      netlist: {type: string, required: true, file: read}
      top: {type: string, required: true}
      lef: {type: array, items: {type: string}, minItems: 1, required: true, file: read}
      libs: {type: array, items: {type: string}, minItems: 1, required: true, file: read}
      def_file: {type: string, file: read, description: Every analysis needs it}
      spef: {type: string, file: read, description: Without it the wires draw no power}
      qrc_tech: {type: string, file: read}
      upf: {type: string, default: "", needs: script, description: The tool runs it as Tcl}
      power_net: {type: string, default: VDD, pattern: '^[A-Za-z_]\w*!?\z'}
      ground_net: {type: string, default: VSS, pattern: '^[A-Za-z_]\w*!?\z'}
    returns:
      loaded: {type: boolean}
      top: {type: string}
  api_run_em_analysis:
    summary: Average current density in the power and ground nets, against the foundry's limits
    effect: state
    long: true
    params:
      voltage: &voltage {type: number, minimum: 0.000001, description: The site's by default}
      max_drop_v: *voltage
    returns:
      kind: {type: string}
      verdict: &verdict {type: string, enum: [pass, fail, unknown]}
      elapsed_s: {type: number}
      folder: {type: string}
  api_report_violations:
    summary: The violations of the latest IR and EM analyses of the design as it is now
    effect: none
    params:
      limit: {type: integer, default: 50, minimum: 1, maximum: 1000}
    returns:
      verdict: *verdict
      violation_groups: {type: integer, description: How many reports have a violation}
      total_violations: {type: integer}
      analyses_done: {type: integer}
      covers: {type: array, items: {type: string}, description: The analyses behind the verdict}
  api_get_design_state:
    summary: What has been loaded and run
    effect: none
    returns:
      design: {type: object, properties: {top: {type: string}, netlist: {type: string}}}
      analyses:
        type: array
        items: {type: object, properties: {kind: {type: string}, elapsed_s: {type: number}}}
