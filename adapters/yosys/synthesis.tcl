# Maps the RTL to a flat netlist of library cells, with nothing in it that a timer would not read.

namespace eval synthesis {
    # ABC's script for each effort. Without buffers a wide fanout makes the timing meaningless.
    variable scripts {
        low {strash; map; topo; buffer -p -N 12}
        medium {strash; dch; map; topo; buffer -p -N 10}
        high {strash; dch; map -G 250; topo; buffer -p -N 10; upsize; dnsize}
    }
}

# Gives the RTL the one meaning that synthesis and proof then share: flat, x as 0, overlapping
# cases as OR, and no initial values, which silicon does not have. Multipliers get their adder trees
# here too, because no prover can match two different ones. Returns the warnings.
proc synthesis::lower_rtl {} {
    yosys setattr -mod -unset keep_hierarchy
    yosys setattr -unset keep_hierarchy
    yosys flatten -wb
    yosys chformal -remove
    yosys tribuf -logic
    yosys opt_clean
    set problems [design::output check]
    set undefined {^  connect \\(.*) \d+'[01]*[xz]}
    foreach {-> port} [regexp -all -inline -line $undefined [design::output dump o:*]] {
        append problems "Warning: The output $port is x or z, and will be driven with 0.\n"
    }
    yosys memory -nordff
    if {[regexp {[1-9]\d* objects} [design::output select -count a:init]]} {
        append problems "Warning: Initial values of registers are ignored; use a reset.\n"
    }
    yosys setattr -unset init
    yosys techmap {t:$pmux}
    yosys chtype -map {$shiftx} {$shift}
    yosys setundef -zero -undriven -init
    yosys opt_expr {t:$mul}
    yosys wreduce {t:$mul}
    yosys alumacc {t:$mul}
    yosys maccmap
    dict values [regexp -all -inline -line {^Warning: (.*)$} $problems]
}

# Makes the lowered RTL the current design. Lowering twice could give two trees, so it is kept.
proc synthesis::load_lowered {} {
    variable warnings
    if {![info exists warnings]} {
        yosys design -load rtl
        set warnings [lower_rtl]
        yosys design -save lowered
    }
    yosys design -load lowered
    return $warnings
}

# Names each register after its signal, as count_reg[3], which is what constraints expect. RTL often
# has a wire of that name already, and Yosys dies of a clash, so they first get an unlikely name.
proc synthesis::name_registers {} {
    yosys rename -wire -suffix #register {t:$_*DFF*} {t:$_DLATCH*}
    set names [design::output select -list]
    foreach {-> name} [regexp -all -inline -line {^[^/\n]*/(.*)$} $names] {
        set taken($name) 1
    }
    yosys cd $::design::top
    foreach old [lsort [array names taken *#register]] {
        regexp {^(.*?)(\[\d+\])?#register$} $old -> signal bit
        while {[info exists taken([append signal _reg]$bit)]} {}
        set taken($signal$bit) 1
        yosys rename \\$old \\$signal$bit
    }
    yosys cd ..
}

# Maps one of Yosys's cells with a data pin, an enable and an output to the library's like.
proc synthesis::map_enabled_cell {kind type ports} {
    lassign [library::smallest $kind] cell data data_inverted enable enable_inverted output
    if {$cell eq ""} {
        return
    }
    lassign $ports D E Q
    hacoo::write_text $kind.v "module \\$type (input $D, $E, output $Q);
        \\$cell _TECHMAP_REPLACE_ (.${data}([string repeat ~ $data_inverted]$D),
            .${enable}([string repeat ~ $enable_inverted]$E), .${output}($Q));
        endmodule\n"
    yosys techmap -map $kind.v -map +/techmap.v t:$type
    yosys techmap {t:$not}
}

proc synthesis::map {effort} {
    set liberty [library::write_for_mapping]
    yosys read_liberty -lib -nooverwrite [library::write]
    yosys setattr -unset init
    yosys dfflegalize -cell {$_DLATCH_P_} x {t:$_DLATCH*}
    map_enabled_cell latches {$_DLATCH_P_} {D E Q}
    map_enabled_cell three_state {$_TBUF_} {A E Y}
    yosys dfflibmap -liberty $liberty
    hacoo::write_text map.abc [string map {; \n} [dict get $::synthesis::scripts $effort]]\n
    # ABC buffers its inputs, the registers' outputs among them, only if told what drives them.
    set driver [lindex [library::smallest buffer] 0]
    hacoo::write_text map.constr [expr {$driver eq "" ? "" : "set_driving_cell $driver\n"}]
    # With -nocleanup ABC works in this folder, not under a TMPDIR whose name it may not take.
    yosys abc -nocleanup -liberty $liberty -constr $::design::here/map.constr \
        -script $::design::here/map.abc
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
        error "the library has no cell for [join [dict keys $left] {, }]; change the RTL, or read a\
               library that has such cells"
    }
}

proc api_run_synthesis {call} {
    design::require
    if {![llength $library::paths]} {
        hacoo::refuse "no library is read; call api_read_liberty first" BACKEND_ERROR
    }
    set effort [dict get $call effort]
    hacoo::progress "optimizing $design::top"
    set warnings [synthesis::load_lowered]
    if {[set conflict [lsearch -inline $warnings "multiple conflicting drivers*"]] ne ""} {
        error "the design has [string trimright $conflict :]"
    }
    # Recoding a state machine would change what its registers mean at power-up.
    yosys synth -top $design::top -flatten -nofsm -noabc
    synthesis::name_registers
    hacoo::progress "mapping to the library"
    hacoo::with_scratch folder {
        cd $folder
        synthesis::map $effort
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
    dict replace $qor effort $effort area [dict get $qor cell_area] runs_total [incr design::runs] \
        warnings [lrange $warnings 0 9] warnings_total [llength $warnings]
}
