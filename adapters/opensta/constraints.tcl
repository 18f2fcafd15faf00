# What the design is timed against: a fingerprint of the constraints, and a clock for designs that
# come without any.

namespace eval constraints {
    variable files {}
    # Kept until the constraints or the connections change.
    variable summary {}
    variable has_loops 0
    # Whether the ports have only the delays that api_set_clock gave them.
    variable bare_period 0
}

# The names that one of the tool's checks of the set-up complains of.
proc constraints::check {name} {
    set flags [lmap check {inputs outputs multiple_clocks unclocked endpoints loops generated} {
        expr {$check eq $name}
    }]
    set names [lrange [lindex [sta::check_timing_cmd {*}$flags] 0] 1 end]
    if {$name ne "endpoints"} {
        return $names
    }
    # A constant has no timing to constrain.
    lmap name $names {
        set pin [sta::find_pin $name]
        if {$pin ne "NULL" && [sta::pin_sim_logic_value $pin] in {0 1}} continue
        set name
    }
}

# The hash is of the constraints as the tool holds them, however they were written or set.
proc constraints::fingerprint {} {
    hacoo::with_scratch folder {
        sta::write_sdc_cmd $folder/all.sdc 0 1 1 6
        set text [hacoo::read_text $folder/all.sdc]
        set fingerprint [list hash [string range [exec sha256sum < $folder/all.sdc] 0 63]]
    }
    foreach {key command} {
        false_paths set_false_path multicycle_paths set_multicycle_path
        clock_groups set_clock_groups disabled_arcs set_disable_timing
    } {
        lappend fingerprint $key [regexp -all -line ^$command\\M $text]
    }
    lappend fingerprint clocks [llength [sta::all_clocks]]
}

proc constraints::summary {} {
    variable summary
    if {$summary eq ""} {
        variable has_loops [expr {[llength [check loops]] > 0}]
        set summary [dict create unconstrained_endpoints [llength [check endpoints]] \
                         constraints [fingerprint]]
    }
    return $summary
}

proc constraints::inputs_without_clocks {} {
    set sources [concat {*}[lmap clock [sta::all_clocks] {$clock sources}]]
    lmap port [sta::all_inputs] {
        if {[sta::get_port_pins_error port $port] in $sources} continue
        set port
    }
}

# The tool counts asynchronous sets and resets among the clock pins.
proc constraints::launches_data {pin} {
    set edges [design::items [[lindex [$pin vertices] 0] out_edge_iterator]]
    set roles [lmap edge $edges {$edge role}]
    expr {"Reg Clk to Q" in $roles || "Latch En to Q" in $roles}
}

# The input ports from which a register's clock is reached.
proc constraints::clock_ports {} {
    set drivers {}
    foreach pin [sta::all_registers -clock_pins] {
        if {[$pin net] ne "NULL" && ![info exists seen([$pin net])] && [launches_data $pin]} {
            set seen([$pin net]) 1
            lappend drivers {*}[sta::net_driver_pins [$pin net]]
        }
    }
    lsort -unique [lmap pin [sta::find_fanin_pins $drivers 1 1 0 0 0 0] {
        if {![$pin is_top_level_port]} continue
        design::pin_name $pin
    }]
}

# The pin of the port that is meant; none for a design without registers.
proc constraints::clock_pin {call} {
    if {[dict exists $call port]} {
        set pin [sta::find_pin [dict get $call port]]
        if {$pin eq "NULL" && ![llength [sta::all_registers -clock_pins]]} {
            return
        }
        if {$pin eq "NULL" || ![$pin is_top_level_port] || [sta::pin_direction $pin] ne "input"} {
            hacoo::refuse "[design::top] has no input port '[dict get $call port]' (ports that\
                           clock registers: [join [lrange [clock_ports] 0 19] {, }])" NOT_FOUND
        }
        return $pin
    }
    set ports [clock_ports]
    if {[llength $ports] > 1} {
        hacoo::refuse "several ports reach the registers' clocks\
                       ([join [lrange $ports 0 19] {, }]); give port, or read an SDC file"
    }
    lmap port $ports {sta::find_pin $port}
}

proc api_set_clock {call} {
    design::require
    set pin [constraints::clock_pin $call]
    set port [expr {$pin eq "" ? "" : [design::pin_name $pin]}]
    set name [expr {$pin eq "" ? "virtual" : $port}]
    set period [expr {[dict get $call period_ns] * 1e-9}]
    design::constraints_changed
    sta::make_clock $name $pin 0 $period [list 0 [expr {$period / 2}]] ""
    sta::set_input_delay 0 -clock [sta::find_clock $name] [constraints::inputs_without_clocks]
    sta::set_output_delay 0 -clock [sta::find_clock $name] [sta::all_outputs]
    set constraints::bare_period 1
    timing::warm
    hacoo::text "clock $name, [dict get $call period_ns] ns"
    dict replace [constraints::summary] clock $name period_ns [dict get $call period_ns] \
        {*}[expr {$pin eq "" ? "" : [list port $port]}]
}
