# Logic follows every signal that it reads. A simulator follows only those in a block's list, and does
# not look into the functions that it calls. Only Yosys's syntax tree still shows where they differ.

namespace eval sensitivity {}

proc sensitivity::has_list {file} {
    foreach {-> events} [regexp -all -inline {\malways\s*@\s*\(([^)]*)} [hacoo::read_text $file]] {
        if {![regexp {\m(pos|neg)edge\M|^\s*\*} $events]} {
            return 1
        }
    }
    return 0
}

proc sensitivity::has_function {file} {
    regexp {\mendfunction\M} [hacoo::read_text $file]
}

proc sensitivity::parse {files sources} {
    yosys design -reset
    yosys design -reset-vlog
    frontend::parse_verilog $files $sources -dump_ast1
}

# By module: its `signals`, and by the place of each block, the names that it has `listed`, `read`
# and `set`, and those that it reads `early`, before a blocking assignment has set them. A block may
# also be an assignment, or a function by its name. It has `calls`, and may be `exempt`.
proc sensitivity::scan {tree} {
    set modules {}
    set line {^( *)AST_(\w+) <(.*:\d+)[-.\d]*>(?: \[0x\w+\])?(?: str='[^\\']*\\([^']*))?}
    lassign {0 0} target loop_depth assignment deferred
    set tree [string map {"ATTR \\always_comb:" "AST_COMB <:0>"} $tree]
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
            set block_depth [expr {$kind in {ALWAYS ASSIGN FUNCTION} ? $depth : 0}]
            set block [expr {$kind eq "FUNCTION" ? $name : $place}]
            if {$kind in {WIRE MEMORY} && $parent ni {FUNCTION TASK}} {
                dict set modules $module signals $name 1
            }
        } elseif {$kind eq "FCALL"} {
            dict set modules $module blocks $block calls $name 1
        } elseif {$kind in {POSEDGE NEGEDGE COMB}} {
            dict set modules $module blocks $block exempt 1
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
        if {[set target [string match ASSIGN* $kind]]} {
            lassign $kind assignment deferred
        }
    }
    return $modules
}

# The module's signals that the functions which a block calls read behind its back.
proc sensitivity::hidden_reads {found uses} {
    set hidden {}
    set functions [dict keys [hacoo::value $uses calls]]
    for {set i 0} {$i < [llength $functions]} {incr i} {
        set body [hacoo::value [dict get $found blocks] [lindex $functions $i]]
        foreach name [dict keys [hacoo::value $body read]] {
            if {[dict exists $found signals $name] && ![dict exists $body set $name] &&
                ![dict exists $uses set $name] &&
                ![dict exists $uses [expr {[dict exists $uses listed] ? "listed" : "read"}] $name]} {
                dict set hidden $name 1
            }
        }
        foreach called [dict keys [hacoo::value $body calls]] {
            if {$called ni $functions} {
                lappend functions $called
            }
        }
    }
    dict keys $hidden
}

# A sentence for each block of the design that reads a signal which is not in its list.
proc sensitivity::gaps {sources files folder} {
    set listing [lmap file $files {expr {[has_list $file] ? $file : [continue]}}]
    set drops_sign [expr {1 in [lmap file $files {signed_index::is_possible $file}]}]
    if {![llength $listing] && !$drops_sign && 1 ni [lmap file $files {has_function $file}]} {
        return
    }
    set readable [sources::readable $sources $folder]
    if {[catch {frontend::quietly tree sensitivity::parse $readable $sources}]} {
        return [lmap file [lrange $listing 0 0] {
            string cat "$file has a list of events that cannot be checked; write always_comb"
        }]
    }
    set used [lmap module [dict keys $::hierarchy::modules] {hierarchy::stem $module}]
    set gaps [expr {$drops_sign ? [signed_index::gaps $tree $used] : ""}]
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
            if {[string match *:* $place] && ![dict exists $uses exempt] &&
                [llength [set hidden [hidden_reads $found $uses]]]} {
                lappend gaps "$place: a function reads [join $hidden {, }], and a simulator does not\
                              call it again when that changes; pass it as an argument"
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
