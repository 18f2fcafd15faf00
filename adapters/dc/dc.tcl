# Design Compiler.

hacoo::include $env(HACOO_LIB)/vendor/synopsys.tcl
hacoo::include $env(HACOO_LIB)/vendor/synthesis.tcl

set tool::name dc
vendor::relies_on set_app_var define_design_lib analyze elaborate link current_design compile \
    compile_ultra change_names write write_sdc read_ddc report_units set_scan_configuration \
    set_dft_signal create_test_protocol dft_drc insert_dft

# A saved design holds none of this.
proc tool::Use_libraries {libs} {
    vendor::run set_app_var target_library $libs
    vendor::run set_app_var link_library [list * {*}$libs]
    vendor::run set_app_var report_default_significant_digits 4
    vendor::run define_design_lib WORK -path [vendor::new_folder work]
}

proc tool::read_rtl {libs paths top includes defines} {
    Use_libraries $libs
    vendor::run set_app_var search_path [list . {*}$includes {*}$::search_path]
    set defines [expr {[llength $defines] ? [list -define $defines] : ""}]
    vendor::require analyze -format sverilog {*}$defines $paths
    vendor::require elaborate $top
    vendor::require link
}

proc tool::load_known {netlist} {known::load_gates [known::compiled_library] $netlist {}}

proc tool::synthesize {effort} {
    vendor::require [expr {$effort eq "low" ? "compile" : "compile_ultra"}]
    vendor::run change_names -rules verilog -hierarchy
}

proc tool::insert_scan {chains enable} {
    vendor::require set_scan_configuration -style multiplexed_flip_flop -chain_count $chains
    vendor::require set_dft_signal -view spec -type ScanEnable -port $enable -active_state 1
    vendor::require create_test_protocol -infer_asynch -infer_clock
    vendor::require dft_drc
    vendor::require insert_dft
    vendor::run change_names -rules verilog -hierarchy
}

# This check lists the endpoints without counting them.
proc tool::coverage {} {
    list check_timing {
        fail {{^Warning: The following end-points are not constrained}}
        pass {{^Information: Checking unconstrained_endpoints}}
    }
}

proc tool::write_gates {path} {
    vendor::require write -hierarchy -format verilog -output $path
}

proc tool::write_constraints {path} {
    vendor::require write_sdc -nosplit $path
}

proc tool::save {folder} {
    vendor::require write -hierarchy -format ddc -output $folder/design.ddc
}

proc tool::restore {folder} {
    Use_libraries [vendor::libraries]
    vendor::run read_ddc $folder/design.ddc
    vendor::run current_design [vendor::top]
    vendor::require link
    vendor::optional_step setup [vendor::get design]
}
