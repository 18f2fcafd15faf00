# Genus.

foreach part {cadence timing netlist synthesis known_answers} {
    hacoo::include $env(HACOO_LIB)/vendor/$part.tcl
}

set tool::name genus
vendor::relies_on read_libs read_hdl elaborate syn_generic syn_map syn_opt report_timing \
    report_qor report_power check_timing_intent define_shift_enable check_dft_rules \
    connect_scan_chains write_hdl write_sdc write_db read_db

proc tool::read_rtl {libs paths top includes defines} {
    vendor::run set_db hdl_error_on_blackbox true
    vendor::run set_db init_hdl_search_path [list . {*}$includes]
    vendor::run read_libs $libs
    set options {}
    foreach define $defines {
        lappend options -define $define
    }
    vendor::run read_hdl {*}$options -sv $paths
    vendor::run elaborate $top
}

proc tool::load_known {netlist} {known::load_gates $::known::folder/tiny.lib $netlist {}}

proc tool::synthesize {effort} {
    foreach step {syn_generic syn_map syn_opt} {
        hacoo::progress "running $step"
        vendor::run set_db ${step}_effort $effort
        vendor::run $step
    }
}

# Only flip-flops that have passed the rule check are mapped to scan cells, so it maps again.
proc tool::insert_scan {chains enable} {
    vendor::run set_db dft_scan_style muxed_scan
    vendor::run define_shift_enable -name $enable -active high $enable
    vendor::run check_dft_rules
    vendor::run syn_map
    vendor::run set_db design:[vendor::top] .dft_min_number_of_scan_chains $chains
    vendor::run connect_scan_chains -auto_create_chains
    vendor::run syn_opt -incremental
}

# Whatever the library's unit.
proc tool::time_unit {} {
    return ps
}

proc tool::paths {type count} {
    if {$type ne "max"} {
        hacoo::refuse "this adapter reports only setup timing; check hold after place and route"
    }
    list report_timing -max_paths $count
}

proc tool::totals {type} {
    vendor::totals_of [vendor::consult report_qor] $type
}

proc tool::coverage {} {
    list check_timing_intent {
        metrics {unclocked {^\s*Sequential clock pins without clock waveform\s+(\d+)}
                 outputs {^\s*Outputs without clocked external delays\s+(\d+)}}
        pass {{^\s*Outputs without clocked external delays\s+\d}}
    }
}

proc tool::qor {} {list [vendor::report report_qor]}
proc tool::power {} {vendor::report report_power}
proc tool::write_gates {path} {vendor::run write_hdl > $path}
proc tool::write_constraints {path} {vendor::run write_sdc > $path}
proc tool::save {folder} {vendor::run write_db -all_root_attributes -to_file $folder/design.db}
proc tool::restore {folder} {vendor::run read_db $folder/design.db}
