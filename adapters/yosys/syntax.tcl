# Where a simulator runs the RTL otherwise than the netlist can. Only a reader's syntax tree shows
# that, so each reader prints its own for hacoo-design. A finding is a sentence, called a gap.

namespace eval syntax {}

# slang's tree has no places, so this is the first line of the module that assigns the target.
proc syntax::locate {gap rtlil} {
    if {[dict exists $gap place]} {
        return [dict get $gap place]
    }
    dict with gap {}
    set literal {{name} {regsub -all {\W} $name {\\&}}}
    set header "attribute \\\\src \"(\[^\n\]*):(\\d+)\[\\d.-\]*\"\n(?:attribute \[^\n\]*\n)*"
    if {![regexp "${header}module \\\\[apply $literal $module]\[\$\n\]" $rtlil -> file line]} {
        return "module $module"
    }
    if {[info exists target] && [file isfile $file]} {
        set assignment "\\m[apply $literal $target]\\M(\\s*\\\[\[^=;\]*\\\]|\\.\\w+)*\\s*<?=(?!=)"
        set lines [split [hacoo::read_text $file] \n]
        set line [expr {max($line, [lsearch -regexp -start $line-1 $lines $assignment] + 1)}]
    }
    return [file normalize $file]:$line
}

proc syntax::sentences {found rtlil} {
    lmap gap [lrange [dict get $found gaps] 0 19] {
        string cat [locate $gap $rtlil] ": " [dict get $gap problem]
    }
}

proc syntax::print_slang {arguments folder} {
    hacoo::in_worker frontend::logged $folder/tree \
        [list yosys read_slang --ast-compilation-only --dump-ast {*}$arguments]
}

proc syntax::check_slang {rtlil folder} {
    sentences [hacoo::design_data slang-tree $folder/tree] $rtlil
}

proc syntax::Print_verilog {files sources} {
    yosys design -reset
    yosys design -reset-vlog
    frontend::parse_verilog $files $sources -ppdump -dump_ast1 -no_dump_ptr
}

# A two-state variable starts at 0, which read_verilog forgets. This marks those of the design.
proc syntax::mark_two_state {names} {
    foreach module [design::modules] {
        set own [dict keys [hacoo::value $names [hierarchy::stem $module]]]
        set selection [lmap name $own {list $module/$name $module/*.$name}]
        if {[llength $own]} {
            yosys setattr -set two_state 1 {*}[concat {*}$selection]
        }
    }
}

# For the current design, which read_verilog has made of the files.
proc syntax::check_verilog {files sources folder} {
    file delete $folder/tree
    hacoo::in_worker frontend::logged $folder/tree [list syntax::Print_verilog $files $sources]
    set found [hacoo::design_data verilog-tree $folder/tree $folder/rtl.il]
    mark_two_state [dict get $found two_state]
    sentences $found ""
}
