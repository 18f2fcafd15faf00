# Yosys reads `always @(a or b)` as `always @*`. Where the list leaves a signal out, a simulator and
# the netlist differ, and only Yosys's syntax tree still shows it.

namespace eval sensitivity {}

proc sensitivity::has_list {file} {
    foreach {-> events} [regexp -all -inline {\malways\s*@\s*\(([^)]*)} [hacoo::read_text $file]] {
        if {![regexp {\m(pos|neg)edge\M|^\s*\*} $events]} {
            return 1
        }
    }
    return 0
}

proc sensitivity::parse {files sources} {
    yosys design -reset
    yosys design -reset-vlog
    frontend::parse_verilog $files $sources -dump_ast1
}

# By module: its `signals`, and by the place of each block, the names that it has `listed`, `read`
# and `set`, and those that it reads `early`, before a blocking assignment has set them.
proc sensitivity::scan {tree} {
    set modules {}
    set line {^( *)AST_(\w+) <(.*:\d+)[-.\d]*>(?: \[0x\w+\])?(?: str='[^\\']*\\([^']*))?}
    lassign {0 0} target loop_depth assignment deferred
    foreach {-> indent kind place name} [regexp -all -inline -line $line $tree] {
        set depth [string length $indent]
        set parent [hacoo::value [array get open] [expr {$depth - 2}]]
        set open($depth) $kind
        # A loop may read what its last round has set.
        if {$depth <= $loop_depth || !$loop_depth} {
            set loop_depth [expr {$kind in {FOR WHILE REPEAT} ? $depth : 0}]
        }
        if {$kind eq "MODULE"} {
            lassign [list $name 0] module block_depth
        } elseif {$depth <= $block_depth || !$block_depth} {
            lassign [list [expr {$kind eq "ALWAYS" ? $depth : 0}] $place] block_depth block
            if {$kind in {WIRE MEMORY} && $parent ni {FUNCTION TASK}} {
                dict set modules $module signals $name 1
            }
        } elseif {$kind in {IDENTIFIER WIRE}} {
            set use [expr {$parent eq "EDGE" ? "listed" :
                           $target || $kind eq "WIRE" || $left_depth == $depth ? "set" : "read"}]
            dict set modules $module blocks $block $use $name 1
            if {$use eq "set" && $assignment ne "ASSIGN_LE" || $kind eq "WIRE"} {
                set is_assigned($block,$name) 1
            } elseif {$use eq "set"} {
                set deferred $name
            } elseif {$use eq "read" && !$loop_depth && $name ne $deferred &&
                      ![info exists is_assigned($block,$name)]} {
                dict set modules $module blocks $block early $name 1
            }
        }
        # What is assigned comes first, alone or in a concatenation.
        if {$target && $kind eq "CONCAT"} {
            set left_depth [expr {$depth + 2}]
        } elseif {![info exists left_depth] || $depth < $left_depth} {
            set left_depth 0
        }
        if {[set target [string match ASSIGN_* $kind]]} {
            lassign $kind assignment deferred
        }
    }
    return $modules
}

# A sentence for each block of the design that reads a signal which is not in its list.
proc sensitivity::gaps {sources files folder} {
    set listing [lmap file $files {expr {[has_list $file] ? $file : [continue]}}]
    if {![llength $listing]} {
        return
    }
    set readable [sources::readable $sources $folder]
    if {[catch {frontend::quietly tree sensitivity::parse $readable $sources}]} {
        return [list "[lindex $listing 0] has a list of events that cannot be checked; write\
                      always_comb or always @*"]
    }
    set used [lmap module [dict keys $::hierarchy::modules] {hierarchy::stem $module}]
    set gaps {}
    dict for {module found} [scan $tree] {
        dict for {place uses} [expr {$module in $used ? [hacoo::value $found blocks] : ""}] {
            set missing [lmap name [dict keys [hacoo::value $uses read]] {
                if {![dict exists $found signals $name] || [dict exists $uses set $name] ||
                    [dict exists $uses listed $name]} continue
                set name
            }]
            if {[dict exists $uses listed] && [llength $missing]} {
                lappend gaps "$place: the list of events lacks [join $missing {, }], so a simulator\
                              does not run the block when the netlist does; write always @*"
            }
            foreach name [dict keys [hacoo::value $uses early]] {
                if {![dict exists $uses listed] || ![dict exists $uses set $name] ||
                    [dict exists $uses listed $name]} continue
                lappend gaps "$place: the block reads $name before it has set it, so a simulator\
                              takes the old value and the netlist the new; set it first, with ="
            }
        }
    }
    return $gaps
}
