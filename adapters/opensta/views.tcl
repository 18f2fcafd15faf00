# A view is a mode with some corners. The tool holds one set of constraints, and 2.0.17 one set of
# parasitics, and neither can be dropped safely. So a view that needs others is set up in a fork of
# its own, and a report is made in each view and then merged.

namespace eval views {
    # For each named mode, the commands that make its constraints. The tool holds `default`.
    variable modes {}
}

proc views::modes {} {
    expr {[dict size $::views::modes] ? [dict keys $::views::modes] : "default"}
}

# The modes that a call names, or else all.
proc views::modes_of {call} {
    set known [modes]
    set wanted [hacoo::value $call modes $known]
    if {[dict exists $call mode]} {
        set wanted [list [dict get $call mode]]
    }
    foreach mode [design::without $wanted $known] {
        hacoo::refuse "there is no mode named '$mode' (there are: [join $known {, }])" NOT_FOUND
    }
    design::unique $wanted
}

# A named mode would inherit whatever the tool holds.
proc views::require_room {mode} {
    if {$mode eq "default" && [dict size $::views::modes]} {
        hacoo::refuse "the design has the modes [join [modes] {, }]; read an SDC file with\
                       the mode that it is for"
    } elseif {$mode ne "default" && $::constraints::is_given} {
        hacoo::refuse "the design already has constraints without a mode; call api_load_design\
                       again, and give every SDC file its mode"
    }
}

proc views::enter {mode corner args} {
    foreach step [hacoo::value $::views::modes $mode] {
        {*}$step
    }
    if {$corner ne ""} {
        spef::read_waiting $corner
    }
    {*}$args
}

# Runs a command under a mode's constraints and, if one is given, a corner's waiting parasitics.
proc views::run {mode corner args} {
    if {$mode eq "default" && $corner eq ""} {
        tailcall {*}$args
    }
    hacoo::in_worker views::enter $mode $corner {*}$args
}

# Makes a command, which has been tried, a part of a named mode's constraints.
proc views::record {mode args} {
    dict lappend ::views::modes $mode $args
    design::delays_changed
}

proc views::change {mode args} {
    run $mode "" {*}$args
    if {$mode ne "default"} {
        record $mode {*}$args
    }
}

proc views::in_modes {args} {
    lmap mode [modes] {run $mode "" {*}$args}
}

# The views that a call covers, each as a mode and as the corner that needs a fork, if any.
proc views::of {call} {
    set corners [libraries::corners_of $call]
    concat {*}[lmap mode [modes_of $call] {
        lmap corner [expr {[dict size $::spef::waiting] ? $corners : {{}}}] {list $mode $corner}
    }]
}

# Runs a command in a view. Its last argument is the call, narrowed to the view's corner.
proc views::visit {view call args} {
    lassign $view mode corner
    run $mode $corner {*}$args [expr {$corner eq "" ? $call : [dict replace $call corner $corner]}]
}

# A command's result in each view of a call, by view.
proc views::each {call args} {
    set results {}
    foreach view [of $call] {
        lappend results $view [visit $view $call {*}$args]
    }
    return $results
}

# Under named modes there is nothing in the tool itself to time.
proc views::warm {} {
    if {![dict size $::views::modes]} {
        timing::warm
    }
}

# What a method that changes constraints says of them.
proc views::summary {} {
    set count 0
    foreach mode [modes] summary [in_modes timing::warm] {
        incr count [dict get $summary unconstrained_endpoints]
        dict set fingerprints $mode [dict get $summary constraints]
    }
    dict create unconstrained_endpoints $count \
        constraints [constraints::joint_fingerprint $fingerprints]
}
