# Throw-away forks, for work that must leave no trace in the tool or that may kill it. Needs Tcl
# 8.6.

# Forks, runs the command there, and returns the channel on which its outcome will arrive.
proc ::hacoo::start_worker {command} {
    lassign [chan pipe] from_worker to_parent
    foreach end [list $from_worker $to_parent] {
        chan configure $end -encoding utf-8 -translation lf
    }
    if {[Fork ::hacoo::os::worker] == 0} {
        catch {
            variable extras {} searches {}
            set code [catch {uplevel #0 $command} result options]
            chan flush stdout
            flush_tool
            chan puts $to_parent [list $code $result [value $options -errorcode] \
                                      [value $extras reads] [dict keys $searches]]
            chan flush $to_parent
        }
        os::leave
    }
    chan close $to_parent
    return $from_worker
}

# Waits for that outcome, and gives the command's result or its error.
proc ::hacoo::finish_worker {channel} {
    set outcome [chan read $channel]
    chan close $channel
    if {$outcome eq ""} {
        error "the tool stopped on an error, which the log shows; its state is unchanged"
    }
    lassign $outcome code result error_code read missed
    lmap path $read {reads $path}
    lmap path $missed {searched $path}
    return -code $code -errorcode $error_code $result
}

# Runs a command in a fork, and gives its result or its error.
proc ::hacoo::in_worker {args} {
    finish_worker [start_worker $args]
}

# Runs a command in a fork while the body runs here, and gives the command's result.
proc ::hacoo::meanwhile {command body} {
    set worker [start_worker $command]
    try {
        uplevel 1 $body
    } on error {message options} {
        catch {finish_worker $worker}
        return -options $options $message
    }
    finish_worker $worker
}

# Runs each command in a fork of its own, as many at once as there are cores. Gives their results in
# order, and an empty one for each that failed.
proc ::hacoo::in_workers {commands} {
    set cores [os::cores]
    set running {}
    set results {}
    while {[llength $commands] || [llength $running]} {
        if {[llength $commands] && [llength $running] < $cores} {
            set commands [lassign $commands command]
            lappend running [start_worker $command]
            continue
        }
        set running [lassign $running oldest]
        lappend results [expr {[catch {finish_worker $oldest} result] ? "" : $result}]
    }
    return $results
}

# The same, but the first that fails is an error.
proc ::hacoo::all_in_workers {commands} {
    set caught {{command} {list [catch {uplevel #0 $command} result] $result}}
    lmap outcome [in_workers [lmap command $commands {list apply $caught $command}]] {
        lassign $outcome code result
        if {$code ne "0"} {
            error [expr {$outcome eq "" ? "the tool stopped on an error, which the log shows" : $result}]
        }
        set result
    }
}
