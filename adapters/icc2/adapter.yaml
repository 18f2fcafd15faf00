name: icc2
summary: Synopsys IC Compiler II, place and route
binary: icc2_shell
args: [-f, "{serve}"]
script: icc2.tcl
version: {args: [-version], pattern: 'icc2_shell version\s+-\s+(\S+)'}
checkpoint: save
errors: ['^Error:']
tested: stand-in
include:
  [vendor/shell, vendor/constraints, vendor/timing, vendor/synopsys, vendor/layout, vendor/eco,
   vendor/test, vendor/known_answers]
methods:
  api_load_design:
    summary: Create a design library and link a netlist in it
    effect: state
    long: true
    params:
      netlist: {type: string, required: true, file: read}
      top: {type: string, required: true}
      lib_name: {type: string, required: true, description: Starts the names of saved libraries}
      tech_tf: {type: string, required: true, file: read}
      ndm_libs: {type: array, items: {type: string}, minItems: 1, required: true}
      crosstalk: {type: boolean, default: false}
    returns:
      linked: {type: boolean}
      top: {type: string}
      lib: {type: string}
  api_add_corner:
    summary: Add a corner, as a scenario with its own mode; then give it constraints
    effect: state
    params:
      name: {type: string, required: true}
      tluplus: {type: string, required: true, file: read}
      layer_map: {type: string, required: true, file: read}
    returns:
      corners: {type: array, items: {type: string}}
  api_run_apr:
    summary: Run one stage; route_opt routes first if need be, and eco places and routes changes
    effect: state
    long: true
    returns:
      stage: {type: string}
      elapsed_s: {type: number}
      stages_done: {type: integer}
    params:
      extra_tcl: {type: string, default: "", needs: script, description: Runs before the stage}
      utilization: {type: number, default: 0.7, minimum: 0.01, maximum: 1, description: For floorplan}
      stage:
        type: string
        enum: [floorplan, place_opt, clock_opt, route_auto, route_opt, eco]
        required: true
  api_apply_eco:
    summary: Apply the changes that primetime's api_write_eco wrote
    details: The file may size cells and insert or remove buffers, and do nothing else.
    effect: state
    params:
      path: {type: string, required: true, file: read}
  api_write_gds:
    summary: Write the layout as GDSII
    effect: files
    params:
      path: {type: string, required: true, file: write}
      layer_map: {type: string, file: read, description: Without it the layers have the technology file's numbers}
      merge: {type: array, items: {type: string}, file: read, description: The cells' own GDSII}
    returns:
      path: {type: string}
  api_save_db:
    summary: Save the design library in the workdir, as LIB_NAME.LABEL
    effect: files
    params:
      label: {type: string, required: true}
    returns:
      path: {type: string}
