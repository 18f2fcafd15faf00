# Names in the netlist, as constraints that were written for the RTL expect them.

namespace eval names {}

# For each register of the current module, its cell and the bit of the RTL that it holds.
proc names::registers {} {
    set text [design::output dump {t:$_*DFF*} {t:$_DLATCH*} %u {%co:+[Q]}]
    foreach {-> options name} [regexp -all -inline -line {^ *wire (.*)\\(\S+)$} $text] {
        set declared($name) [string map {upto {upto 1} signed {}} $options]
    }
    set cell {cell \$_\S+ (\S+)\n(?: *connect \\[A-P][^\n]*\n| *connect \\[R-Z][^\n]*\n)*}
    set registers {}
    foreach {-> old signal index} [regexp -all -inline "$cell *connect \\\\Q \\\\(\\S+)(?: \\\[(\\d+))?" $text] {
        set width [hacoo::value $declared($signal) width 1]
        if {$index ne ""} {
            set index [expr {[dict exists $declared($signal) upto] ? $width - 1 - $index : $index}]
            append signal \[[expr {$index + [hacoo::value $declared($signal) offset 0]}]\]
        }
        lappend registers $old $signal
    }
    return $registers
}

# Yosys merges registers that hold the same value, so those that constraints name are protected.
proc names::keep_registers {name patterns} {
    set stems [lmap pattern [lsearch -all -inline $patterns *_reg*] {
        regexp {([^/]*)_reg} $pattern -> stem
        expr {[regexp {[A-Za-z]} $stem] ? "*$stem" : [continue]}
    }]
    yosys cd $name
    foreach signal [expr {[llength $stems] ? [design::names {t:$*dff*} {%co:+[Q]} w:* %i] : ""}] {
        if {1 in [lmap stem $stems {string match $stem [regsub {(\[\d+\])+$} $signal ""]}]} {
            yosys simplemap w:$signal {%ci:+[Q]}
            yosys setattr -set keep 1 w:$signal {%ci:+[Q]} c:* %i
        }
    }
    yosys cd ..
}

# A register is named after its signal, as u_count/value_reg[3], and an instance keeps its path. RTL
# often has a wire of such a name already, and Yosys dies of a clash.
proc names::give {module name} {
    yosys cd $name
    foreach existing [design::names w:* c:*] {
        set taken($existing) 1
    }
    foreach old [design::names c:* {c:$*} %d {t:$_*} %d] {
        set new [hierarchy::with_slashes $module $old]
        if {![info exists taken($new)]} {
            yosys rename \\$old \\$new
        }
    }
    foreach {old signal} [registers] {
        regexp {^(.*?)((?:\[-?\d+\])*)$} [hierarchy::with_slashes $module $signal] -> stem bits
        while {[info exists taken([append stem _reg]$bits)]} {}
        set taken($stem$bits) 1
        yosys rename $old \\$stem$bits
    }
    yosys cd ..
}
