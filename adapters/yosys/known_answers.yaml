# What a Yosys must answer before hacoo trusts it.
calls:
  - about: a library
    method: api_read_liberty
    arguments: {path: "{lib}/known/tiny.lib"}
    expect: {cells: 5}
  - about: a missing cell
    method: api_load_design
    arguments: {path: "{folder}/known/missing_cell.v", top: tiny}
    says: no_such_cell
  - about: RTL
    method: api_load_design
    arguments: {path: "{folder}/known/rtl.v", top: tiny}
  - about: the count and area of one gate and one register
    method: api_run_synthesis
    expect: {cell_count: 2, cell_area: 24, registers: 1, unmapped_cells: 0, cell_types: {nand2: 1, flop: 1}}
  - about: a netlist
    method: api_write_netlist
    arguments: {path: gates.v}
  - about: the proof of that netlist
    method: api_check_equivalence
    arguments: {path: gates.v}
    expect: {verdict: pass}
  - about: the proof of a wrong netlist
    method: api_check_equivalence
    arguments: {path: "{folder}/known/wrong_gates.v"}
    expect: {verdict: fail}
