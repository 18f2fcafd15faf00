name: dc
summary: Synopsys Design Compiler, synthesis and scan insertion
binary: dc_shell
args: [-f, "{serve}"]
script: dc.tcl
version: {args: [-version], pattern: 'dc_shell version\s+-\s+(\S+)'}
checkpoint: save
errors: ['^Error:']
tested: stand-in
include:
  [vendor/shell, vendor/synthesis, vendor/constraints, vendor/timing, vendor/synopsys, vendor/test,
   vendor/known_answers]
methods: {}
