# What the Synopsys stand-ins share. A command that fails prints an error and returns 0.

source [file dirname [info script]]/shell.tcl

namespace eval family {
    variable success 1
    variable warning "Warning: %s. (PARA-006)"

    proc complain {name message} {
        standin::print "Error: $message. (CMD-010)"
        return 0
    }

    proc unmatched {name pattern} {
        standin::print "Warning: No port objects matched '$pattern' (SEL-004)"
    }

    proc read_library {text} {}
}

proc redirect {args} {
    array set o [standin::Parse {-tee -variable= script} $args]
    lassign [standin::collect [info exists o(-tee)] $o(script)] code result text
    uplevel 1 [list set $o(-variable) $text$result\n]
    return
}

proc standin::header {report args} {
    need link
    set stars [string repeat * 40]
    print [join [list $stars "Report : $report" {*}[lmap line $args {string cat \t $line}] \
        "Design : [get top]" "Version: U-2022.12-SP1" "Date   : Fri Jan  1 10:00:00 2027" $stars ""] \n]
}

set search_path .
set synopsys_program_name [file tail $argv0]
set sh_product_version U-2022.12-SP1
command set_app_var {name value} {
    if {$o(name) ni {link_library target_library search_path link_create_black_boxes
                     report_default_significant_digits si_enable_analysis power_enable_analysis
                     timing_save_pin_arrival_and_required}} {
        fail "variable '$o(name)' is not an application variable"
    }
    set ::$o(name) $o(value)
}
trace add variable link_library write {apply {args {standin::read_libraries [lrange $::link_library 1 end]}}}

command report_units {} {
    header units
    print "Units\n[string repeat - 36]\nTime_unit            : [expr {1e-9 / [get per_ns]}] Second"
}

command report_timing {-delay_type= -max_paths= -slack_lesser_than= -nosplit -from= -to= -through=
                       -scenarios=} {
    set type [option -delay_type max]
    set o(-max_paths) [option -max_paths 1]
    header timing "-path_type full" "-delay_type $type" "-max_paths $o(-max_paths)"
    set text ""
    foreach path [lrange [slacks $type [option -to *]] 0 $o(-max_paths)-1] {
        lassign $path endpoint slack
        if {$o(-max_paths) > 1 && $slack >= [option -slack_lesser_than 0]} continue
        append text "
  Startpoint: a_reg (rising edge-triggered flip-flop clocked by clk)
  Endpoint: $endpoint
               (rising edge-triggered flip-flop clocked by clk)
  Path Group: clk
  Path Type: $type

  Point                                    Incr       Path
  ---------------------------------------------------------------
  clock clk (rise edge)                  0.0000     0.0000
  data arrival time                                 [shown 1]
  ---------------------------------------------------------------
  slack ([met $slack])                              [shown $slack]

"
    }
    print [expr {$text eq "" ? "No constrained paths.\n" : $text}]
}

set qor_has_hold 1
command report_qor {} {
    header qor
    lassign [figures max] wns tns count
    lassign [figures min] hold ths holds
    if {$wns ne ""} {
        print "  Timing Path Group 'clk'
  -----------------------------------
  Levels of Logic:              12.00
  Critical Path Length:        [shown 1.29]
  Critical Path Slack:         [shown $wns]
  Total Negative Slack:        [shown $tns]
  No. of Violating Paths:      $count"
        if {$::qor_has_hold} {
            print "  Worst Hold Violation:        [shown [expr {min(0, $hold)}]]
  Total Hold Violation:        [shown $ths]
  No. of Hold Violations:      $holds"
        }
        print "  -----------------------------------\n"
    }
    print "  Cell Count
  -----------------------------------
  Leaf Cell Count:                120
  -----------------------------------

  Area
  -----------------------------------
  Cell Area:               480.500000
  -----------------------------------
"
}

command report_constraint {-all_violators -nosplit} {
    header constraint -all_violators
    foreach {type heading} {max max_delay/setup min min_delay/hold} {
        if {![lindex [figures $type] 2]} continue
        print "\n   $heading ('clk' group)\n\n   Endpoint                         Slack"
        print "   [string repeat - 50]"
        foreach path [lrange [slacks $type] 0 [lindex [figures $type] 2]-1] {
            print "   [lindex $path 0]                   [shown [lindex $path 1]]  (VIOLATED)"
        }
    }
}

command report_power {-nosplit} {
    header power
    print "Power-specific unit information :
    Dynamic Power Units = 1mW
    Leakage Power Units = 1mW

                 Internal         Switching           Leakage            Total
Power Group      Power            Power               Power              Power   (   %    )  Attrs
--------------------------------------------------------------------------------------------------
register           1.0000            0.4000            0.1000            1.5000  ( 100.00%)
--------------------------------------------------------------------------------------------------
Total              1.0000 mW         0.4000 mW         0.1000 mW         1.5000 mW"
}

command size_cell {instance cell} {resize $o(instance)}
idle_commands {set_voltage {-min= -object_list= volts} set_max_area {area} start_gui {}}
