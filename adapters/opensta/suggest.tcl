# api_suggest_eco. The optimizer proposes single resizings and buffers, and a plan of them. Nothing
# that is returned is estimated: each is made in a fork and timed there.

namespace eval suggest {
    # A gain below this many ns is rounding.
    variable least_gain 0.0001
}

# The call for one of the optimizer's steps, which src/optimize/suggest.h describes.
proc suggest::change {gates step} {
    set places [lassign $step - cell]
    if {[llength $places] == 1} {
        set instance [names::of_instance [lindex $gates $places]]
        return [dict create method api_size_cell arguments [list instance $instance cell $cell]]
    }
    set others [lassign [lmap {gate port} $places {
        names::of_pin [sta::Instance_find_pin [lindex $gates $gate] $port]
    }] pin]
    set arguments [list pin $pin cell $cell]
    if {[llength $others]} {
        lappend arguments other_pins [join $others]
    }
    dict create method api_insert_buffer arguments $arguments
}

proc suggest::label {change} {
    set arguments [dict get $change arguments]
    dict with arguments {}
    if {[dict get $change method] eq "api_size_cell"} {
        return "size $instance to $cell"
    }
    set others [llength [split [hacoo::value $arguments other_pins]]]
    return "buffer $pin[expr {$others ? " and $others more" : ""}] with $cell"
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

# Those of the optimizer's single steps that help, best first.
proc suggest::singles {found call} {
    set gates [edits::gates]
    set before [measure $call]
    set changes [lmap step [dict get $found steps] {change $gates $step}]
    set results [hacoo::in_workers [lmap change $changes {list ::suggest::trial $call $change}]]
    set helpful [lmap step [dict get $found steps] change $changes after $results {
        if {![helps $before $after]} continue
        dict create {*}[dict remove $after other] label [label $change] calls [list $change] \
            area [expr {[dict get $found area_before] + [lindex $step 0]}]
    }]
    lsort -real -decreasing -index 1 [lsort -real -decreasing -index 3 $helpful]
}

# Makes the optimizer's plan step by step, and gives the part up to the last step that helps.
proc suggest::follow {found call} {
    set gates [edits::gates]
    set area [dict get $found area_before]
    set best [dict create {*}[measure $call] area $area calls {}]
    foreach step [dict get $found plan] {
        lappend calls [change $gates $step]
        if {[catch {apply [lindex $calls end]} made]} break
        if {[llength $step] > 3} {
            lappend gates [names::find instance [dict get $made instance]]
        }
        set area [expr {$area + [lindex $step 0]}]
        if {[helps $best [set after [measure $call]]]} {
            set best [dict create {*}$after area $area calls $calls]
            if {[dict get $best wns] >= 0} break
        }
    }
    dict remove $best other
}

# Runs in a fork, which it changes as the plan grows.
proc suggest::search {view call} {
    set before [views::visit $view $call suggest::measure]
    optimize::require_paths [dict get $before wns]
    set scope [dict replace [dict filter $call key corner] mode [lindex $view 0]]
    set steps [expr {min([dict get $call max_trials], 3 * [dict get $call max_suggestions])}]
    lassign {0 {}} trials calls
    for {set round 0} {$round < [dict get $call rounds]} {incr round} {
        set found [hacoo::in_worker optimize::search $scope "" \
                       max_changes [expr {min([dict get $call max_changes] - [llength $calls], [dict get $call max_trials])}] \
                       hold [expr {[timing::path_type $call] eq "min"}] max_steps $steps \
                       max_paths [dict get $call max_paths] buffers [dict get $call buffers]]
        incr trials [llength [concat [dict get $found steps] [dict get $found plan]]]
        if {!$round} {
            dict set before area [dict get $found area_before]
            set singles [views::visit $view $call hacoo::in_worker suggest::singles $found]
            set steps 0
        }
        set plan [views::visit $view $call hacoo::in_worker suggest::follow $found]
        # The optimizer's first choice is not always one that the tool finds to help.
        if {!$round && ![llength [dict get $plan calls]] && [llength $singles]} {
            set plan [lindex $singles 0]
        }
        lappend calls {*}[dict get $plan calls]
        if {![llength [dict get $plan calls]] || [dict get $plan wns] >= 0 ||
            [llength $calls] >= [dict get $call max_changes]} break
        hacoo::progress "$trials trials, [llength $calls] changes so far"
        lmap change [dict get $plan calls] {apply $change}
    }
    dict create {*}[dict remove $before other] trials $trials \
        suggestions [lrange $singles 0 [dict get $call max_suggestions]-1] \
        plan [dict replace $plan label plan calls $calls]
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
    set found [hacoo::in_worker suggest::search [suggest::worst_view $call] $call]
    hacoo::text "[dict get $found trials] trials; [llength [dict get $found plan calls]] changes\
                 take wns from [dict get $found wns] to [dict get $found plan wns] ns, and the area\
                 from [format %.6g [dict get $found area]] to [format %.6g [dict get $found plan area]]"
    return $found
}
