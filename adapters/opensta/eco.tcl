# Changes to the netlist that keep its function, and the record of them.

namespace eval eco {
    # For each change, the commands that make it in a plain OpenSTA or OpenROAD.
    variable changes {}
    # Whether api_eval may have made changes that are not on record.
    variable scripts_ran 0
    # For set_dont_touch and set_dont_use: each name or pattern, and whether it is restricted.
    variable restrictions {}
}

# The restrictions of one command, ready for `is_restricted`. A file may name every net, so plain
# names are looked up and only patterns are matched. Brackets in those are a bus index.
proc eco::rules_of {command} {
    lassign {} plain patterns
    set order 0
    dict for {name value} [hacoo::value $::eco::restrictions $command] {
        if {[regexp {[*?]} $name]} {
            lappend patterns [string map {\\ \\\\ [ \\[ ] \\]} $name] [list [incr order] $value]
        } else {
            dict set plain $name [list [incr order] $value]
        }
    }
    list $plain $patterns
}

# The last rule that matches one of the names, or a module that it is in, decides.
proc eco::is_restricted {rules args} {
    lassign $rules plain patterns
    set matches {{0 0}}
    foreach name $args {
        foreach {glob rule} $patterns {
            if {[string match $glob $name] || [string match $glob/* $name]} {
                lappend matches $rule
            }
        }
        for {} {$name ne ""} {set name [string range $name 0 [string last / $name]-1]} {
            if {[dict exists $plain $name]} {
                lappend matches [dict get $plain $name]
            }
        }
    }
    lindex [lsort -integer -index 0 $matches] end 1
}

proc eco::cell_names {cell} {
    list [libraries::cell_name $cell] [sta::liberty_cell_property $cell full_name]
}

proc eco::find_cell {name} {
    libraries::require_in_all_corners $name
    names::find liberty_cell $name
}

# The usable cells of all libraries for which `condition`, an expression of $other, holds.
proc eco::cells_where {condition} {
    upvar 1 other other
    set names {}
    set rules [rules_of set_dont_use]
    foreach library [design::items [sta::liberty_library_iterator]] {
        foreach other [libraries::cells $library] {
            if {[uplevel 1 [list expr $condition]] &&
                ![dict exists $::libraries::unfit [libraries::cell_name $other]] &&
                ![is_restricted $rules {*}[cell_names $other]] &&
                ![llength [libraries::corners_without [libraries::cell_name $other]]]} {
                lappend names [libraries::cell_name $other]
            }
        }
    }
    lsort -dictionary -unique $names
}

proc eco::alternatives {cell} {
    design::without [cells_where {[sta::equiv_cells $cell $other]}] \
        [list [libraries::cell_name $cell]]
}

proc eco::buffers {} {
    cells_where {[sta::liberty_cell_property $other is_buffer]}
}

# The tool would keep the delays of the old cell, or give a new net none.
proc eco::require_computed_delays {} {
    if {[dict size $::sdf::files]} {
        hacoo::refuse "the delays of an SDF file are those of the netlist as it was; make changes\
                       before api_read_sdf"
    }
}

# A net, an instance or a pin as a script for a plain tool names it. Some versions find the names of a flattened
# netlist only by a query.
proc eco::word {query name} {
    set plain [dict get {get_nets {^[^/]*$} get_cells {^[^/]*$} get_pins {^[^/]*/[^/]*$}} $query]
    expr {[regexp $plain $name] ? [list $name] : "\[$query [list $name]\]"}
}

proc eco::wiring {command net pin} {
    return "$command [word get_nets $net] [word get_pins $pin]"
}

proc api_size_cell {call} {
    design::require
    eco::require_computed_delays
    set name [dict get $call instance]
    set instance [names::find instance $name]
    set cell [eco::find_cell [dict get $call cell]]
    set old [$instance liberty_cell]
    if {$old eq "NULL"} {
        hacoo::refuse "$name is a module or a black box, not a library cell"
    }
    set previous [libraries::cell_name $old]
    if {![sta::equiv_cells $old $cell]} {
        set others [join [eco::alternatives $old] {, }]
        hacoo::refuse "$name is a $previous, and [dict get $call cell] differs from that in\
                       function or pins (alternatives: [expr {$others eq "" ? "none" : $others}])"
    }
    design::delays_changed
    sta::replace_cell_cmd $instance $cell
    lappend eco::changes [list [list replace_cell $name [dict get $call cell]]]
    hacoo::text "$name: $previous to [dict get $call cell]"
    dict replace $call previous $previous
}

# The pins that a buffer at `pin` would drive: the pin and its `other_pins` or, for a driver, the loads that it
# has in its own module.
proc eco::pins_to_buffer {call pin net} {
    if {![$pin is_driver]} {
        set others [regexp -all -inline {\S+} [hacoo::value $call other_pins]]
        set pins [design::unique [list $pin {*}[lmap name $others {
            if {[design::net [set other [names::find pin $name]]] ne $net || [$other is_driver]} {
                hacoo::refuse "$name is not an input on the same net as [dict get $call pin]"
            }
            set other
        }]]]
    } elseif {[dict exists $call other_pins]} {
        hacoo::refuse "other_pins goes with an input pin; for a driver, give except"
    } else {
        set pins [lmap other [design::items [$net pin_iterator]] {
            if {![$other is_load] || [$other is_driver]} continue
            set other
        }]
    }
    set kept [expr {[dict exists $call except] ? [names::find pin [dict get $call except]] : ""}]
    lmap load $pins {
        if {$load eq $kept || [$load is_top_level_port] || ![$load is_leaf]} continue
        set load
    }
}

# A name that neither an instance nor a net in the module has, also with _out after it. Its number
# is the first such from the variable `counter` on, which is left at the next.
proc eco::fresh_name {prefix stem counter} {
    upvar 1 $counter number
    while 1 {
        set name $stem$number
        incr number
        if {[names::tool_find_instance $prefix$name] eq "NULL" &&
            [names::tool_find_net $prefix$name] eq "NULL" &&
            [names::tool_find_net $prefix${name}_out] eq "NULL"} {
            return $name
        }
    }
}

proc eco::add_buffer {cell net loads} {
    set parent [$net instance]
    set prefix ""
    if {$parent ne [sta::top_instance]} {
        set prefix [names::of_instance $parent]/
    }
    set number [llength $::eco::changes]
    set name [fresh_name $prefix eco_buffer number]
    set net_name [names::of_net $net]
    set buffer [sta::make_instance_cmd $name $cell $parent]
    set output [sta::make_net_cmd ${name}_out $parent]
    set output_name $prefix${name}_out
    set commands [list [list make_instance $prefix$name [libraries::cell_name $cell]] \
                      [list make_net $output_name]]
    foreach port [design::items [$cell liberty_port_iterator]] {
        set port_name [sta::liberty_port_property $port name]
        switch [sta::liberty_port_direction $port] {
            input {lassign [list $net $net_name] to to_name}
            output {lassign [list $output $output_name] to to_name}
            default continue
        }
        sta::connect_pin_cmd $buffer [[$buffer cell] find_port $port_name] $to
        lappend commands [wiring connect_pin $to_name $prefix$name/$port_name]
    }
    foreach load $loads {
        set load_name [names::of_pin $load]
        lassign [list [$load instance] [$load port]] instance port
        sta::disconnect_pin_cmd $load
        sta::connect_pin_cmd $instance $port $output
        lappend commands [wiring disconnect_pin $net_name $load_name] \
            [wiring connect_pin $output_name $load_name]
    }
    lappend ::eco::changes $commands
    return $prefix$name
}

proc api_insert_buffer {call} {
    design::require
    eco::require_computed_delays
    if {[llength $spef::files]} {
        hacoo::refuse "a rewired net would lose its parasitics and look faster than it is; insert\
                       buffers before api_read_spef, or in the place-and-route tool"
    }
    set pin [names::find pin [dict get $call pin]]
    set cell [eco::find_cell [dict get $call cell]]
    if {![sta::liberty_cell_property $cell is_buffer]} {
        hacoo::refuse "[dict get $call cell] is not a buffer (buffers: [join [eco::buffers] {, }])"
    }
    set net [design::net $pin]
    if {$net eq "NULL" || ![llength [set loads [eco::pins_to_buffer $call $pin $net]]]} {
        hacoo::refuse "there is no cell's input to buffer at [dict get $call pin]"
    }
    design::buffer_added
    set name [eco::add_buffer $cell $net $loads]
    hacoo::text "$name drives [llength $loads] pins"
    dict create instance $name cell [dict get $call cell] loads [llength $loads]
}

proc api_write_eco {call} {
    design::require
    set path [hacoo::absolute [dict get $call path]]
    set commands [join [concat {*}$eco::changes] \n]
    hacoo::write_text $path "# Changes to the netlist, for OpenSTA or OpenROAD.\n$commands\n"
    hacoo::artifact eco $path
    set doubt [expr {$eco::scripts_ran ? "; changes made by api_eval are not among them" : ""}]
    hacoo::text "wrote [llength $eco::changes] changes to $path$doubt"
    dict create path $path changes [llength $eco::changes] complete [expr {!$eco::scripts_ran}]
}
