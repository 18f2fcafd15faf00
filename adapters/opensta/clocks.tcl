# A clock for designs that come without constraints, and timing through a clock tree.

namespace eval clocks {
    # Whether the inputs have only the delays that these methods gave them.
    variable bare_period 0
}

trace add execution ::sta::set_input_delay enter {apply {args {set ::clocks::bare_period 0}}}

proc clocks::periods {} {
    lmap clock [sta::all_clocks] {
        dict create name [sta::clock_property $clock name] period [design::ns [$clock period]]
    }
}

proc clocks::sources {} {
    concat {*}[lmap clock [sta::all_clocks] {$clock sources}]
}

proc clocks::other_inputs {} {
    set sources [sources]
    lmap port [sta::all_inputs] {
        if {[sta::get_port_pins_error port $port] in $sources} continue
        set port
    }
}

# The tool counts asynchronous sets and resets among the clock pins.
proc clocks::launches_data {pin} {
    set edges [design::items [[lindex [$pin vertices] 0] out_edge_iterator]]
    set roles [lmap edge $edges {$edge role}]
    expr {"Reg Clk to Q" in $roles || "Latch En to Q" in $roles}
}

# The input ports from which a register's clock is reached.
proc clocks::ports {} {
    set drivers {}
    foreach pin [sta::all_registers -clock_pins] {
        if {[$pin net] ne "NULL" && ![info exists seen([$pin net])] && [launches_data $pin]} {
            set seen([$pin net]) 1
            lappend drivers {*}[sta::net_driver_pins [$pin net]]
        }
    }
    if {![llength $drivers]} {
        return
    }
    lsort -unique [lmap pin [sta::get_fanin -to $drivers -flat -startpoints_only] {
        if {![$pin is_top_level_port]} continue
        names::of_pin $pin
    }]
}

# The pin of the port that is meant; none for a design without registers.
proc clocks::chosen_pin {call} {
    if {[dict exists $call port]} {
        set pin [sta::find_pin [dict get $call port]]
        if {$pin eq "NULL" && ![llength [sta::all_registers -clock_pins]]} {
            return
        }
        if {$pin eq "NULL" || ![$pin is_top_level_port] || [sta::pin_direction $pin] ne "input"} {
            hacoo::refuse "[design::top] has no input port '[dict get $call port]' (ports that\
                           clock registers: [join [lrange [ports] 0 19] {, }])" NOT_FOUND
        }
        return $pin
    }
    set ports [ports]
    if {[llength $ports] > 1} {
        hacoo::refuse "several ports reach the registers' clocks\
                       ([join [lrange $ports 0 19] {, }]); give port, or read an SDC file"
    }
    lmap port $ports {sta::find_pin $port}
}

proc clocks::constrain_ports {clock input_delay output_delay} {
    sta::set_input_delay $input_delay -clock $clock [other_inputs]
    sta::set_output_delay $output_delay -clock $clock [sta::all_outputs]
    set ::clocks::bare_period 1
}

proc clocks::exempt_inputs_from_hold {} {
    if {[llength [set inputs [other_inputs]]]} {
        sta::set_false_path -hold -from $inputs
    }
}

proc api_set_clock {call} {
    design::require
    views::require_room default
    set pin [clocks::chosen_pin $call]
    set port [expr {$pin eq "" ? "" : [names::of_pin $pin]}]
    set name [expr {$pin eq "" ? "virtual" : $port}]
    set period [expr {[dict get $call period_ns] * 1e-9 / [sta::time_ui_sta 1]}]
    design::constraints_changed
    set constraints::is_given 1
    sta::create_clock -name $name -period $period {*}$pin
    clocks::constrain_ports [sta::find_clock $name] 0 0
    hacoo::text "clock $name, [dict get $call period_ns] ns"
    dict replace [timing::warm] clock $name period_ns [dict get $call period_ns] \
        {*}[expr {$pin eq "" ? "" : [list port $port]}]
}

# The earliest and the latest that a rising clock edge reaches a register, in seconds.
proc clocks::latencies {{call {}}} {
    sta::worst_slack -max
    set latencies {}
    foreach pin [sta::all_registers -clock_pins] {
        if {![launches_data $pin]} continue
        foreach edge {rise rise fall fall} type {min max min max} {
            foreach path [design::items [[lindex [$pin vertices] 0] path_iterator $edge $type]] {
                if {[string match {* ^ (clock*} [$path tag]]} {
                    lappend latencies [$path arrival]
                }
            }
        }
    }
    if {![llength $latencies]} {
        return {0 0}
    }
    lmap pick {min max} {tcl::mathfunc::$pick {*}$latencies}
}

proc clocks::propagate {move_ports} {
    if {$move_ports && [llength [sta::all_clocks]] != 1} {
        hacoo::refuse "move_ports is for a design with one clock, as api_set_clock gives it"
    }
    design::constraints_changed
    foreach clock [sta::all_clocks] {
        if {[llength [$clock sources]]} {
            sta::set_propagated_clock $clock
        }
    }
    if {$move_ports} {
        lassign [latencies] earliest latest
        constrain_ports [sta::all_clocks] [sta::time_sta_ui $latest] \
            [sta::time_sta_ui [expr {-$earliest}]]
        exempt_inputs_from_hold
    }
}

proc api_propagate_clocks {call} {
    design::require
    set move_ports [dict get $call move_ports]
    if {$move_ports && [dict size $spef::waiting]} {
        hacoo::refuse "this OpenSTA cannot move the ports with parasitics at several corners;\
                       give their delays in an SDC file" VERSION_UNSUPPORTED
    }
    foreach mode [views::modes] {
        views::change $mode clocks::propagate $move_ports
    }
    set latencies [lsort -real [concat {*}[dict values [views::each {} clocks::latencies]]]]
    dict replace [views::summary] earliest_clock_ns [design::ns [lindex $latencies 0]] \
        latest_clock_ns [design::ns [lindex $latencies end]]
}
