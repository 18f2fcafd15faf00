# A simulator ignores a write to a negative index. Yosys drops the sign of a memory's address, and
# so may write another word.

namespace eval signed_index {}

proc signed_index::is_possible {file} {
    set text [hacoo::read_text $file]
    expr {[string first signed $text] >= 0 && [regexp {\]\s*\w+\s*\[[^]\[]*\]\s*[;,]} $text]}
}

# A sentence for each such write in the syntax tree of the `used` modules. An integer is too wide to
# wrap round.
proc signed_index::gaps {tree used} {
    set node {[^\n]*\n *AST_}
    set write "ASSIGN_(?:LE|EQ) ${node}IDENTIFIER <(\[^\n\]*:\\d+)\[-.\\d\]*>\[^\n'\]*'(\[^'\]*)'"
    append write "${node}(?:MULTIRANGE ${node})?RANGE ${node}(?:(?:ADD|SUB) ${node})*"
    append write "(?:TO_SIGNED|IDENTIFIER \[^\n'\]*'(\[^'\]*)')"
    set gaps {}
    foreach module [lrange [split [string map {AST_MODULE \0} $tree] \0] 1 end] {
        if {![regexp {\\([^']*)'} $module -> name] || $name ni $used} continue
        set memories [regexp -all -inline -line {AST_MEMORY .* str='([^']*)'} $module]
        set signed [regexp -all -inline -line {AST_WIRE .* str='([^']*)'.* signed(?! range=\[31)} $module]
        foreach {-> place memory index} [regexp -all -inline $write $module] {
            if {$memory in $memories && ($index eq "" || $index in $signed)} {
                lappend gaps "$place: the address is signed, and where it is negative the netlist\
                              may write a word and a simulator none; make it unsigned"
            }
        }
    }
    return $gaps
}
