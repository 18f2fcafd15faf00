# One verdict on every corner, mode and check. It is worked out in a fork, because what it makes the
# tool compute would stay behind and slow every later trial.

namespace eval signoff {
    # The types of path that each check looks at.
    variable path_checks {setup max hold min recovery max removal min clock_gating {max min}}
    variable checks [concat [dict keys $path_checks] $::rules::checks]
}

proc signoff::check_of {end} {
    switch -glob -- [$end check_role] {
        recovery - removal {$end check_role}
        "clock gating*" {return clock_gating}
        default {dict get {max setup min hold} [$end min_max]}
    }
}

# Design rules rest on the clocks and the loads, as setup does.
proc signoff::path_types {checks} {
    lsort -unique [concat {*}[lmap check $checks {hacoo::value $::signoff::path_checks $check max}]]
}

# What one view has of the report. With `lenient`, a bare period does not judge the inputs' hold.
proc signoff::measure {checks lenient call} {
    set corners [libraries::corners_of $call]
    set found [dict create constraints [constraints::fingerprint] \
                   untimed [coverage::untimed [path_types $checks] $corners] \
                   narrowed [dict get [coverage::gaps] narrowed] \
                   rows [rules::violations [design::common $checks $::rules::checks] $corners]]
    if {$lenient && $::clocks::bare_period} {
        clocks::exempt_inputs_from_hold
        dict lappend found narrowed \
            "hold from the input ports, of which a clock period says nothing"
    }
    foreach corner $corners {
        foreach type {max min} {
            set search [list corner $corner path_type $type]
            dict lappend found rows {*}[lmap end [timing::violations $search] {
                list type [check_of $end] pin [timing::endpoint $end] slack [timing::slack $end] \
                    corner $corner
            }]
            set wns [lmap end [lrange [timing::search $search 1] 0 0] {timing::slack $end}]
            dict lappend found ${type}_wns {*}$wns
            dict lappend found ${type}_tns [timing::total $wns $search]
        }
    }
    return $found
}

proc signoff::measure_cleanly {checks lenient call} {
    timing::warm
    hacoo::in_worker signoff::measure $checks $lenient $call
}

# By check, the worst violation at each pin, worst first.
proc signoff::worst_rows {results checks} {
    set rows {}
    dict for {view result} $results {
        lappend rows {*}[lmap row [dict get $result rows] {dict replace $row mode [lindex $view 0]}]
    }
    set worst [concat {*}[lmap check $checks {list $check {}}]]
    foreach row [lsort -real -index 5 [lsort -dictionary -index 3 $rows]] {
        set check [dict get $row type]
        set pin [dict filter $row key pin pulse]
        if {$check in $checks && ![dict exists $worst $check $pin]} {
            dict set worst $check $pin $row
        }
    }
    dict map {check by_pin} $worst {dict values $by_pin}
}

proc signoff::not_covered {covered results} {
    set phrases {}
    set kit [dict keys [libraries::of_kits libraries]]
    lappend kit {*}[libraries::of_kits corners_left_out]
    foreach corner [design::without $kit $::libraries::corners] {
        lappend phrases "the kit's corner $corner, which was not read"
    }
    foreach {key noun all} [list corners corner $::libraries::corners modes mode [views::modes] \
                                checks check $::signoff::checks] {
        foreach name [design::without $all [dict get $covered $key]] {
            lappend phrases "the $noun $name"
        }
    }
    dict for {view result} $results {
        set where [expr {[lindex $view 0] eq "default" ? "" : "in the mode [lindex $view 0], "}]
        lappend phrases {*}[lmap phrase [dict get $result narrowed] {string cat $where $phrase}]
    }
    design::unique $phrases
}

proc signoff::least {results key} {
    timing::least [concat {*}[timing::column $results $key]]
}

proc signoff::judge {call lenient} {
    design::require
    set limit [dict get $call limit]
    set checks [design::unique [hacoo::value $call checks $::signoff::checks]]
    set covered [dict create corners [libraries::corners_of $call] modes [views::modes_of $call] \
                     checks $checks]
    set results [views::each $call signoff::measure_cleanly $checks $lenient]
    set rows [worst_rows $results $checks]
    set counts [dict map {check found} $rows {llength $found}]
    set failures [lmap {check count} [dict filter $counts script {- count} {expr {$count > 0}}] {
        string cat "$count $check"
    }]
    set failure [expr {[llength $failures] ? "violations: [join $failures {, }]" : ""}]
    set is_timed [expr {"" ni [timing::column $results [lindex [path_types $checks] 0]_wns]}]
    set untimed [coverage::merge {*}[timing::column $results untimed]]
    set report [coverage::verdict $failure $untimed $is_timed $limit]
    hacoo::text "[dict get $report verdict]: [dict get $report reason]"
    set wns [least $results max_wns]
    dict replace $report wns $wns tns [expr {$wns eq "" ? "" : [least $results max_tns]}] \
        hold_wns [least $results min_wns] counts $counts \
        violations_total [tcl::mathop::+ {*}[dict values $counts]] \
        violations [concat {*}[lmap found [dict values $rows] {lrange $found 0 $limit-1}]] \
        covered $covered not_covered [not_covered $covered $results] \
        constraints [timing::joint_constraints $results]
}

proc api_signoff_timing {call} {
    signoff::judge $call 1
}

proc api_report_constraint {call} {
    set report [dict remove [signoff::judge $call 0] wns tns hold_wns covered not_covered]
    foreach {key kind} {
        unconstrained endpoints unclocked_registers unclocked_registers
        inputs_without_delay inputs_without_delay loops loops
    } {
        dict set report $key [hacoo::value [dict get $report untimed] $kind]
    }
    return $report
}
