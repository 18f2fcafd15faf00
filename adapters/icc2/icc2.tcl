# IC Compiler II. The working library is the instance's own, so a used workdir adds nothing to it.

hacoo::include $env(HACOO_LIB)/vendor/synopsys.tcl
hacoo::include $env(HACOO_LIB)/vendor/layout.tcl

set tool::name icc2
vendor::relies_on create_lib read_verilog link_block set_app_options get_user_units create_mode \
    create_corner create_scenario current_scenario set_scenario_status read_parasitic_tech \
    set_parasitic_parameters read_def initialize_floorplan place_pins place_opt clock_opt \
    route_auto route_opt place_eco_cells route_eco check_routes size_cell insert_buffer remove_buffer \
    write_verilog write_def write_gds save_block save_lib copy_lib open_lib open_block

proc tool::Set_digits {} {
    vendor::run set_app_options -name shell.common.report_default_significant_digits -value 4
}

proc api_load_design {call} {
    vendor::require_no_design
    set top [vendor::identifier [dict get $call top]]
    set library [vendor::name [dict get $call lib_name]]
    set netlist [vendor::input [dict get $call netlist]]
    set tech [vendor::input [dict get $call tech_tf]]
    set references [vendor::inputs [dict get $call ndm_libs]]
    tool::Set_digits
    vendor::run create_lib [vendor::new_folder work]/design -tech $tech -ref_libs $references
    vendor::require read_verilog -top $top $netlist
    vendor::require link_block
    if {[dict get $call crosstalk]} {
        vendor::run set_app_options -name time.si_enable_analysis -value true
    }
    vendor::loaded [dict create top $top netlist [dict get $call netlist] lib $library]
    dict create linked 1 top $top lib $library
}

proc tool::load_known {netlist} {
    set made "made from tiny.lib and tiny.lef in $::known::folder"
    api_load_design [list netlist $netlist top tiny lib_name tiny crosstalk 0 \
        ndm_libs [list [known::site_file known_library "a cell library $made"]] \
        tech_tf [known::site_file known_tech_tf "a technology file $made"]]
}

proc api_add_corner {call} {
    vendor::top
    set name [vendor::identifier [dict get $call name]]
    if {$name in [vendor::get corners]} {
        hacoo::refuse "there is a corner named $name already"
    }
    set tluplus [vendor::input [dict get $call tluplus]]
    set layer_map [vendor::input [dict get $call layer_map]]
    vendor::run read_parasitic_tech -tlup $tluplus -layermap $layer_map -name $name
    vendor::run create_mode $name
    vendor::run create_corner $name
    vendor::run create_scenario -name $name -mode $name -corner $name
    vendor::run set_parasitic_parameters -early_spec $name -late_spec $name
    vendor::run set_scenario_status $name -setup true -hold true -active true
    dict lappend vendor::ledger corners $name
    vendor::put doubts "corner $name" "the corner $name has no constraints"
    dict create corners [vendor::get corners]
}

proc tool::before_constraints {corner} {
    if {$corner ne ""} {
        vendor::run current_scenario [vendor::corner $corner]
    } elseif {[llength [vendor::get corners]]} {
        hacoo::refuse "constraints belong to one corner; give `corner`:\
                       [join [vendor::get corners] ", "]"
    }
}

# The file is a script, so it runs as SDC does, with the commands that edit in place of SDC's.
proc api_apply_eco {call} {
    vendor::top
    set usual $sdc::constraints
    set sdc::constraints {size_cell insert_buffer remove_buffer}
    try {
        sdc::run [hacoo::absolute [dict get $call path]]
    } finally {
        set sdc::constraints $usual
    }
    hacoo::text "applied the changes; the stage eco places and routes them"
}

proc api_check_drc {call} {
    vendor::top
    set result [vendor::report check_routes]
    dict create drc_violations [vendor::metric $result drc_violations]
}

proc api_write_gds {call} {
    vendor::top
    set options {}
    if {[dict exists $call layer_map]} {
        lappend options -layer_map [vendor::input [dict get $call layer_map]]
    }
    if {[llength [hacoo::value $call merge]]} {
        lappend options -merge_files [vendor::inputs [dict get $call merge]] \
            -merge_gds_top_cell [vendor::top]
    }
    vendor::deliver gds [dict get $call path] draft {
        vendor::run write_gds -hierarchy all -long_names -keep_data_type {*}$options $draft
    }
}

proc api_save_db {call} {
    vendor::top
    set path [dict get [vendor::get design] lib].[vendor::identifier [dict get $call label]]
    vendor::deliver database [file tail $path] draft {tool::Copy_library $draft}
}

proc tool::Copy_library {path} {
    vendor::require save_block
    vendor::require save_lib
    vendor::run copy_lib -to_lib $path
}

proc tool::stage_floorplan {call} {
    vendor::run initialize_floorplan -core_utilization [dict get $call utilization]
    vendor::run place_pins -self
}

proc tool::stage_place_opt {call} {vendor::run place_opt}
proc tool::stage_clock_opt {call} {vendor::run clock_opt}

proc tool::stage_route_auto {call} {
    vendor::run route_auto
    vendor::put routed 1
}

proc tool::stage_route_opt {call} {
    if {[vendor::get routed] ne 1} {
        stage_route_auto $call
    }
    vendor::run route_opt
}

proc tool::stage_eco {call} {
    vendor::run place_eco_cells -eco_changed_cells
    vendor::run route_eco
}

proc tool::time_unit {} {
    vendor::unit_of_seconds [vendor::run get_user_units -type time -output -numeric]
}

proc tool::corner_option {name} {
    list -scenarios $name
}

# The tool shows only so many of one message, and then counts them in a table.
proc tool::coverage {} {
    list check_timing {
        violations {unconstrained {is unconstrained\..*\(TCK-001\)}}
        metrics {unconstrained {^\s*TCK-001\s+(?:Warn\s+)?(\d+)}}
        pass {{^returned [01]$}}
    }
}

proc tool::buffer {pin cell} {vendor::require insert_buffer $pin -lib_cell $cell}
proc tool::read_floorplan {path} {vendor::run read_def $path}
proc tool::write_layout {path} {vendor::run write_def $path}
proc tool::write_gates {path} {vendor::run write_verilog -hierarchy all $path}
proc tool::save {folder} {Copy_library $folder/design}

proc tool::restore {folder} {
    Set_digits
    vendor::run open_lib [vendor::private_copy $folder/design]
    vendor::run open_block [vendor::top]
    vendor::require link_block
    vendor::optional_step setup [vendor::get design]
}
