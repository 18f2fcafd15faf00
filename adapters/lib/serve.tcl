# The request loop that takes the place of a Tcl tool's own prompt; docs/guides/adapters.md has the
# protocol. It keeps to Tcl 8.5 and avoids `source` and `puts`, which EDA shells replace with their
# own.

namespace eval ::hacoo {
    variable settings {}
    variable pdks {}
    variable marker ""
    # What the running method has added to its answer.
    variable extras {}
    variable searches {}
    variable is_copy 0
}

proc ::hacoo::refuse {message {code ARGUMENT_ERROR}} {
    return -code error -errorcode [list HACOO $code] $message
}

proc ::hacoo::text {text} {
    dict set ::hacoo::extras text $text
    return
}

proc ::hacoo::progress {text} {
    Send progress $text
}

# Keeps text with the call's step, for a call that would not come out the same again. In a replay
# `memo` gives it back; otherwise that is "".
proc ::hacoo::set_memo {text} {
    dict set ::hacoo::extras memo $text
    return
}

proc ::hacoo::memo {} {
    return $::hacoo::memo
}

proc ::hacoo::reads {path} {
    dict lappend ::hacoo::extras reads [absolute $path]
    return
}

# A path where the call looked for a file in vain, or FOLDER/*SUFFIX for a listing that it made. A
# new file there would change what the call does.
proc ::hacoo::searched {path} {
    dict set ::hacoo::searches [absolute $path] {}
    return
}

# The first of the folders' files of that name, or "". The call then depends on its being the first.
proc ::hacoo::find_file {name folders} {
    set missed {}
    foreach folder $folders {
        if {[file isfile [set path [absolute $name $folder]]]} {
            foreach earlier $missed {
                searched $earlier
            }
            return $path
        }
        lappend missed $path
    }
}

proc ::hacoo::artifact {kind path} {
    set path [absolute $path]
    dict lappend ::hacoo::extras artifacts [list kind $kind name $path {*}[Picture $path]]
    return
}

# Read here, in the sandbox, so that nothing outside it opens a path of the tool's choosing.
proc ::hacoo::Picture {path} {
    if {[info tclversion] eq "8.5" || ![file isfile $path] || [file size $path] > 1 << 20} {
        return
    }
    set channel [open $path rb]
    set bytes [chan read $channel]
    chan close $channel
    if {[string range $bytes 0 3] eq "\x89PNG"} {
        list png [binary encode base64 $bytes]
    }
}

proc ::hacoo::setting {name {default ""}} {
    value $::hacoo::settings $name $default
}

proc ::hacoo::pdk {name} {
    variable pdks
    if {![dict exists $pdks $name]} {
        set known [expr {[dict size $pdks] ? [join [lsort [dict keys $pdks]] ", "] : "none"}]
        refuse "there is no PDK named '$name' (installed: $known)" NOT_FOUND
    }
    dict get $pdks $name
}

proc ::hacoo::state_folder {} {
    return $::env(HACOO_STATE)
}

proc ::hacoo::value {dictionary key {default ""}} {
    if {[dict exists $dictionary $key]} {
        return [dict get $dictionary $key]
    }
    return $default
}

# Unlike `file normalize`, this takes a leading ~ as a name, and the result never starts with - or
# |.
proc ::hacoo::absolute {path {base ""}} {
    if {[string index $path 0] eq "/"} {
        return $path
    }
    return [expr {$base eq "" ? [pwd] : $base}]/$path
}

# A text file without its byte-order mark, and with plain newlines.
proc ::hacoo::read_text {path} {
    set channel [open [absolute $path]]
    chan configure $channel -encoding utf-8 -translation auto -eofchar {}
    set failed [catch {chan read $channel} text]
    chan close $channel
    if {$failed} {
        error "cannot read $path: $text"
    }
    string trimleft $text \ufeff
}

proc ::hacoo::write_text {path text} {
    set channel [open [absolute $path] w]
    chan configure $channel -encoding utf-8 -translation lf
    chan puts -nonewline $channel $text
    chan close $channel
}

# Has the keeper parse a report file, and gives the ToolResult. `args` are options and their values.
proc ::hacoo::report {path args} {
    set channel [open [absolute $path] rb]
    Send report $args
    while {[string length [set piece [chan read $channel 32768]]]} {
        Send_bytes piece $piece
    }
    chan close $channel
    Parsed
}

proc ::hacoo::report_text {text args} {
    set bytes [encoding convertto utf-8 $text]
    Send report $args
    for {set at 0} {$at < [string length $bytes]} {incr at 32768} {
        Send_bytes piece [string range $bytes $at $at+32767]
    }
    Parsed
}

proc ::hacoo::Parsed {} {
    Send parse ""
    set result [encoding convertfrom utf-8 [binary format H* [lindex [split [chan gets stdin]] 1]]]
    if {![dict exists $result verdict]} {
        error [value $result error "the keeper has gone"]
    }
    return $result
}

# Runs a script file at global level. A relative path starts at the folder of the running script.
proc ::hacoo::include {path} {
    set outer [info script]
    set path [absolute $path [file dirname $outer]]
    set script [read_text $path]
    info script $path
    set code [catch {uplevel #0 $script} message]
    info script $outer
    if {$code == 1} {
        set lines [regexp -all -inline {"uplevel" body line (\d+)} $::errorInfo]
        error "$path:[expr {[llength $lines] ? [lindex $lines end] : 1}]: $message"
    }
}

# Runs a caller's script at global level, where `return` ends it as it ends a file.
proc ::hacoo::evaluate {script} {
    switch [catch {uplevel #0 $script} result options] {
        0 {}
        1 {error $result}
        2 {if {[dict get $options -code] == 1} {error $result}}
        default {error "the script used break or continue outside a loop"}
    }
    dict create result $result
}

proc ::api_eval {call} {
    ::hacoo::evaluate [dict get $call script]
}

# The extension replaces this with a flush of the C library's buffers.
proc ::hacoo::flush_tool {} {}

proc ::hacoo::Send {kind payload} {
    Send_bytes $kind [encoding convertto utf-8 $payload]
}

proc ::hacoo::Send_bytes {kind bytes} {
    binary scan $bytes H* hex
    flush_tool
    chan puts -nonewline stdout "\n$::hacoo::marker $kind $hex\n"
    chan flush stdout
}

proc ::hacoo::Hook {name} {
    if {[llength [info commands ::$name]]} {
        uplevel #0 $name
    }
}

# Calls one of the extension's forks between the adapter's hooks.
proc ::hacoo::Fork {primitive} {
    if {![llength [info commands $primitive]]} {
        refuse "this tool cannot fork; its adapter needs `checkpoint: fork`" BACKEND_ERROR
    }
    Hook hacoo_before_fork
    chan flush stdout
    set failed [catch $primitive pid]
    Hook hacoo_after_fork
    if {$failed} {
        error $pid
    }
    return $pid
}

# The workdir may be gone for a while, or be a new folder of the same name.
proc ::hacoo::Enter_workdir {} {
    set workdir [value [array get ::env] HACOO_WORKDIR]
    if {$workdir ne ""} {
        cd /
        catch {cd $workdir}
    }
}

proc ::hacoo.start {call} {
    # The server knows these words, and replaces that keeper.
    if {[info exists ::env(HACOO_STATE)] && ![info exists ::env(HACOO_DESIGN)]} {
        error "hacoo was upgraded after this keeper began; run 'hacoo restart'"
    }
    ::hacoo::Enter_workdir
    set ::hacoo::settings [::hacoo::value $call settings]
    set ::hacoo::pdks [::hacoo::value $call pdks]
    if {[::hacoo::value [array get ::env] HACOO_FORK] ne ""} {
        load $::env(HACOO_FORK) Hacoofork
    }
    ::hacoo::include [::hacoo::absolute $::env(HACOO_SCRIPT)]
    dict create pid [pid]
}

proc ::hacoo.fork {call} {
    if {[::hacoo::Fork ::hacoo::os::hand_over] == 0} {
        # Input that was read ahead is the original's, and so is the answer.
        chan read stdin [chan pending input stdin]
        set ::hacoo::is_copy 1
        set ::hacoo::marker ""
    }
    return
}

proc ::hacoo.save {call} {
    hacoo_save [dict get $call folder]
    return
}

proc ::hacoo.restore {call} {
    hacoo_restore [dict get $call folder]
    return
}

# `file normalize` leaves a link at the end of a path as it is.
proc ::hacoo::Resolve {path} {
    set path [file normalize [absolute $path]]
    for {set hops 0} {$hops < 40 && ![catch {file readlink $path} target]} {incr hops} {
        set path [file normalize [absolute $target [file dirname $path]]]
    }
    return $path
}

proc ::hacoo::Prepare_files {request} {
    foreach path [value $request reads] {
        if {![file exists [absolute $path]]} {
            refuse "$path does not exist for the tool, which sees only its workdir and its inputs;\
                    check the path, or name its folder in `inputs` when you spawn the instance" \
                NOT_FOUND
        }
    }
    foreach path [value $request writes] {
        # Checkpoints and start-up files there are run as scripts.
        if {[string first [Resolve [state_folder]]/ [Resolve $path]/] == 0} {
            refuse "cannot write $path; a tool writes only in its workdir" DENIED
        }
        if {[catch {file mkdir [file dirname [absolute $path]]} reason]} {
            refuse "cannot write $path ($reason); a tool writes only in its workdir"
        }
    }
}

proc ::hacoo::Run {hex} {
    set request [encoding convertfrom utf-8 [binary format H* $hex]]
    if {[dict exists $request broker]} {
        set ::env(HACOO_BROKER) [dict get $request broker]
    }
    if {[dict exists $request enter]} {
        Enter_workdir
    }
    variable memo [value $request memo]
    Prepare_files $request
    set method [dict get $request method]
    if {[namespace which ::$method] eq ""} {
        refuse "the adapter's script has no proc $method" UNREGISTERED_METHOD
    }
    uplevel #0 [list ::$method [value $request arguments]]
}

proc ::hacoo::Answer {hex} {
    variable extras {} searches {}
    if {![catch {Run $hex} result options]} {
        if {$::hacoo::marker ne ""} {
            Send ok [dict replace $extras data $result searched [dict keys $searches]]
        }
        return
    }
    lassign [value $options -errorcode] origin code
    if {$origin eq "HACOO"} {
        Send refused [list code $code message $result]
    } else {
        Send error [list message $result reads [value $extras reads] searched [dict keys $searches]]
    }
}

# Tcl remembers the workdir's name as the old encoding read it, until it has been elsewhere.
proc ::hacoo::Use_utf8 {} {
    set workdir [encoding convertfrom utf-8 [encoding convertto [pwd]]]
    encoding system utf-8
    cd /
    cd $workdir
}

proc ::hacoo::Serve {} {
    Use_utf8
    chan configure stdin -translation binary -blocking 1
    chan configure stdout -encoding utf-8 -translation lf -buffering line
    chan configure stderr -encoding utf-8
    while {[chan gets stdin line] >= 0} {
        lassign [split $line] ::hacoo::marker hex
        Answer $hex
    }
    # The tool's exit handlers may remove files that the original still uses.
    if {$::hacoo::is_copy} {
        os::leave
    }
    exit 0
}

::hacoo::Serve
