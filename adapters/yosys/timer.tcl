# The timer that optimizes and measures the candidates of a synthesis. It is OpenSTA behind its own
# adapter, so constraints mean here what they mean at sign-off.

hacoo::include $env(HACOO_LIB)/uses.tcl

namespace eval timer {
    variable channel ""
    # How many answers are still to come.
    variable owed 0
    # The calls that follow the loading of each netlist.
    variable constraints {}
    variable black_boxes {}
}

# A kit's libraries go first, since they name the corners.
proc timer::library_calls {corners} {
    lassign {} kits files
    foreach read $::library::calls {
        if {![dict exists $read pdk]} {
            lappend files [dict get $read path]
        } elseif {[dict exists $read corner] && ![llength $corners]} {
            lappend kits $read
        } elseif {![llength $corners]} {
            lappend kits [dict replace $read all_corners 1]
        } else {
            lappend kits {*}[lmap corner $corners {dict replace $read corner $corner}]
        }
    }
    concat $kits [lmap path $files {
        hacoo::reads $path
        dict create path $path every_corner [expr {[llength $kits] > 0}]
    }]
}

proc timer::constraint_calls {call} {
    if {[dict exists $call period_ns]} {
        set clock [dict create period_ns [dict get $call period_ns]]
        if {[dict exists $call clock_port]} {
            dict set clock port [dict get $call clock_port]
        }
        return [list api_set_clock $clock]
    }
    set calls {}
    set modes [hacoo::value $call modes]
    foreach path [expr {[dict size $modes] ? "" : [synthesis::sdc_files $call]}] {
        lappend calls api_read_sdc [dict create path $path env [hacoo::value $call sdc_env]]
    }
    dict for {mode path} $modes {
        lappend calls api_read_sdc [dict create path [hacoo::absolute $path] mode $mode \
                                        env [hacoo::value $call sdc_env]]
    }
    return $calls
}

# The timer reads its libraries while Yosys goes on.
proc timer::start {call folder} {
    variable constraints [constraint_calls $call]
    set reads [library_calls [hacoo::value $call corners]]
    variable channel [hacoo::used::start opensta $folder/timer] owed [expr {1 + [llength $reads]}]
    foreach read $reads {
        hacoo::used::send $channel api_read_liberty $read
    }
}

# The design's black boxes have no library, and the timer must be told that this is no mistake.
proc timer::note_black_boxes {} {
    variable black_boxes [dict keys [dict remove [dict filter [design::cell_types] key {[A-Za-z_]*}] \
                                         {*}[dict keys $::library::cells] {*}$::sums::modules]]
}

proc timer::stop {} {
    variable channel
    if {$channel ne ""} {
        hacoo::used::stop $channel
    }
    set channel ""
}

# Runs a script on each folder's mapped.v, with its constraints, and gives the results. Each runs in a
# fork of the timer, so all start from the same state. The script sees `folder` and `dont_use`.
proc timer::each_netlist {folders script} {
    variable channel
    variable owed
    for {} {$owed} {incr owed -1} {
        hacoo::used::receive $channel
    }
    set trial [list {calls folder dont_use} "foreach {method call} \$calls {\$method \$call}\n$script"]
    set trials [lmap folder $folders {
        set load [dict create path $folder/mapped.v top $::design::top black_boxes $::timer::black_boxes]
        list apply $trial [list api_load_design $load {*}$::timer::constraints] $folder \
            $::library::dont_use
    }]
    dict get [hacoo::used::call $channel api_eval [list script [list hacoo::all_in_workers $trials]]] result
}

# The shortest clock's `period_ns`, and its `period` in inverter delays of the slowest corner; both
# are empty without a clock. It `is_uniform` if no path has more time than that.
proc timer::period {folder} {
    lindex [each_netlist [list $folder] {
        set texts [dict values [views::each {} apply {{call} {
            list [lmap clock [sta::all_clocks] {design::ns [$clock period]}] [constraints::text]
        }}]]
        set periods [lsort -real -unique [concat {*}[lmap text $texts {lindex $text 0}]]]
        set shortest [lindex [lsearch -all -inline -not -regexp $periods {^0(\.0*)?$}] 0]
        set unit [tcl::mathfunc::max 0.001 {*}[lmap corner $::libraries::corners {
            hacoo::design_data inverter-delay {*}[libraries::files_of $corner]
        }]]
        set exception {set_(false_path|multicycle_path|max_delay|case_analysis|disable_timing)\M(?! -hold)}
        dict create period_ns $shortest period [expr {$shortest eq "" ? "" : $shortest / $unit}] \
            is_uniform [expr {[llength $periods] == 1 && ![regexp $exception $texts]}]
    }] 0
}

# In each folder, makes optimized.v. Gives the figures of each, as api_optimize has them.
proc timer::optimize {folders} {
    each_netlist $folders {
        set figures {wns "" tns "" area 0 design_rule_violations 0}
        if {[lsearch -regexp [dict values [views::each {} timing::figure worst_slack max]] .] >= 0} {
            set figures [dict get [api_optimize [dict create dont_use $dont_use]] after]
        }
        netlist::write $folder/optimized.v
        return $figures
    }
}
