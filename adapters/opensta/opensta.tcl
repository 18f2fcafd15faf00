# OpenSTA. Its commands take names as patterns and report most failures only in print, so the
# methods give them objects and read what they print. Its functions work in SI units, and its
# commands in those of the first library.

hacoo::include $env(HACOO_LIB)/files.tcl
hacoo::include $env(HACOO_LIB)/workers.tcl
hacoo::include $env(HACOO_LIB)/design_data.tcl
hacoo::include versions.tcl
hacoo::include names.tcl
hacoo::include libraries.tcl
hacoo::include design.tcl
hacoo::include constraints.tcl
hacoo::include clocks.tcl
hacoo::include sdc.tcl
hacoo::include views.tcl
hacoo::include spef.tcl
hacoo::include sdf.tcl
hacoo::include arcs.tcl
hacoo::include exceptions.tcl
hacoo::include coverage.tcl
hacoo::include probe.tcl
hacoo::include timing.tcl
hacoo::include rules.tcl
hacoo::include library_limits.tcl
hacoo::include signoff.tcl
hacoo::include explain.tcl
hacoo::include describe.tcl
hacoo::include power.tcl
hacoo::include eco.tcl
hacoo::include problem.tcl
hacoo::include boundary.tcl
hacoo::include edits.tcl
hacoo::include optimize.tcl
hacoo::include suggest.tcl
hacoo::include netlist.tcl

# A fork would wait for ever on the original's worker thread, so there is none while it is made.
proc hacoo_before_fork {} {
    set ::design::threads [sta::thread_count]
    sta::set_thread_count 0
}

proc hacoo_after_fork {} {
    sta::set_thread_count $::design::threads
}

proc api_eval {call} {
    design::netlist_changed
    set eco::scripts_ran 1
    try {
        hacoo::evaluate [dict get $call script]
    } finally {
        names::forget
    }
}
