# OpenSTA. Its user commands take names as lists and patterns, mangle paths with spaces and report
# most failures only in print, so the methods call the functions beneath them, which work in SI
# units.

hacoo::include $env(HACOO_LIB)/files.tcl
hacoo::include $env(HACOO_LIB)/workers.tcl
hacoo::include design.tcl
hacoo::include constraints.tcl
hacoo::include clock_tree.tcl
hacoo::include sdc.tcl
hacoo::include timing.tcl
hacoo::include load_limits.tcl
hacoo::include reports.tcl
hacoo::include signoff.tcl
hacoo::include eco.tcl
hacoo::include suggest.tcl
hacoo::include netlist.tcl

# The tool would start each warning with the place in the request loop that it is running.
unset -nocomplain sta::sdc_file sta::sdc_line

# A fork would wait for ever on the original's worker thread, so there is none while it is made.
proc hacoo_before_fork {} {
    set ::design::threads [sta::thread_count]
    sta::set_thread_count 0
}

proc hacoo_after_fork {} {
    sta::set_thread_count $::design::threads
}

proc api_eval {call} {
    design::constraints_changed
    set eco::scripts_ran 1
    hacoo::evaluate [dict get $call script]
}
