# api_signoff_timing: one verdict on every corner and check, which says what it leaves out.

namespace eval signoff {
    variable checks {
        setup hold recovery removal clock_gating max_transition max_fanout max_capacitance
        min_pulse_width min_period
    }
}

proc signoff::without {names unwanted} {
    lmap name $names {
        if {$name in $unwanted} continue
        set name
    }
}

proc signoff::not_covered {covered} {
    set phrases {}
    foreach corner [without $::design::kit_corners $::design::corners] {
        lappend phrases "the kit's corner $corner, which was not read"
    }
    foreach corner [without $::design::corners [dict get $covered corners]] {
        lappend phrases "the corner $corner"
    }
    foreach check [without $::signoff::checks [dict get $covered checks]] {
        lappend phrases "the check $check"
    }
    if {$::constraints::bare_period} {
        lappend phrases "hold from the input ports, of which a clock period says nothing"
    }
    return $phrases
}

proc signoff::judge {covered limit} {
    set summary [constraints::summary]
    set inputs [constraints::inputs_without_clocks]
    if {$::constraints::bare_period && [llength $inputs]} {
        sta::set_false_path -hold -from $inputs
    }
    set rows {}
    set worst {max {} min {}}
    set tns 0
    foreach corner [dict get $covered corners] {
        foreach type {max min} {
            set call [list corner $corner path_type $type]
            foreach end [timing::violations $call] {
                set role [$end check_role]
                set check [expr {[string match "clock gating*" $role] ? "clock_gating" :
                                 $role in {recovery removal} ? $role :
                                 $type eq "max" ? "setup" : "hold"}]
                dict lappend rows $check [list type $check pin [design::pin_name [[$end vertex] pin]] \
                                              corner $corner slack [timing::slack $end]]
            }
            set report [timing::report [list {*}$call max_paths 0]]
            dict lappend worst $type {*}[dict get $report wns]
            if {$type eq "max"} {
                set tns [tcl::mathfunc::min $tns {*}[dict get $report tns]]
            }
        }
    }
    dict for {check found} [dict remove [reports::violations] setup hold] {
        foreach row $found {
            dict lappend rows $check [list type $check pin [lindex $row 0] slack [lindex $row 1]]
        }
    }
    set total 0
    set violations {}
    foreach check [dict get $covered checks] {
        set found [hacoo::value $rows $check]
        dict set counts $check [llength $found]
        incr total [llength $found]
        lappend violations {*}[lrange $found 0 $limit-1]
    }
    lassign [lmap slacks [dict values $worst] {lindex [lsort -real $slacks] 0}] wns hold_wns
    set verdict [timing::verdict $total $wns]
    set reason [expr {$total ? "$total violations" : $verdict eq "pass" ? "no violations" : [timing::doubt $wns]}]
    dict create verdict $verdict reason $reason wns $wns tns $tns hold_wns $hold_wns \
        violations_total $total counts $counts violations $violations covered $covered \
        not_covered [not_covered $covered] constraints [dict get $summary constraints]
}

proc api_signoff_timing {call} {
    design::require
    constraints::summary
    set covered [dict create corners [hacoo::value $call corners $design::corners] \
                     modes [hacoo::value $call modes default] \
                     checks [hacoo::value $call checks [list {*}$signoff::checks]]]
    foreach mode [signoff::without [dict get $covered modes] default] {
        hacoo::refuse "there is no mode named '$mode' (there are: default)" NOT_FOUND
    }
    set report [hacoo::in_worker signoff::judge $covered [dict get $call limit]]
    hacoo::text "[dict get $report verdict]: [dict get $report reason]"
    return $report
}
