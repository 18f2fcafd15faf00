# Maps the RTL to a netlist of library cells, with nothing in it that a timer would not read.

namespace eval synthesis {
    # ABC's script for each effort. Without buffers a wide fanout makes the timing meaningless.
    variable scripts {
        low {strash; map; topo; buffer -p -N 12}
        medium {strash; dch; map; topo; buffer -p -N 10}
        high {strash; dch; map -G 250; topo; buffer -p -N 10; upsize; dnsize}
    }
}

proc synthesis::sdc_files {call} {
    # One path, or a list of them.
    set sdc [hacoo::value $call sdc]
    set files [expr {[file isfile [hacoo::absolute $sdc]] ? [list $sdc] : $sdc}]
    lmap file [concat $files [dict values [hacoo::value $call modes]]] {hacoo::absolute $file}
}

# From words to gates.
proc synthesis::optimize {} {
    design::replace_cells a:full_case {
        module \$dlatch #(parameter WIDTH = 1, EN_POLARITY = 1) (input EN, input [WIDTH-1:0] D,
            output [WIDTH-1:0] Q);
        assign Q = EN == EN_POLARITY ? D : 0;
        endmodule
        module \$adlatch #(parameter WIDTH = 1, EN_POLARITY = 1, ARST_POLARITY = 1, ARST_VALUE = 0)
            (input EN, ARST, input [WIDTH-1:0] D, output [WIDTH-1:0] Q);
        assign Q = ARST == ARST_POLARITY ? ARST_VALUE : EN == EN_POLARITY ? D : 0;
        endmodule
    }
    design::replace_cells {a:full_case {t:$ff} %i} {
        module \$ff #(parameter WIDTH = 1) (input [WIDTH-1:0] D, output [WIDTH-1:0] Q);
        assign Q = 0;
        endmodule
    }
    # Or Yosys would build on a register's initial value, or choose the one that suits it.
    yosys setattr -unset init
    yosys setundef -zero -init
    # Recoding a state machine would change what its registers mean at power-up.
    yosys synth -top $::design::top -nofsm -noabc -run coarse:check
    design::replace_cells {{t:$__three_state}} {
        module \$__three_state (input A, E, output Y);
        parameter _TECHMAP_CONSTMSK_E_ = 0, _TECHMAP_CONSTVAL_E_ = 0;
        if (_TECHMAP_CONSTMSK_E_ && _TECHMAP_CONSTVAL_E_) assign Y = A;
        else wire _TECHMAP_FAIL_ = 1;
        endmodule
    }
}

# Maps one of Yosys's cells with a data pin, an enable and an output to the library's like.
proc synthesis::map_enabled_cell {kind type ports} {
    lassign [library::smallest $kind] cell data data_inverted enable enable_inverted output
    if {$cell eq ""} {
        return
    }
    lassign $ports D E Q
    design::replace_cells [list t:$type] "module \\$type (input $D, $E, output $Q);
        \\$cell _TECHMAP_REPLACE_ (.${data}([string repeat ~ $data_inverted]$D),
            .${enable}([string repeat ~ $enable_inverted]$E), .${output}($Q));
        endmodule"
    yosys techmap {t:$not}
}

# A register with a synchronous reset takes the clock when it is reset too.
proc synthesis::gate_clocks {} {
    set test_pins [lassign [library::smallest clock_gate] cell clock enable output]
    if {$cell eq ""} {
        error "the library has no clock gate that synthesis may use; leave clock_gating out"
    }
    yosys setattr -unset init
    yosys dfflegalize -cell {$_SDFFCE_????_} x {t:$_SDFFE_*}
    yosys dffunmap -srst-only
    yosys opt_merge
    yosys opt_clean
    yosys write_json clocks.json
    if {![hacoo::design_data clock-gates clocks.json]} {
        return
    }
    yosys design -reset
    yosys read_json clocks.json
    set tied [join [lmap pin $test_pins {string cat ", .${pin}(1'b0)"}] ""]
    foreach {type inversion} {{$__clock_gate_P} "" {$__clock_gate_N} ~} {
        design::replace_cells [list t:$type] "module \\$type (input C, E, output Y);
            \\$cell _TECHMAP_REPLACE_ (.${clock}(C), .${enable}(${inversion}E), .${output}(Y)$tied);
            endmodule"
    }
    yosys techmap {t:$not}
}

proc synthesis::map_storage {} {
    yosys setattr -unset init
    yosys dfflegalize -cell {$_DLATCH_P_} x {t:$_DLATCH*}
    map_enabled_cell latches {$_DLATCH_P_} {D E Q}
    map_enabled_cell three_state {$__three_state} {A E Y}
    if {[library::smallest registers] eq "" &&
        [dict size [dict filter [design::cell_types] key {$_*DFF*}]]} {
        error "the design has registers, and the libraries have no plain flip-flop that synthesis may\
               use; give all the standard-cell libraries of the corner, and check dont_use"
    }
    yosys dfflibmap -liberty [library::write_for_mapping]
}

# Gives what ABC prints.
proc synthesis::map_logic {script args} {
    hacoo::write_text map.abc [string map {; \n} $script]\n
    # With -nocleanup ABC works in this folder, not under a TMPDIR whose name it may not take.
    yosys tee -o map.log abc -nocleanup {*}$args -script $::design::here/map.abc
    hacoo::read_text map.log
}

proc synthesis::map_untimed {effort} {
    map_storage
    # ABC buffers its inputs, the registers' outputs among them, only if told what drives them.
    set driver [lindex [library::smallest buffer] 0]
    hacoo::write_text map.constr [expr {$driver eq "" ? "" : "set_driving_cell $driver\n"}]
    map_logic [dict get $::synthesis::scripts $effort] -liberty [library::write_for_mapping] \
        -constr $::design::here/map.constr
    finish
    # This netlist goes to layout tools, which give each port a net of its own.
    if {$driver ne ""} {
        yosys insbuf -buf {*}[library::smallest buffer]
    }
}

proc synthesis::describe_type {type} {
    switch -glob -- $type {
        {$__three_state} {return "a three-state driver"}
        {$_ALDFF*} {
            return "a register whose asynchronous reset loads a signal and not a constant (as it\
                    does when the `if` tests the reset for the wrong level)"
        }
        {$paramod*} {return "the black box [hierarchy::stem $type]"}
        {$pow} {return "a power whose exponent is not a small constant"}
        default {return $type}
    }
}

# Replaces constants by tie cells. A net that is an output goes by that name alone.
proc synthesis::finish {} {
    yosys setundef -zero
    yosys splitnets
    set aliases {o:* %a x:* %d}
    yosys setattr -unset keep {*}$aliases
    yosys rename -hide {*}$aliases
    yosys opt_clean -purge
    foreach {kind option} {tie1 -hicell tie0 -locell} {
        if {[set tie [library::smallest $kind]] ne ""} {
            yosys hilomap $option {*}$tie
        }
    }
    set left [dict filter [design::cell_types] key {$*}]
    if {[dict size $left]} {
        set kinds [lsort -unique [lmap type [dict keys $left] {describe_type $type}]]
        error "the library has no cell for [join $kinds {, }]; change the RTL, or read a library\
               that has such cells"
    }
}

# From the RTL to simple gates and named registers, in the current folder. Gives what lower::load
# does.
proc synthesis::prepare {call patterns is_timed} {
    set kept [expr {[dict get $call flatten] ? [hierarchy::named $patterns] :
                    [dict keys [dict remove $::hierarchy::modules $::design::top]]}]
    set lowered [lower::load $kept [expr {$is_timed ? "words" : "lowered"}]]
    foreach name [dict values [dict get $lowered names]] {
        names::keep_registers $name $patterns
    }
    if {$is_timed} {
        sums::cut
    }
    optimize
    dict for {module name} [dict get $lowered names] {
        names::give $module $name
    }
    if {[hacoo::value $call clock_gating 0]} {
        gate_clocks
    }
    if {$is_timed} {
        sums::note_surroundings
    }
    yosys read_liberty -lib -nooverwrite [library::write]
    return $lowered
}

proc synthesis::is_timed {call} {
    set given [dict keys [dict filter $call key sdc modes period_ns]]
    if {[llength $given] > 1} {
        hacoo::refuse "give only one of sdc, modes and period_ns"
    }
    set is_timed [expr {[llength $given] && [dict get $call meet_timing]}]
    if {$is_timed && ![hacoo::used::is_installed opensta]} {
        hacoo::refuse "synthesis to constraints needs OpenSTA, which was not found; install it, set\
                       HACOO_OPENSTA_BIN, or give meet_timing false" BACKEND_ERROR
    }
    return $is_timed
}

proc api_run_synthesis {call} {
    design::require
    if {![llength $library::paths]} {
        hacoo::refuse "no library is read; call api_read_liberty first" BACKEND_ERROR
    }
    set effort [dict get $call effort]
    set is_timed [synthesis::is_timed $call]
    set patterns [hierarchy::patterns [synthesis::sdc_files $call]]
    library::leave_out [hacoo::value $call dont_use]
    set timing {}
    hacoo::with_scratch folder {
        if {$is_timed} {
            timer::start $call $folder
        }
        try {
            cd $folder
            hacoo::progress "optimizing $design::top"
            set lowered [synthesis::prepare $call $patterns $is_timed]
            hacoo::progress "mapping to the library"
            if {$is_timed} {
                set timing [search::run $effort]
            } else {
                synthesis::map_untimed $effort
                set sums::hints ""
            }
        } finally {
            timer::stop
        }
    }
    set warnings [dict get $lowered warnings]
    set design::effort $effort
    set qor [design::qor]
    if {[dict get $qor latches]} {
        set warnings [linsert $warnings 0 "The netlist has [dict get $qor latches] latches."]
    }
    if {[set boxes [dict get $qor unmapped_cells]]} {
        set warnings [linsert $warnings 0 "The netlist has $boxes black boxes, of unknown area."]
    }
    if {[llength [dict get $lowered tied]]} {
        set qor [dict replace $qor verdict unknown reason [lindex [dict get $lowered tied] 0]]
        hacoo::text "unknown: [dict get $qor reason]"
    }
    dict replace $qor {*}$timing effort $effort area [dict get $qor cell_area] runs_total [incr design::runs] \
        warnings [lrange $warnings 0 9] warnings_total [llength $warnings]
}
