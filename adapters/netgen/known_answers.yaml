# What a Netgen must answer before hacoo trusts it.
pdks:
  tiny:
    name: tiny
    lef: ["{folder}/known/tiny.lef"]
    supply: {power: vdd, ground: gnd}
    decks: {netgen: "{folder}/known/setup.tcl"}
calls:
  - about: a layout that matches
    method: api_run_lvs
    arguments: &right {layout: "{folder}/known/right.spice", source: "{folder}/known/gates.v", top: tiny, pdk: tiny}
    expect: {verdict: pass}
  - about: swapped ports
    method: api_run_lvs
    arguments: {<<: *right, layout: "{folder}/known/swapped.spice"}
    expect: {verdict: fail}
  - about: a cut wire
    method: api_run_lvs
    arguments: {<<: *right, layout: "{folder}/known/cut.spice"}
    expect: {verdict: fail}
