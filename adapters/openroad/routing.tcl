# The stages global_route, route and fill, and the router's own check.

namespace eval routing {
    # The count and the report of the violations that the router left in the layout as it is now.
    variable result {}
    variable antenna_rounds 5
}

proc routing::via_option {} {
    expr {[kit::physical only_given_vias 0] ? "-disable_via_gen" : ""}
}

# Runs `body`, and finds new global routes for the nets that it changes.
proc routing::tracking {body} {
    tool::run global_route -start_incremental
    uplevel 1 $body
    tool::run global_route -end_incremental
}

# LibreLane names the diode with its pin.
proc routing::repair_antennas {args} {
    tool::step "repairing antennas" ::repair_antennas \
        {*}[lrange [split [kit::physical diode_cell] /] 0 0] {*}$args
}

proc routing::route_globally {call} {
    tool::step "finding the pins' access points" pin_access
    try {
        tool::step "routing globally" global_route -congestion_iterations 30 -verbose
    } on error {message} {
        if {[string match *GRT-0116* $message]} {
            set message "the design is too congested to route; api_report_congestion shows where.\
                         Start again with a lower utilization or density"
        }
        error $message
    }
    stages::estimate global_routing
    placement::repair_rules
    tracking {placement::legalize}
    stages::estimate global_routing
    placement::repair_slack $call
    tracking {placement::legalize}
    repair_antennas -iterations $::routing::antenna_rounds
}

proc routing::detail_once {call} {
    hacoo::with_scratch folder {
        tool::step "routing in detail" detailed_route -output_drc $folder/drc.rpt -verbose 1 \
            {*}[via_option] {*}[tool::option -or_seed [hacoo::value $call seed]]
        set lengths [regexp -all -inline {Total wire length = (\d+) um} $::tool::printed]
        variable result [dict create drc_violations [drt::detailed_route_num_drvs] \
                             wirelength_um [lindex $lengths end] \
                             report [hacoo::read_text $folder/drc.rpt]]
    }
}

proc routing::detail {call} {
    variable result
    detail_once $call
    for {set round 0} {[set antennas [tool::run check_antennas]]} {incr round} {
        if {$round == $::routing::antenna_rounds} break
        set cells [llength [[layout::block] getInsts]]
        repair_antennas
        if {[llength [[layout::block] getInsts]] == $cells} break
        detail_once $call
    }
    dict set result antenna_violations $antennas
}

proc routing::route {call} {
    remove_fill
    detail $call
}

proc routing::remove_fill {} {
    if {[layout::has_run fill]} {
        tool::run remove_fillers
        foreach shape [[layout::block] getFills] {
            odb::dbFill_destroy $shape
        }
    }
}

proc routing::fill {call} {
    tool::step "filling the rows" filler_placement [kit::require physical fill_cells]
    tool::run global_connect
    tool::run check_placement
    if {[hacoo::value $call metal_fill 0]} {
        tool::step "filling the metal layers" density_fill \
            -rules [kit::require physical metal_fill_rules]
    }
}

proc routing::figures {} {
    dict remove $::routing::result report
}

# The router's report of a clean design is empty, so its count is the evidence.
proc api_check_drc {call} {
    design::require
    if {![dict size $routing::result]} {
        return {verdict unknown reason "this instance has not routed the design as it is now"}
    }
    dict with routing::result {}
    set faults {}
    if {$drc_violations} {
        hacoo::report_text $report tool openroad
        lappend faults "the router left $drc_violations violations"
    }
    if {$antenna_violations} {
        lappend faults "$antenna_violations nets break an antenna rule"
    }
    if {![tool::run design_is_routed -verbose]} {
        lappend faults "some nets are not routed, which the log names"
    }
    set reason [expr {[llength $faults] ? [join $faults "; "] : "every net is routed cleanly"}]
    hacoo::text $reason
    dict replace [dict remove [routing::figures] wirelength_um] verdict [expr {[llength $faults] ? "fail" : "pass"}] \
        reason $reason
}

# A script may change anything.
proc routing::evaluate {evaluate call} {
    variable result {}
    set ::extraction::packed {}
    $evaluate $call
}
tool::wrap ::api_eval ::routing::evaluate
