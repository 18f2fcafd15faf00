# What the constraints' exceptions take out of the timing, on purpose or as a side effect.

namespace eval exceptions {
    variable nouns {
        set_false_path "false path" set_clock_groups "clock grouping"
        set_disable_timing "disabled arc" set_case_analysis "constant"
        set_logic_zero "constant" set_logic_one "constant"
        set_sense "clock sense" set_clock_sense "clock sense"
    }
}

# The arguments of a command, short enough for a verdict's line.
proc exceptions::brief {line} {
    set words [regsub -all {\[get_\w+ \{([^\}]*)\}\]} $line {\1}]
    set words [join [lrange [regexp -all -inline {\S+} $words] 1 end]]
    set words [regsub -all {\[list ([^-]*)\](?= -|$)} $words {{\1}}]
    expr {[string length $words] > 70 ? "[string range $words 0 66]..." : $words}
}

# A phrase for each kind of exception that the constraints declare, with the first few.
proc exceptions::phrases {text} {
    # The sign-off has its own words for what clocks::exempt_inputs_from_hold declares.
    set own {^set_false_path\s+-hold\s+-from\s+(\[list\s+)?(\[get_ports \{[^\}]*\}\]\s*)+\]?$}
    lmap {command noun} $::exceptions::nouns {
        set lines [constraints::lines $text $command]
        if {$::clocks::bare_period} {
            set lines [lsearch -all -inline -not -regexp $lines $own]
        }
        if {![set count [llength $lines]]} continue
        set shown [lmap line [lrange $lines 0 2] {brief $line}]
        format "%d %s%s (%s %s%s)" $count $noun [expr {$count > 1 ? "s" : ""}] $command \
            [join $shown "; "] [expr {$count > 3 ? "; ..." : ""}]
    }
}

proc exceptions::roles {edges} {
    lmap edge $edges {$edge role}
}

# Whether paths go on past a pin at which a limit on delay starts (`from`) or ends (`to`).
proc exceptions::is_midway {side pin} {
    if {[$pin is_top_level_port] || [$pin is_hierarchical] || [design::is_constant $pin]} {
        return 0
    }
    set before [roles [design::edges_to $pin]]
    set after [roles [design::edges_from $pin]]
    if {$side eq "from"} {
        set carried $before
        set is_end [regexp {Reg Clk to Q|Latch En to Q} $after]
    } else {
        set carried $after
        set is_end [regexp {setup|hold|recovery|removal} $before]
    }
    expr {!$is_end && [regexp {wire|combinational|tristate} $carried]}
}

proc exceptions::is_cut_register_output {pin} {
    expr {$::timer::cuts_at_register_outputs && ![$pin is_hierarchical] &&
          [regexp {Reg Clk to Q|Latch En to Q} [roles [design::edges_to $pin]]]}
}

# Whether a path from the pin is timed for setup to each of the endpoints that it reaches.
proc exceptions::reaches_all_ends {pin} {
    set timed [lmap end [timer::find_paths $::timing::all_ends -through $pin] {$end pin}]
    set ends [sta::get_fanout -from $pin -endpoints_only -flat]
    expr {![llength [design::without $ends [list $pin {*}$timed]]]}
}

# The pins that set_max_delay and set_min_delay name, under `from` and `to`.
proc exceptions::limited_pins {text} {
    set pins {from {} to {}}
    foreach command {set_max_delay set_min_delay} {
        if {![constraints::count $text $command]} continue
        foreach words [constraints::uses $text $command] {
            if {"-probe" in $words} continue
            foreach word $words next [lrange $words 1 end] {
                if {[regexp {^-(?:rise_|fall_)?(from|to)$} $word -> side]} {
                    dict lappend pins $side {*}[lsearch -all -inline [join $next] *_p_Pin]
                }
            }
        }
    }
    return $pins
}

# Such a limit on a pin in the middle of a path ends every path there. Gives the `names` of those
# pins that lose a path by it, and phrases for what is only `narrowed`.
proc exceptions::cuts {text} {
    set pins [limited_pins $text]
    lassign {} names registers
    foreach {side other} {from to to from} {
        foreach pin [design::without [dict get $pins $side] [dict get $pins $other]] {
            if {$side eq "from" && [is_cut_register_output $pin]} {
                lappend [expr {[reaches_all_ends $pin] ? "registers" : "names"}] \
                    [names::of_pin $pin]
            } elseif {[is_midway $side $pin]} {
                lappend names [names::of_pin $pin]
            }
        }
    }
    set phrase "hold from [names::some $registers], where set_max_delay starts the paths"
    dict create names [lsort -dictionary -unique $names] \
        narrowed [expr {[llength $registers] ? [list $phrase] : ""}]
}
