# Voltus. Each analysis writes to a new folder, and its reports are kept until the design changes.

foreach part {cadence mmmc constraints known_answers} {
    hacoo::include $env(HACOO_LIB)/vendor/$part.tcl
}

vendor::relies_on read_power_intent commit_power_intent read_spef set_power_output_dir \
    report_power set_rail_analysis_config set_pg_nets set_power_pads set_power_data \
    set_rail_analysis_domain report_rail

proc api_load_design {call} {
    foreach key {upf def_file spef} {
        set file($key) [hacoo::value $call $key]
        if {$file($key) ne ""} {
            set file($key) [vendor::input $file($key)]
        }
    }
    set design [tool::init $call]
    if {$file(upf) ne ""} {
        vendor::run read_power_intent -1801 $file(upf)
        vendor::run commit_power_intent
    }
    if {$file(def_file) ne ""} {
        vendor::run read_def $file(def_file)
        dict set design def_file [dict get $call def_file]
    }
    if {$file(spef) ne ""} {
        vendor::annotate read_spef -rc_corner default $file(spef)
    }
    vendor::loaded $design
    dict create loaded 1 top [vendor::top]
}

proc tool::load_known {netlist} {api_load_design [known_design $netlist]}

proc tool::Setting {name meaning} {
    set value [hacoo::setting $name]
    if {$value eq ""} {
        hacoo::refuse "this analysis needs $meaning; an admin gives it as settings.$name of voltus\
                       in HACOO_CONFIG" NOT_FOUND
    }
    return $value
}

proc tool::Argument {call name meaning} {
    if {[dict exists $call $name]} {
        return [dict get $call $name]
    }
    Setting $name "$meaning: pass `$name`, or have a default"
}

proc tool::Require_inputs {} {
    vendor::top
    if {![dict exists [vendor::get design] def_file]} {
        hacoo::refuse "the design has no power grid; load it with `def_file`"
    }
    if {[vendor::get constraints] eq ""} {
        hacoo::refuse "without clocks nothing switches and any grid passes; call api_read_sdc first"
    }
    if {[dict size [vendor::get doubts]]} {
        hacoo::refuse [join [dict values [vendor::get doubts]] "; "]
    }
    Setting power_grid_libraries "the power grid libraries"
}

# Solves the grid into `folder`, and gives the nets.
proc tool::Solve {folder method voltage drop options} {
    set power [dict get [vendor::get design] power_net]
    set ground [dict get [vendor::get design] ground_net]
    hacoo::progress "computing power"
    vendor::run set_db power_method [expr {$method eq "static" ? "static" : "dynamic_vectorless"}]
    vendor::run set_db power_write_static_currents true
    vendor::run set_power_output_dir $folder/power
    vendor::run report_power -out_dir $folder/power

    hacoo::progress "solving the grid"
    vendor::run set_rail_analysis_config -method $method -accuracy hd \
        -power_grid_libraries [hacoo::setting power_grid_libraries] {*}$options
    vendor::run set_pg_nets -net $power -voltage $voltage \
        -threshold [format %.6g [expr {$voltage - $drop}]]
    vendor::run set_pg_nets -net $ground -voltage 0.0 -threshold $drop
    vendor::run set_power_pads -reset
    vendor::run set_power_data -reset
    foreach net [list $power $ground] {
        vendor::run set_power_pads -net $net -format defpin
        lappend currents $folder/power/${method}_$net.ptiavg
    }
    vendor::run set_power_data -format current $currents
    vendor::run set_rail_analysis_domain -domain_name core -power_nets $power -ground_nets $ground
    vendor::run report_rail -type domain -output_dir $folder/rail core
    list $power $ground
}

# Runs an analysis and judges the report NET.SUFFIX of each net.
proc tool::Analyze {kind call method suffix {options {}}} {
    Require_inputs
    set voltage [Argument $call voltage "the supply voltage"]
    set drop [Argument $call max_drop_v "the allowed drop"]
    set drop [expr {min($drop, [hacoo::setting max_drop_v $drop])}]
    set folder [vendor::new_folder rail]
    # An empty report is what a run that breaks off leaves, and it cannot pass.
    vendor::put latest $kind {""}
    set entry [vendor::timed [list kind $kind] {
        set reports {}
        foreach net [Solve $folder $method $voltage $drop $options] {
            set found [glob -nocomplain -directory $folder/rail */Reports/$net/$net.$suffix]
            if {[llength $found] != 1} {
                error "the analysis left no report $net.$suffix; the task's log has its output"
            }
            lappend reports [hacoo::read_text [lindex $found 0]]
        }
    }]
    vendor::put latest $kind $reports
    set drops {}
    foreach report $reports {
        set metrics [dict get [hacoo::report_text $report tool voltus] metrics]
        lappend drops {*}[hacoo::value $metrics worst_ir_drop_v]
    }
    if {$kind ne "em"} {
        lappend entry worst_ir_drop_v [lindex [lsort -real $drops] end] max_drop_v $drop
    }
    hacoo::text "$kind is done[vendor::tolerated_note]"
    lappend entry folder [vendor::publish $folder $kind]
}

proc api_run_ir_analysis {call} {
    set method [dict get $call analysis_type]
    tool::Analyze ir_$method $call $method main.rpt
}

proc api_run_em_analysis {call} {
    set models [tool::Setting em_models "the foundry's EM rules"]
    tool::Analyze em $call static rj.avg.rpt \
        [list -process_techgen_em_rules true -ict_em_models $models]
}

proc api_run_thermal_analysis {call} {
    vendor::timed {kind thermal} {
        set answer [vendor::site_step thermal $call]
    }
    dict set answer power_map [hacoo::value $call power_map]
}

proc api_report_violations {call} {
    set groups 0
    set total 0
    foreach report [concat {*}[dict values [vendor::get latest]]] {
        set result [hacoo::report_text $report tool voltus limit [dict get $call limit]]
        incr groups [expr {[dict get $result violations_total] > 0}]
        incr total [dict get $result violations_total]
    }
    set answer [dict create violation_groups $groups total_violations $total \
        analyses_done [llength [vendor::get history]] covers [dict keys [vendor::get latest]]]
    if {[vendor::get latest] eq ""} {
        lappend answer verdict unknown reason "no analysis has run on the design as it is now"
    }
    return $answer
}

proc api_get_design_state {call} {
    dict create design [vendor::get design] analyses [vendor::get history]
}
