# OpenSTA's side of the safe SDC interpreter. The tool's procs pass some arguments to `expr` and
# take any string for a pointer, so arguments are checked on the way.

hacoo::include $env(HACOO_LIB)/sdc.tcl

namespace eval sdc {
    # Warnings that leave the timing no better than the file meant. Any other fails the read.
    variable harmless [join {
        "clock defined on the same port" "can not be propagated" "-dont_scale ignored"
        "-no_design_rule ignored" "set_fanout_load not" "set_wire_load_min_block_size not"
        "not a valid (start|end) ?point" "set_clock_sense is deprecated"
    } |]
    # The hints that this tool has no use for.
    variable unheeded {
        set_dont_touch_network set_size_only set_fix_hold set_critical_range
        set_fix_multiple_port_nets set_voltage
    }
    # Other timers' commands, which constraint files use freely.
    variable prelude {
        proc get_object_name {objects} {lmap object $objects {get_full_name $object}}
        proc sizeof_collection {objects} {llength $objects}
        proc add_to_collection {objects more} {concat $objects $more}
        proc append_to_collection {name objects} {upvar 1 $name all; lappend all {*}$objects}
        proc index_collection {objects index} {lindex $objects $index}
        proc get_attribute {object name} {get_property $object $name}
        proc get_designs {args} {current_design}
        proc all_fanin {args} {get_fanin {*}$args}
        proc all_fanout {args} {get_fanout {*}$args}
        proc filter_collection {objects filter} {
            foreach term [split [string map {&& &} $filter] &] {
                if {![regexp {^\s*@?(\w+)\s*([=!])([=~])\s*"?([^\s"()|]+)"?\s*$} $term -> name sense how wanted]} {
                    error "filter_collection takes only tests with ==, !=, =~ or !~, joined by &&"
                }
                set objects [lmap object $objects {
                    set value [get_property $object $name]
                    if {$value eq ""} {error "an object has no attribute $name"}
                    set is_same [expr {$how eq "~" ? [string match $wanted $value] :
                        $value eq $wanted || "$name $value" eq "direction ${wanted}put" ||
                        "$wanted $value" in {"true 1" "false 0"}}]
                    if {$is_same != ($sense eq "=")} continue
                    set object
                }]
            }
            return $objects
        }
        proc foreach_in_collection {name objects body} {tailcall foreach $name $objects $body}
        proc remove_from_collection {objects unwanted} {
            lmap object $objects {
                if {$object in $unwanted || [get_full_name $object] in $unwanted} continue
                set object
            }
        }
    }
    set environment_remedy "give the variable in api_read_sdc's env"
    # The objects that the tool has given to this file.
    variable objects {}
}

proc sdc::check_argument {name argument} {
    set bare [string map {\\ {} \{ {} \} {} \" {}} $argument]
    set forged [regexp {\\[xuU0-7]} $argument]
    foreach object [regexp -all -inline {_[0-9a-fA-F]{16}_p_\S*} $bare] {
        set forged [expr {$forged || ![dict exists $::sdc::objects $object]}]
    }
    if {$forged} {
        forbid "$name was given an object that no query returned, or a numeric escape"
    }
    # Patterns of the get_ commands are only ever matched. Elsewhere brackets hold a bus index.
    if {![regexp {^get_(cells|clocks|libs|lib_cells|lib_pins|nets|pins|ports)$} $name] &&
        [could_run $argument]} {
        forbid "$name was given '[string range $argument 0 79]', which could be run as a command;\
                find such a name with get_pins, get_cells or the like"
    }
}

# A file may give objects or names.
proc sdc::names_of {words} {
    variable objects
    lmap word $words {expr {[dict exists $objects $word] ? [sta::get_full_name $word] : $word}}
}

proc sdc::restrict_eco {name objects {value true}} {
    foreach object [names_of $objects] {
        dict set ::eco::restrictions $name $object [expr {![string is false -strict $value]}]
    }
}

proc sdc::command {name args} {
    if {$name in {set_dont_touch set_dont_use}} {
        restrict_eco $name {*}[lrange [lsearch -all -inline -not -glob $args -*] 0 1]
        return
    }
    if {$name in $::sdc::unheeded} {
        warn_once "$name is ignored, also by api_optimize"
        return
    }
    if {[could_run [set filter [constraints::option $args -filter]]]} {
        forbid "the -filter '[string range $filter 0 79]' could be run as a command"
    }
    # Ports that are left without a delay keep the timing from passing, so this hides nothing.
    if {$name in {set_input_delay set_output_delay} && [string trim [lindex $args end]] eq ""} {
        lappend ::sdc::warnings "[place]: $name was given an empty list, so it constrains nothing"
        return
    }
    if {$name eq "set_min_capacitance"} {
        warn_once "OpenSTA does not check $name"
    }
    # No constraint is a current, so that unit need not be the library's.
    if {$name eq "set_units" && [set at [lsearch -exact $args -current]] >= 0} {
        set args [lreplace $args $at $at+1]
    }
    set command [list ::sta::$name {*}[timer::sdc_words $name [arguments $name $args]]]
    if {$command eq "::sta::all_inputs -no_clocks"} {
        set command ::clocks::other_inputs
    } elseif {$name eq "current_instance"} {
        set command [list ::names::descend [lindex [names_of [lrange $command 1 end]] 0]]
    }
    if {[catch {design::capture output {*}$command} result]} {
        set reason [join [list {*}[regexp -inline -line {^Warning: .*} $output] $result] " "]
        fail "$name: [string map {"Error: " "" "Warning: " ""} $reason]"
    }
    foreach {-> complaint} [regexp -all -inline -line {^(?:Warning|Error): (.*)$} $output] {
        if {![regexp $::sdc::harmless $complaint]} {
            fail "$name: $complaint"
        }
        lappend ::sdc::warnings "[place]: $complaint"
    }
    if {$name in $::sdc::constraints} {
        return
    }
    foreach object [regexp -all -inline {_[0-9a-f]{16}_p_\w+} $result] {
        dict set ::sdc::objects $object 1
    }
    return $result
}

# The tool's switches are variables, and setting them in the file's interpreter would do nothing.
proc sdc::check_switches {path child} {
    if {[llength [set switches [$child eval {info globals sta_*}]]]} {
        error "$path sets [lindex $switches 0], which an SDC file cannot; use api_eval"
    }
}

# Gives the warnings, and the text of each file that was read. `texts` stands in for the files.
proc sdc::run {path environment {texts {}}} {
    variable objects {}
    design::constraints_changed
    try {
        interpret $path [list ::sdc::check_switches $path] $environment $texts
    } finally {
        set objects {}
        names::descend ""
        sta::set_hierarchy_separator /
    }
    list $::sdc::warnings $::sdc::texts
}

proc sdc::run_and_summarize {path environment} {
    list {*}[run $path $environment] [timing::warm]
}

proc api_read_sdc {call} {
    design::require
    set path [hacoo::absolute [dict get $call path]]
    set mode [hacoo::value $call mode default]
    views::require_room $mode
    set environment [dict merge [libraries::of_kits sdc_env] [hacoo::value $call env]]
    lassign [views::run $mode "" sdc::run_and_summarize $path $environment] warnings texts summary
    if {$mode eq "default"} {
        set constraints::is_given 1
    } else {
        views::record $mode sdc::run $path $environment $texts
    }
    lappend constraints::files $path
    hacoo::text "read $path; [dict get $summary unconstrained_endpoints] unconstrained endpoints"
    dict replace $summary warnings [lrange $warnings 0 9] warnings_total [llength $warnings]
}
