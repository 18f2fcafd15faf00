# api_report_timing. The tool updates its timing incrementally, and an answer is kept until
# something changes, so asking again costs nothing.

namespace eval timing {
    # The text and the data of recent answers, by their arguments.
    variable answers {}
    # The only count that the tool takes for "no limit"; with other large ones it drops paths.
    variable all_ends 2147483647
    # How many names of each kind an answer lists of what is untimed.
    variable listed 10
}

# Times the design now, so that each later fork inherits the result instead of working it out. Gives
# a summary of the constraints.
proc timing::warm {} {
    set untimed [coverage::untimed {max min} {}]
    sta::total_negative_slack -max
    dict create unconstrained_endpoints [llength [hacoo::value $untimed endpoints]] \
        constraints [constraints::fingerprint]
}

proc timing::path_type {call} {
    string map {setup max hold min} [hacoo::value $call path_type max]
}

proc timing::corner_option {call} {
    if {[dict exists $call corner]} {
        list -corner [dict get $call corner]
    }
}

# The clocks, pins, instances and nets that a filter's patterns match. A clock hides the port that
# it is named after, and the tool crashes on a mixture of the two.
proc timing::matches {call key kinds} {
    set found {}
    foreach pattern [regexp -all -inline {\S+} [dict get $call $key]] {
        set objects {}
        foreach kind $kinds {
            lappend objects {*}[sta::find_${kind}_matching $pattern 0 0]
            if {$kind eq "clocks" && [llength $objects]} {
                break
            }
        }
        if {![llength $objects]} {
            hacoo::refuse "$key: nothing in the design matches '$pattern'" NOT_FOUND
        }
        lappend found {*}$objects
    }
    if {[llength [lsearch -all $found *_p_Clock]] ni [list 0 [llength $found]]} {
        hacoo::refuse "$key: give either clocks or ports, pins and instances"
    }
    return $found
}

proc timing::filter {call} {
    set options {}
    foreach {key kinds} {
        from {clocks port_pins pins instances}
        through {port_pins pins instances nets}
        to {clocks port_pins pins instances}
    } {
        if {[dict exists $call $key]} {
            lappend options -$key [matches $call $key $kinds]
        }
    }
    return $options
}

# The worst path to each endpoint, worst first. They are valid until the tool is next asked
# for any slack.
proc timing::search {call count args} {
    set ends [timer::find_paths $count -path_delay [path_type $call] -sort_by_slack \
                  {*}[corner_option $call] {*}[filter $call] {*}$args]
    # An endpoint comes once for each clock that checks it.
    set seen {}
    lmap end $ends {
        set vertex [sta::PathEnd_vertex $end]
        if {[dict exists $seen $vertex]} continue
        dict set seen $vertex 1
        set end
    }
}

proc timing::slack {end} {
    design::ns [sta::PathEnd_slack $end]
}

proc timing::endpoint {end} {
    names::of_pin [sta::Vertex_pin [sta::PathEnd_vertex $end]]
}

# The least of some slacks, of which any may be null.
proc timing::least {slacks} {
    lindex [lsort -real [lsearch -all -inline -not -exact $slacks ""]] 0
}

# The worst slack of the paths through a vertex, once the tool has found the required times.
proc timing::vertex_slack {vertex edges type} {
    least [concat {*}[lmap edge $edges {
        lmap path [design::items [$vertex path_iterator $edge $type]] {design::ns [$path slack]}
    }]]
}

proc timing::has_arrival {pin} {
    sta::worst_slack -max
    expr {[llength [design::items [[lindex [$pin vertices] 0] path_iterator rise max]]] > 0}
}

proc timing::violations {call} {
    set ends [search $call $::timing::all_ends -slack_max 0]
    while {[llength $ends] && [slack [lindex $ends end]] >= 0} {
        set ends [lreplace $ends[set ends {}] end end]
    }
    return $ends
}

proc timing::is_filtered {call} {
    expr {[dict exists $call from] || [dict exists $call through] || [dict exists $call to]}
}

# The result of worst_slack or total_negative_slack for the call's corner, in ns.
proc timing::figure {command type call} {
    design::ns [sta::time_ui_sta [sta::$command -$type {*}[corner_option $call]]]
}

# The tool's running total keeps a residue after the last violation has gone.
proc timing::total {wns call} {
    expr {$wns ne "" && $wns < 0 ? [figure total_negative_slack [path_type $call] $call] : 0}
}

# A row for each pin that drives a net, and one for the endpoint.
proc timing::stages {end corners} {
    set points [sta::path_end_property $end points]
    set type [$end min_max]
    set before 0
    lmap point $points {
        set pin [$point pin]
        if {![$pin is_driver] && $point ne [lindex $points end]} continue
        set edge [timer::edge $point]
        set vertex [lindex [$pin vertices] 0]
        set slews [lmap corner $corners {timer::slew $vertex $edge $type $corner}]
        set stage [dict create pin [names::of_pin $pin] edge $edge \
                       delay [design::ns [expr {[$point arrival] - $before}]] \
                       arrival [design::ns [set before [$point arrival]]] \
                       slew [design::ns [tcl::mathfunc::$type {*}$slews]] \
                       fanout [expr {[$pin is_driver] ? [llength [design::loads $pin]] : 0}]]
        if {![$pin is_top_level_port]} {
            dict set stage cell [sta::instance_property [$pin instance] ref_name]
        }
        set stage
    }
}

proc timing::path {end call} {
    set path [dict create startpoint [names::of_pin [sta::path_end_property $end startpoint]] \
                  endpoint [endpoint $end] slack [slack $end]]
    if {[hacoo::value $call detail 0]} {
        lappend path stages [stages $end [libraries::corners_of $call]]
    }
    return $path
}

# One view's part of a report: the `count` worst paths but for the first `skipped`, and the totals.
# Several views may share a violating endpoint, so those are `named` if there are several.
proc timing::measure {skipped count named call} {
    set untimed [coverage::untimed [path_type $call] [libraries::corners_of $call]]
    set ends [violations $call]
    set violating [expr {$named ? [lmap end $ends {endpoint $end}] : [llength $ends]}]
    set tns ""
    if {[is_filtered $call]} {
        set tns [design::ns [tcl::mathop::+ {*}[lmap end $ends {$end slack}]]]
    }
    if {[llength $ends] < max($count, 1)} {
        set ends [search $call [expr {max($count, 1)}]]
    }
    set wns [expr {[llength $ends] ? [slack [lindex $ends 0]] : ""}]
    set paths [lmap end [lrange $ends $skipped $count-1] {path $end $call}]
    dict create wns $wns tns [expr {$wns eq "" ? "" : $tns ne "" ? $tns : [total $wns $call]}] \
        violating $violating untimed $untimed is_timed [expr {$wns ne ""}] \
        constraints [constraints::fingerprint] paths $paths
}

# A filter leaves its marks in the tool's search, so it runs in a fork.
proc timing::measure_cleanly {skipped count named call} {
    if {![is_filtered $call]} {
        return [measure $skipped $count $named $call]
    }
    warm
    hacoo::in_worker timing::measure $skipped $count $named $call
}

# One member of each view's result.
proc timing::column {results key} {
    lmap result [dict values $results] {dict get $result $key}
}

proc timing::joint_constraints {results} {
    dict for {view result} $results {
        dict set fingerprints [lindex $view 0] [dict get $result constraints]
    }
    constraints::joint_fingerprint $fingerprints
}

proc timing::merge {results first count} {
    set paths {}
    dict for {view result} $results {
        foreach path [dict get $result paths] {
            lappend paths [dict replace $path mode [lindex $view 0]]
        }
    }
    set worst {}
    foreach path [lsort -real -index 5 $paths] {
        if {![dict exists $worst [dict get $path endpoint]]} {
            dict set worst [dict get $path endpoint] $path
        }
    }
    dict create wns [least [column $results wns]] tns [least [column $results tns]] \
        violating [llength [design::unique [concat {*}[column $results violating]]]] \
        untimed [coverage::merge {*}[column $results untimed]] \
        is_timed [expr {0 ni [column $results is_timed]}] constraints [joint_constraints $results] \
        paths [lrange [dict values $worst] $first $count-1]
}

proc timing::report {call} {
    set first [hacoo::value $call offset 0]
    set usual [expr {[hacoo::value $call detail 0] ? 1 : 5}]
    set count [expr {$first + [hacoo::value $call max_paths $usual]}]
    set views [views::of $call]
    if {$views eq {{default {}}}} {
        set found [measure_cleanly $first $count 0 $call]
    } else {
        set found [merge [views::each $call timing::measure 0 $count 1] $first $count]
    }
    dict with found {}
    # A filter may well select nothing in one of the modes.
    set is_timed [expr {[is_filtered $call] ? $wns ne "" : $is_timed}]
    set failure [expr {$violating ? "$violating violating endpoints" : ""}]
    dict create {*}[coverage::verdict $failure $untimed $is_timed $::timing::listed] \
        wns $wns tns $tns violating_endpoints $violating constraints $constraints \
        path_type [path_type $call] paths $paths
}

proc timing::headline {report} {
    dict with report {}
    set facts [list [expr {$path_type eq "max" ? "setup" : "hold"}]\ $verdict]
    if {$wns ne ""} {
        lappend facts "wns $wns ns, tns $tns ns, $violating_endpoints violating endpoints"
    }
    if {$verdict eq "unknown"} {
        lappend facts $reason
    }
    join $facts "; "
}

proc api_report_timing {call} {
    if {![dict exists $timing::answers $call]} {
        design::require
        set report [timing::report $call]
        if {[dict size $timing::answers] >= 16} {
            set timing::answers {}
        }
        dict set timing::answers $call [list [timing::headline $report] $report]
    }
    lassign [dict get $timing::answers $call] text report
    hacoo::text $text
    return $report
}
