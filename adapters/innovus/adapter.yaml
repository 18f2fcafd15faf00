name: innovus
summary: Cadence Innovus, place and route
binary: innovus
args: [-stylus, -batch, -no_gui, -files, "{serve}"]
script: innovus.tcl
version: {args: [-version], pattern: 'CDS: Innovus v(\S+)'}
checkpoint: save
errors: ['^\*\*ERROR']
tested: stand-in
include:
  [vendor/shell, vendor/constraints, vendor/timing, vendor/layout, vendor/eco, vendor/test,
   vendor/known_answers]
methods:
  api_load_design:
    summary: Read the libraries and a netlist
    details: The corner `default` has `libs` and `qrc_tech`. Each corner is timed for setup and hold.
    effect: state
    long: true
    params:
      netlist: {type: string, required: true, file: read}
      top: {type: string, required: true}
      lef: {type: array, items: {type: string}, minItems: 1, required: true, file: read}
      libs: {type: array, items: {type: string}, minItems: 1, required: true, file: read}
      qrc_tech: {type: string, file: read}
      corners:
        type: array
        description: More corners
        items:
          type: object
          properties:
            name: {type: string, required: true}
            libs: {type: array, items: {type: string}, minItems: 1, required: true}
            qrc_tech: {type: string}
            temperature: {type: number}
      power_net: {type: string, default: VDD, pattern: '^[A-Za-z_]\w*!?\z'}
      ground_net: {type: string, default: VSS, pattern: '^[A-Za-z_]\w*!?\z'}
      crosstalk: {type: boolean, default: false}
    returns:
      initialized: {type: boolean}
      top: {type: string}
  api_run_apr:
    summary: Run one stage; opt follows route, and eco places and routes changed cells
    effect: state
    long: true
    returns:
      stage: {type: string}
      elapsed_s: {type: number}
      stages_done: {type: integer}
    params:
      extra_tcl: {type: string, default: "", needs: script, description: Runs before the stage}
      utilization: {type: number, default: 0.7, minimum: 0.01, maximum: 1, description: For floorplan}
      aspect_ratio: {type: number, default: 1, minimum: 0.01, description: For floorplan}
      margin: {type: number, default: 10, minimum: 0, description: "For floorplan, in um"}
      stage: {type: string, enum: [floorplan, place, cts, route, opt, eco], required: true}
  api_write_spef:
    summary: Extract parasitics and write them
    effect: files
    long: true
    params:
      path: {type: string, required: true, file: write}
      corner: {type: string, default: default}
    returns:
      path: {type: string}
  api_write_gds:
    summary: Write the layout as GDSII
    effect: files
    params:
      path: {type: string, required: true, file: write}
      layer_map: {type: string, required: true, file: read}
      merge: {type: array, items: {type: string}, file: read, description: The cells' own GDSII}
    returns:
      path: {type: string}
  api_save_db:
    summary: Save the design in the tool's own format
    effect: files
    params:
      path: {type: string, required: true, file: write}
    returns:
      path: {type: string}
