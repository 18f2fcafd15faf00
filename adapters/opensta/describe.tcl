# api_describe. It runs in a fork, because the required times that it makes the tool compute would
# stay behind and slow every later trial.

namespace eval describe {
    variable listed 20
}

proc describe::pins {pins} {
    sta::find_requireds
    dict create pins_total [llength $pins] pins [lmap pin [lrange $pins 0 $::describe::listed-1] {
        set vertices [expr {[$pin is_hierarchical] ? "" : [$pin vertices]}]
        set slacks [lmap vertex $vertices {timing::vertex_slack $vertex {rise fall} max}]
        dict create name [names::of_pin $pin] direction [sta::pin_direction $pin] \
            net [names::of_net [design::net $pin]] slack [timing::least $slacks]
    }]
}

proc describe::cell {name call} {
    set instance [names::find instance $name]
    set cell [$instance liberty_cell]
    dict create kind cell name $name cell [sta::instance_property $instance ref_name] \
        alternatives [expr {$cell eq "NULL" ? "" : [eco::alternatives $cell]}] \
        {*}[pins [design::signal_pins $instance]]
}

proc describe::net {name call} {
    set net [names::find net $name]
    sta::find_delays
    set named [lmap pin [sta::net_load_pins $net] {list [names::of_pin $pin] $pin}]
    set loads [lmap pair [lsort -index 0 $named] {lindex $pair 1}]
    set corners [libraries::corners_of $call]
    set farads [lmap corner $corners {timer::net_load capacitance $net $corner}]
    dict create kind net name $name fanout [llength $loads] \
        capacitance_pf [design::pf [tcl::mathfunc::max {*}$farads]] \
        {*}[pins [concat [sta::net_driver_pins $net] $loads]]
}

# The worse of two views' figures.
proc describe::merge {one other} {
    if {[dict exists $one capacitance_pf]} {
        dict set one capacitance_pf \
            [expr {max([dict get $one capacitance_pf], [dict get $other capacitance_pf])}]
    }
    dict replace $one pins [lmap pin [dict get $one pins] same [dict get $other pins] {
        dict replace $pin slack [timing::least [list [dict get $pin slack] [dict get $same slack]]]
    }]
}

proc api_describe {call} {
    design::require
    if {[dict exists $call cell] == [dict exists $call net]} {
        hacoo::refuse "give either cell or net"
    }
    set kind [expr {[dict exists $call cell] ? "cell" : "net"}]
    set results [views::each $call hacoo::in_worker describe::$kind [dict get $call $kind]]
    set description [lindex $results 1]
    foreach other [dict values $results] {
        set description [describe::merge $description $other]
    }
    return $description
}
