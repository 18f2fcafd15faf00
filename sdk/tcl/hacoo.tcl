# The Tcl client; docs/reference/sdk.md describes it. `hacoo tcl` does the talking. Channels are
# used through `chan`, because tools' shells redefine `puts`, `flush` and their kin.
package require Tcl 8.6-

namespace eval ::hacoo {
    variable relay ""
    variable relay_settings ""
}

# The executable of the installation or checkout that holds sdk/tcl, else the one on PATH.
proc ::hacoo::Program {} {
    variable folder
    set real [file dirname [file normalize $folder/pkgIndex.tcl]]
    set top [file dirname [file dirname $real]]
    foreach place [list [file dirname [file dirname $folder]] $top $top/build] {
        if {[file isfile $place/hacoo-keeper]} {
            return $place/hacoo
        }
    }
    return hacoo
}

proc ::hacoo::Fail {code message} {
    return -code error -errorcode [list HACOO $code] "$code: $message"
}

# Hangs up. Instances and tasks go on, and the next call connects again.
proc ::hacoo::disconnect {} {
    variable relay
    catch {chan configure $relay -blocking 0; chan close $relay}
    set relay ""
}

proc ::hacoo::Exchange {request} {
    variable relay
    variable relay_settings
    set settings [list [pid]]
    foreach name {HOME SERVER TOKEN SERVER_PIN SERVER_CA} {
        lappend settings [expr {[info exists ::env(HACOO_$name)] ? $::env(HACOO_$name) : ""}]
    }
    if {$settings ne $relay_settings} {
        disconnect
    }
    # Set again only after a whole exchange, so that an interrupted one leaves no stale answer.
    set relay_settings ""
    if {[catch {
        if {$relay eq ""} {
            set relay [open |[list [Program] tcl] r+]
            chan configure $relay -translation binary -buffering line
        }
        chan puts $relay [binary encode hex [encoding convertto utf-8 $request]]
        if {[chan gets $relay line] < 0} {
            error "it ended before the answer came"
        }
    } cause]} {
        Fail GATEWAY_ERROR "'hacoo tcl' failed: $cause"
    }
    set relay_settings $settings
    encoding convertfrom utf-8 [binary decode hex $line]
}

# hacoo::call METHOD ?-option VALUE ...? ?name VALUE ...?  gives the response as a dict.
proc ::hacoo::call {method args} {
    if {[llength $args] % 2} {
        Fail ARGUMENT_ERROR "after the method come pairs of a name and its value"
    }
    set request [dict create method $method here [pwd]]
    foreach {name value} $args {
        switch -glob -- $name {
            -instance {dict set request instance_id $value}
            -request_id - -json {dict set request [string range $name 1 end] $value}
            -timeout - -async - -agent - -run_id {
                dict set request metadata [string range $name 1 end] $value
            }
            -* {
                Fail ARGUMENT_ERROR "$name is no option; they are -instance, -json, -timeout,\
                    -async, -agent, -run_id and -request_id. An argument's name has no dash"
            }
            default {dict set request arguments $name $value}
        }
    }
    set response [Exchange $request]
    if {[dict get $response status] ne "ok"} {
        Fail [dict get $response error code] [dict get $response error message]
    }
    return $response
}

# The same, giving only the data.
proc ::hacoo::data {method args} {
    dict get [call $method {*}$args] data
}
