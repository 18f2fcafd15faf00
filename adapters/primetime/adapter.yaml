name: primetime
summary: Synopsys PrimeTime, sign-off timing, crosstalk, power and ECO
binary: pt_shell
args: [-file, "{serve}"]
script: primetime.tcl
version: {args: [-version], pattern: 'pt_shell version\s+-\s+(\S+)'}
checkpoint: save
# PT-063 comes before the banner of a good run.
errors: ['^Error:(?!.*\(PT-063\))']
tested: stand-in
include:
  [vendor/shell, vendor/constraints, vendor/timing, vendor/synopsys, vendor/eco,
   vendor/known_answers]
methods:
  api_read_liberty:
    summary: Name a compiled library (.db), before the design is loaded
    effect: state
    params:
      path: {type: string, required: true, file: read}
  api_load_design:
    summary: Read and link a gate-level netlist
    effect: state
    long: true
    params:
      path: {type: string, required: true, file: read}
      top: {type: string, required: true}
      crosstalk: {type: boolean, default: false, description: Time with coupling (PrimeTime SI)}
    returns:
      linked: {type: boolean}
      top: {type: string}
  api_read_spef:
    summary: Read parasitics; a warning fails the read
    effect: state
    long: true
    params:
      path: {type: string, required: true, file: read}
  api_fix_eco:
    summary: Let the tool size cells and insert buffers
    effect: state
    long: true
    params:
      goal:
        type: string
        enum: [setup, hold, max_transition, max_capacitance, power]
        required: true
      buffers: {type: array, items: {type: string}, description: Library cells that it may insert}
    returns:
      elapsed_s: {type: number}
  api_optimize:
    summary: Mend design rules, setup and hold with the tool's ECO commands, and then recover area
    details: The timer measures the result, and a worse one is undone. Without buffers it only resizes.
    effect: state
    long: true
    params:
      max_sec: {type: number, minimum: 0, maximum: 1000000, description: "When to stop. Only the fixing of timing can be cut short once it has begun"}
      buffers: {type: array, items: {type: string}, description: "Library cells that it may insert; by default the site's `buffers`"}
    returns:
      before: &figures
        type: object
        properties:
          wns: {type: number}
          tns: {type: number}
          hold_wns: {type: number}
          area: {type: number, description: "In the library's unit"}
          design_rule_violations: {type: integer}
      after: *figures
      changes: {type: integer, description: "Instances that were added, removed or resized"}
      counts: {type: object, additionalProperties: {type: integer}, description: The changes by kind}
      timed_out: {type: boolean}
      rolled_back: {type: boolean, description: "The result measured worse, so nothing changed"}
      resize_only: {type: boolean, description: No buffers were named}
  api_time_corners:
    summary: Time a netlist in each corner, with one verdict on setup, hold and design rules
    details: It needs an instance with no design, and leaves it so. Give libs or corner_libs, and spef or corner_spef.
    effect: none
    long: true
    params:
      path: {type: string, required: true, file: read}
      top: {type: string, required: true}
      sdc: {type: string, required: true, file: read}
      libs: {type: array, items: {type: string}, minItems: 1, file: read, description: Of the only corner}
      corner_libs:
        type: object
        additionalProperties: {type: array, items: {type: string}, minItems: 1}
        file: read
        description: The libraries of each corner, by its name
      spef: {type: string, file: read, description: For all corners}
      corner_spef: {type: object, additionalProperties: {type: string}, file: read}
      crosstalk: {type: boolean, default: false}
    returns:
      <<: &slacks
        verdict: {type: string, enum: [pass, fail, unknown]}
        wns: {type: number}
        tns: {type: number}
        hold_wns: {type: number}
      corners: {type: array, items: {type: object, properties: {<<: *slacks, name: {type: string}}}}
      not_covered: &names {type: array, items: {type: string}}
      covered: {type: object, properties: {corners: *names, checks: *names}}
      tolerated_errors: {type: object, additionalProperties: {type: integer}, description: How often the tool has printed each}
  api_write_eco:
    summary: Write the changes as a script for IC Compiler II
    effect: files
    params:
      path: {type: string, required: true, file: write}
    returns:
      path: {type: string}
  api_check_die_to_die:
    summary: Timing margin of the links between dies, with the site's script `die_to_die`
    effect: files
    long: true
    params:
      ports: {type: array, items: {type: string}}
      data_rate_gbps: {type: number, minimum: 0}
      min_margin_ns: {type: number}
    returns:
      verdict: {type: string, enum: [pass, fail, unknown]}
      elapsed_s: {type: number}
      folder: {type: string}
  api_get_design_state:
    summary: What has been loaded
    effect: none
    returns:
      design:
        type: object
        properties: {path: {type: string}, top: {type: string}, crosstalk: {type: boolean}}
      libs: {type: array, items: {type: string}}
      linked: {type: boolean}
