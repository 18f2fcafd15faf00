# Parasitics. The tool times a net that a SPEF file leaves out as if it had no wire, and not every
# version can say which those are, so the file's list of connections is compared with the netlist.

namespace eval spef {
    variable files {}
    # For each corner that has a file, the drivers of the nets that none of its files has in full.
    variable left_out {}
    # Where the tool has one set of parasitics for all corners: each corner's own files, compressed.
    variable waiting {}
    # Far above this the tool's delays overflow, and it drops the paths without a word.
    variable most_farads 1e-4
}

# By its first driver, each net that has a wire to time.
proc spef::wired_nets {} {
    set nets {}
    foreach net [names::tool_find_nets_hier_matching * 0 0] {
        set driver [lindex [lsort [sta::net_driver_pins $net]] 0]
        if {$driver ne "" && ![dict exists $nets $driver] &&
            [llength [design::without [sta::net_load_pins $net] [list $driver]]]} {
            dict set nets $driver $net
        }
    }
    return $nets
}

# Extractors differ in how they list the ports, so those count only on a net that has no cell.
proc spef::is_whole {net connected} {
    set listed 0
    foreach pin [concat [sta::net_driver_pins $net] [sta::net_load_pins $net]] {
        if {[dict exists $connected [names::of_pin $pin]]} {
            set listed 1
        } elseif {![sta::Pin_is_top_level_port $pin]} {
            return 0
        }
    }
    return $listed
}

# How many nets there are, the drivers of those that a file leaves out, and the others' capacitance.
proc spef::compare {path corner} {
    hacoo::with_scratch folder {
        set connected [hacoo::design_data spef [hacoo::plain_file $path $folder]]
    }
    sta::find_delays
    set nets [wired_nets]
    set left_out {}
    set farads 0
    dict for {driver net} $nets {
        if {[is_whole $net $connected]} {
            set farads [expr {$farads + [timer::net_load wire_capacitance $net $corner]}]
        } else {
            lappend left_out $driver
        }
    }
    list [dict size $nets] $left_out $farads
}

proc spef::read {path corners} {
    design::annotate timer::read_spef $path $corners
}

# Only ever run in a fork.
proc spef::read_waiting {corner} {
    hacoo::with_scratch folder {
        foreach packed [hacoo::value $::spef::waiting $corner] {
            set out [open $folder/corner.spef wb]
            chan puts -nonewline $out [zlib inflate $packed]
            chan close $out
            read $folder/corner.spef [list $corner]
        }
    }
}

# The file is kept, as it may be changed or removed before the next report.
proc spef::keep_waiting {path corner} {
    set in [open $path rb]
    dict lappend ::spef::waiting $corner [zlib deflate [chan read $in] 1]
    chan close $in
}

proc spef::read_and_compare {path corners} {
    read $path $corners
    compare $path [lindex $corners 0]
}

# The nets that a corner is timed without. A constant has no timing.
proc spef::nets_left_out {corner} {
    lsort -dictionary [lmap driver [design::varying [hacoo::value $::spef::left_out $corner]] {
        names::of_net [design::net $driver]
    }]
}

proc api_read_spef {call} {
    design::require
    set path [hacoo::absolute [dict get $call path]]
    set corners [libraries::corners_of $call]
    design::constraints_changed
    set waits [expr {!$timer::has_corner_parasitics && [llength $libraries::corners] > 1}]
    if {$waits} {
        set comparison [hacoo::in_worker spef::read_and_compare $path $corners]
    } else {
        spef::read $path $corners
        set comparison [hacoo::in_worker spef::compare $path [lindex $corners 0]]
    }
    lassign $comparison nets left_out farads
    if {$farads <= 0} {
        error "$path gives no net any parasitics; extract it again"
    } elseif {$farads > $spef::most_farads} {
        error "$path gives the wires [design::pf $farads] pF, which no chip has; check its units"
    }
    foreach corner $corners {
        # A later file replaces the nets that it has, also where an earlier one is still waiting.
        if {$waits || [dict exists $spef::waiting $corner]} {
            spef::keep_waiting $path $corner
        }
        set before [hacoo::value $spef::left_out $corner $left_out]
        dict set spef::left_out $corner [design::common $before $left_out]
    }
    lappend spef::files $path
    views::warm
    set missing [spef::nets_left_out [lindex $corners 0]]
    set annotated [expr {$nets - [llength $left_out]}]
    hacoo::text "$annotated of $nets nets annotated[names::left_out $missing]"
    dict create nets $nets annotated_nets $annotated wire_capacitance_pf [design::pf $farads] \
        nets_without_parasitics [lrange $missing 0 19]
}
