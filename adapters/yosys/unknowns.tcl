# Searches for a run in which an x decides an `if` or a `case`, so that a simulator gives an output
# another value than the netlist does. Most designs that write x never let it decide anything, and
# their structure does not show that.

namespace eval unknowns {
    # Whether the sources write an x. Yosys writes its own, for what cannot happen.
    variable has_x 0
    # Random runs, and then a solver for a few cycles. Neither limit depends on the machine.
    variable search "sim -F 200 -W 8; print_status; bmc3 -F 10 -C 200; print_status"
}

proc unknowns::note {sources} {
    set literal {'[sS]?[bBoOdDhH]?\s*[0-9a-fA-F_]*[xX]}
    set texts [concat [dict values [dict get $sources texts]] [dict get $sources defines]]
    variable has_x [expr {[lsearch -regexp $texts $literal] >= 0}]
}

# Leaves in model.json the circuit that src/design/rtl.h describes, and gives its suspects.
proc unknowns::build {} {
    lower::prepare {} $::lower::has_z
    yosys delete {t:$anyseq}
    yosys read_liberty -overwrite [library::write_models]
    yosys hierarchy -top $::design::top
    yosys proc -noopt
    lower::flatten {}
    design::replace_cells {{t:$__three_state}} {
        module \$__three_state (input A, E, output Y); assign Y = A & E; endmodule
    }
    yosys deminout
    yosys opt_clean
    yosys setattr -set is_case_item 1 {c:*$procmux$*_CMP*} {c:*$procmux$*_ANY*}
    yosys memory_collect
    yosys memory_map
    lower::expand_powers
    yosys write_json model.json
    hacoo::design_data unknowns model.json $::design::top \
        {*}[lrepeat $::unknowns::has_x has-x]
}

proc unknowns::finds_difference {} {
    hacoo::design_data --top=$::design::top aiger model.json model.aig
    set abc [file dirname [file readlink /proc/self/exe]]/yosys-abc
    set report [exec $abc -s -c "read model.aig; scleanup; write model.aig; print_stats" 2>@1]
    # ABC searches only a circuit with registers.
    set script [expr {[regexp {lat = *0\M} $report] ? "iprove; print_status" : $::unknowns::search}]
    set report [exec $abc -s -c "read model.aig; $script" 2>@1]
    if {![regexp {\mStatus = } $report]} {
        error "ABC failed: $report"
    }
    regexp {\mStatus = 0\M} $report
}

# A sentence if there is such a run. It changes the design.
proc unknowns::doubt {} {
    hacoo::with_scratch folder {
        cd $folder
        set suspects [build]
        if {![llength $suspects]} {
            return
        }
        if {[catch {frontend::quietly printed unknowns::finds_difference} differs]} {
            return "an x may decide an `if` or a `case`, and the search for that failed: $differs"
        }
        if {!$differs} {
            return
        }
    }
    set places [regexp -all -inline {[^|\n]+:[1-9]\d*(?=\.\d+-)} [join $suspects \n]]
    set places [lrange [lsort -unique -dictionary $places] 0 2]
    set where [expr {[llength $places] ? " (see [join $places {, }])" : ""}]
    return "an x decides an `if` or a `case`$where, and a simulator may then give an output another\
            value than the netlist; give the x a value"
}
