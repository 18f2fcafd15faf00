# Maps the RTL to a netlist of library cells, with nothing in it that a timer would not read.

namespace eval synthesis {
    # ABC's script for each effort. Without buffers a wide fanout makes the timing meaningless.
    variable scripts {
        low {strash; map; topo; buffer -p -N 12}
        medium {strash; dch; map; topo; buffer -p -N 10}
        high {strash; dch; map -G 250; topo; buffer -p -N 10; upsize; dnsize}
    }
}

proc synthesis::sdc_patterns {call} {
    # One path, or a list of them.
    set sdc [hacoo::value $call sdc]
    set files [expr {[file isfile [hacoo::absolute $sdc]] ? [list $sdc] : $sdc}]
    hierarchy::patterns [lmap file $files {hacoo::absolute $file}]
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

proc synthesis::map {effort dont_use} {
    set liberty [library::write_for_mapping $dont_use]
    yosys read_liberty -lib -nooverwrite [library::write]
    yosys setattr -unset init
    yosys dfflegalize -cell {$_DLATCH_P_} x {t:$_DLATCH*}
    map_enabled_cell latches {$_DLATCH_P_} {D E Q}
    map_enabled_cell three_state {$__three_state} {A E Y}
    if {[library::smallest registers] eq "" &&
        [dict size [dict filter [design::cell_types] key {$_*DFF*}]]} {
        error "the design has registers, and the libraries have no plain flip-flop that synthesis may\
               use; give all the standard-cell libraries of the corner, and check dont_use"
    }
    yosys dfflibmap -liberty $liberty
    hacoo::write_text map.abc [string map {; \n} [dict get $::synthesis::scripts $effort]]\n
    # ABC buffers its inputs, the registers' outputs among them, only if told what drives them.
    set driver [lindex [library::smallest buffer] 0]
    hacoo::write_text map.constr [expr {$driver eq "" ? "" : "set_driving_cell $driver\n"}]
    # With -nocleanup ABC works in this folder, not under a TMPDIR whose name it may not take.
    yosys abc -nocleanup -liberty $liberty -constr $::design::here/map.constr \
        -script $::design::here/map.abc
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

# Replaces constants by tie cells, and the assignments between ports by buffers.
proc synthesis::finish {} {
    yosys setundef -zero
    yosys splitnets
    yosys opt_clean -purge
    foreach {kind option} {tie1 -hicell tie0 -locell} {
        if {[set tie [library::smallest $kind]] ne ""} {
            yosys hilomap $option {*}$tie
        }
    }
    if {[set buffer [library::smallest buffer]] ne ""} {
        yosys insbuf -buf {*}$buffer
    }
    set left [dict filter [design::cell_types] key {$*}]
    if {[dict size $left]} {
        set kinds [lsort -unique [lmap type [dict keys $left] {describe_type $type}]]
        error "the library has no cell for [join $kinds {, }]; change the RTL, or read a library\
               that has such cells"
    }
}

proc api_run_synthesis {call} {
    design::require
    if {![llength $library::paths]} {
        hacoo::refuse "no library is read; call api_read_liberty first" BACKEND_ERROR
    }
    set effort [dict get $call effort]
    hacoo::progress "optimizing $design::top"
    set patterns [synthesis::sdc_patterns $call]
    set lowered [lower::load [expr {[dict get $call flatten] ? [hierarchy::named $patterns] :
                                    [dict keys [dict remove $hierarchy::modules $design::top]]}]]
    set warnings [dict get $lowered warnings]
    foreach name [dict values [dict get $lowered names]] {
        names::keep_registers $name $patterns
    }
    synthesis::optimize
    dict for {module name} [dict get $lowered names] {
        names::give $module $name
    }
    hacoo::progress "mapping to the library"
    hacoo::with_scratch folder {
        cd $folder
        synthesis::map $effort [hacoo::value $call dont_use]
    }
    synthesis::finish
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
    dict replace $qor effort $effort area [dict get $qor cell_area] runs_total [incr design::runs] \
        warnings [lrange $warnings 0 9] warnings_total [llength $warnings]
}
