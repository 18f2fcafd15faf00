# The libraries' design rules, where the timer ignores them or takes them from the first corner.
# Only ever run in a fork.

namespace eval library_limits {}

# What a corner's library says of a pin. A bus's limits hold for each of its bits.
proc library_limits::of_port {corner cell port} {
    hacoo::value [hacoo::value [libraries::cell_data $corner $cell] pins] [regsub {\[\d+\]$} $port ""]
}

proc library_limits::of_pin {corner pin} {
    if {![sta::Pin_is_top_level_port $pin]} {
        of_port $corner [sta::instance_property [sta::Pin_instance $pin] ref_name] [sta::Pin_port_name $pin]
    }
}

# Each as a pin and what the corner's library says of it. An input has the limits of its driving cell.
proc library_limits::pins {corner groups} {
    set found {}
    foreach {cell port pins} $groups {
        set limits [of_port $corner $cell $port]
        foreach pin $pins {
            lappend found $pin $limits
        }
    }
    return $found
}

# Whether a port has a limit for one of the checks in any corner. The constraints may limit the
# transition of every pin.
proc library_limits::is_limited {cell port checks} {
    set keys [concat {*}[lmap corner $::libraries::corners {dict keys [of_port $corner $cell $port]}]]
    expr {[regexp [join $checks |] $keys] ||
          ("max_transition" in $checks && [dict exists $::rules::limits max_transition])}
}

# The pins to check, in groups: a cell's name, a port's name, and the pins.
proc library_limits::groups {checks} {
    set groups {}
    dict for {cell instances} [design::instances_by_cell] {
        foreach example [design::signal_pins [lindex $instances 0]] {
            set port [$example port_name]
            if {![is_limited $cell $port $checks]} continue
            lappend groups $cell $port [design::varying [lmap instance $instances {
                set pin [sta::Instance_find_pin $instance $port]
                if {$pin eq "NULL"} continue
                set pin
            }]]
        }
    }
    foreach words [constraints::uses [constraints::text] set_driving_cell] {
        lappend groups [constraints::option $words -lib_cell] [constraints::option $words -pin] [lindex $words end]
    }
    return $groups
}

proc library_limits::slew {pin corner} {
    set vertex [lindex [sta::Pin_vertices $pin] end]
    expr {max([timer::slew $vertex rise max $corner], [timer::slew $vertex fall max $corner])}
}

# Each check gives a pin's value and its limit, if it has one.

proc library_limits::max_transition {pin limits corner} {
    set limit [hacoo::value $limits max_transition Inf]
    foreach key [list $::library_limits::design $pin] {
        if {[dict exists $::rules::limits max_transition $key]} {
            set limit [expr {min($limit, [dict get $::rules::limits max_transition $key])}]
        }
    }
    if {$limit < Inf} {
        list [slew $pin $corner] $limit
    }
}

proc library_limits::max_capacitance {pin limits corner} {
    if {[dict exists $limits max_capacitance] && [set net [design::net $pin]] ne "NULL"} {
        list [timer::net_load capacitance $net $corner] [dict get $limits max_capacitance]
    }
}

proc library_limits::max_fanout {pin limits corner} {
    if {[dict exists $limits max_fanout]} {
        set weights [lmap load [design::loads $pin] {hacoo::value [of_pin $corner $load] fanout_load 0}]
        list [tcl::mathop::+ {*}$weights] [dict get $limits max_fanout]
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

# The most that any of a clock pin's tables of this name asks for.
proc library_limits::required {pin limits name corner is_ideal} {
    set clocks [sta::pin_property $pin clocks]
    if {![dict exists $limits $name] || ![llength $clocks]} {
        return
    }
    set slews [lmap clock $clocks {expr {max([$clock slew rise max], [$clock slew fall max])}}]
    set slew [expr {$is_ideal ? [tcl::mathfunc::max {*}$slews] : [slew $pin $corner]}]
    tcl::mathfunc::max {*}[lmap table [dict get $limits $name] {look_up $table $slew}]
}

proc library_limits::min_period {pins corner ideal} {
    lmap {pin limits} $pins {
        if {[set limit [required $pin $limits min_period $corner [dict exists $ideal $pin]]] eq ""} continue
        set period [tcl::mathfunc::min {*}[lmap clock [sta::pin_property $pin clocks] {$clock period}]]
        if {$period >= $limit * (1 - 1e-6)} continue
        rules::row min_period [names::of_pin $pin] $period $limit
    }
}

# Only the tool knows how wide a pulse is, so it is given the limits as constraints.
proc library_limits::min_pulse_width {pins corner ideal} {
    foreach {pin limits} $pins {
        foreach level {high low} {
            set width [required $pin $limits min_pulse_width_$level $corner [dict exists $ideal $pin]]
            if {$width ne ""} {
                sta::set_min_pulse_width -$level [sta::time_sta_ui $width] $pin
            }
        }
    }
    rules::reported min_pulse_width $corner
}

proc library_limits::violations {check pins corner ideal} {
    if {[string match min_* $check]} {
        return [$check [dict filter $pins value *min_p*] $corner $ideal]
    }
    lmap {pin limits} $pins {
        if {[dict exists $ideal $pin]} continue
        lassign [$check $pin $limits $corner] value limit
        if {$value eq "" || $value <= $limit} continue
        rules::row $check [names::of_pin $pin] $value $limit
    }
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
        set pins [pins $corner $groups]
        foreach check $checks {
            dict lappend rows $corner {*}[violations $check $pins $corner $ideal]
        }
    }
    return $rows
}
