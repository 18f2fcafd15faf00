# The part of a stand-in that every Tcl shell has: strict commands, redirection and faults.

namespace eval standin {
    variable sinks {}
    variable fault ""
}

# A redirection takes an error only if it was asked to.
proc standin::print {text {is_error 0}} {
    variable sinks
    if {$::standin::fault eq "cut"} {
        set text [join [lrange [split $text \n] 0 5] \n]
    }
    for {set i [expr {[llength $sinks] - 1}]} {$i >= 0} {incr i -1} {
        lassign [lindex $sinks $i] shown held takes_errors
        if {$is_error && !$takes_errors} continue
        lset sinks $i 1 $held$text\n
        if {!$shown} return
    }
    puts [expr {$is_error ? "stderr" : "stdout"}] $text
}

proc standin::collect {shown script {takes_errors 0}} {
    variable sinks
    lappend sinks [list $shown "" $takes_errors]
    set code [catch {uplevel #0 $script} result]
    set text [lindex $sinks end 1]
    set sinks [lrange $sinks 0 end-1]
    list $code $result $text
}

proc standin::fail {message} {
    return -code error -errorcode STANDIN $message
}

# Like many real tools, it cannot take a name with a space or a bracket.
proc standin::read_file {path} {
    if {[regexp {[^\w./+-]} $path] || ![file exists $path]} {
        fail "cannot open file '$path'"
    }
    if {[file isdirectory $path]} return
    set channel [open $path]
    try {read $channel} finally {close $channel}
}

proc standin::write_file {path text} {
    if {$::standin::fault eq "cut"} {
        set text [join [lrange [split $text \n] 0 5] \n]
    }
    file mkdir [file dirname $path]
    set channel [open $path w]
    puts $channel $text
    close $channel
}

# In `spec`, -name is a flag, -name= takes a value, and another word is an argument: optional if it
# ends in ?. An option may be abbreviated. The body finds what was given in the array o.
proc standin::Parse {spec words} {
    set places [lsearch -all -inline -not $spec -*]
    set given {}
    while {[llength $words]} {
        set words [lassign $words word]
        if {[regexp {^-[a-z_]+$} $word] && $word ni $spec && "$word=" ni $spec &&
            [llength [set whole [lsearch -all -inline $spec $word*]]] == 1} {
            set word [string trimright $whole =]
        }
        if {"$word=" in $spec && [llength $words]} {
            set words [lassign $words value]
            dict set given $word $value
        } elseif {[regexp {^-[a-z0-9]} $word] && ![string is double $word] || $word eq "-1801"} {
            if {$word ni $spec} {fail "unknown option '$word'"}
            dict set given $word 1
        } elseif {[llength $places]} {
            set places [lassign $places place]
            dict set given [string trimright $place ?] $word
        } else {
            fail "extra positional option '$word'"
        }
    }
    foreach place [lsearch -all -inline -not $places {*\?}] {fail "required argument '$place' was not found"}
    return $given
}

proc standin::Fault_of {name} {
    if {![file exists fault]} return
    lassign [read_file fault] command way
    expr {$command eq $name ? $way : ""}
}

proc standin::Call {name spec body args} {
    if {[lindex $args end-1] eq ">"} {
        lassign [collect 0 [list $name {*}[lrange $args 0 end-2]]] code result text
        write_file [lindex $args end] $text
        return -code $code $result
    }
    variable fault [Fault_of $name]
    try {
        switch $fault {
            crash {exit 139}
            zero {return 0}
            idle {return $::family::success}
            error {fail "$name could not be done"}
            warn {print [format $::family::warning "$name skipped some of its input"]}
        }
        apply [list given "array set o \$given; $body; return \$::family::success" ::standin] \
            [Parse $spec $args]
    } trap STANDIN message {
        set fault ""
        family::complain $name $message
    } finally {
        set fault ""
    }
}

proc command {name spec {body {}}} {
    if {![info exists ::env(STANDIN_ABSENT)] || $::env(STANDIN_ABSENT) ne $name} {
        interp alias {} $name {} standin::Call $name $spec $body
    }
}

# `flags` must be given exactly, and the script after them.
proc standin::start {flags version start_up_file} {
    if {$::argv eq "-version"} {
        puts $version
        exit 0
    }
    if {[lrange $::argv 0 end-1] ne $flags} {
        puts "unknown arguments: $::argv"
        exit 1
    }
    if {[file exists $start_up_file]} {
        uplevel #0 [list source $start_up_file]
    }
    uplevel #0 [list source [lindex $::argv end]]
}

# Commands that scripts use, and that change none of the figures here.
proc idle_commands {specs} {
    foreach {name spec} $specs {command $name $spec}
}

source [file dirname [info script]]/design.tcl
source [file dirname [info script]]/sdc.tcl
