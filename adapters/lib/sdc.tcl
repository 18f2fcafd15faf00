# An SDC file is a program, so it runs in a safe interpreter whose only way out is `sdc::command`.
# An adapter supplies that proc, `sdc::check_argument` and the script `sdc::prelude`, whose procs
# stand in for commands that its tool lacks. Every adapter takes the commands below. Needs Tcl 8.6.

namespace eval sdc {
    variable queries {
        all_clocks all_inputs all_outputs all_registers current_design current_instance get_cells
        get_clocks get_fanin get_fanout get_full_name get_lib_cells get_lib_pins get_libs get_name
        get_nets get_pins get_ports get_property all_fanin all_fanout get_attribute get_designs
        get_object_name add_to_collection append_to_collection filter_collection
        foreach_in_collection index_collection remove_from_collection sizeof_collection
    }
    # These steer synthesis, layout or power analysis, so a tool that lacks one may pass over it.
    variable hints {
        create_voltage_area set_critical_range set_dont_touch set_dont_touch_network set_dont_use
        set_fix_hold set_fix_multiple_port_nets set_level_shifter_strategy
        set_level_shifter_threshold set_max_area set_max_dynamic_power set_max_leakage_power
        set_size_only set_voltage
    }
    variable constraints {
        create_clock create_generated_clock group_path set_case_analysis
        set_clock_gating_check set_clock_groups set_clock_latency set_clock_sense set_clock_transition
        set_clock_uncertainty set_data_check set_disable_timing set_drive set_driving_cell
        set_false_path set_fanout_load set_hierarchy_separator set_ideal_latency set_ideal_network
        set_ideal_transition set_input_delay set_input_transition set_load set_logic_dc set_logic_one
        set_logic_zero set_max_capacitance set_max_delay set_max_fanout
        set_max_time_borrow set_max_transition set_min_capacitance set_min_delay set_min_pulse_width
        set_multicycle_path set_operating_conditions set_output_delay set_port_fanout_number
        set_propagated_clock set_pvt set_resistance set_sense set_timing_derate set_units
        set_wire_load_min_block_size set_wire_load_mode set_wire_load_model
        set_wire_load_selection_group
    }
    lappend constraints {*}$hints
    variable environment_remedy "set the value in it, or in a file that then sources it"
    variable child ""
    # The files being read, outermost first, and each one's name as the user gave it.
    variable stack {}
    variable names {}
    variable warnings {}
    # The text of each file that has been read, and whether they stand in for the files.
    variable texts {}
    variable is_replay 0
    # The first forbidden act, which no `catch` in the file can hide.
    variable violation ""
}

# The file and line of the command that the file is running.
proc sdc::place {} {
    variable child
    for {set level [$child invokehidden frame]} {$level > 0} {incr level -1} {
        set frame [$child invokehidden frame $level]
        if {[dict exists $frame file] && [dict exists $::sdc::names [dict get $frame file]]} {
            return [dict get $::sdc::names [dict get $frame file]]:[dict get $frame line]
        }
    }
    lindex $::sdc::stack end
}

# If the file catches this, it is still among the warnings.
proc sdc::fail {message} {
    lappend ::sdc::warnings "[place]: $message"
    throw {SDC PLACED} [lindex $::sdc::warnings end]
}

# Once for each kind, so that a thousand of them do not hide the other warnings.
proc sdc::warn_once {message} {
    if {[lsearch -glob $::sdc::warnings "*: $message"] < 0} {
        lappend ::sdc::warnings "[place]: $message"
    }
}

proc sdc::forbid {message} {
    variable violation
    if {$violation eq ""} {
        set violation "[place]: $message"
    }
    throw {SDC PLACED} $violation
}

# Tools evaluate some arguments again, so brackets may only hold a bus index.
proc sdc::could_run {argument} {
    regexp {[][;$]} [regsub -all {\[[0-9*?:]+\\*\]} $argument ""]
}

# The arguments as the tool may see them.
proc sdc::arguments {name words} {
    set comment [lsearch -exact $words -comment]
    if {$comment >= 0} {
        set words [lreplace $words $comment $comment+1]
    }
    lmap word $words {
        check_argument $name $word
        if {[string trim $word] eq "" && $name in $::sdc::constraints} {
            fail "$name was given an empty list, so it would constrain nothing"
        }
        string map {\n " " \r " "} $word
    }
}

proc sdc::is_reserved {name} {
    set name [string trimleft $name :]
    expr {[namespace which ::$name] ne "" || [regexp {^(sta|hacoo|vendor|tool)::} $name]}
}

proc sdc::define {name args} {
    if {[is_reserved $name]} {
        forbid "an SDC file may not redefine $name"
    }
    $::sdc::child invokehidden proc $name {*}$args
}

proc sdc::not_found {name args} {
    # An unbraced bus index, as in data[3].
    if {![llength $args] && [regexp {^[0-9*?:]+$} $name]} {
        return \[$name\]
    }
    if {[regexp {^get_(cell|clock|lib|lib_cell|lib_pin|net|pin|port)$} $name]} {
        return [command ${name}s {*}$args]
    }
    if {[is_reserved $name]} {
        forbid "$name is not allowed in an SDC file"
    }
    fail "$name is not an SDC command"
}

proc sdc::print {args} {
    if {[lindex $args end-1] ni {"" -nonewline stdout stderr}} {
        forbid "an SDC file may print only to the log"
    }
    puts "sdc: [string map {\n "\nsdc: "} [lindex $args end]]"
}

proc sdc::file_name {operation args} {
    if {$operation ni {dirname extension join normalize rootname tail}} {
        forbid "file $operation is not allowed in an SDC file"
    }
    file $operation {*}$args
}

# Another file is looked for in the workdir and then beside the one that names it.
proc sdc::include {args} {
    set name [lindex $args end]
    set folders [list [pwd] [file dirname [lindex $::sdc::stack end]]]
    foreach folder [expr {$::sdc::is_replay ? $folders : ""}] {
        if {[dict exists $::sdc::texts [set path [hacoo::absolute $name $folder]]]} {
            return [replay $path]
        }
    }
    set path [hacoo::find_file $name $folders]
    if {$path ne ""} {
        hacoo::reads $path
        return [run_file $path]
    }
    fail "$name does not exist for the tool, which sees only its workdir and its inputs"
}

# Runs a file as it was when it was read.
proc sdc::replay {path} {
    variable stack
    variable child
    set outer [$child eval {info script}]
    lappend stack $path
    $child eval [list info script $path]
    try {
        $child eval [string trimright [dict get $::sdc::texts $path] "\x1a \n"]
    } on return {} {
    } finally {
        $child eval [list info script $outer]
        set stack [lrange $stack 0 end-1]
    }
}

proc sdc::run_file {path} {
    variable stack
    if {[llength $stack] >= 32} {
        fail "files source one another more than 32 deep"
    }
    dict set ::sdc::texts $path [hacoo::read_text $path]
    # Tcl would stop reading at a Ctrl-Z without a word.
    if {[regexp {\x00|\x1a\s*\S} [dict get $::sdc::texts $path]]} {
        throw {SDC PLACED} "$path is not plain text; save it as UTF-8"
    }
    dict set ::sdc::names [file normalize $path] $path
    lappend stack $path
    try {
        $::sdc::child invokehidden source -encoding utf-8 $path
    } trap {SDC PLACED} {message} {
        throw {SDC PLACED} $message
    } on error {message options} {
        set lines [regexp -all -inline {\n    \(file ".*?" line (\d+)\)} [dict get $options -errorinfo]]
        if {[regexp {^can't read "(::)?env\(} $message]} {
            append message "; an SDC file sees no environment, so $::sdc::environment_remedy"
        }
        throw {SDC PLACED} "$path:[lindex $lines end]: $message"
    } finally {
        set stack [lrange $stack 0 end-1]
    }
}

proc sdc::make_child {} {
    set child [interp create -safe]
    $child eval {proc echo {args} {puts [join $args]}}
    $child eval $::sdc::prelude
    $child eval {rename ::tcl::info::frame ::frame}
    foreach name {frame proc rename interp after vwait} {
        $child hide $name
    }
    foreach name [concat $::sdc::queries $::sdc::constraints] {
        if {[$child eval [list info procs $name]] eq ""} {
            $child alias $name ::sdc::command $name
        }
    }
    foreach {name target} {proc define unknown not_found puts print file file_name source include} {
        $child alias $name ::sdc::$target
    }
    return $child
}

# Runs the file, and then `inspect` with the interpreter that it ran in. The file sees `environment`
# as its `env`. With `kept`, the `texts` of an earlier run, no file is opened.
proc sdc::interpret {path {inspect list} {environment {}} {kept {}}} {
    variable child [make_child] warnings {} violation "" names {} texts $kept
    variable is_replay [expr {[dict size $kept] > 0}]
    try {
        $child eval [list array set ::env $environment]
        [expr {$is_replay ? "replay" : "run_file"}] $path
        {*}$inspect $child
    } finally {
        interp delete $child
        if {$violation ne ""} {
            error $violation
        }
    }
}
