# Proves a netlist equivalent to the RTL. Clocks and resets become ordinary signals, so a register
# on the wrong edge is a difference too, and no names need to match but those of the ports.

namespace eval equivalence {}

# Turns each flip-flop that is reset to 1 into the inverse of one that is reset to 0, so that starting
# at 0 is starting in reset. A library's set or reset pin that is tied off must not count.
proc equivalence::start_in_reset {} {
    yosys setundef -zero -init
    yosys techmap
    yosys opt_expr -keepdc
    yosys opt_dff -nodffe -nosdff {t:$_DFFSR_*} {t:$_ALDFF_*}
    yosys setattr -unset init
    yosys dfflegalize -cell {$_DFF_??0_} x -cell {$_DFFE_??0?_} x {t:$_DFF_??1_} {t:$_DFFE_??1?_}
}

# Leaves only the top, as plain gates on one global clock, in the saved design `side`. Returns why
# that cannot be done, if so.
proc equivalence::model {side in_reset} {
    yosys read_liberty -overwrite [library::write_models]
    yosys hierarchy -top $::design::top
    yosys proc
    lower::flatten {}
    foreach cell [hacoo::fill_cells] {
        yosys delete t:$cell
    }
    yosys deminout
    yosys tribuf
    yosys memory_collect
    yosys memory_map
    yosys setattr -unset init
    set opaque [lsearch -all -inline -regexp [dict keys [design::cell_types]] {^[^$]|^\$tribuf}]
    if {[llength $opaque]} {
        return "the prover has no model of [join $opaque {, }]"
    }
    if {[regexp {multiple conflicting drivers[^\n]*[^:\n]} [design::output check] conflict]} {
        return "the netlist has $conflict"
    }
    # Names and attributes only slow the passes below.
    yosys rename -hide
    yosys setattr -unset src -unset hdlname
    # A floating net may take any value, so it cannot pass for the right one.
    yosys setundef -undriven -anyseq
    yosys opt_clean -purge
    if {$in_reset} {
        start_in_reset
    }
    yosys setundef -zero -init
    yosys clk2fflogic
    yosys techmap
    yosys setundef -zero
    yosys opt_clean -purge
    if {[string match "*found logic loop*" [design::output check]]} {
        return "the design has a combinational loop"
    }
    yosys rename -top $side
    yosys design -stash $side
    return
}

proc equivalence::prove {netlist timeout in_reset} {
    yosys design -save synthesized
    set lowered [lower::load [hacoo::value $::lower::result asked]]
    if {[llength [dict get $lowered floating]]} {
        return [list unknown "the prover has no model of the z that can reach\
                              [lindex [dict get $lowered floating] 0]"]
    }
    hacoo::with_scratch folder {
        cd $folder
        if {[set obstacle [model gold $in_reset]] ne ""} {
            return [list unknown $obstacle]
        }
        if {$netlist eq ""} {
            yosys design -load synthesized
        } else {
            yosys design -reset-vlog
            set file [lindex [sources::readable [list files [list $netlist] includes {}] $folder] 0]
            yosys read_verilog -nodpi [sources::literal_path $file]
        }
        if {[set obstacle [model gate $in_reset]] ne ""} {
            return [list unknown $obstacle]
        }
        set outcome [compare $timeout]
    }
    set doubt [expr {[lindex $outcome 0] eq "pass" ? [doubt] : ""}]
    expr {$doubt eq "" ? $outcome : [list unknown $doubt]}
}

# Both sides are built on one reading of the RTL. This says where a simulator's differs from it.
proc equivalence::doubt {} {
    foreach gap [concat [dict get $::lower::result tied] $::lower::gaps] {
        return $gap
    }
    yosys design -load lowered
    if {[llength [set registers [lower::only_initialized]]]} {
        return "[llength $registers] registers, such as [join [lrange $registers 0 2] {, }], have an\
                initial value and no reset, and silicon will not start with it; reset them, or put\
                the value under `ifndef SYNTHESIS"
    }
}

proc equivalence::compare {timeout} {
    yosys design -copy-from gold gold
    yosys design -copy-from gate gate
    if {[regexp {\m0 objects} [design::output select -count gold/o:*]]} {
        return {unknown "the design has no outputs to compare"}
    }
    yosys miter -equiv -flatten gold gate miter
    yosys hierarchy -top miter
    yosys techmap
    yosys aigmap
    yosys write_aiger -zinit miter.aig
    # Merging the registers that are provably equal usually leaves nothing to do. Of the provers,
    # dprove takes only a circuit with registers, and iprove only one without.
    set deadline [expr {[clock seconds] + $timeout}]
    set report [abc $deadline "read miter.aig; strash; scleanup; &get; &scorr; &put; lcorr -n;\
                               &get; &scorr; &put; scleanup; write_aiger miter.aig; print_stats"]
    if {[regexp {lat = *(\d+)} $report -> registers]} {
        set prover [expr {$registers ? "dprove -r -m -T $timeout" : "iprove"}]
        set report [abc $deadline "read miter.aig; $prover; print_status"]
    }
    switch -regexp -- $report {
        {\mStatus = 1\M} {list pass "proven for every sequence of inputs"}
        {\mStatus = 0\M} {list fail "an output differs for some sequence of inputs"}
        default {list unknown "neither proven nor refuted within $timeout s; raise timeout_sec"}
    }
}

proc equivalence::abc {deadline script} {
    set timeout [expr {max(1, $deadline - [clock seconds])}]
    set program [file dirname [file readlink /proc/self/exe]]/yosys-abc
    catch {exec timeout --foreground $timeout $program -s -c $script 2>@1} report options
    puts $report
    set failure [hacoo::value $options -errorcode]
    if {[dict get $options -code] && [lindex $failure 2] ne "124"} {
        error "ABC failed: $report"
    }
    return $report
}

proc api_check_equivalence {call} {
    design::require
    set netlist [lindex [hacoo::paths_of $call] 0]
    if {$netlist eq ""} {
        design::require_mapped
    } elseif {![llength $library::paths]} {
        hacoo::refuse "no library is read; call api_read_liberty first" BACKEND_ERROR
    }
    set timeout [dict get $call timeout_sec]
    lassign [hacoo::in_worker equivalence::prove $netlist $timeout 0] verdict reason
    # Where a library has no flip-flop that can be set, one is stored inverted, and 0 is another state.
    if {$verdict eq "fail"} {
        lassign [hacoo::in_worker equivalence::prove $netlist $timeout 1] verdict reason
    }
    hacoo::text "equivalence $verdict: $reason"
    dict create verdict $verdict reason $reason top $design::top
}
