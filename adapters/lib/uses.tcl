# Runs a tool that the adapter `uses` as a child, behind that tool's own adapter. Its methods get no
# defaults, and its reports are not parsed. Needs Tcl 8.6.

namespace eval ::hacoo::used {}

proc ::hacoo::used::is_installed {tool} {
    dict exists [hacoo::value [array get ::env] HACOO_USES] $tool
}

# Gives the channel to it. `folder` is for its own files.
proc ::hacoo::used::start {tool folder} {
    set launch [dict get $::env(HACOO_USES) $tool]
    set before [array get ::env]
    set back [pwd]
    file mkdir $folder
    # It starts where no caller can leave a start-up file.
    cd $folder
    array set ::env [dict replace [dict get $launch env] HACOO_STATE $folder]
    try {
        set channel [open |[list {*}[dict get $launch argv] 2>@1] r+]
    } finally {
        foreach name [dict keys [dict remove [dict get $launch env] {*}[dict keys $before]]] {
            unset ::env($name)
        }
        array set ::env $before
        cd $back
    }
    chan configure $channel -translation binary
    send $channel hacoo.start [dict create settings {} pdks $::hacoo::pdks]
    return $channel
}

# Asks without waiting. Each request is followed, in time, by one `receive`.
proc ::hacoo::used::send {channel method arguments} {
    set request [encoding convertto utf-8 [dict create method $method arguments $arguments]]
    chan puts $channel "@hacoo-used [binary encode hex $request]"
    chan flush $channel
}

# The data of the next answer, or its error. The files that the tool read count for this call.
proc ::hacoo::used::receive {channel} {
    set last ""
    while {[chan gets $channel line] >= 0} {
        if {![regexp {^@hacoo-used (\w+) ([0-9a-f]*)$} $line -> kind hex]} {
            set last [expr {$line eq "" ? $last : $line}]
        } elseif {$kind in {ok error refused}} {
            set answer [encoding convertfrom utf-8 [binary decode hex $hex]]
            lmap path [hacoo::value $answer reads] {hacoo::reads $path}
            lmap path [hacoo::value $answer searched] {hacoo::searched $path}
            if {$kind ne "ok"} {
                error [dict get $answer message]
            }
            return [dict get $answer data]
        }
    }
    error "a tool that this one runs has stopped: $last"
}

proc ::hacoo::used::call {channel method arguments} {
    send $channel $method $arguments
    receive $channel
}

# The tool ends with its input. How it ends no longer matters.
proc ::hacoo::used::stop {channel} {
    catch {
        chan close $channel write
        chan read $channel
    }
    catch {chan close $channel}
}
