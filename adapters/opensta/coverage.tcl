# What is not timed. The absence of violations proves something only if nothing is listed here.

namespace eval coverage {
    # Kept until the constraints change. Under `max`, `min` and each of `corners`, names by kind;
    # under `narrowed`, what the constraints and the files leave out on purpose.
    variable gaps {}
    # Kept until the netlist changes.
    variable loose_ends {}
    # How a reason speaks of each kind.
    variable phrases {
        inputs_without_delay "no input delay on"
        outputs_without_delay "no output delay on"
        unclocked_registers "no clock reaches"
        clocks_without_source "no master clock reaches the generated clock"
        pins_without_arcs "the library has no timing arc to"
        cell_pins_with_missing_arcs "the library lacks an arc or a check of"
        undriven_pins "nothing drives"
        pins_that_cut_paths "set_max_delay or set_min_delay cuts every other path at"
        cells_unlike_between_corners "the corners' libraries have different timing arcs for"
        black_boxes "no paths are timed through the black box"
        loops "no paths are timed round the combinational loop of"
        corners_without_parasitics "no parasitics for the corner"
        nets_without_parasitics "no parasitics for"
        arcs_without_delay "no SDF delay from"
    }
}

# The names that one of the tool's checks of the set-up complains of.
proc coverage::check {name} {
    set flags [lmap check {inputs outputs multiple_clocks unclocked endpoints loops generated} {
        expr {$check eq $name}
    }]
    lrange [lindex [sta::check_timing_cmd {*}$flags] 0] 1 end
}

proc coverage::checked_pins {name} {
    design::varying [lmap name [check $name] {names::find pin $name}]
}

# The like of `pin` in each of these instances, where it is on no net. Some libraries call a supply
# an input, so only a pin with an arc counts.
proc coverage::unconnected {pin instances} {
    set name [$pin port_name]
    lmap instance $instances {
        set pin [sta::Instance_find_pin $instance $name]
        if {[sta::Pin_net $pin] ne "NULL" || ![llength [design::edges_from $pin]]} continue
        set pin
    }
}

# Where the netlist breaks a path: `undriven` loads, `arcless` outputs of cells, `incomplete` inputs
# of the library's cells, and cells whose arcs are `unlike` between the corners.
proc coverage::loose_ends {} {
    variable loose_ends
    if {$loose_ends ne ""} {
        return $loose_ends
    }
    set loose_ends {undriven {} arcless {} incomplete {} unlike {}}
    foreach net [names::tool_find_nets_hier_matching * 0 0] {
        if {![llength [sta::net_driver_pins $net]]} {
            dict lappend loose_ends undriven {*}[sta::net_load_pins $net]
        }
    }
    dict for {cell instances} [design::instances_by_cell] {
        if {[[lindex $instances 0] liberty_cell] eq "NULL"} continue
        if {![libraries::has_same_arcs $cell]} {
            dict lappend loose_ends unlike $cell
        }
        foreach name [arcs::incomplete_inputs [lindex $instances 0]] {
            dict lappend loose_ends incomplete $cell/$name
        }
        foreach pin [design::signal_pins [lindex $instances 0]] {
            if {[sta::pin_direction $pin] eq "input"} {
                dict lappend loose_ends undriven {*}[unconnected $pin $instances]
            }
            if {[sta::pin_direction $pin] ni {output tristate}} continue
            if {[llength [design::edges_to $pin]]} continue
            foreach instance $instances {
                dict lappend loose_ends arcless [$instance find_pin [$pin port_name]]
            }
        }
    }
    return $loose_ends
}

proc coverage::has_clock {pin} {
    expr {[llength [sta::pin_property $pin clocks]] > 0}
}

# The clock pins that no clock reaches. The tool's check names only those that launch data.
proc coverage::unclocked {endpoints} {
    set pins [checked_pins unclocked]
    foreach endpoint $endpoints {
        foreach edge [design::edges_to $endpoint] {
            if {[$edge role] eq "setup" && ![has_clock [$edge from_pin]]} {
                lappend pins [$edge from_pin]
            }
        }
    }
    design::varying [design::unique $pins]
}

# The outputs of cells that have no arc, and at which no constraint starts a path.
proc coverage::arcless {} {
    lmap pin [design::varying [dict get [loose_ends] arcless]] {
        if {[timing::has_arrival $pin]} continue
        set pin
    }
}

proc coverage::undriven {endpoints} {
    set pins [dict get [loose_ends] undriven]
    foreach pin $endpoints {
        set roles [lmap edge [design::edges_to $pin] {$edge role}]
        if {[sta::pin_direction $pin] ne "bidirect" && "wire" ni $roles} {
            lappend pins $pin
        }
    }
    # What a black box drives is not known, and the box is named itself.
    if {![llength $::design::black_boxes]} {
        lsort -dictionary -unique [lmap pin [design::varying $pins] {names::of_pin $pin}]
    }
}

# Adds what the parasitics and the SDF files leave out.
proc coverage::add_corners {gaps} {
    foreach corner $::libraries::corners {
        set found {}
        set has_spef [dict exists $::spef::left_out $corner]
        if {$has_spef} {
            dict set found nets_without_parasitics [spef::nets_left_out $corner]
        }
        if {[dict exists $::sdf::files $corner]} {
            set left_out [sdf::left_out $corner]
            dict set found arcs_without_delay [dict get $left_out arcs]
            foreach kind [dict get $left_out kinds] {
                if {$kind eq "check" || !$has_spef} {
                    dict lappend gaps narrowed [dict get {
                        wire "the delays of wires, which the SDF file does not give"
                        check "the SDF file's timing checks: it gives none, so the library's apply"
                    } $kind]
                }
            }
        } elseif {!$has_spef && [dict size $::spef::left_out] + [dict size $::sdf::files]} {
            dict set found corners_without_parasitics [list $corner]
        }
        dict set gaps corners $corner $found
    }
    return $gaps
}

proc coverage::gaps {} {
    variable gaps
    if {$gaps ne ""} {
        return $gaps
    }
    set text [constraints::text]
    set endpoints [checked_pins endpoints]
    set sources {}
    foreach kind {unclocked_registers pins_without_arcs} \
            pins [list [unclocked $endpoints] [arcless]] {
        foreach pin $pins {
            dict set sources $pin $kind
        }
    }
    set found [probe::untimed $text $sources]
    set cuts [exceptions::cuts $text]
    set common [dict create undriven_pins [undriven $endpoints] black_boxes $::design::black_boxes \
                    cell_pins_with_missing_arcs [dict get [loose_ends] incomplete] \
                    pins_that_cut_paths [dict get $cuts names] \
                    clocks_without_source [check generated] \
                    cells_unlike_between_corners [dict get [loose_ends] unlike] \
                    loops [design::unique [lsearch -all -inline -not [check loops] {[-|]*}]]]
    foreach type {max min} {
        dict set found $type [dict merge [dict get $found $type] $common]
    }
    dict lappend found narrowed {*}[exceptions::phrases $text] {*}[dict get $cuts narrowed]
    set gaps [add_corners $found]
}

# Joins lists of names by kind, and drops the kinds that have none.
proc coverage::merge {args} {
    set merged {}
    foreach found $args {
        dict for {kind names} $found {
            if {[llength $names]} {
                dict set merged $kind [design::unique [concat [hacoo::value $merged $kind] $names]]
            }
        }
    }
    return $merged
}

# By kind, what is untimed for these types of path at these corners. The kind `endpoints` has the
# ends of the paths that the constraints miss.
proc coverage::untimed {types corners} {
    set gaps [gaps]
    merge {*}[lmap type $types {dict get $gaps $type}] \
        {*}[lmap corner $corners {dict get $gaps corners $corner}]
}

# Why the absence of violations proves nothing, if so.
proc coverage::doubt {untimed is_timed} {
    set reasons [expr {$is_timed ? "" : {"no constrained path"}}]
    dict for {kind phrase} $::coverage::phrases {
        if {[dict exists $untimed $kind]} {
            lappend reasons "$phrase [names::some [dict get $untimed $kind]]"
        }
    }
    if {![llength $reasons] && [dict exists $untimed endpoints]} {
        lappend reasons "nothing constrains [names::some [dict get $untimed endpoints]]"
    }
    join $reasons "; "
}

# The members that every verdict on timing has. `failure` says what is violated, if anything is.
proc coverage::verdict {failure untimed is_timed limit} {
    set doubt [doubt $untimed $is_timed]
    dict create verdict [expr {$failure ne "" ? "fail" : $doubt ne "" ? "unknown" : "pass"}] \
        reason [expr {$failure ne "" ? $failure : $doubt ne "" ? $doubt : "no violations"}] \
        unconstrained_endpoints [llength [hacoo::value $untimed endpoints]] \
        untimed [dict map {kind names} $untimed {lrange $names 0 $limit-1}]
}
