# All that differs between OpenSTA 2.0.17, 2.7 and 3. The rest of the adapter asks here, and never
# looks at the version.

namespace eval timer {
    variable is_2019 [package vsatisfies [sta::version] 0-2.1]
    # Version 3 calls a corner a scene.
    variable has_scenes [package vsatisfies [sta::version] 3-]

    variable has_corner_parasitics [expr {!$is_2019}]
    variable has_activity_files [expr {!$is_2019}]
    # Whether set_max_delay from a register's output takes the other paths from it away.
    variable cuts_at_register_outputs [expr {!$is_2019}]
    # The libraries' limits that the tool ignores, or takes from the first corner for all.
    variable missed_limits max_fanout
    if {$is_2019} {
        lappend missed_limits max_transition max_capacitance min_pulse_width min_period
    }

    # The parts of the total power, in the order that the tool gives them.
    variable power_groups [expr {
        $is_2019 ? "sequential combinational macro pad" : "sequential combinational clock macro pad"
    }]

    # The flag of report_check_types for each design rule that the tool checks.
    variable rule_flags {min_pulse_width -min_pulse_width min_period -min_period}
    if {$is_2019} {
        lappend rule_flags max_transition -max_transition
    } else {
        lappend rule_flags max_transition -max_slew max_capacitance -max_capacitance
    }

    # The functions that set the limits which the adapter checks itself, each with its check and
    # the kind of object that it takes.
    variable limit_setters {
        set_cell_fanout_limit max_fanout cell
        set_port_fanout_limit max_fanout port
        set_port_capacitance_limit max_capacitance port
        set_pin_capacitance_limit max_capacitance pin
    }
    if {$is_2019} {
        lappend limit_setters set_cell_capacitance_limit max_capacitance cell \
            set_slew_limit_cell max_transition cell set_slew_limit_pin max_transition pin
    }

    # Its set_clock_sense and set_sense call this, and it does not exist.
    if {$is_2019} {
        interp alias {} ::sta::sdc_warn {} ::sta::sta_warn
    }

    # The tool would start each warning with the place in the request loop that it is running.
    unset -nocomplain ::sta::sdc_file ::sta::sdc_line
    proc ::sta::sdc_filename {} {}
    proc ::sta::sdc_file_line {} {return 0}
}

# Messages in one form: no number, and a comma between a file and its line.
proc timer::plain_messages {text} {
    set text [regsub -all -line {^(Warning|Error)(?: \d+:|: \d+(?= ))} $text {\1:}]
    regsub -all -line {^((?:Warning|Error): .*[^,\s]) (line \d+,)} $text {\1, \2}
}

proc timer::corner {name} {
    expr {$::timer::has_scenes ? [sta::find_scene $name] : [sta::find_corner $name]}
}

# The readers. In 2.0.17 their commands mangle a path that has spaces.

proc timer::read_liberty {path corner} {
    if {$::timer::is_2019} {
        return [sta::read_liberty_cmd $path [corner $corner] all 1]
    }
    sta::read_liberty -corner $corner $path
}

# Adds to the parasitics of these corners. 2.0.17 has one set for all.
proc timer::read_spef {path corners} {
    variable spef_corners
    if {$::timer::is_2019} {
        # Left to itself, it gives every corner's wires the pin capacitances of the first corner.
        set reduction none
        if {[llength $::libraries::corners] > 1} {
            sta::set_cmd_corner [sta::find_corner [lindex $corners 0]]
            set reduction pi_elmore
        }
        return [sta::read_spef_cmd $path [sta::top_instance] all 0 0 0 1.0 $reduction 0 0 0]
    }
    foreach corner $corners {
        # In version 3, -corner starts the corner's parasitics afresh and names them after it.
        set is_more [expr {$::timer::has_scenes && [info exists spef_corners($corner)]}]
        if {![sta::read_spef [expr {$is_more ? "-name" : "-corner"}] $corner $path]} {
            return 0
        }
        set spef_corners($corner) 1
    }
    return 1
}

proc timer::read_sdf {path corner} {
    if {$::timer::is_2019} {
        set analysis [sta::operating_condition_analysis_type]
        return [sta::read_sdf_file_min_max $path "" [corner $corner] 0 2 $analysis 1 0 NULL]
    }
    sta::read_sdf -unescaped_dividers -corner $corner $path
}

proc timer::link {top} {
    array unset ::timer::spef_corners
    sta::link_design $top
}

# The worst path to each of `count` endpoints of each path group. `args` are further options.
proc timer::find_paths {count args} {
    sta::find_timing_paths [expr {$::timer::is_2019 ? "-group_count" : "-group_path_count"}] \
        $count {*}$args
}

proc timer::report_violators {args} {
    sta::report_check_types [expr {$::timer::is_2019 ? "-all_violators" : "-violators"}] {*}$args
}

# Whether a point of a path rises or falls.
proc timer::edge {point} {
    if {$::timer::is_2019} {
        return [expr {[regexp {^[\d ]*\^} [$point tag]] ? "rise" : "fall"}]
    }
    dict get {^ rise v fall} [$point edge]
}

# The name of a path's corner, and what its tag says from the clock on.
proc timer::split_tag {tag} {
    if {$::timer::has_scenes} {
        return [lrange [regexp -inline {^ *\d+ (\S+) \S+ (.*)$} $tag] 1 end]
    }
    # The corners come in alphabetical order, each with an early and a late number.
    regexp {^[^/]*/(\d+) (.*)$} $tag -> number rest
    list [lindex [lsort $::libraries::corners] [expr {$number / 2}]] $rest
}

# A vertex's transition time at a corner, in seconds.
proc timer::slew {vertex edge type corner} {
    if {$::timer::has_scenes} {
        return [sta::time_ui_sta [$vertex slew_scenes_string $edge [corner $corner] $type 0 9]]
    } elseif {!$::timer::is_2019} {
        return [$vertex slew_corner $edge [corner $corner] $type]
    }
    # The corners come in alphabetical order, each with one value or with a least and a greatest.
    set slews [sta::Vertex_slews $vertex $edge]
    set each [expr {[llength $slews] / [llength $::libraries::corners]}]
    set first [expr {$each * [lsearch -exact [lsort $::libraries::corners] $corner]}]
    lindex $slews [expr {$type eq "max" ? $first + $each - 1 : $first}]
}

# A net's `capacitance` or `wire_capacitance`, in farads.
proc timer::net_load {quantity net corner} {
    set corner [corner $corner]
    if {!$::timer::is_2019} {
        return [sta::Net_$quantity $net $corner max]
    }
    set load sta::Net_$quantity
    expr {max([$load $net rise $corner max], [$load $net fall $corner max])}
}

# The class whose functions take a path.
set timer::path [expr {$timer::is_2019 ? "::sta::PathRef" : "::sta::Path"}]

proc timer::arcs {edge} {
    expr {$::timer::is_2019 ? [design::items [$edge timing_arc_iterator]] : [$edge timing_arcs]}
}

# The words of an SDC command as this version takes them.
proc timer::sdc_words {name words} {
    if {$::timer::is_2019 && $name eq "set_units"} {
        return [lmap word $words {regsub {^1(\.0*)?(?=[A-Za-z])} $word ""}]
    }
    return $words
}

# The public command refuses once a library has been read.
proc timer::define_corners {names} {
    expr {$::timer::has_scenes ? [sta::define_scenes_cmd $names] : [sta::define_corners_cmd $names]}
}
