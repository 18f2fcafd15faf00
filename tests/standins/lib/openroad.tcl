# OpenROAD's layout commands, with the options, the order and the manner of failing that the real
# ones have. Nothing is placed or routed. A file `fault` in the workdir, which holds a command's name
# and `error` or `dirty`, makes that command go wrong.

namespace eval standin {
    # What the database holds beside the netlist.
    variable design {done {} property NULL violations 0}
    variable printed {}
}
foreach name {ord odb drt gpl rsz} {
    namespace eval $name {}
}

# The tool prints what Tcl writes only up to the first NUL.
proc standin::up_to_nul {method channel args} {
    switch $method {
        initialize {return {initialize finalize write}}
        write {lindex [split [lindex $args 0] \0] 0}
    }
}
chan push stdout standin::up_to_nul

proc standin::print {line} {
    append ::standin::printed $line\n
    puts $line
}

proc standin::fail {number message} {
    print "\[ERROR $number\] $message."
    error $number
}

proc standin::fault {name} {
    set path $::env(HACOO_WORKDIR)/fault
    if {[file exists $path]} {
        hacoo::value [hacoo::read_text $path] $name
    }
}

proc standin::has {step} {
    expr {$step in [dict get $::standin::design done]}
}

# Defines a command. An option that ends in = takes a value, and `needs` is an earlier command.
proc standin::command {name options {needs ""} {body ""}} {
    proc ::$name {args} "standin::begin [list $name $options $needs] \$args\n$body"
}

proc standin::begin {name options needs words} {
    upvar 1 o o
    while {[llength $words]} {
        set words [lassign $words word]
        if {"$word=" in $options} {
            set words [lassign $words o($word)]
        } elseif {[string match -* $word] && $word ni $options} {
            fail STA-0562 "$name $word is not a known keyword or flag"
        } else {
            set o(last) $word
        }
    }
    if {$needs ne "" && ![has $needs]} {
        fail ORD-0001 "$name needs $needs"
    }
    if {[fault $name] eq "error"} {
        fail ORD-0002 "$name could not be done"
    }
    dict lappend ::standin::design done $name
    return
}

proc tee {- variable command} {
    upvar 1 $variable printed
    set start [string length $::standin::printed]
    try {
        uplevel #0 $command
    } finally {
        set printed [string range $::standin::printed $start end]
    }
}

# An object of the database: a command that gives a fixed answer to each method, or runs a script.
proc standin::object {name methods} {
    interp alias {} ::db_$name {} apply {{methods method args} {subst [dict get $methods $method]}} $methods
    return ::db_$name
}

proc standin::instances {} {
    lmap leaf [sta::network_leaf_instances] {
        set cell [sta::instance_property $leaf ref_name]
        set master [object $cell [list getName $cell getWidth 2000 getHeight 5000 getMTerms ::db_signal]]
        object $leaf [list getName [string map {[ \\[} [names::of_instance $leaf]] getMaster $master \
                          isBlock 0 isPlaced 0 setDoNotTouch ""]
    }
}

namespace eval standin {
    foreach level {1 2 3 4} direction {HORIZONTAL VERTICAL HORIZONTAL VERTICAL} {
        object metal$level "getName metal$level getRoutingLevel $level getPitch 1000 getDirection $direction"
    }
    object signal {getSigType SIGNAL}
    object site {getHeight 5000}
    object library {findSite ::db_site getMasters ""}
    object all {getLibs ::db_library}
    object area {xMin 0 yMin 0 xMax 60000 yMax 50000 dx 60000 dy 50000}
    object technology {
        getDbUnitsPerMicron 1000 findLayer {::db_$args}
        getLayers {::db_metal1 ::db_metal2 ::db_metal3 ::db_metal4}
    }
    object block {
        getInsts {[standin::instances]} getBTerms {[names::ports]} getNets "" getFills ""
        getDieArea ::db_area getCoreArea ::db_area
    }
    object property {
        getValue {[dict get $::standin::design property]}
        setValue {[dict set ::standin::design property {*}$args]}
    }
}
proc ord::get_db {} {return ::db_all}
proc ord::get_db_tech {} {return ::db_technology}
proc ord::get_db_block {} {return ::db_block}
proc ord::set_thread_count {count} {}
proc rsz::set_dont_use {cell value} {}
proc gpl::get_global_placement_uniform_density {args} {return 0.4}
proc drt::detailed_route_num_drvs {} {dict get $::standin::design violations}
proc odb::dbStringProperty_create {block name value} {db_property setValue $value}
proc odb::dbStringProperty_find {block name} {
    expr {[db_property getValue] eq "NULL" ? "NULL" : "::db_property"}
}

# Each net gets 1 fF for each load, with no resistance to speak of.
proc standin::spef {} {
    set text "*SPEF \"ieee 1481-1999\"\n"
    foreach key {DESIGN DATE VENDOR PROGRAM VERSION DESIGN_FLOW} {
        append text "*$key \"stand-in\"\n"
    }
    append text "*DIVIDER /\n*DELIMITER :\n*BUS_DELIMITER \[\]\n*T_UNIT 1 NS\n*C_UNIT 1 PF\n*R_UNIT 1 OHM\n*L_UNIT 1 HENRY\n"
    dict for {driver net} [spef::wired_nets] {
        lassign {} connections capacitors resistors
        foreach pin [list $driver {*}[design::loads $driver]] {
            set name [names::of_pin $pin]
            set is_port [$pin is_top_level_port]
            set node [expr {$is_port ? $name : [string map {/ : [ \\[ ] \\] . \\. $ \\$} $name]}]
            append connections "[expr {$is_port ? "*P" : "*I"}] $node [string toupper [string index [sta::pin_direction $pin] 0]]\n"
            if {$pin eq $driver} {
                set root $node
            } else {
                append capacitors "[incr count] $node 0.001\n"
                append resistors "$count $root $node 0.1\n"
            }
        }
        append text "*D_NET [string map {$ \\$ . \\.} [sta::net_property $net name]] 0.001\n" \
            *CONN\n $connections *CAP\n $capacitors *RES\n $resistors *END\n
    }
    return $text
}

rename ::read_verilog {}
rename sta::read_verilog sta::read_gates
proc read_verilog {path} {sta::read_gates $path}

namespace eval standin {
    command read_lef {}
    command insert_tiecells {}
    command set_wire_rc {-layers= -layer= -signal -clock}
    command initialize_floorplan {-site= -utilization= -aspect_ratio= -core_space= -die_area= -core_area=} read_lef
    command make_tracks {-x_offset= -x_pitch= -y_offset= -y_pitch=} initialize_floorplan
    command set_global_routing_layer_adjustment {}
    command set_routing_layers {-signal= -clock=} make_tracks
    command set_io_pin_constraint {-region= -pin_names= -group -order} initialize_floorplan
    command cut_rows {} initialize_floorplan
    command tapcell {-tapcell_master= -endcap_master= -distance=} initialize_floorplan
    command add_global_connection {-net= -pin_pattern= -power -ground}
    command global_connect {}
    command set_voltage_domain {-power= -ground=}
    command define_pdn_grid {-name= -pins=} set_voltage_domain
    command add_pdn_stripe {-layer= -width= -pitch= -offset= -followpins} define_pdn_grid {
        if {[info exists o(-pitch)] && $o(-offset) + $o(-pitch) / 2 + $o(-width) > 60} {
            standin::fail PDN-0185 "Insufficient width (60.00 um) to add straps on layer $o(-layer)"
        }
    }
    command add_pdn_connect {-layers=} define_pdn_grid
    command pdngen {} add_pdn_stripe
    command repair_tie_fanout {}
    command global_placement {-skip_io -density= -timing_driven -routability_driven} initialize_floorplan
    command place_pins {-hor_layers= -ver_layers=} make_tracks
    command remove_buffers {}
    command buffer_ports {}
    command estimate_parasitics {-placement -global_routing} set_wire_rc
    command repair_design {-match_cell_footprint} set_wire_rc
    command detailed_placement {} global_placement
    command improve_placement {-random_seed=} detailed_placement
    command optimize_mirroring {} detailed_placement
    command repair_clock_inverters {}
    command clock_tree_synthesis {-sink_clustering_enable -repair_clock_nets -buf_list= -root_buf=} set_wire_rc
    command repair_timing {-setup_margin= -hold_margin= -repair_tns= -match_cell_footprint -verbose} set_wire_rc
    command pin_access {} detailed_placement
    command global_route {-congestion_iterations= -verbose -start_incremental -end_incremental} place_pins
    command repair_antennas {-iterations=} global_route
    command check_antennas {} global_route {return 0}
    command detailed_route {-output_drc= -verbose= -or_seed= -disable_via_gen} global_route {
        standin::print "Total wire length = 120 um."
        dict set ::standin::design violations [expr {[standin::fault detailed_route] eq "dirty" ? 2 : 0}]
        hacoo::write_text $o(-output_drc) [string repeat "violation type: Metal Spacing\n\tsrcs: net:n1 net:n2
\tbbox = (5.0000, 3.0000) - (5.1000, 3.2000) on Layer metal1\n" [drt::detailed_route_num_drvs]]
    }
    command design_is_routed {-verbose} "" {standin::has detailed_route}
    command filler_placement {} detailed_placement
    command remove_fillers {}
    command check_placement {} detailed_placement
    command define_process_corner {-ext_model_index=}
    command extract_parasitics {-ext_model_file=} detailed_route
    command write_spef {} extract_parasitics {hacoo::write_text $o(last) [standin::spef]}
    command write_def {} "" {hacoo::write_text $o(last) "DESIGN [design::top] ;\nEND DESIGN\n"}
    rename ::write_verilog {}
    command write_verilog {-remove_cells=} "" {netlist::write $o(last)}
    command write_db {} "" {
        netlist::write $o(last)
        hacoo::write_text $o(last) [list $::standin::design [design::top] [hacoo::read_text $o(last)]]
    }
    command read_db {} "" {
        lassign [hacoo::read_text $o(last)] ::standin::design top verilog
        # Wire resistance and capacitance are not in the database.
        dict set ::standin::design done [design::without [dict get $::standin::design done] set_wire_rc]
        hacoo::with_scratch folder {
            hacoo::write_text $folder/saved.v $verilog
            read_verilog $folder/saved.v
        }
        link_design $top
    }
    command check_power_grid {-net=} pdngen
    command set_pdnsim_net_voltage {-net= -voltage= -corner=}
    command analyze_power_grid {-net= -corner=} set_pdnsim_net_voltage {
        puts "########## IR report #################\nNet              : $o(-net)
Corner           : $o(-corner)\nTotal power      : 1.50e-03 W\nSupply voltage   : 1.80e+00 V
Worstcase voltage: 1.78e+00 V\nAverage voltage  : 1.79e+00 V\nAverage IR drop  : 1.00e-02 V
Worstcase IR drop: 2.00e-02 V\nPercentage drop  : 1.11 %\n######################################"
    }
}

set script [open $env(STANDIN_SCRIPT)]
eval [read $script]
