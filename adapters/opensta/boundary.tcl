# Tells the optimizer what the constraints of one mode come to. It is not given the constraints,
# but the arrivals and slacks that the tool finds where paths start and end, so that their meaning
# stays the tool's. Only ever run in a fork.

namespace eval boundary {
    # For each tag that has been met, its corner's number and its class; or nothing, to leave it out.
    variable tags
    variable classes
}

proc boundary::number {corner} {
    lsearch -exact $::libraries::corners $corner
}

# Paths are of one class if they have the same clock edge and have met the same exceptions.
proc boundary::read_tag {tag type corners} {
    variable classes
    lassign [timer::split_tag $tag] corner rest
    regexp {^(unclocked|\S+ \S)( \()?} $rest -> clock is_clock
    # As in the sign-off, a bare period says nothing of hold from the inputs.
    if {$corner ni $corners || $is_clock ne "" ||
        ($type eq "min" && $::clocks::bare_period && [string match "* input *" $rest])} {
        return
    }
    set exceptions [lindex [regexp -inline { (?:False|Multicycle|PathDelay)\M.*} $rest] 0]
    foreach name [list $clock $exceptions] {
        if {![info exists classes($name)]} {
            set classes($name) [expr {$name eq "" ? "" : [array size classes]}]
        }
    }
    list [number $corner] $classes($clock)/$classes($exceptions)
}

proc boundary::write_paths {out keyword pins corners} {
    variable tags
    foreach function {tag arrival slack} {
        set $function ${::timer::path}_$function
    }
    foreach {pin place} $pins {
        foreach vertex [sta::Pin_vertices $pin] {
            foreach edge {rise fall rise fall} type {max max min min} {
                set paths [sta::Vertex_path_iterator $vertex $edge $type]
                while {[sta::VertexPathIterator_has_next $paths]} {
                    set path [sta::VertexPathIterator_next $paths]
                    if {![info exists tags([set text [$tag $path]])]} {
                        set tags($text) [read_tag $text $type $corners]
                    }
                    if {$tags($text) eq ""} continue
                    lassign $tags($text) corner class
                    set line "$keyword $corner $place $type $edge $class [$arrival $path]"
                    if {$keyword eq "end" && abs([set seconds [$slack $path]]) < 1e6} {
                        append line " " $seconds
                    }
                    chan puts $out $line
                }
                sta::VertexPathIterator_finish $paths
            }
        }
    }
}

proc boundary::write_clocks {out} {
    foreach clock [sta::all_clocks] {
        set slew [expr {[$clock is_propagated] ? "" : [sta::Clock_slew $clock rise max]}]
        foreach pin [$clock sources] {
            chan puts $out "clock * [problem::net_of $pin] $slew"
        }
    }
}

proc boundary::seconds {words option} {
    sta::time_ui_sta [lindex [concat [constraints::option $words $option] 0] 0]
}

proc boundary::write_ports {out text corners} {
    set drives {}
    foreach words [constraints::uses $text set_drive] {
        set ohms [sta::resistance_ui_sta [lindex $words end-1]]
        dict set drives [lindex $words end] "0 0 $ohms"
    }
    foreach words [constraints::uses $text set_driving_cell] {
        if {"-min" in $words} continue
        dict set drives [lindex $words end] \
            "[seconds $words -input_transition_rise] [seconds $words -input_transition_fall] 0\
             [constraints::option $words -lib_cell] [constraints::option $words -pin]"
    }
    foreach pin [names::ports] {
        if {[$pin term] eq "NULL" || [set net [problem::net_of $pin]] eq "NULL"} continue
        foreach corner $corners {
            chan puts $out "load [number $corner] $net [timer::net_load capacitance $net $corner]"
            if {[sta::pin_direction $pin] eq "output"} continue
            set vertex [lindex [$pin vertices] end]
            set slews [lmap edge {rise fall} {timer::slew $vertex $edge max $corner}]
            chan puts $out "drive [number $corner] $pin - [hacoo::value $drives $pin "$slews 0"]"
        }
    }
}

# With parasitics, a net that gained or lost a pin would lose them and look faster than it is.
proc boundary::write_parasitics {out corners} {
    chan puts $out "freeze *"
    dict for {driver net} [spef::wired_nets] {
        set wires [lmap edge [design::edges_from $driver] {
            if {[$edge role] ne "wire"} continue
            list $edge [lindex [timer::arcs $edge] 0] [problem::pin [$edge to_pin]]
        }]
        foreach corner $corners {
            set number [number $corner]
            chan puts $out "wired $number [problem::net $net]\
                            [timer::net_load capacitance $net $corner]"
            foreach wire $wires {
                lassign $wire edge arc pin
                chan puts $out "wire $number $pin [$edge arc_delay $arc [timer::corner $corner] max]"
            }
        }
    }
}

proc boundary::write_limits {out text} {
    foreach check {max_fanout max_capacitance} {
        dict for {object limit} [hacoo::value $::rules::limits $check] {
            set net [expr {[string match *_p_Pin $object] ? [problem::net_of $object] : "*"}]
            chan puts $out "limit $net $check $limit"
        }
    }
    foreach line [constraints::lines $text set_max_transition] {
        if {[regexp {^\S+ (?:-\w+ +)*([\d.e+-]+) } $line -> limit] && ![regexp {clock_path} $line]} {
            set pins [concat [named $line ports] [named $line pins]]
            foreach net [expr {[llength $pins] ? [lmap pin $pins {problem::net_of $pin}] : "*"}] {
                chan puts $out "limit $net max_transition [sta::time_ui_sta $limit]"
            }
        }
    }
}

proc boundary::write_derates {out text} {
    set derates {early 1 late 1}
    foreach line [constraints::lines $text set_timing_derate] {
        if {![regexp {\[|-(clock|net_delay|cell_check)} $line] &&
            [regexp -- {-(early|late) } $line -> side]} {
            dict set derates $side [lindex $line end]
        }
    }
    chan puts $out "derate * [dict values $derates]"
}

# What the constraints in `text` name with one of the queries, such as get_pins.
proc boundary::named {text query} {
    set kind [dict get {ports pin pins pin cells instance nets net} $query]
    set found [regexp -all -inline "\\\[get_$query \\\{(\[^\\\}\]*)\\\}" $text]
    set names [lsort -unique [lmap {-> name} $found {set name}]]
    design::without [concat {*}[lmap name $names {constraints::objects $kind $name}]] NULL
}

proc boundary::is_timed {pin} {
    foreach vertex [$pin vertices] {
        foreach type {max min} {
            if {[timing::vertex_slack $vertex {rise fall} $type] ne ""} {
                return 1
            }
        }
    }
    return 0
}

# A constraint must go on meaning what it meant, so what it names stays. A register keeps its pins
# when it is resized, but not its disabled arcs.
proc boundary::write_named {out text corners} {
    set instances [named $text cells]
    set nets [named $text nets]
    foreach pin [named $text pins] {
        lappend {*}[expr {[$pin is_hierarchical] ? [list nets [$pin net]] : [list instances [$pin instance]]}]
    }
    foreach {-> cell} [regexp -all -inline {\[get_lib_\w+ \{[^/\}]*/([^/\}]*)} $text] {
        chan puts $out "forbid $cell"
        lappend instances {*}[hacoo::value [design::instances_by_cell] $cell]
    }
    set registers [concat {*}[lmap {pin place} $::problem::starts {list [lindex [split $place] 0] 1}]]
    set disabled [join [constraints::lines $text set_disable_timing]]
    set registers [dict remove $registers {*}[named $disabled cells]]
    set suspects {}
    foreach instance [design::unique $instances] {
        if {![$instance is_leaf] || [dict exists $registers $instance]} continue
        chan puts $out "restrict $instance cell_fixed"
        lappend suspects {*}[design::signal_pins $instance]
    }
    foreach net [design::without $nets NULL] {
        chan puts $out "freeze [problem::net $net]"
        foreach corner $corners {
            chan puts $out "wired [number $corner] [problem::net $net]\
                            [timer::net_load capacitance $net $corner]"
        }
        lappend suspects {*}[sta::net_load_pins $net]
    }
    foreach pin $suspects {
        if {[$pin is_load] && ![is_timed $pin]} {
            chan puts $out "cut * [problem::pin $pin]"
        }
    }
}

proc boundary::write_constants {out text} {
    set lines [concat {*}[lmap command {set_case_analysis set_logic_zero set_logic_one} {
        constraints::lines $text $command
    }]]
    foreach pin [concat [named [join $lines] ports] [named [join $lines] pins]] {
        if {[$pin is_driver] && [design::is_constant $pin]} {
            chan puts $out "constant * [problem::net_of $pin] [sta::pin_sim_logic_value $pin]"
        }
    }
    foreach name {zero_ one_} {
        foreach net [names::tool_find_nets_hier_matching $name 0 0] {
            if {[$net is_ground] || [$net is_power]} {
                chan puts $out "constant * [problem::net $net] [$net is_power]"
            }
        }
    }
}

proc boundary::write {corners out} {
    sta::find_requireds
    set text [string map {"\\\n" " "} [constraints::text]]
    write_clocks $out
    write_constants $out $text
    write_derates $out $text
    write_limits $out $text
    write_named $out $text $corners
    write_ports $out $text $corners
    if {[llength $::spef::files]} {
        write_parasitics $out $corners
    } else {
        set ported [lmap pin [names::ports] {expr {[$pin term] eq "NULL" ? "" : [problem::net_of $pin]}}]
        foreach net [design::without $::problem::samples $ported] {
            foreach corner $corners {
                chan puts $out "sample [number $corner] $net [timer::net_load capacitance $net $corner]"
            }
        }
    }
    write_paths $out start $::problem::starts $corners
    write_paths $out end [concat {*}[lmap pin [sta::endpoints] {list $pin [problem::pin $pin]}]] $corners
}
