# Design data is read by the program hacoo-design, in C. Needs Tcl 8.6.

# Runs the program, and gives what it prints as a Tcl value. A fault in the input is a refusal.
proc ::hacoo::design_data {args} {
    try {
        exec $::env(HACOO_DESIGN) --tcl {*}$args
    } trap CHILDSTATUS {message options} {
        if {[lindex [dict get $options -errorcode] 2] == 1} {
            refuse $message
        }
        error $message
    }
}

# The same for a command that first prints lines of progress, which are passed on.
proc ::hacoo::design_data_with_progress {args} {
    set program [open |[list $::env(HACOO_DESIGN) --tcl {*}$args]]
    chan configure $program -encoding utf-8
    while {[chan gets $program line] >= 0 && [regexp {^progress (.*)} $line -> text]} {
        progress $text
    }
    append line [chan read $program]
    chan close $program
    return $line
}

# Each value is joined to its option, since exec would take one that starts with > as a redirection.
proc ::hacoo::design_options {option values} {
    lmap value $values {string cat $option = $value}
}

# A JSON file as a Tcl value: an object is a dict, an array a list, and null is empty.
proc ::hacoo::read_json {path} {
    design_data json [absolute $path]
}

# The entry `cells.KEY` of the PDK that a call names, as a list. It is empty without a PDK.
proc ::hacoo::pdk_cells {call key} {
    if {[dict exists $call pdk]} {
        value [value [pdk [dict get $call pdk]] cells] $key
    }
}

# The cells of these Liberty files that ordinary logic may not use, each with the reason: clock,
# delay, probe, low_power, pad, macro or dont_use. `dont_use` lists more, as glob patterns.
proc ::hacoo::unfit_cells {paths {dont_use {}}} {
    design_data {*}[design_options --dont-use $dont_use] unfit {*}[lmap path $paths {absolute $path}]
}
