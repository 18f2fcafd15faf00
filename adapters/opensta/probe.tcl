# Finds the paths that the constraints miss. In a fork, each port that lacks a delay and each
# register that lacks a clock is given one from a clock of our own. Whatever gets a slack from that
# clock was not timed before, nor declared false: the tool applies the exceptions itself.

namespace eval probe {
    variable clock hacoo_probe
    variable cases {{rise max} {fall max} {rise min} {fall min}}
}

# By pin, and then by edge and type of path, whether a delay that it has refers to a clock.
proc probe::delays {text command} {
    set delays {}
    foreach words [constraints::uses $text $command] {
        set reference [constraints::option $words -reference_pin]
        set is_clocked [expr {
            $reference eq "" ? "-clock" in $words : [coverage::has_clock $reference]
        }]
        foreach case $::probe::cases {
            lassign [string map {rise fall fall rise max min min max} $case] other_edge other_type
            if {"-$other_edge" in $words || "-$other_type" in $words} continue
            set pin [lindex $words end]
            if {$is_clocked || ![dict exists $delays $pin $case]} {
                dict set delays $pin $case $is_clocked
            }
        }
    }
    return $delays
}

# Each as a kind, a pin, an edge and a type of path. The tool does not apply set_max_delay to a port
# that has only some of its delays, so those that are `partial` are kept apart from the `open` ones.
proc probe::lacking_delays {text} {
    set found {partial {} open {}}
    set pins {input {} output {}}
    foreach pin [names::ports] {
        set direction [sta::pin_direction $pin]
        foreach side [string map {bidirect {input output} tristate output} $direction] {
            dict lappend pins $side $pin
        }
    }
    set clocks [clocks::sources]
    foreach side {input output} {
        set delays [delays $text set_${side}_delay]
        foreach pin [design::varying [design::without [dict get $pins $side] $clocks]] {
            if {$side eq "input" && ![llength [design::loads $pin]]} continue
            set given [hacoo::value $delays $pin]
            foreach case $::probe::cases {
                if {[hacoo::value $given $case 0]} continue
                set is_open [expr {![dict size $given] || [dict exists $given $case]}]
                set group [expr {$is_open ? "open" : "partial"}]
                dict lappend found $group [list $side $pin {*}$case]
            }
        }
    }
    return $found
}

proc probe::add_delays {lacking} {
    foreach entry $lacking {
        lassign $entry side pin edge type
        sta::set_${side}_delay 0 -clock $::probe::clock -add_delay -$edge -$type $pin
    }
}

# Makes the paths of each set_max_delay or set_min_delay false for a check.
proc probe::exempt {uses check} {
    foreach words $uses {
        set filter {}
        foreach word $words next [lrange $words 1 end] {
            if {$word in {-rise -fall}} {
                lappend filter $word
            } elseif {[regexp {^-(rise_|fall_)?(from|through|to)$} $word]} {
                lappend filter $word $next
            }
        }
        sta::set_false_path $check {*}$filter
    }
}

proc probe::has_slack {vertex edges type} {
    expr {[timing::vertex_slack $vertex $edges $type] ne ""}
}

# By kind, what has a path of this type from or to our clock.
proc probe::measure {type lacking unclocked} {
    sta::find_requireds
    set found {}
    foreach entry [lsearch -all -inline -index 3 $lacking $type] {
        lassign $entry side pin edge
        # A port that goes both ways has a vertex for each.
        set vertex [lindex [$pin vertices] [dict get {input end output 0} $side]]
        if {[has_slack $vertex $edge $type]} {
            dict lappend found ${side}s_without_delay [names::of_pin $pin]
        }
    }
    dict for {pin kind} $unclocked {
        foreach edge [design::items [[lindex [$pin vertices] 0] out_edge_iterator]] {
            if {[$edge to_pin] ne $pin && [has_slack [$edge to] {rise fall} $type]} {
                dict lappend found $kind [names::of_pin $pin]
                break
            }
        }
    }
    foreach option {-from -to} {
        set ends [timer::find_paths $::timing::all_ends -path_delay $type \
                      $option [sta::find_clock $::probe::clock]]
        dict lappend found endpoints {*}[lmap end $ends {timing::endpoint $end}]
    }
    # Some versions give a slack to a pin that no path leaves.
    if {[llength [dict get $found endpoints]]} {
        dict map {kind names} $found {lsort -dictionary -unique $names}
    }
}

proc probe::run {text lacking unclocked} {
    set max_delays [constraints::uses $text set_max_delay]
    set min_delays [constraints::uses $text set_min_delay]
    # A lone group would be asynchronous to our clock too.
    foreach words [constraints::uses $text set_clock_groups] {
        sta::unset_clock_groups [lsearch -inline -regexp $words {^-(asynchronous|\w+_exclusive)$}] \
            -name [list [constraints::option $words -name]]
    }
    sta::create_clock -name $::probe::clock -period 1
    set found {max {} min {} narrowed {}}
    dict with lacking {}
    if {[llength $partial]} {
        add_delays $partial
        foreach type {max min} {
            dict set found $type [measure $type $partial {}]
        }
    }
    if {[dict size $unclocked]} {
        sta::create_clock -name $::probe::clock -period 1 [dict keys $unclocked]
    }
    add_delays $open
    exempt $max_delays -setup
    exempt $min_delays -hold
    set more [dict create max [measure max $open $unclocked] min [measure min $open $unclocked]]
    # set_max_delay is a whole constraint on a path, though it says nothing of hold.
    if {[llength $max_delays] && [llength [hacoo::value [dict get $more min] endpoints]]} {
        exempt $max_delays -hold
        set left [measure min $open $unclocked]
        if {$left ne [dict get $more min]} {
            dict lappend found narrowed "hold on the paths that only set_max_delay constrains"
        }
        dict set more min $left
    }
    foreach type {max min} {
        dict set found $type [coverage::merge [dict get $found $type] [dict get $more $type]]
    }
    return $found
}

# Under `max` and `min`, by kind, the names of what has an untimed path. `text` is the constraints,
# and `unclocked` gives the kind of each pin that lacks a clock.
proc probe::untimed {text unclocked} {
    set lacking [lacking_delays $text]
    if {![llength [concat $unclocked {*}[dict values $lacking]]]} {
        return {max {} min {} narrowed {}}
    }
    hacoo::in_worker design::capture ignored probe::run $text $lacking $unclocked
}
