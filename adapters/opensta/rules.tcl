# Design rules. The tool reports on those that it knows, and the limits of the constraints that it
# would miss are checked here: it holds fanout against a sum of weights that many libraries leave at
# 0, and looks for a limit on capacitance only at a net's driver.

namespace eval rules {
    variable checks {max_transition max_fanout max_capacitance min_pulse_width min_period}
    # By check, and then by a pin or a cell, the limit in loads, farads or seconds. Not every
    # version gives them back, so they are noted as they are set.
    variable limits {}
}

proc rules::note {check kind command code args} {
    lassign $command - object min_max limit
    if {$code != 0 || $min_max ne "max"} {
        return
    }
    foreach key [expr {$kind eq "cell" ? $object : [sta::get_port_pins_error $kind $object]}] {
        dict set ::rules::limits $check $key $limit
    }
}

apply {{} {
    foreach {command check kind} $::timer::limit_setters {
        trace add execution ::sta::$command leave [list ::rules::note $check $kind]
    }
}}

# A violation, from a value and a limit in seconds, farads or loads.
proc rules::row {check pin value limit} {
    set scale [hacoo::value {max_fanout 1 max_capacitance 1e12} $check 1e9]
    set row [list type $check pin $pin]
    foreach {key number} [list slack [expr {-abs($value - $limit)}] value $value limit $limit] {
        lappend row $key [format %.6g [expr {$number * $scale}]]
    }
    return $row
}

# Such violations can only be had in print. A row has the limit and the value, in either order.
proc rules::reported {check corner} {
    design::capture output timer::report_violators [dict get $::timer::rule_flags $check] \
        -corner $corner -no_line_splits -digits 6
    set row {^(\S+)(?: \((\w+)\))? +(\S+) +(\S+) +\S+ +\(VIOLATED\)}
    set rows [regexp -all -inline -line $row $output]
    if {[llength $rows] / 5 != [regexp -all {\(VIOLATED\)} $output]} {
        error "cannot read OpenSTA's report of $check"
    }
    set unit [sta::[expr {$check eq "max_capacitance" ? "capacitance" : "time"}]_ui_sta 1]
    lmap {-> pin pulse first second} $rows {
        set order [expr {[string match max_* $check] ? "-decreasing" : "-increasing"}]
        lassign [lsort -real $order [list $first $second]] value limit
        concat [row $check $pin [expr {$value * $unit}] [expr {$limit * $unit}]] \
            [expr {$pulse eq "" ? "" : [list pulse $pulse]}]
    }
}

# An ideal clock stands for a tree that is yet to be built, so its loads mean nothing. Gives its
# pins as the keys of a dict.
proc rules::ideal_clock_pins {} {
    set sources [concat {*}[lmap clock [sta::all_clocks] {
        if {[$clock is_propagated]} continue
        $clock sources
    }]]
    if {[llength $sources]} {
        concat {*}[lmap pin [concat $sources [sta::get_fanout -from $sources -flat]] {list $pin 1}]
    }
}

# By driver, the nets that design rules apply to.
proc rules::nets {ideal} {
    set nets {}
    foreach net [names::tool_find_nets_hier_matching * 0 0] {
        foreach driver [sta::net_driver_pins $net] {
            if {![dict exists $ideal $driver] && ![design::is_constant $driver]} {
                dict set nets $driver $net
            }
        }
    }
    return $nets
}

# Violations of the constraints' limits on the design, a driver's cell or a pin of its net.
proc rules::past_constraints {check corner nets} {
    set limits [dict get $::rules::limits $check]
    set design [[sta::top_instance] cell]
    set rows {}
    dict for {driver net} $nets {
        set loads [design::without [sta::net_load_pins $net] [list $driver]]
        set limit Inf
        set cell [sta::Instance_cell [sta::Pin_instance $driver]]
        foreach key [list $design $cell $driver {*}$loads] {
            if {[dict exists $limits $key]} {
                set limit [expr {min($limit, [dict get $limits $key])}]
            }
        }
        set value [expr {
            $check eq "max_fanout" ? [llength $loads] : [timer::net_load capacitance $net $corner]
        }]
        if {$value > $limit} {
            lappend rows [row $check [names::of_pin $driver] $value $limit]
        }
    }
    return $rows
}

# The violations of these checks at these corners. One pin may come several times.
proc rules::violations {checks corners} {
    sta::find_delays
    set ideal [ideal_clock_pins]
    set own [design::without [design::common $checks [dict keys $::rules::limits]] max_transition]
    set nets [expr {[llength $own] ? [nets $ideal] : ""}]
    set rows {}
    foreach corner $corners {
        foreach check $checks {
            if {[dict exists $::timer::rule_flags $check]} {
                dict lappend rows $corner {*}[reported $check $corner]
            }
            if {$check in $own} {
                dict lappend rows $corner {*}[past_constraints $check $corner $nets]
            }
        }
    }
    set missed [design::common $checks $::timer::missed_limits]
    set rows [library_limits::correct $rows $missed $corners $ideal]
    concat {*}[lmap {corner found} $rows {lmap row $found {dict replace $row corner $corner}}]
}
