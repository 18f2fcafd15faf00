# api_suggest_eco. Nothing is estimated: each change is made in a fork of its own and timed there.

namespace eval suggest {
    # A gain below this many ns is rounding.
    variable least_gain 0.0001
}

proc suggest::change {method args} {
    dict create method $method arguments $args
}

proc suggest::label {change} {
    set arguments [dict get $change arguments]
    dict with arguments {}
    if {[dict get $change method] eq "api_size_cell"} {
        return "size $instance to $cell"
    }
    return "buffer $pin with $cell"
}

proc suggest::is_untouchable {args} {
    eco::is_restricted [eco::rules_of set_dont_touch] [design::top] {*}$args
}

# The changes worth trying along one path. A buffer can take a driver's other loads off a slow path,
# or delay a path that is too fast.
proc suggest::changes_on {end buffers} {
    set changes {}
    set pins [lmap point [sta::path_end_property $end points] {$point pin}]
    foreach pin $pins next [lrange $pins 1 end] {
        if {![$pin is_driver] || $next eq ""} {
            continue
        }
        if {![$pin is_top_level_port]} {
            set instance [names::of_instance [$pin instance]]
            set present [[$pin instance] liberty_cell]
            set is_fixed [is_untouchable $instance {*}[eco::cell_names $present]]
            foreach cell [expr {$is_fixed ? "" : [eco::alternatives $present]}] {
                lappend changes [change api_size_cell instance $instance cell $cell]
            }
        }
        if {[$end min_max] eq "max" && [llength [design::loads $pin]] > 2 &&
            ![is_untouchable [names::of_net [design::net $pin]]]} {
            foreach cell [lrange $buffers 0 1] {
                lappend changes [change api_insert_buffer pin [names::of_pin $pin] cell $cell \
                                     except [names::of_pin $next]]
            }
        }
    }
    set last [lindex $pins end]
    if {[$end min_max] eq "min" && ![is_untouchable [names::of_net [design::net $last]]]} {
        set endpoint [names::of_pin $last]
        foreach cell [lrange $buffers 0 7] {
            lappend changes [change api_insert_buffer pin $endpoint cell $cell]
        }
    }
    return $changes
}

proc suggest::candidates {call} {
    set may_buffer [expr {[dict get $call buffers] && ![llength $::spef::files]}]
    set buffers [expr {$may_buffer ? [eco::buffers] : ""}]
    set count [dict get $call max_paths]
    set unique {}
    foreach end [lrange [timing::search $call $count] 0 $count-1] {
        foreach change [changes_on $end $buffers] {
            dict set unique $change 1
        }
    }
    lrange [dict keys $unique] 0 [dict get $call max_trials]-1
}

# The slacks to improve and, as `other`, the total violation of the opposite check in any corner.
proc suggest::measure {call} {
    set type [timing::path_type $call]
    set wns [timing::figure worst_slack $type $call]
    dict create wns $wns tns [timing::total $wns $call] \
        other [timing::figure total_negative_slack [dict get {max min min max} $type] {}]
}

proc suggest::apply {change} {
    [dict get $change method] [dict get $change arguments]
}

proc suggest::trial {call change} {
    apply $change
    measure $call
}

proc suggest::trials {call changes} {
    incr ::suggest::trials [llength $changes]
    hacoo::in_workers [lmap change $changes {list ::suggest::trial $call $change}]
}

# A change helps if it improves the worst or the total slack and makes nothing worse.
proc suggest::helps {before after} {
    if {$after eq "" || [dict get $after wns] eq ""} {
        return 0
    }
    set gains [lmap key {wns tns other} {expr {[dict get $after $key] - [dict get $before $key]}}]
    lassign $gains wns tns
    expr {max($wns, $tns) >= $::suggest::least_gain &&
          [tcl::mathfunc::min {*}$gains] > -$::suggest::least_gain / 10}
}

# The candidates that help, best first, each as its slacks and the change.
proc suggest::helpful {call} {
    set changes [candidates $call]
    set before [measure $call]
    set helpful [lmap change $changes after [trials $call $changes] {
        if {![helps $before $after]} continue
        list [dict get $after wns] [dict get $after tns] $change
    }]
    lsort -real -decreasing -index 0 [lsort -real -decreasing -index 1 $helpful]
}

proc suggest::is_done {call plan} {
    expr {[llength $plan] >= [dict get $call max_changes] ||
          ([llength $plan] && [dict get [measure $call] wns] >= 0)}
}

# Changes that help one by one may clash, so each is timed again on top of those before it. While
# the worst slack can be improved, nothing else is worth a place in the plan.
proc suggest::combine {call helpful plan} {
    variable least_gain
    set worst_moves [expr {[llength $helpful] &&
                           [lindex $helpful 0 0] >= [dict get [measure $call] wns] + $least_gain}]
    foreach entry $helpful {
        if {[is_done $call $plan]} {
            break
        }
        set change [lindex $entry end]
        set before [measure $call]
        lassign [trials $call [list $change]] after
        if {[helps $before $after] &&
            (!$worst_moves || [dict get $after wns] >= [dict get $before wns] + $least_gain)} {
            apply $change
            lappend plan $change
        }
    }
    return $plan
}

# Runs in a fork, which it changes as the plan grows.
proc suggest::search {call} {
    variable trials 0
    set before [measure $call]
    if {[dict get $before wns] eq ""} {
        hacoo::refuse "no path is constrained; call api_read_sdc or api_set_clock first" \
            BACKEND_ERROR
    }
    set helpful [helpful $call]
    set suggestions [lmap entry [lrange $helpful 0 [dict get $call max_suggestions]-1] {
        lassign $entry wns tns change
        dict create label [label $change] calls [list $change] wns $wns tns $tns
    }]
    set plan [combine $call $helpful {}]
    for {set round 1} {$round < [dict get $call rounds] && [llength $helpful]} {incr round} {
        if {[is_done $call $plan]} {
            break
        }
        hacoo::progress "$trials trials, [llength $plan] changes so far"
        set helpful [helpful $call]
        set plan [combine $call $helpful $plan]
    }
    dict create {*}[dict remove $before other] trials $trials suggestions $suggestions \
        plan [dict create label plan calls $plan {*}[dict remove [measure $call] other]]
}

proc suggest::worst_view {call} {
    set views [views::of $call]
    if {[llength $views] > 1} {
        set ranked [lmap {view slacks} [views::each $call suggest::measure] {
            list [timing::least [list [dict get $slacks wns] Inf]] $view
        }]
        return [lindex [lsort -real -index 0 $ranked] 0 1]
    }
    lindex $views 0
}

proc api_suggest_eco {call} {
    design::require
    eco::require_computed_delays
    set found [views::visit [suggest::worst_view $call] $call hacoo::in_worker suggest::search]
    hacoo::text "[dict get $found trials] trials; [llength [dict get $found plan calls]] changes\
                 take wns from [dict get $found wns] to [dict get $found plan wns] ns"
    return $found
}
