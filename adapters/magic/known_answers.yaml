# What a Magic must answer before hacoo trusts it.
pdks:
  tiny: {name: tiny, lef: [], decks: {magic: "{folder}/known/tiny.magicrc"}}
calls:
  - about: a layout
    method: api_load_design
    arguments: {path: "{folder}/known/thin.mag", pdk: tiny}
  - about: a wire that is too thin, beside one that is not
    method: api_run_drc
    expect: {verdict: fail, violations_total: 1, violations: [{rule: metal1 width}]}
