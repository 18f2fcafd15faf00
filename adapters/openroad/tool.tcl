# How OpenROAD reports, and where its timer differs from OpenSTA on its own.

namespace eval tool {
    # What the last command printed.
    variable printed ""
}

# The tool prints Tcl's output buffer up to the first NUL, and not up to its length, so whatever
# follows in memory could join an answer. Each piece therefore fits the buffer and ends in a NUL.
proc hacoo::Send_bytes {kind bytes} {
    set line "\n$::hacoo::marker $kind [binary encode hex $bytes]\n"
    flush_tool
    chan flush stdout
    chan configure stdout -buffering full
    for {set at 0} {$at < [string length $line]} {incr at 2000} {
        chan puts -nonewline stdout [string range $line $at $at+1999]\0
        chan flush stdout
    }
    chan configure stdout -buffering line
}

# A command that fails prints the cause, and raises only the message's number.
proc tool::cause {printed message} {
    set causes [regexp -all -inline -line {^(?:\[ERROR \S+\]|Error:) (.*)$} $printed]
    expr {[llength $causes] ? "[lindex $causes 1] ([string trim $message])" : $message}
}

# Runs one of the tool's commands, whose output goes to the log.
proc tool::run {args} {
    variable printed ""
    try {
        tee -variable printed $args
    } on error {message} {
        error [cause $printed $message]
    }
}

# The same for a command that takes a while.
proc tool::step {progress args} {
    hacoo::progress $progress
    run {*}$args
}

# A refusal promises that nothing has changed. Once something has, it must be an error, so that the
# call is undone.
proc tool::changing {body} {
    try {
        uplevel 1 $body
    } trap HACOO {message} {
        error $message
    }
}

# An option and its value, unless the value is empty.
proc tool::option {name value} {
    expr {$value eq "" ? "" : [list $name $value]}
}

# Puts `wrapper` in the place of another proc. It gets that proc's new name first.
proc tool::wrap {name wrapper} {
    rename $name ${name}_unwrapped
    interp alias {} $name {} $wrapper ${name}_unwrapped
}

proc tool::plain_messages {plain text} {
    set text [regsub -all -line {^\[WARNING \S+\]} $text Warning:]
    $plain [regsub -all -line {^\[ERROR \S+\]} $text Error:]
}
tool::wrap ::timer::plain_messages ::tool::plain_messages

proc tool::capture {capture printed args} {
    upvar 1 $printed output
    try {
        $capture output {*}$args
    } on error {message options} {
        return -options $options [cause $output $message]
    }
}
tool::wrap ::design::capture ::tool::capture

# An estimate leaves a reduced model on each net, which the timer would prefer to the file's wires.
proc tool::read_spef {read_spef args} {
    $read_spef -reduce {*}$args
}
tool::wrap ::sta::read_spef ::tool::read_spef

# The netlist goes into the database, which has a reader and a linker of its own.
proc sta::read_verilog {path} {::read_verilog $path}
proc timer::link {top} {::link_design $top}
