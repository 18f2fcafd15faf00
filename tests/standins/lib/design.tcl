# The design that every stand-in pretends to hold, whatever its netlist: 30 endpoints, whose data
# arrives after 1.00, 1.01... 1.29 ns. Each optimization gains 0.01 ns. Hold slack is 0.05 ns.
# The design `tiny` of the known answers has its one register path instead.

namespace eval standin {
    variable design {top "" period "" gain 0 per_ns 1 inputs 0 outputs 0 libs 0 hold 0.05 steps {}
                     uncertainty 0 wires 0}
}

proc standin::get {key} {dict get $::standin::design $key}
proc standin::put {key value} {dict set ::standin::design $key $value}
proc standin::has {step} {expr {$step in [get steps]}}
proc standin::need {step} {if {![has $step]} {fail "$step has not been done"}}

proc standin::did {step {after link}} {
    if {$after ne ""} {need $after}
    dict lappend ::standin::design steps $step
}

proc standin::optimize {step {after link}} {
    did $step $after
    put gain [expr {[get gain] + 0.01}]
}

proc standin::read_libraries {paths} {
    foreach path $paths {
        set text [read_file $path]
        if {[string match *1ps* $text]} {put per_ns 1000}
        if {[regexp {slower (\S+)} $text -> ns]} {put gain [expr {[get gain] - $ns}]}
        family::read_library $text
        put libs 1
    }
}

proc standin::read_sources {paths} {
    foreach path $paths {append ::standin::verilog [read_file $path]}
}

proc standin::link_top {top} {
    if {![get libs]} {fail "no library has been read"}
    if {![regexp "module $top\\M" $::standin::verilog]} {fail "cannot find the design '$top'"}
    put top $top
    did link ""
}

proc standin::last_module {} {lindex [regexp -all -inline {module (\w+)} $::standin::verilog] end}
proc standin::has_unknown_cell {} {string match -nocase *NO_SUCH_CELL* $::standin::verilog}

proc standin::resize {instance} {
    if {![string match u* $instance]} {fail "no cell matches '$instance'"}
    optimize resize
}

proc standin::save {path} {write_file $path $::standin::design}
proc standin::restore {path} {set ::standin::design [string trim [read_file $path]]}

# {endpoint slack} in ns, worst first.
proc standin::slacks {type {to *}} {
    need link
    if {[get top] eq "tiny"} {
        set setup [expr {[get period] - 0.57 - [get uncertainty] + [get gain]}]
        return [list [list second/D [expr {$type eq "max" ? $setup : 0.38}]]]
    }
    set slacks {}
    for {set i 29} {$i >= 0 && [get period] ne ""} {incr i -1} {
        set setup [expr {[get period] - 1 - $i / 100.0 + [get gain] - [get wires]}]
        set slack [expr {$type eq "max" ? $setup : [get hold]}]
        if {$to eq "*" || $to eq "q_reg\[$i\]/D"} {
            lappend slacks [list "q_reg\[$i\]/D" [expr {round($slack * 1e4) / 1e4}]]
        }
    }
    return $slacks
}

# {wns tns count} in ns.
proc standin::figures {type} {
    lassign {0.0 0} tns count
    foreach path [slacks $type] {
        if {[lindex $path 1] < 0} {
            set tns [expr {$tns + [lindex $path 1]}]
            incr count
        }
    }
    list [lindex [slacks $type] 0 1] $tns $count
}

proc standin::unconstrained {} {expr {[get period] eq "" ? 32 : [get outputs] ? 0 : 2}}
proc standin::shown {ns} {format %.4f [expr {$ns * [get per_ns]}]}
proc standin::met {slack} {expr {$slack < 0 ? "VIOLATED" : "MET"}}

proc standin::option {name default} {
    upvar 1 o o
    expr {[info exists o($name)] ? $o($name) : $default}
}
