name: genus
summary: Cadence Genus, synthesis and scan insertion
binary: genus
args: [-no_gui, -batch, -files, "{serve}"]
script: genus.tcl
version: {args: [-version], pattern: 'Program Name:.*Version:\s*(\S+)'}
checkpoint: save
errors: ['^Error *:']
tested: stand-in
include:
  [vendor/shell, vendor/synthesis, vendor/constraints, vendor/timing, vendor/test,
   vendor/known_answers]
methods: {}
