# ECO edits. The timer's own methods check the change, and the layout is then brought back to the
# stage that it had reached: legal, routed, filled and extracted.

namespace eval edits {}

# Parasitics are no bar to an edit here, as they are estimated or extracted again.
proc edits::edit {method call} {
    extraction::forget
    $method $call
}

proc edits::edit_and_legalize {method call} {
    if {[layout::has_run global_route]} {
        routing::tracking {
            set answer [edit $method $call]
            placement::legalize
        }
        return $answer
    }
    set answer [edit $method $call]
    if {[layout::has_run place]} {
        placement::legalize
    }
    return $answer
}

proc edits::change {method call} {
    # A trial in a fork refuses a wrong call while the layout is still whole.
    hacoo::in_worker edits::edit $method $call
    set again [lmap stage {route fill extract} {
        if {![layout::has_run $stage]} continue
        set stage
    }]
    set fill [list metal_fill [expr {[llength [[layout::block] getFills]] > 0}]]
    tool::changing {
        routing::remove_fill
        layout::forget_stages {*}$again
        set ::routing::result {}
        set answer [edit_and_legalize $method $call]
        stages::settle
        foreach stage [expr {[dict get $call reroute] ? $again : ""}] {
            stages::run [dict replace $fill stage $stage]
        }
    }
    set figures [stages::figures]
    hacoo::text "[dict get $answer instance] is a [dict get $answer cell];\
                 [stages::headline $figures]"
    dict merge [dict remove $answer reroute] $figures
}
tool::wrap ::api_size_cell ::edits::change
tool::wrap ::api_insert_buffer ::edits::change

# A new buffer starts at the pin that it serves.
proc edits::add_buffer {add_buffer cell net loads} {
    set beside [layout::instance_of [[lindex $loads 0] instance]]
    set driver [lindex [sta::net_driver_pins $net] 0]
    if {[llength $loads] > 1 && $driver ne "" && ![$driver is_top_level_port]} {
        set beside [layout::instance_of [$driver instance]]
    }
    set name [$add_buffer $cell $net $loads]
    if {[$beside isPlaced]} {
        set buffer [layout::instance_of [names::find instance $name]]
        $buffer setLocation {*}[$beside getLocation]
        $buffer setPlacementStatus PLACED
    }
    return $name
}
tool::wrap ::eco::add_buffer ::edits::add_buffer
