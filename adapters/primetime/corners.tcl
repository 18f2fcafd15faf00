# Sign-off in every corner. The shell links against one corner's libraries at a time, so the design
# is loaded for each in turn, under one licence.

proc tool::Time_corner {call libs spef} {
    set ledger $::vendor::ledger
    try {
        vendor::put libs [vendor::inputs $libs]
        api_load_design [dict filter $call key path top crosstalk]
        api_read_sdc [list path [dict get $call sdc]]
        api_read_spef [list path $spef]
        set setup [api_report_timing {path_type max max_paths 1}]
        set hold [api_report_timing {path_type min max_paths 1}]
        set answers [list $setup $hold [api_report_constraint {}]]
        set verdict [vendor::worst_verdict [lmap answer $answers {dict get $answer verdict}]]
        set reasons [lmap answer $answers {
            if {$verdict eq "pass" || [dict get $answer verdict] ne $verdict} continue
            hacoo::value $answer reason "a constraint is violated"
        }]
        set row [dict create verdict $verdict reason [lindex $reasons 0] \
            wns [dict get $setup wns] tns [dict get $setup tns] hold_wns [dict get $hold wns]]
    } finally {
        set ::vendor::ledger [dict replace $ledger tolerated_errors [vendor::get tolerated_errors]]
        set is_removed [expr {![catch {vendor::run remove_design -all; vendor::run remove_lib -all} why]}]
    }
    # The next corner would be timed with this one's libraries.
    if {!$is_removed} {
        error $why
    }
    return $row
}

# The libraries and the SPEF file of each corner, by its name.
proc tool::Corners {call} {
    if {[dict exists $call libs] == [dict exists $call corner_libs] ||
        [dict exists $call spef] == [dict exists $call corner_spef]} {
        hacoo::refuse "give either libs or corner_libs, and either spef or corner_spef"
    }
    set libs [hacoo::value $call corner_libs [list default [hacoo::value $call libs]]]
    set spefs [hacoo::value $call corner_spef [dict map {name -} $libs {hacoo::value $call spef}]]
    if {![dict size $libs] || [lsort [dict keys $libs]] ne [lsort [dict keys $spefs]]} {
        hacoo::refuse "each corner needs libraries and a SPEF file, but the libraries are of\
                       '[join [dict keys $libs] ", "]' and the files of '[join [dict keys $spefs] ", "]'"
    }
    dict map {name files} $libs {list $files [dict get $spefs $name]}
}

proc api_time_corners {call} {
    vendor::require_no_design
    set rows {}
    dict for {name files} [tool::Corners $call] {
        hacoo::progress "timing the corner $name"
        lappend rows [list name $name {*}[tool::Time_corner $call {*}$files]]
    }
    set verdict [vendor::worst_verdict [lmap row $rows {dict get $row verdict}]]
    set answer [dict create verdict $verdict corners $rows tolerated_errors [vendor::get tolerated_errors]]
    foreach figure {wns tns hold_wns} {
        set values [lmap row $rows {dict get $row $figure}]
        dict set answer $figure [expr {"" in $values ? "" : [tcl::mathfunc::min {*}$values]}]
    }
    if {$verdict ne "pass"} {
        set row [lsearch -inline -exact -index 3 $rows $verdict]
        dict set answer reason "[dict get $row name]: [dict get $row reason]"
    }
    set gaps [list "paths with no constraint that end where a constrained one does"]
    if {[dict exists $call libs]} {
        lappend gaps "every corner but that of the given libraries"
    } elseif {[dict exists $call spef] && [llength $rows] > 1} {
        lappend gaps "every corner of the wires but that of the given SPEF file"
    }
    hacoo::text "$verdict in [llength $rows] corners[vendor::tolerated_note]"
    lappend answer not_covered $gaps covered [list corners [lmap row $rows {dict get $row name}] \
        checks {setup hold recovery removal clock_gating design_rules}]
}
