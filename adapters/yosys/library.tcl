# The cell library. hacoo-design reads it, and writes into the state folder what Yosys and ABC can
# read. A copy stays there too, so nothing later depends on the user's files.

hacoo::include $env(HACOO_LIB)/design_data.tcl

namespace eval library {
    # The files that were read, and the arguments of the calls that read them.
    variable paths {}
    variable calls {}
    # By name: area, kind, has_model, and the pins in the order that the kind's user expects.
    variable cells {}
    # What the PDKs say of their cells, as options of hacoo-design.
    variable options {}
    # What hacoo-design answered, by the caller's dont_use patterns, and the patterns now in force.
    variable views {}
    variable dont_use {}
}

proc library::prepare {options files} {
    hacoo::design_data {*}$options yosys [hacoo::state_folder] {*}$files
}

proc library::view {key} {
    variable views
    variable dont_use
    if {![dict exists $views $dont_use]} {
        set options [concat $::library::options [hacoo::design_options --dont-use $dont_use]]
        dict set views $dont_use [prepare $options [list [dict get $views {} copy]]]
    }
    dict get $views $dont_use $key
}

# ABC cannot take every path, so it gets a link in the current folder, which must be a scratch one.
proc library::link {path} {
    set name [file tail $path]
    if {![file exists $name]} {
        file link -hard $name $path
    }
    return /proc/self/cwd/$name
}

# Every cell, macros too, for `read_liberty -lib`.
proc library::write {} {
    link [view ports]
}

# The cells whose behaviour is known, for `read_liberty -overwrite`. The others stay black boxes.
proc library::write_models {} {
    link [view models]
}

# From here on ordinary logic may not use the cells that match these patterns.
proc library::leave_out {patterns} {
    variable dont_use $patterns
    if {[view fault] ne ""} {
        error [view fault]
    }
}

# The cells that ordinary logic may use, for dfflibmap and abc.
proc library::write_for_mapping {} {
    link [view mapping]
}

# The smallest gate of each function, with its usual delays, for `abc -genlib`.
proc library::write_gates {} {
    link [view gates]
}

# The name and pins of the smallest usable cell of a kind; empty if there is none. For tie0 and tie1
# the pins are the output, and for buffer and inverter the input and the output. For latches and
# three_state they are data, whether to invert it, enable, whether to invert it, and output. For
# full_adder and clock_gate see src/design/yosys_gates.h.
proc library::smallest {kind} {
    dict get [view smallest] $kind
}

proc api_read_liberty {call} {
    set files [lindex [hacoo::liberty_of $call] 1]
    set ties [concat [hacoo::pdk_cells $call tie_high] [hacoo::pdk_cells $call tie_low]]
    set options [concat $library::options [hacoo::design_options --tie $ties] \
                     [hacoo::design_options --dont-use [hacoo::pdk_cells $call dont_use]]]
    set earlier [expr {[llength $library::paths] ? [list [dict get $library::views {} copy]] : ""}]
    set view [library::prepare $options [concat $earlier $files]]
    foreach path [dict get $view included] {
        hacoo::reads $path
    }
    foreach file $files {
        if {$file ni $library::paths} {
            lappend library::paths $file
        }
    }
    set read [dict filter $call key pdk corner]
    set read [expr {[dict exists $call path] ? [dict create path [lindex $files 0]] : $read}]
    if {$read ni $library::calls} {
        lappend library::calls $read
    }
    set library::cells [dict get $view cells]
    set library::options $options
    set library::views [dict create {} $view]
    hacoo::text "[dict size $library::cells] library cells"
    dict create libs $library::paths cells [dict size $library::cells]
}
