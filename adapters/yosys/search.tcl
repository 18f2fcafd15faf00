# Synthesis to constraints. Strategies stand in order from the smallest result to the fastest, and are
# tried a round at a time until the timer finds one that meets the constraints. The rounds do not
# depend on the number of cores or on the clock, so a replay makes the same netlist.
#
# Delays here are in units of an inverter that drives four. The mapper's estimates only save work: no
# candidate wins unless the timer has measured it.

namespace eval search {
    variable for_area {strash; dch; amap -m}
    variable for_delay {strash; dch; map}
    variable restructured {strash; dch; if -g -K 6; strash; dch; map}
    variable rebalanced {strash; dch; if -g -K 6; strash; &get -n; &sopb -C 16; &st; &sopb -C 16;
        &st; &put; dch; map}

    # Of a strategy: `sums` and `logic` are the parts of the period that it aims for in each, and
    # `gain` is the least part of the delay so far that it could come down to.
    variable first [dict create name smallest sums 0 full_adders 1 script $for_area]
    variable rounds [list \
        [list [dict create name "full adders" sums 0.7 gain 0.2 full_adders 1 script $for_area] \
             [dict create name small sums 1 gain 0.2 script $for_area]] \
        [list [dict create name relaxed sums 1.05 logic 1.1 gain 0.45 script $for_delay] \
             [dict create name balanced sums 1 logic 1 gain 0.45 script $for_delay]] \
        [list [dict create name tight sums 0.88 logic 0.85 gain 0.85 script $for_delay] \
             [dict create name restructured sums 0.92 logic 0.92 gain 0.65 script $restructured]] \
        [list [dict create name fast sums 0.5 logic 0.6 gain 0 script $restructured] \
             [dict create name fastest sums 0.5 logic 0.6 gain 0 script $rebalanced]]]

    # From a clock to a register's output, and its setup.
    variable register_delay 5.5
    # The library's full adders are slower than gates, and the optimizer makes up for some of a delay.
    variable full_adder_cost 1.4
    variable reach 1.22
    # One unit in the genlib file, as src/design/yosys_gates.c has it.
    variable genlib_unit 50
}

# Runs in a fork, which leaves mapped.v in the candidate's folder. Gives its estimated delay.
proc search::map {candidate period} {
    variable register_delay
    variable genlib_unit
    file mkdir [dict get $candidate folder]
    cd [dict get $candidate folder]
    set full_adders [expr {[dict exists $candidate full_adders] && [library::smallest full_adder] ne ""}]
    set depth [expr {$period eq "" ? 1e6 : $period * [dict get $candidate sums]}]
    set sums [sums::build $depth $full_adders]
    synthesis::map_storage
    set script [dict get $candidate script]
    if {[dict exists $candidate logic]} {
        set part [dict get $candidate logic]
        append script " -D [expr {max(1, $part * ($period - $register_delay)) * $genlib_unit}]"
    }
    set log [synthesis::map_logic "$script; print_stats" -genlib [library::write_gates]]
    synthesis::finish
    design::write_netlist [pwd]/mapped.v
    set delays [dict values [regexp -all -inline {delay = *([\d.]+)} $log]]
    set logic [expr {[tcl::mathfunc::max 0 {*}$delays] / $genlib_unit + $register_delay}]
    # ABC does not see the paths through the library's full adders.
    expr {$full_adders ? max($logic, $sums * $::search::full_adder_cost) : $logic}
}

# Gives the strategies as candidates, each with its `folder` and `estimate`.
proc search::map_all {strategies period} {
    set candidates [lmap strategy $strategies {
        dict replace $strategy folder [pwd]/[string map {" " _} [dict get $strategy name]]
    }]
    set estimates [hacoo::all_in_workers [lmap each $candidates {list search::map $each $period}]]
    lmap each $candidates estimate $estimates {dict replace $each estimate $estimate}
}

# Adds the timer's figures to each.
proc search::measure {candidates} {
    if {![llength $candidates]} {
        return
    }
    hacoo::progress "timing the netlists: [join [column $candidates name] {, }]"
    lmap each $candidates figures [timer::optimize [column $candidates folder]] {
        dict merge $each $figures
    }
}

proc search::column {candidates key} {
    lmap candidate $candidates {dict get $candidate $key}
}

proc search::shortfall {candidate} {
    expr {[dict get $candidate wns] eq "" ? 0 : max(0, -[dict get $candidate wns])}
}

proc search::best {candidates} {
    set keys [lmap each $candidates {
        list [shortfall $each] [dict get $each design_rule_violations] [dict get $each area] $each
    }]
    lindex [lsort -real -index 0 [lsort -real -index 1 [lsort -real -index 2 $keys]]] 0 3
}

# The greatest estimate that is worth timing. Where exceptions or slower clocks give some paths more
# than the period, only what the timer has measured tells.
proc search::limit {clock tried} {
    set limits [lmap each $tried {
        expr {[dict get $each estimate] / (1 + [shortfall $each] / [dict get $clock period_ns])}
    }]
    if {[dict get $clock is_uniform]} {
        set limits [dict get $clock period]
    }
    expr {[llength $limits] ? $::search::reach * [tcl::mathfunc::max {*}$limits] : Inf}
}

proc search::within {candidates limit} {
    lmap each $candidates {
        if {[dict get $each estimate] > $limit && [hacoo::value $each gain] ne "0"} continue
        set each
    }
}

# Without sums, or without a full adder, some strategies would only repeat others.
proc search::strategies {round effort delay limit} {
    lmap strategy [expr {$effort eq "low" ? [lrange $round end end] : $round}] {
        if {$delay * [dict get $strategy gain] > $limit ||
            (![dict exists $strategy logic] && ![llength $::sums::modules]) ||
            ([dict exists $strategy full_adders] && [library::smallest full_adder] eq "")} continue
        set strategy
    }
}

# Gives the candidates that the timer has measured. High effort times all that it maps, and goes one
# round past the first that meets the constraints.
proc search::try_rounds {effort} {
    set mapped [map_all [list $::search::first] ""]
    set clock [timer::period [dict get [lindex $mapped 0] folder]]
    if {[dict get $clock period] eq ""} {
        return [measure $mapped]
    }
    set tried [measure [within $mapped [limit $clock {}]]]
    set successes 0
    foreach round $::search::rounds {
        if {[llength $tried] && [shortfall [best $tried]] == 0 && [incr successes] > ($effort eq "high")} break
        set limit [expr {$effort eq "high" ? Inf : [limit $clock $tried]}]
        set delay [tcl::mathfunc::min {*}[column $mapped estimate]]
        set new [map_all [strategies $round $effort $delay $limit] [dict get $clock period]]
        lappend mapped {*}$new
        lappend tried {*}[measure [within $new $limit]]
    }
    return $tried
}

# Makes a candidate's netlist the design. Black boxes and the library's cells stay declared.
proc search::adopt {candidate} {
    yosys delete *
    yosys read_verilog -nodpi [file tail [dict get $candidate folder]]/optimized.v
    yosys hierarchy -top $::design::top
    sums::keep_hints [dict get $candidate folder]
}

# Works in the folder where the sums were cut. Gives its part of api_run_synthesis's result.
proc search::run {effort} {
    timer::note_black_boxes
    set tried [try_rounds $effort]
    set best [best $tried]
    adopt $best
    dict replace [dict filter $best key wns tns] candidates [lmap each $tried {
        dict replace [dict filter $each key area wns] strategy [dict get $each name] \
            chosen [expr {$each eq $best}]
    }]
}
