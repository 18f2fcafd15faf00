# The equivalence proof. Yosys only hands over the designs: hacoo-design compares them, with ABC
# (src/equivalence/proof.h). All but the method itself works in a fork, in a scratch folder.

namespace eval equivalence {}

proc equivalence::write_flat_json {side} {
    yosys hierarchy -purge_lib -top $::design::top
    if {[llength [design::modules]] > 1} {
        lower::flatten {}
    }
    yosys setattr -unset src c:*
    yosys write_json $side.json
    list ${side}_json $side.json
}

# For a file that is more than cells and wires.
proc equivalence::elaborate {side path} {
    yosys design -reset
    yosys design -reset-vlog
    yosys read_verilog -nodpi [sources::literal_path [sources::readable_file $path [pwd]]]
    yosys read_liberty -lib -overwrite [library::write]
    yosys hierarchy -top $::design::top
    yosys proc
    yosys tribuf
    yosys memory_collect
    yosys memory_map
    write_flat_json $side
}

# `settings` are those of the command, in src/design_cli/equivalence.c.
proc equivalence::compare {call settings seconds} {
    set words [dict values [dict map {name value} $settings {string cat $name = $value}]]
    foreach kind {hold reset} {
        dict for {port level} [hacoo::value $call $kind] {
            lappend words $kind=$port=$level
        }
    }
    lappend words {*}[lmap cell [hacoo::fill_cells] {string cat ignore= $cell}] seconds=$seconds \
        abc=[file dirname [file readlink /proc/self/exe]]/yosys-abc cores=[hacoo::os::cores]
    try {
        set result [hacoo::design_data_with_progress --top=$::design::top \
                        {*}[hacoo::design_options --set $words] equivalence [library::view copy]]
    } trap CHILDSTATUS message {
        hacoo::refuse $message BACKEND_ERROR
    }
    if {![dict exists $result unreadable]} {
        return $result
    }
    set side [dict get $result unreadable]
    set elaborated [elaborate $side [dict get $settings $side]]
    compare $call [dict merge [dict remove $settings $side] $elaborated] $seconds
}

# The folder of synthesis's hints for a netlist: beside it, or else those of the last synthesis, whose
# sums an optimizer or an ECO leaves as they are.
proc equivalence::hints_for {netlist} {
    set files [list $netlist.hints/cut.json $netlist.hints/trees.json]
    if {0 in [lmap file $files {file isfile $file}]} {
        lmap file $files {hacoo::searched $file}
        return $::sums::hints
    }
    lmap file $files {hacoo::reads $file}
    return $netlist.hints
}

proc equivalence::with_stage {call stage settings seconds} {
    lower::load_with_x [dict get $::lower::result asked] $stage
    compare $call [dict merge $settings [write_flat_json reference]] $seconds
}

# Hints lead from the RTL's operators. They may be those of another netlist, so some time is kept for
# the adder trees of a synthesis that leaves none.
proc equivalence::with_stages {call netlist} {
    set deadline [expr {[clock seconds] + [set seconds [dict get $call timeout_sec]]}]
    if {[set hints [hints_for $netlist]] ne ""} {
        set result [with_stage $call words [list netlist $netlist hints $hints] [expr {$seconds * 0.7}]]
        set seconds [expr {max(1, $deadline - [clock seconds])}]
    }
    if {$hints eq "" || [hacoo::value $result timed_out 0]} {
        set plain [with_stage $call lowered [list netlist $netlist] $seconds]
        if {$hints eq "" || ![hacoo::value $plain timed_out 0]} {
            set result $plain
        }
    }
    return $result
}

proc equivalence::with_rtl {call netlist} {
    if {$::lower::result eq ""} {
        lower::load_with_x {} lowered
    }
    set doubt [hacoo::meanwhile lower::doubt {set result [with_stages $call $netlist]}]
    if {[llength [set ports [dict get $::lower::result floating]]]} {
        set doubt "the prover has no model of the z that a register may pass to [lindex $ports 0]"
    } elseif {[dict get $result verdict] ne "pass" || $doubt eq ""} {
        return $result
    }
    dict remove [dict replace $result verdict unknown reason $doubt] counterexample
}

proc equivalence::prove {call top netlist reference testbench} {
    hacoo::with_scratch folder {
        cd $folder
        if {$netlist eq ""} {
            design::write_netlist [set netlist $folder/synthesized.v]
        }
        set ::design::top $top
        if {$reference eq ""} {
            set result [with_rtl $call $netlist]
        } else {
            set result [compare $call [list reference $reference netlist $netlist] \
                            [dict get $call timeout_sec]]
        }
        if {[dict exists $result counterexample]} {
            hacoo::write_text $testbench [hacoo::read_text counterexample.v]
            dict set result counterexample testbench $testbench
        }
    }
    dict remove $result timed_out
}

proc api_check_equivalence {call} {
    set netlist [lindex [hacoo::paths_of $call] 0]
    set reference [lmap path [dict values [dict filter $call key reference]] {hacoo::absolute $path}]
    set top [hacoo::value $call top $design::top]
    if {$reference eq ""} {
        design::require
    } elseif {$top eq ""} {
        hacoo::refuse "give top, the module of the two netlists that is to be compared"
    }
    if {$netlist eq ""} {
        design::require_mapped
    } elseif {![llength $library::paths]} {
        hacoo::refuse "no library is read; call api_read_liberty first" BACKEND_ERROR
    }
    if {$top ne $design::top && ($netlist eq "" || $reference eq "")} {
        hacoo::refuse "the loaded design's top is $design::top; another needs path and reference"
    }
    load::identifier module $top
    set testbench [hacoo::absolute [hacoo::value $call testbench ${top}_counterexample.v]]
    set result [hacoo::in_worker equivalence::prove $call $top $netlist [lindex $reference 0] $testbench]
    if {[dict exists $result counterexample]} {
        hacoo::artifact testbench $testbench
    }
    hacoo::text [join [list "equivalence [dict get $result verdict]: [dict get $result reason]" \
                           {*}[dict get $result assumptions]] "\nassumed: "]
    dict replace $result top $top
}
