name: yosys
summary: Synthesis of Verilog to a cell library, and equivalence checks
binary: yosys
args: ["-Q", "-T", "-c", "{serve}"]
script: yosys.tcl
version: {args: ["-V"], pattern: 'Yosys ([0-9][0-9.]*)'}
checkpoint: fork
take_over: {after: [api_read_liberty, api_load_design], files: {netlist.v: api_write_netlist}}
reusable: true
uses: [opensta]
tested: real
errors: ['^(.*:\d+(\.\d+-\d+\.\d+)?: )?ERROR: ']
methods:
  api_read_liberty:
    summary: Read a cell library, from a file or a PDK
    details: Several libraries of one corner add up. Read them before RTL that instantiates their cells.
    effect: state
    long: true
    params:
      path: {type: string, file: read, description: A Liberty file}
      pdk: {type: string, description: "In place of path, a PDK such as osu018"}
      corner: {type: string, description: "The PDK's corner, if not its default"}
    returns:
      libs: {type: array, items: {type: string}}
      cells: {type: integer}
  api_load_design:
    summary: Read and elaborate RTL, in place of any earlier design
    details: Give path, paths or filelist. SystemVerilog is read whole where Yosys has read_slang, and otherwise in part.
    effect: state
    replaces: [api_load_design, api_run_synthesis]
    long: true
    params:
      path: {type: string, file: read}
      paths: {type: array, items: {type: string}, file: read}
      filelist: {type: string, file: read, description: "A list with files, -f, -F, +incdir+ and +define+"}
      filelist_folder: {type: string, description: "Where the list's relative paths start, in place of the workdir"}
      top: {type: string, required: true}
      includes: {type: array, items: {type: string}, description: Folders to search for includes}
      defines:
        type: object
        additionalProperties: {type: [string, number, boolean]}
        description: Macros and their values
      parameters:
        type: object
        additionalProperties: {type: [string, number, boolean]}
        description: "Parameters of the top: numbers, literals such as 8'hff, or strings"
      systemverilog: {type: boolean, description: Read every file as SystemVerilog}
    returns:
      top: {type: string}
      file_count: {type: integer}
  api_run_synthesis:
    summary: Map the RTL to a netlist of library cells
    details: Each run starts from the RTL. With sdc, modes or period_ns it seeks the least area that meets them, and OpenSTA picks among several netlists.
    effect: state
    revision: 3
    long: true
    params:
      effort: {type: string, enum: [low, medium, high], default: medium, description: "With constraints, how many netlists to try. Without, medium restructures the logic and high also sizes cells"}
      flatten: {type: boolean, default: true, description: False keeps every module}
      sdc: {type: [string, array], items: {type: string}, file: read, description: "Constraints; the modules whose pins they name are kept"}
      modes: {type: object, additionalProperties: {type: string}, file: read, description: "In place of sdc, an SDC file for each mode"}
      sdc_env: {type: object, additionalProperties: {type: [string, number]}, description: What an SDC file finds in $::env}
      period_ns: {type: number, minimum: 0.001, maximum: 1000000000, description: "In place of sdc, one clock, which constrains the ports too"}
      clock_port: {type: string, description: With period_ns. Needed only if several ports reach the registers' clocks}
      corners: {type: array, items: {type: string}, minItems: 1, description: "The PDK's corners to meet; by default all, or the one that was read"}
      meet_timing: {type: boolean, default: true, description: False reads the constraints only for the names that they need}
      dont_use: {type: array, items: {type: string}, description: "Cells to leave out, as glob patterns"}
      clock_gating: {type: boolean, description: Registers that share an enable get one of the library's clock gates}
    returns:
      top: {type: string}
      effort: {type: string}
      cell_count: {type: integer}
      cell_area: {type: number}
      area: {type: number, description: The same as cell_area}
      registers: {type: integer}
      latches: {type: integer}
      unmapped_cells: {type: integer}
      cell_types: {type: object, additionalProperties: {type: integer}}
      verdict: {type: string, enum: [unknown], description: "Only if a net is tied low because a macro switches its driver off"}
      reason: {type: string}
      wns: {type: number, description: "With constraints, the worst setup slack in ns"}
      tns: {type: number}
      candidates:
        type: array
        description: With constraints, the netlists that were tried
        items:
          type: object
          properties:
            strategy: {type: string}
            area: {type: number}
            wns: {type: number}
            chosen: {type: boolean}
      runs_total: {type: integer}
      warnings: {type: array, items: {type: string}, description: The first 10}
      warnings_total: {type: integer}
  api_report_qor:
    summary: Cell count and area
    effect: none
    returns:
      top: {type: string}
      cell_count: {type: integer}
      cell_area: {type: number, description: "In the library's unit; null unless every cell is the library's"}
      registers: {type: integer}
      latches: {type: integer}
      unmapped_cells: {type: integer}
      cell_types: {type: object, additionalProperties: {type: integer}, description: The 20 commonest}
  api_write_netlist:
    summary: Write the synthesized netlist as Verilog
    effect: files
    params:
      path: {type: string, required: true, file: write}
    returns:
      path: {type: string}
      top: {type: string}
  api_check_equivalence:
    summary: Prove that the synthesized design, or a netlist file, behaves as the RTL or as another netlist
    details: Registers are matched by name and then by function, and the logic, clocks and resets between them are proven equal. A fail comes with a sequence from reset that shows it.
    effect: files
    long: true
    params:
      path: {type: string, file: read, description: "A netlist to check, such as one changed by an ECO"}
      reference: {type: string, file: read, description: "A netlist to compare with, in place of the RTL"}
      top: {type: string, description: "With reference, if no design is loaded"}
      hold:
        type: object
        additionalProperties: {type: integer, minimum: 0}
        description: "Inputs to hold, with their levels. A scan enable that only the netlist has is held off anyway"
      reset:
        type: object
        additionalProperties: {type: integer, minimum: 0}
        description: "The resets with their active levels, if they are not found rightly"
      testbench: {type: string, file: write, description: "Where a fail's testbench goes, if not to TOP_counterexample.v"}
      timeout_sec: {type: integer, default: 300, minimum: 1, description: After this the verdict is unknown}
    returns:
      verdict: {type: string, enum: [pass, fail, unknown]}
      reason: {type: string}
      top: {type: string}
      compared: {type: integer, description: "Points: bits of outputs, of black boxes' inputs and of matched registers"}
      unproven: {type: array, items: {type: string}, description: "The first 200, with those that differ first"}
      unproven_total: {type: integer}
      assumptions: {type: array, items: {type: string}, description: "Held inputs, black boxes, and the reset if the verdict rests on it"}
      counterexample:
        type: object
        properties:
          point: {type: string, description: "The output, or black box's input, that differs"}
          expected: {type: string}
          found: {type: string}
          cycle: {type: integer, description: Counted from the end of the reset}
          register: {type: string, description: The first register to differ on the way}
          inputs: {type: object, additionalProperties: {type: string}, description: The ports' bits at that time}
          state:
            type: object
            description: The registers that the point reads
            properties:
              reference: {type: object, additionalProperties: {type: string}}
              netlist: {type: object, additionalProperties: {type: string}}
          testbench: {type: string, description: The path of a Verilog testbench that shows it}
  api_get_design_state:
    summary: What has been read and run
    effect: none
    returns:
      design:
        type: object
        properties:
          top: {type: string}
          files: {type: array, items: {type: string}, description: The first 20}
          file_count: {type: integer}
      libs: {type: array, items: {type: string}}
      synthesized: {type: boolean}
      synthesis_runs: {type: integer}
