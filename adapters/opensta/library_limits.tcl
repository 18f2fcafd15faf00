# The libraries' design rules, where the timer ignores them or takes them from the first corner.
# Only ever run in a fork.

namespace eval library_limits {}

# What a corner's library says of a pin. A bus's limits hold for each of its bits.
proc library_limits::of_port {corner cell port} {
    set pins [hacoo::value [libraries::cell_data $corner $cell] pins]
    hacoo::value $pins [regsub {\[\d+\]$} $port ""]
}

proc library_limits::of_pin {corner pin} {
    if {![sta::Pin_is_top_level_port $pin]} {
        set cell [sta::instance_property [sta::Pin_instance $pin] ref_name]
        of_port $corner $cell [sta::Pin_port_name $pin]
    }
}

# Whether a port has a limit for one of the checks in any corner. The constraints may limit the
# transition of every pin.
proc library_limits::is_limited {cell port checks} {
    set keys [lmap corner $::libraries::corners {dict keys [of_port $corner $cell $port]}]
    expr {[regexp [join $checks |] $keys] ||
          ("max_transition" in $checks && [dict exists $::rules::limits max_transition])}
}

# The pins to check, in groups: a cell's name, a port's name, and the pins. An input has the limits
# of its driving cell.
proc library_limits::groups {checks} {
    set groups {}
    dict for {cell instances} [design::instances_by_cell] {
        foreach example [design::signal_pins [lindex $instances 0]] {
            set port [$example port_name]
            if {![is_limited $cell $port $checks]} continue
            lappend groups $cell $port [lmap instance $instances {
                set pin [sta::Instance_find_pin $instance $port]
                if {$pin eq "NULL"} continue
                set pin
            }]
        }
    }
    foreach words [constraints::uses [constraints::text] set_driving_cell] {
        lappend groups [constraints::option $words -lib_cell] [constraints::option $words -pin] \
            [lindex $words end]
    }
    return $groups
}

proc library_limits::slew {pin corner} {
    set vertex [lindex [sta::Pin_vertices $pin] end]
    expr {max([timer::slew $vertex rise max $corner], [timer::slew $vertex fall max $corner])}
}

# The constraints' limit is taken in too, as the first corner's may have hidden it from the tool.
proc library_limits::max_transition {pin limit corner} {
    foreach key [list $::library_limits::design $pin] {
        if {[dict exists $::rules::limits max_transition $key]} {
            set limit [expr {min($limit, [dict get $::rules::limits max_transition $key])}]
        }
    }
    list [slew $pin $corner] $limit
}

proc library_limits::max_capacitance {pin limit corner} {
    set net [design::net $pin]
    list [expr {$net eq "NULL" ? 0 : [timer::net_load capacitance $net $corner]}] $limit
}

proc library_limits::max_fanout {pin limit corner} {
    set weights [lmap load [design::loads $pin] {hacoo::value [of_pin $corner $load] fanout_load 0}]
    list [tcl::mathop::+ {*}$weights] $limit
}

# Each of the three above gives a pin's value and its limit.
proc library_limits::past_maximum {check limits pins corner ideal} {
    set most [hacoo::value $limits $check Inf]
    if {$most == Inf && !($check eq "max_transition" && [dict exists $::rules::limits $check])} {
        return
    }
    lmap pin $pins {
        lassign [$check $pin $most $corner] value limit
        if {$value <= $limit || [dict exists $ideal $pin] || [design::is_constant $pin]} continue
        rules::row $check [names::of_pin $pin] $value $limit
    }
}

# A table's value at a slew. Past either end, its nearest stretch goes on.
proc library_limits::look_up {table slew} {
    dict with table {}
    if {[llength $slews] < 2} {
        return [lindex $times 0]
    }
    set at [expr {max(0, [lsearch -bisect -real [lrange $slews 0 end-1] $slew])}]
    lassign [lrange $slews $at $at+1] left right
    lassign [lrange $times $at $at+1] low high
    expr {$low + ($high - $low) * ($slew - $left) / ($right - $left)}
}

# By pin that has a clock, the most that any of its tables of this name asks for.
proc library_limits::required {name limits pins corner ideal} {
    set required {}
    foreach pin [expr {[dict exists $limits $name] ? $pins : ""}] {
        if {![llength [set clocks [sta::pin_property $pin clocks]]]} continue
        if {[dict exists $ideal $pin]} {
            set slew [tcl::mathfunc::max {*}[lmap clock $clocks {
                expr {max([sta::Clock_slew $clock rise max], [sta::Clock_slew $clock fall max])}
            }]]
        } else {
            set slew [slew $pin $corner]
        }
        set times [lmap table [dict get $limits $name] {look_up $table $slew}]
        lappend required $pin [tcl::mathfunc::max {*}$times]
    }
    return $required
}

proc library_limits::too_fast {limits pins corner ideal} {
    lmap {pin limit} [required min_period $limits $pins $corner $ideal] {
        set periods [lmap clock [sta::pin_property $pin clocks] {$clock period}]
        set period [tcl::mathfunc::min {*}$periods]
        # The tool holds a period in single precision.
        if {$period >= $limit * (1 - 1e-6)} continue
        rules::row min_period [names::of_pin $pin] $period $limit
    }
}

proc library_limits::constrain_pulses {limits pins corner ideal} {
    foreach level {high low} {
        foreach {pin width} [required min_pulse_width_$level $limits $pins $corner $ideal] {
            sta::set_min_pulse_width -$level [sta::time_sta_ui $width] $pin
        }
    }
}

# Only the tool knows how wide a pulse is, so it is given those limits as constraints.
proc library_limits::violations {check groups corner ideal} {
    set find [hacoo::value {min_period too_fast min_pulse_width constrain_pulses} $check \
                  [list past_maximum $check]]
    set rows [concat {*}[lmap {cell port pins} $groups {
        {*}$find [of_port $corner $cell $port] $pins $corner $ideal
    }]]
    expr {$check eq "min_pulse_width" ? [rules::reported $check $corner] : $rows}
}

# Whether the tool's finding is about an ideal clock's transition, or rests on the first corner's
# limit, which is checked here at the corner that it is for.
proc library_limits::is_superseded {row ideal} {
    if {[dict get $row type] ne "max_transition"} {
        return 0
    }
    set pin [names::find pin [dict get $row pin]]
    set limit [hacoo::value [of_pin [lindex $::libraries::corners 0] $pin] max_transition 0]
    expr {[dict exists $ideal $pin] || abs($limit * 1e9 - [dict get $row limit]) < 1e-5}
}

# Mends the tool's violations, which are given by corner.
proc library_limits::correct {rows checks corners ideal} {
    if {![llength $checks]} {
        return $rows
    }
    variable design [[sta::top_instance] cell]
    set groups [groups $checks]
    foreach corner $corners {
        dict set rows $corner [lmap row [hacoo::value $rows $corner] {
            if {"max_transition" in $checks && [is_superseded $row $ideal]} continue
            set row
        }]
        foreach check $checks {
            dict lappend rows $corner {*}[violations $check $groups $corner $ideal]
        }
    }
    return $rows
}
