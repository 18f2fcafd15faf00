# What an OpenSTA must answer before hacoo trusts it. Every figure follows by hand from tiny.lib.
calls:
  - about: a library
    method: api_read_liberty
    arguments: {path: "{lib}/known/tiny.lib"}
  - about: a missing cell
    method: api_load_design
    arguments: {path: "{folder}/known/missing_cell.v", top: tiny}
    says: no_such_cell
  - about: a netlist
    method: api_load_design
    arguments: {path: "{folder}/known/gates.v", top: tiny}
    expect: {cells: 3}
  - about: a clock
    method: api_read_sdc
    arguments: {path: "{folder}/known/clock.sdc"}
  - about: ports that have no constraint
    method: api_signoff_timing
    expect: {verdict: unknown}
  - about: a name that matches nothing
    method: api_read_sdc
    arguments: {path: "{folder}/known/unmatched.sdc"}
    says: no_such_port
  - about: the ports' delays
    method: api_read_sdc
    arguments: {path: "{folder}/known/ports.sdc"}
  # The register falls in 0.4, the gate rises in 0.12, and setup takes 0.05.
  - about: the slack and edges of the worst path
    method: api_report_timing
    arguments: {detail: true}
    within: 0.001
    expect:
      wns: 0.43
      paths:
        - endpoint: second/D
          stages:
            - {pin: first/Q, edge: fall, arrival: 0.4}
            - {pin: g/Y, edge: rise, arrival: 0.52}
            - {pin: second/D, edge: rise}
  - about: a design that meets timing
    method: api_signoff_timing
    within: 0.001
    expect: {verdict: pass, wns: 0.43, tns: 0, hold_wns: 0.38}
  # Two nets of 0.01 pF at 1 V, each changing in a tenth of the cycles.
  - about: power
    method: api_report_power
    within: 1.0e-11
    expect: {leakage: 7.0e-9, switching: 1.0e-6}
  - about: parasitics of a net that the tool drops
    method: api_read_spef
    arguments: {path: "{folder}/known/dropped_net.spef"}
    says: no_such_net
  - about: parasitics
    method: api_read_spef
    arguments: {path: "{folder}/known/wires.spef"}
  # Their 0.4 pF slow the gate by 0.8, and are more than it may drive.
  - about: a design that misses timing
    method: api_signoff_timing
    within: 0.01
    expect: {verdict: fail, wns: -0.37, tns: -0.37, counts: {setup: 1, hold: 0, max_capacitance: 1}}
