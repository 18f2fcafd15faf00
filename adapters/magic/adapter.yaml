name: magic
summary: Magic, for design-rule checks, extraction and GDSII of a layout
binary: magic
# Magic would otherwise run a .magicrc that lies in the workdir.
args: [-dnull, -noconsole, -rcfile, /dev/null, "{serve}"]
script: magic.tcl
version: {args: [--version], pattern: '^(\d+\.\d+\S*)$'}
capabilities:
  drc: {since: "8.0", needed_by: [drc, api_run_drc]}
checkpoint: fork
reusable: true
tested: real
# A command that fails only prints one of these, and Magic goes on with a part of the work missing.
# No pattern may match the text of a rule, such as "Can't overlap those layers".
errors:
  - '^(LEF|DEF) read.*\(Error\)'
  - "couldn't be read|contained format error|is unavailable\\.|, but current technology is"
  - '^(Error|I/O error|Failed to|[Uu]sage)\b'
  - "^(Warning: )?(Cannot|Could not|Couldn't|Can't (open|write)|Don't know how to) "
  - '^\s*(No such (cell|layer)|Unknown (command|cell|layer|style|option)|Unrecognized layer)'
  - "isn't a valid|is not one of the .* styles|must be present$|cannot be parsed"
  - '^Total of \d+ error|\d+ fatal error|^\d+ problems occurred'
commands:
  drc:
    summary: "drc LAYOUT [--top CELL] [--pdk NAME]: check a DEF, GDS or .mag file"
    args: [-dnull, -noconsole, -rcfile, /dev/null, "{folder}/drc_job.tcl"]
methods:
  api_load_design:
    summary: Read a layout from DEF, GDS or .mag, with a PDK's rules and cell abstracts
    effect: state
    long: true
    params:
      path: {type: string, required: true, file: read}
      top: {type: string, description: The cell to work on; by default the file's own top}
      pdk: {type: string, default: osu018}
    returns:
      top: {type: string}
  api_run_drc:
    summary: Check the loaded layout against the PDK's design rules
    effect: none
    long: true
    params:
      max_violations: {type: integer, default: 20, minimum: 0, maximum: 1000}
    returns:
      verdict: {type: string}
      violations_total: {type: integer}
      violations:
        type: array
        items:
          type: object
          properties:
            rule: {type: string}
            place: {type: array, items: {type: number}, description: "x1, y1, x2, y2 in um"}
  api_extract:
    summary: Write the circuit that the layout's shapes make, as SPICE
    details: Cells that are only abstracts are black boxes. A net is named after its port, or after one of its pins as INSTANCE/PIN.
    effect: files
    long: true
    params:
      path: {type: string, required: true, file: write}
      capacitance: {type: boolean, default: false, description: Add ground and coupling capacitors; not for LVS}
    returns:
      path: {type: string}
      instances: {type: integer}
      capacitors: {type: integer}
  api_write_gds:
    summary: Write the layout as GDSII, with the cells' abstracts where the PDK has no more
    effect: files
    params:
      path: {type: string, required: true, file: write}
    returns:
      path: {type: string}
  api_get_design_state:
    summary: The loaded cell and PDK
    effect: none
    returns:
      top: {type: string}
      pdk: {type: string}
