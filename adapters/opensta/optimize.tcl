# api_optimize. hacoo-design searches with a timer of its own, and only proposes. Its changes are
# made in the tool, which measures them, and are taken back unless they are an improvement.

namespace eval optimize {
    # Less than this many ns is rounding.
    variable tolerance 0.00001
    # Where the two timers differ, the search is given the real slacks again, this often at most.
    variable most_rounds 4
    variable rules {max_transition max_fanout max_capacitance}
}

# Runs the search on the design as it is. `args` are its settings and their values.
proc optimize::search {call deadline args} {
    hacoo::with_scratch folder {
        problem::write $folder/problem $call
        if {$deadline ne ""} {
            lappend args max_sec [expr {max(0, $deadline - [clock milliseconds]) / 1000.0}]
        }
        set libraries [lmap corner $::libraries::corners {
            list corner {*}[hacoo::value $::libraries::copies $corner] \
                {*}[hacoo::value $::libraries::copies *]
        }]
        set settings [hacoo::design_options --set [lmap {name value} $args {string cat $name = $value}]]
        return [hacoo::design_data_with_progress {*}$settings optimize $folder/problem \
                    {*}[concat {*}$libraries]]
    }
}

proc optimize::measure_view {call} {
    set rows [rules::violations $::optimize::rules [libraries::corners_of $call]]
    set wns [timing::figure worst_slack max $call]
    set found [dict create wns $wns tns [timing::total $wns $call] \
                   rules [lmap row $rows {list [dict get $row type] [dict get $row pin]}] \
                   constraints [dict get [constraints::fingerprint] hash]]
    if {$::clocks::bare_period} {
        clocks::exempt_inputs_from_hold
    }
    dict replace $found hold_wns [timing::figure worst_slack min $call]
}

# The figures of all corners and modes, as the sign-off has them. Only ever run in a fork.
proc optimize::measure {} {
    set results [views::each {} optimize::measure_view]
    set found [dict create constraints [timing::column $results constraints] \
                   design_rule_violations [llength [design::unique [concat {*}[timing::column $results rules]]]]]
    foreach key {wns tns hold_wns} {
        dict set found $key [timing::least [timing::column $results $key]]
    }
    return $found
}

# How far each figure is from being met.
proc optimize::shortfalls {figures} {
    set slacks [lmap key {wns tns hold_wns} {expr {-min(0, [lindex [concat [dict get $figures $key] 0] 0])}}]
    lappend slacks [dict get $figures design_rule_violations]
}

# 1 if no violation has grown and one has shrunk, 0 if they are the same, and otherwise -1.
proc optimize::compare {new old} {
    set gains [lmap now [shortfalls $new] then [shortfalls $old] {expr {$then - $now}}]
    set is_broken [expr {[dict get $new wns] eq "" || [dict get $new constraints] ne [dict get $old constraints]}]
    foreach now [shortfalls $new] then [shortfalls $old] {
        set is_broken [expr {$is_broken || $now > ($then > 0 ? $then + $::optimize::tolerance : 0)}]
    }
    expr {$is_broken ? -1 : [tcl::mathfunc::max {*}$gains] > $::optimize::tolerance}
}

# Whether the tool finds violations that the search took for mended.
proc optimize::is_off {measured expected} {
    foreach real [shortfalls $measured] hoped [shortfalls $expected] {
        if {$real > 0 && $hoped == 0} {
            return 1
        }
    }
    return 0
}

proc optimize::require_paths {wns} {
    if {$wns eq ""} {
        hacoo::refuse "no path is constrained; call api_read_sdc or api_set_clock first" \
            BACKEND_ERROR
    }
}

proc optimize::time_design {} {
    if {![dict size $::views::modes]} {
        sta::total_negative_slack -max
    }
}

# Makes rounds of changes, and keeps those up to the best. Gives the method's result and the changes.
proc optimize::run {deadline} {
    set searching [hacoo::start_worker [list optimize::search {} $deadline]]
    try {
        set before [hacoo::in_worker optimize::measure]
    } finally {
        set found [hacoo::finish_worker $searching]
    }
    require_paths [dict get $before wns]
    dict set before area [dict get $found area_before]
    set best [dict create figures $before mark 0 plans {} counts {added 0 removed 0 resized 0 rewired 0}]
    set state $best
    for {set round 1} {[llength [dict get $found changes gates]]} {incr round} {
        hacoo::progress "timing [llength [dict get $found changes gates]] changes"
        dict for {kind count} [edits::apply [dict get $found changes]] {
            dict set state counts $kind [expr {[dict get $state counts $kind] + $count}]
        }
        time_design
        set figures [dict replace [hacoo::in_worker optimize::measure] area [dict get $found expected area]]
        puts "round $round: expected [dict get $found expected]; measured [dict remove $figures constraints];\
              the timers differed by [dict get $found mismatch] ns"
        dict lappend state plans [dict get $found changes]
        set state [dict replace $state figures $figures mark [edits::mark]]
        set verdict [compare $figures [dict get $best figures]]
        if {$verdict > 0 || ($verdict == 0 && [dict get $figures area] < [dict get $best figures area])} {
            set best $state
        }
        if {![is_off $figures [dict get $found expected]] || ![dict get $found complete] ||
            $round == $::optimize::most_rounds} break
        set found [hacoo::in_worker optimize::search {} $deadline touch_up $round]
    }
    edits::finish [dict get $best mark]
    set changes [tcl::mathop::+ {*}[dict values [dict get $best counts]]]
    list [dict create before [dict remove $before constraints] \
              after [dict remove [dict get $best figures] constraints] changes $changes \
              counts [dict get $best counts] timed_out [expr {![dict get $found complete]}] \
              rolled_back [expr {!$changes && [llength [dict get $state plans]]}]] \
        [dict get $best plans]
}

proc optimize::headline {result} {
    dict with result {}
    set facts [lmap {key noun} {wns wns tns tns hold_wns "hold wns" area area design_rule_violations "design rule violations"} {
        if {[dict get $before $key] eq ""} continue
        format "%s %.6g to %.6g" $noun [dict get $before $key] [dict get $after $key]
    }]
    set notes [lmap {is_so note} [list \
        $rolled_back "what the search found measured no better, and was undone" \
        $timed_out "max_sec cut the search short" \
        $resize_only "parasitics are loaded, so cells were only resized"] {
        if {!$is_so} continue
        set note
    }]
    join [list "$changes changes: [join $facts {, }]" {*}$notes] "; "
}

proc api_optimize {call} {
    design::require
    eco::require_computed_delays
    # A replay makes the recorded changes, as a search that ran out of time would not find them.
    if {[hacoo::memo] ne ""} {
        foreach changes [encoding convertfrom utf-8 [zlib decompress [binary decode base64 [hacoo::memo]]]] {
            edits::apply $changes
        }
        edits::finish [edits::mark]
        optimize::time_design
        return
    }
    set deadline ""
    if {[dict exists $call max_sec]} {
        set deadline [expr {[clock milliseconds] + 1000 * [dict get $call max_sec]}]
    }
    optimize::time_design
    set restrictions $eco::restrictions
    try {
        foreach pattern [hacoo::value $call dont_use] {
            dict set eco::restrictions set_dont_use $pattern 1
        }
        lassign [optimize::run $deadline] result plans
    } finally {
        set eco::restrictions $restrictions
    }
    optimize::time_design
    hacoo::set_memo [binary encode base64 [zlib compress [encoding convertto utf-8 $plans] 1]]
    dict set result resize_only [expr {[llength $spef::files] > 0}]
    hacoo::text [optimize::headline $result]
    return $result
}
