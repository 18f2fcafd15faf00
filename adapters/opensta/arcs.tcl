# Finds the timing arcs and checks that a library's cell should have and does not.

namespace eval arcs {}

# By the pin that it is checked against, whether a pin has `max` checks, `min` checks or both.
proc arcs::check_types {pin} {
    set types {}
    foreach edge [design::edges_to $pin] {
        set type [hacoo::value {setup max recovery max hold min removal min} [$edge role]]
        if {$type ne ""} {
            dict set types [$edge from_pin] $type 1
        }
    }
    return $types
}

# A reset that is checked against the set, not against a clock, needs no partner.
proc arcs::has_half_a_check {checks} {
    dict for {clock types} $checks {
        if {[dict size $types] == 1 && ![dict size [check_types $clock]]} {
            return 1
        }
    }
    return 0
}

# Whether an input with no check lacks an arc to an output whose function names it, or has no arc at
# all. The outputs of a macro have no function, and some of its inputs are rightly not timed.
proc arcs::lacks_arc {pin outputs} {
    set has_function [set has_arc 0]
    foreach output $outputs {
        set operands [regexp -all -inline {[\w\[\]]+} [[$output liberty_port] function]]
        set sources [lmap edge [design::edges_to $output] {$edge from_pin}]
        if {![llength $operands] || ![llength $sources]} continue
        if {[$pin port_name] in $operands && $pin ni $sources} {
            return 1
        }
        set has_function 1
        incr has_arc [expr {$pin in $sources}]
    }
    expr {$has_function && !$has_arc}
}

proc arcs::incomplete_inputs {instance} {
    set pins [design::signal_pins $instance]
    set outputs [lmap pin $pins {
        if {[sta::pin_direction $pin] ni {output tristate bidirect}} continue
        set pin
    }]
    lmap pin [design::without $pins $outputs] {
        set checks [check_types $pin]
        if {[dict size $checks] ? ![has_half_a_check $checks] : ![lacks_arc $pin $outputs]} continue
        $pin port_name
    }
}
