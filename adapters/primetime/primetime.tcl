# PrimeTime, one corner to an instance.

hacoo::include $env(HACOO_LIB)/vendor/synopsys.tcl
hacoo::include corners.tcl
hacoo::include optimize.tcl

set tool::name primetime
vendor::relies_on set_app_var read_verilog current_design link_design read_parasitics \
    update_timing report_units report_global_timing size_cell insert_buffer fix_eco_timing \
    fix_eco_drc fix_eco_power write_changes save_session restore_session remove_design remove_lib

proc api_load_design {call} {
    vendor::require_no_design
    set top [vendor::identifier [dict get $call top]]
    set netlist [vendor::input [dict get $call path]]
    vendor::run set_app_var link_library [list * {*}[vendor::libraries]]
    # A black box has no timing arcs, so its paths would vanish.
    vendor::run set_app_var link_create_black_boxes false
    vendor::run set_app_var report_default_significant_digits 4
    vendor::run set_app_var si_enable_analysis [expr {[dict get $call crosstalk] ? "true" : "false"}]
    vendor::require read_verilog $netlist
    vendor::run current_design $top
    vendor::require link_design
    vendor::loaded $call
    dict create linked 1 top $top
}

proc tool::load_known {netlist} {known::load_gates [known::compiled_library] $netlist {crosstalk 0}}

proc api_read_spef {call} {
    vendor::top
    set path [vendor::input [dict get $call path]]
    set coupling [expr {[dict get [vendor::get design] crosstalk] ? "-keep_capacitive_coupling" : ""}]
    vendor::annotate read_parasitics -format spef {*}$coupling $path
}

proc tool::prepare_eco {} {
    vendor::run set_app_var timing_save_pin_arrival_and_required true
    vendor::run update_timing -full
}

proc api_fix_eco {call} {
    vendor::top
    set goal [dict get $call goal]
    set buffers [lmap cell [hacoo::value $call buffers] {vendor::name $cell}]
    if {$goal ni {setup power} && ![llength $buffers]} {
        hacoo::refuse "fixing $goal inserts buffers; name the library's in `buffers`"
    }
    vendor::timed [list stage $goal] {
        tool::prepare_eco
        switch $goal {
            setup {vendor::run fix_eco_timing -type setup}
            hold {vendor::run fix_eco_timing -type hold -buffer_list $buffers}
            power {vendor::run fix_eco_power}
            default {vendor::run fix_eco_drc -type $goal -buffer_list $buffers}
        }
    }
}

proc api_write_eco {call} {
    vendor::top
    vendor::deliver eco [dict get $call path] draft {
        vendor::run write_changes -format icctcl -output $draft
    }
}

proc api_get_design_state {call} {
    set design [vendor::get design]
    dict create design $design libs [vendor::get libs] linked [expr {$design ne ""}]
}

# Unlike the other Synopsys tools', its QoR report has only setup.
proc tool::totals {type} {
    vendor::totals_of [vendor::consult report_global_timing] $type
}

proc tool::qor {} {
    list [vendor::report report_qor] [vendor::qor_of_paths min]
}

proc tool::coverage {} {
    list check_timing {
        metrics {unconstrained {There (?:are|is) (\d+) endpoints? which (?:are|is) not constrained}}
        pass {{^Information: Checking 'unconstrained_endpoints'}}
    }
}

proc tool::power {} {
    # This takes a second licence, so it waits until power is asked for.
    vendor::run set_app_var power_enable_analysis true
    vendor::report report_power -nosplit
}

proc tool::buffer {pin cell} {
    vendor::require insert_buffer $pin $cell
}

proc tool::save {folder} {
    vendor::require save_session $folder/session
}

proc tool::restore {folder} {
    vendor::require restore_session $folder/session
}
