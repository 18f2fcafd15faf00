# api_run_apr: the order of the stages, and what holds between them. After every stage and every
# edit the timer has the best wires that the layout can give it, and nothing of an earlier layout.

namespace eval stages {
    # In their order: the proc, the stage that it needs, and the arguments that it takes.
    variable all {
        floorplan {floorplan::run "" {
            utilization aspect_ratio margin die_area_um core_area_um pins macro_placement
            macro_halo_um stripe_width_um stripe_pitch_um min_layer max_layer layer_adjustment
        }}
        place {placement::place floorplan {density density_addon buffer_ports seed}}
        cts {placement::build_clock_tree place {}}
        opt {placement::optimize cts {setup_margin_ns hold_margin_ns}}
        global_route {routing::route_globally cts {setup_margin_ns hold_margin_ns}}
        route {routing::route cts {setup_margin_ns hold_margin_ns seed}}
        fill {routing::fill route {metal_fill}}
        extract {extraction::run route {}}
    }
    # Where the tool's wires come from, unless they are from a SPEF file.
    variable estimated none
}

proc stages::estimate {source} {
    tool::run estimate_parasitics -$source
    variable estimated $source
}

proc stages::propagate_clocks {} {
    if {[layout::has_run cts] && [llength [sta::all_clocks]]} {
        clocks::propagate [expr {$::clocks::bare_period && [llength [sta::all_clocks]] == 1}]
    }
}

# Brings the timer up to date with the layout.
proc stages::settle {} {
    design::netlist_changed
    if {[layout::has_run floorplan]} {
        tool::run global_connect
    }
    if {![layout::has_run extract]} {
        extraction::forget
        if {[layout::has_run place]} {
            estimate [expr {[layout::has_run global_route] ? "global_routing" : "placement"}]
        }
    }
    propagate_clocks
}

proc stages::parasitics {} {
    expr {[llength $::spef::files] ? "extracted" : $::stages::estimated}
}

proc stages::figures {} {
    set wns [timing::figure worst_slack max {}]
    dict merge [layout::figures] [routing::figures] [dict create parasitics [parasitics] wns $wns \
        tns [expr {$wns eq "" ? "" : [timing::total $wns {}]}] \
        hold_wns [timing::figure worst_slack min {}]]
}

proc stages::headline {figures} {
    set facts [list "[dict get $figures cell_count] cells" "[dict get $figures cell_area] um2"]
    foreach {key format} {
        wns "wns %s ns" hold_wns "hold wns %s ns" drc_violations "%s routing violations"
    } {
        if {[hacoo::value $figures $key] ne ""} {
            lappend facts [format $format [dict get $figures $key]]
        }
    }
    join $facts ", "
}

proc stages::check_call {call} {
    variable all
    set stage [dict get $call stage]
    lassign [dict get $all $stage] - needed takes
    foreach name [design::without [dict keys $call] [list stage extra_tcl {*}$takes]] {
        hacoo::refuse "the stage $stage does not take $name"
    }
    if {$needed ne ""} {
        layout::require_stage $needed
    }
    set order [dict keys $all]
    set from [expr {[lsearch $order $stage] + ($stage eq "opt")}]
    foreach done [expr {$stage in {route extract} ? "" : [lrange $order $from end]}] {
        if {[layout::has_run $done] && !($stage eq "fill" && $done eq "extract")} {
            hacoo::refuse "the stage $done has run, so $stage cannot; roll back to a checkpoint\
                           from before it" BACKEND_ERROR
        }
    }
    if {$stage ne "floorplan" && !$::constraints::is_given && ![llength [sta::all_clocks]]} {
        hacoo::refuse "the design has no constraints; call api_read_sdc or api_set_clock first" \
            BACKEND_ERROR
    }
}

proc stages::record {stage began} {
    set elapsed [expr {([clock milliseconds] - $began) / 1000.0}]
    lappend ::layout::history [dict create stage $stage elapsed_s $elapsed]
    return $elapsed
}

proc stages::run {call} {
    set stage [dict get $call stage]
    set began [clock milliseconds]
    if {$stage eq "route" && ![layout::has_run global_route]} {
        run [dict replace $call stage global_route]
    }
    [lindex [dict get $::stages::all $stage] 0] $call
    layout::forget_stages extract {*}[expr {$stage eq "route" ? "fill" : ""}]
    set elapsed [record $stage $began]
    settle
    return $elapsed
}

proc api_run_apr {call} {
    design::require
    stages::check_call $call
    tool::changing {
        if {[dict exists $call extra_tcl]} {
            api_eval [dict create script [dict get $call extra_tcl]]
        }
        kit::restrict_cells
        set elapsed [stages::run $call]
    }
    set figures [stages::figures]
    hacoo::text "[dict get $call stage]: [stages::headline $figures]"
    dict replace $figures stage [dict get $call stage] elapsed_s $elapsed
}

proc api_report_qor {call} {
    set timing [api_signoff_timing {limit 0}]
    set figures [stages::figures]
    hacoo::text "[dict get $timing verdict]: [stages::headline $figures]"
    dict merge $figures [dict filter $timing key verdict reason]
}

proc stages::sign_off {sign_off call} {
    set report [$sign_off $call]
    if {[parasitics] ne "extracted"} {
        dict lappend report not_covered "the real wires, which have not been extracted"
    }
    return $report
}
tool::wrap ::api_signoff_timing ::stages::sign_off
