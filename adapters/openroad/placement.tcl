# The stages place, cts and opt.

namespace eval placement {}

# The kit's density, unless the cells need more.
proc placement::density {call} {
    set least [gpl::get_global_placement_uniform_density -pad_left 0 -pad_right 0]
    if {[dict exists $call density]} {
        if {[dict exists $call density_addon]} {
            hacoo::refuse "give either density or density_addon"
        }
        return [dict get $call density]
    }
    set wanted [expr {$least + (1 - $least) * [hacoo::value $call density_addon 0.2] + 0.01}]
    expr {min(1, max($wanted, [dict exists $call density_addon] ? 0 : [kit::physical density 0]))}
}

proc placement::footprint_option {} {
    expr {[kit::physical keep_footprints 0] ? "-match_cell_footprint" : ""}
}

proc placement::legalize {} {
    tool::step "legalizing" detailed_placement
}

proc placement::repair_rules {} {
    tool::step "repairing slew, capacitance and fanout" repair_design {*}[footprint_option]
}

proc placement::repair_slack {call} {
    set margins [concat {*}[lmap check {setup hold} {
        set seconds [expr {1e-9 * [hacoo::value $call ${check}_margin_ns 0]}]
        list -${check}_margin [sta::time_sta_ui $seconds]
    }]]
    tool::step "repairing setup and hold" repair_timing {*}$margins -repair_tns 100 \
        {*}[footprint_option] -verbose
}

proc placement::place {call} {
    foreach pin [kit::tie_pins] {
        tool::run repair_tie_fanout $pin
    }
    tool::step "placing without the ports" global_placement -skip_io -density [density $call]
    tool::step "placing the ports" place_pins \
        -hor_layers [kit::require physical horizontal_pin_layer] \
        -ver_layers [kit::require physical vertical_pin_layer]
    # Synthesis chose its buffers without knowing the wires.
    tool::run remove_buffers
    if {[hacoo::value $call buffer_ports 1]} {
        tool::run buffer_ports
    }
    tool::step "placing for timing and congestion" global_placement -density [density $call] \
        -timing_driven -routability_driven
    stages::estimate placement
    repair_rules
    legalize
    tool::run improve_placement {*}[tool::option -random_seed [hacoo::value $call seed]]
    tool::run optimize_mirroring
}

proc placement::build_clock_tree {call} {
    tool::run repair_clock_inverters
    tool::step "building the clock tree" clock_tree_synthesis -sink_clustering_enable \
        -repair_clock_nets {*}[tool::option -buf_list [kit::physical clock_buffers]] \
        {*}[tool::option -root_buf [kit::physical clock_root_buffer]]
    legalize
}

proc placement::optimize {call} {
    repair_slack $call
    legalize
}
