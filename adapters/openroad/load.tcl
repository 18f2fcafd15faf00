# Loading a design and its constraints.

namespace eval load {
    # The LEF files of the kit and the macros.
    variable lef {}
    # The property of a saved layout that lists its stages.
    variable property hacoo_stages
}

proc load::libraries {call} {
    set corners [hacoo::value $call corners]
    if {![llength $corners]} {
        api_read_liberty [dict create pdk $::kit::name all_corners 1]
    }
    foreach corner $corners {
        api_read_liberty [dict create pdk $::kit::name corner $corner]
    }
    foreach path [hacoo::value $call libs] {
        api_read_liberty [dict create path $path every_corner 1]
    }
}

proc load::netlist {load_timer call} {
    hacoo::with_scratch folder {
        foreach path $::load::lef {
            hacoo::reads $path
            tool::run read_lef [hacoo::plain_file $path $folder]
        }
    }
    libraries $call
    $load_timer [dict create path [dict get $call netlist] top [dict get $call top]]
    # The router cannot make a constant.
    foreach pin [kit::tie_pins] {
        tool::run insert_tiecells $pin
    }
}

proc load::saved {call} {
    set path [hacoo::absolute [dict get $call db]]
    libraries $call
    libraries::find_unfit
    tool::run read_db $path
    set stages [odb::dbStringProperty_find [layout::block] $::load::property]
    if {$stages eq "NULL"} {
        error "$path does not say which stages have run; give a file from api_save_db"
    }
    set ::layout::history [lmap stage [$stages getValue] {list stage $stage elapsed_s ""}]
    set ::design::netlists [list $path]
    foreach master [dict keys [layout::masters]] {
        if {[layout::has_signals $master] && [sta::find_liberty_cell [$master getName]] eq "NULL"} {
            error "no library has the cell [$master getName]; give the pdk and libs that $path\
                   was made with"
        }
    }
    design::check_corners
}

proc load::design {load_timer call} {
    if {[sta::network_is_linked]} {
        hacoo::refuse "a design is loaded already; spawn another instance, or roll back"
    } elseif {[dict exists $call db] == [dict exists $call netlist] ||
              [dict exists $call netlist] != [dict exists $call top]} {
        hacoo::refuse "give either netlist and top, or db"
    }
    set ::kit::description [hacoo::pdk [set ::kit::name [dict get $call pdk]]]
    kit::require physical site
    set ::load::lef [lmap path [concat [kit::require lef] [hacoo::value $call lef]] {
        hacoo::absolute $path
    }]
    ord::set_thread_count [hacoo::value $call threads [hacoo::os::cores]]
    tool::changing {
        kit::run_script setup
        if {[dict exists $call db]} {
            saved $call
        } else {
            netlist $load_timer $call
        }
        kit::set_wire_rc
        stages::settle
    }
    set figures [layout::cell_figures]
    hacoo::text "loaded [design::top], [dict get $figures cell_count] cells"
    dict replace $figures top [design::top] corners $::libraries::corners lef $::load::lef
}
tool::wrap ::api_load_design ::load::design

# Constraints that come after the clock tree are timed through it. The optimizer sees only those
# that the tool itself holds, which a named mode's are not.
proc load::constrain {constrain call} {
    if {[dict exists $call mode]} {
        hacoo::refuse "OpenROAD works to one set of constraints; leave mode out, and sign off the\
                       other modes in opensta"
    }
    set answer [$constrain $call]
    stages::propagate_clocks
    dict merge $answer [timing::warm]
}
tool::wrap ::api_read_sdc ::load::constrain
tool::wrap ::api_set_clock ::load::constrain

proc api_save_db {call} {
    design::require
    outputs::write database $call load::save
}

# What was extracted is not in the database.
proc load::save {path} {
    layout::forget_stages extract
    set stages [lmap entry $::layout::history {dict get $entry stage}]
    set property [odb::dbStringProperty_find [layout::block] $::load::property]
    if {$property eq "NULL"} {
        odb::dbStringProperty_create [layout::block] $::load::property $stages
    } else {
        $property setValue $stages
    }
    tool::run write_db $path
}

proc api_get_design_state {call} {
    if {![sta::network_is_linked]} {
        return {corners {} sdc {} stage_history {}}
    }
    dict create design [dict create top [design::top] netlist [lindex $::design::netlists 0]] \
        pdk $::kit::name corners $::libraries::corners sdc $::constraints::files \
        stage_history $::layout::history
}
