# Innovus.

foreach part {cadence mmmc timing netlist layout known_answers} {
    hacoo::include $env(HACOO_LIB)/vendor/$part.tcl
}

set tool::name innovus
vendor::relies_on connect_global_net create_floorplan place_opt_design create_clock_tree_spec \
    assign_io_pins route_design opt_design place_detail route_eco report_timing \
    time_design check_timing report_area report_power check_drc check_connectivity \
    eco_update_cell eco_add_repeater extract_rc write_parasitics write_netlist write_def \
    write_stream write_db read_db

# From 22.1 on, place_opt_design leaves a database that ccopt_design refuses (IMPCCOPT-2440).
set tool::clock_command [expr {[scan [tool::version] %f] < 22.1 ? "ccopt_design" : "clock_opt_design"}]
vendor::relies_on $tool::clock_command

proc api_load_design {call} {
    set design [tool::init $call]
    foreach net [list [dict get $design power_net] [dict get $design ground_net]] {
        vendor::run connect_global_net $net -type pg_pin -pin_base_name $net -inst_base_name *
    }
    if {[dict get $call crosstalk]} {
        vendor::run set_db delaycal_enable_si true
    }
    vendor::loaded $design
    dict create initialized 1 top [vendor::top]
}

proc api_check_drc {call} {
    vendor::top
    set folder [vendor::new_folder check]
    vendor::run check_drc -limit 100000 -out_file $folder/drc.rpt
    vendor::run check_connectivity -error 100000 -out_file $folder/connectivity.rpt
    set drc [hacoo::report $folder/drc.rpt tool innovus]
    # A design with no wires has no DRC violation either.
    hacoo::report $folder/connectivity.rpt tool innovus
    file delete -force $folder
    dict create drc_violations [vendor::metric $drc drc_violations]
}

proc api_write_spef {call} {
    vendor::top
    set corner [vendor::corner [dict get $call corner]]
    vendor::deliver spef [dict get $call path] draft {
        vendor::run extract_rc
        vendor::run write_parasitics -spef_file $draft -rc_corner $corner
    }
}

proc api_write_gds {call} {
    vendor::top
    set options [list -map_file [vendor::input [dict get $call layer_map]]]
    if {[llength [hacoo::value $call merge]]} {
        lappend options -merge [vendor::inputs [dict get $call merge]]
    }
    vendor::deliver gds [dict get $call path] draft {
        vendor::run write_stream -mode ALL {*}$options $draft
    }
}

proc api_save_db {call} {
    vendor::top
    vendor::deliver database [dict get $call path] draft {vendor::run write_db $draft}
}

proc tool::stage_floorplan {call} {
    set margin [dict get $call margin]
    vendor::run create_floorplan -core_density_size [dict get $call aspect_ratio] \
        [dict get $call utilization] $margin $margin $margin $margin
}

proc tool::Unplaced_ports {} {
    set ports [vendor::run get_db ports -if {.place_status == unplaced}]
    expr {[llength $ports] ? [vendor::run get_db $ports .name] : ""}
}

# The router passes over a port that has no place. Those that a DEF or a script placed stay put.
proc tool::stage_place {call} {
    if {[llength [set ports [Unplaced_ports]]]} {
        vendor::run assign_io_pins -pins $ports
        if {[llength [set ports [Unplaced_ports]]]} {
            error "assign_io_pins found no place for [llength $ports] ports, such as\
                   [lindex $ports 0]; give a larger floorplan"
        }
    }
    vendor::run place_opt_design
}

proc tool::stage_cts {call} {
    vendor::run create_clock_tree_spec
    vendor::run $::tool::clock_command
}

proc tool::stage_route {call} {vendor::run route_design}
proc tool::stage_opt {call} {vendor::run opt_design -post_route -setup -hold}

proc tool::stage_eco {call} {
    vendor::run place_detail -eco true
    vendor::run route_eco
}

proc tool::time_unit {} {
    set answer [vendor::run get_time_unit]
    if {![regexp {^(?:1(?:\.0*)?)?\s*([fpnu]s)$} $answer -> unit]} {
        error "the tool gives its time unit as '$answer'; only 1 fs, ps, ns or us can be reported"
    }
    return $unit
}

proc tool::paths {type count} {
    list report_timing [expr {$type eq "max" ? "-late" : "-early"}] -max_paths $count
}

proc tool::corner_option {name} {
    list -view $name
}

proc tool::Summary {parse type} {
    set folder [vendor::new_folder timing]
    set hold [expr {$type eq "min" ? "-hold" : ""}]
    set result [vendor::$parse time_design -report_only {*}$hold -report_dir $folder]
    file delete -force $folder
    return $result
}

proc tool::totals {type} {
    vendor::totals_of [Summary consult $type] $type
}

proc tool::qor {} {
    set area [dict replace [vendor::consult report_area] verdict pass]
    list [Summary report max] [Summary report min] $area
}

proc tool::coverage {} {
    list check_timing {
        metrics {unconstrained {uncons_endpoint\b.*?(\d+)[\s|]*$}}
        pass {{TIMING CHECK SUMMARY}}
    }
}

proc tool::load_known {netlist} {api_load_design [known_design $netlist]}
proc tool::power {} {vendor::report report_power}
proc tool::resize {instance cell} {vendor::run eco_update_cell -insts $instance -cells $cell}
proc tool::buffer {pin cell} {vendor::run eco_add_repeater -pins $pin -cells $cell}
proc tool::read_floorplan {path} {vendor::run read_def $path}
proc tool::write_layout {path} {vendor::run write_def $path -floorplan -netlist -routing}
proc tool::write_gates {path} {vendor::run write_netlist $path -exclude_leaf_cells}
proc tool::save {folder} {vendor::run write_db $folder/design}
proc tool::restore {folder} {vendor::run read_db [vendor::private_copy $folder/design]}
