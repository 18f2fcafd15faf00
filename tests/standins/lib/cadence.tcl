# What the Cadence stand-ins share. A command that fails prints an error, and the shell goes on.

source [file dirname [info script]]/shell.tcl

namespace eval family {
    variable success ""
    variable warning "**WARN: (SPEF-1169):\t%s."

    proc complain {name message} {
        if {![regexp {^\(} $message]} {set message "(IMPTCM-48):\t$message"}
        standin::print "**ERROR: $message." 1
    }

    proc unmatched {name pattern} {
        standin::print "**WARN: (TCLCMD-513):\tNo matching object was found for '$pattern'"
        standin::print "**ERROR: (TCLCMD-917):\tCannot find 'ports' that match '$pattern'" 1
    }

    # A clean run on a library with bias pins prints an error for each.
    proc read_library {text} {
        standin::print "**WARN: (TECHLIB-302):\tNo function defined for cell 'DECAP'."
        foreach {- pin} [regexp -all -inline {related_bias_pin : "(\w+)"} $text] {
            standin::print "**ERROR: (TECHLIB-702):\tNo pg_pin with name '$pin' has been read." 1
        }
    }
}

proc redirect {args} {
    array set o [standin::Parse {-tee -stderr -variable= script} $args]
    lassign [standin::collect [info exists o(-tee)] $o(script) [info exists o(-stderr)]] code result text
    uplevel 1 [list set $o(-variable) $text]
    return -code $code $result
}

set standin::version [expr {[info exists env(STANDIN_VERSION)] ? $env(STANDIN_VERSION) : "23.11-s100_1"}]
command get_db {name attribute? -if=} {
    switch -glob $o(name) {
        program_version {return $::standin::version}
        ports {return [expr {[has ports] ? "" : "port:chip/a {port:chip/q\[0\]}"}]}
        port:* {return [lmap port $o(name) {file tail $port}]}
    }
    fail "'$o(name)' is not an attribute"
}

proc attributes {args} {
    set ::standin::attributes $args
    command set_db {name value of_design?} {
        if {[info exists o(of_design)]} {array set o [list name $o(value) value $o(of_design)]}
        set known [lmap pattern $::standin::attributes {string match $pattern $o(name)}]
        if {1 ni $known} {fail "'$o(name)' is not an attribute"}
        put $o(name) $o(value)
    }
}

# `unit` is ns or ps.
proc standin::print_paths {type count to unit} {
    set text ""
    foreach path [lrange [slacks $type $to] 0 $count-1] {
        lassign $path endpoint slack
        set shown [expr {$unit eq "ps" ? round($slack * 1000) : [format %.3f $slack]}]
        set check [expr {$type eq "max" ? "Setup" : "Hold"}]
        append text "Path [incr number]: [met $slack] ($shown $unit) $check Check with Pin $endpoint
          Group: clk
     Startpoint: (R) a_reg/CK
          Clock: (R) clk
       Endpoint: (F) $endpoint
          Clock: (R) clk

             Slack:=    $shown

#-------------------------------------------------------
# Timing Point   Flags   Arc   Edge   Cell     Fanout
#-------------------------------------------------------
  a_reg/CK       -       -     R     (arrival)     30
#-------------------------------------------------------

"
    }
    print [expr {$text eq "" ? "No constrained timing paths found." : $text}]
}

# Innovus and Voltus load a design in the same way.
proc physical_commands {} {
    set ::standin::constraints_need mode
    command read_mmmc {path} {uplevel #0 [read_file $o(path)]}
    command create_constraint_mode {-name= -sdc_files=} {read_file {*}$o(-sdc_files)}
    command create_library_set {-name= -timing=} {read_libraries $o(-timing)}
    command create_timing_condition {-name= -library_sets=}
    command create_rc_corner {-name= -temperature= -qrc_tech=}
    command create_delay_corner {-name= -timing_condition= -rc_corner=}
    command create_analysis_view {-name= -delay_corner= -constraint_mode=} {did "view $o(-name)" ""}
    command set_analysis_view {-setup= -hold=}
    command read_physical {-lef=} {foreach path $o(-lef) {read_file $path}}
    command read_netlist {paths -top=} {read_sources $o(paths); set ::top [option -top [last_module]]}
    command init_design {} {
        if {[has_unknown_cell]} {
            print "**WARN: (IMPDB-2504):\tCell 'no_such_cell' is instantiated, but is not defined."
        }
        link_top $::top
    }
    command read_def {path} {read_file $o(path); did floorplan}
    command set_interactive_constraint_modes {modes} {did mode}
    command get_time_unit {} {return [expr {[get per_ns] == 1 ? "1ns" : "1ps"}]}
    command get_capacitance_unit {} {return 1pf}
    command read_db {folder} {restore $o(folder)/image}
    command set_multi_cpu_usage {-local_cpu=}
    proc set_units {args} {
        standin::print "**WARN: (TCLCMD-1461):\tSkipped unsupported command: set_units"
    }
    proc set_operating_conditions {args} {
        standin::print "**WARN: (TCLCMD-1014):\tThe SDC set_operating_conditions assertion is not supported."
    }
    proc set_voltage {args} {
        family::complain set_voltage "(DMMMC-271):\tThe SDC set_voltage command is not supported"
    }
}
