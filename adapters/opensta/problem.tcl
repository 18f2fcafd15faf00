# Writes the design down for the optimizer; src/optimize/problem.h has the format. The netlist is
# taken from the tool, whatever has changed it, and objects go by their handles. Only ever run in a
# fork. The loops call the tool's functions directly, which takes half the time of its methods.

namespace eval problem {
    # The pins at which paths start, each with its gate and name; and some ordinary nets.
    variable starts {}
    variable samples {}
    variable is_flat 1
    # For each net of a module, the one that stands for all that are joined to it.
    variable tops
}

proc problem::net {net} {
    variable tops
    if {$::problem::is_flat || $net eq "NULL"} {
        return $net
    } elseif {![info exists tops($net)]} {
        set tops($net) [sta::Net_highest_connected_net $net]
    }
    return $tops($net)
}

proc problem::net_of {pin} {
    net [design::net $pin]
}

proc problem::pin {pin} {
    if {[sta::Pin_is_top_level_port $pin]} {
        return "$pin -"
    }
    return "[sta::Pin_instance $pin] [sta::Pin_port_name $pin]"
}

# The name of an instance's cell, its signal pins, and those of them that a clock drives.
proc problem::describe_cell {instance} {
    set name [sta::instance_property $instance ref_name]
    set arcs [hacoo::value [libraries::cell_data [lindex $::libraries::corners 0] $name] arcs]
    set clocked [lmap arc [lsearch -all -inline -glob $arcs "*_edge cell_*"] {lindex [split $arc] 0}]
    lassign {} ports launching
    foreach port [design::items [[sta::Instance_cell $instance] port_iterator]] {
        if {[sta::Instance_liberty_cell $instance] ne "NULL" &&
            [sta::port_direction $port] ni {input output tristate bidirect}} continue
        foreach bit [sta::port_members $port] {
            lappend ports [set bit_name [$bit bus_name]]
            if {[regsub {\[\d+\]$} $bit_name ""] in $clocked || $bit_name in $clocked} {
                lappend launching $bit_name
            }
        }
    }
    list $name $ports $launching
}

proc problem::write_gates {out} {
    variable starts
    variable samples
    variable is_flat
    set scope [sta::top_instance]
    set leaves [edits::leaves]
    set stride [expr {[llength $leaves] / 64 + 1}]
    foreach leaf $leaves {
        set cell [sta::Instance_cell $leaf]
        if {![info exists cells($cell)]} {
            set cells($cell) [describe_cell $leaf]
        }
        lassign $cells($cell) name ports launching
        if {!$is_flat} {
            set scope [sta::Instance_parent $leaf]
        }
        set line "gate $leaf $name $scope"
        set net NULL
        foreach port $ports {
            set pin [sta::Instance_find_pin $leaf $port]
            if {$pin ne "NULL" && [set net [sta::Pin_net $pin]] ne "NULL"} {
                append line " $port " [expr {$is_flat ? $net : [net $net]}]
            }
        }
        foreach port $launching {
            if {[set pin [sta::Instance_find_pin $leaf $port]] ne "NULL"} {
                lappend starts $pin "$leaf $port"
            }
        }
        if {[incr count] % $stride == 0 && $net ne "NULL"} {
            lappend samples [net $net]
        }
        chan puts $out $line
    }
}

proc problem::write_ports {out} {
    foreach pin [names::ports] {
        set direction [hacoo::value {input input output output tristate output} \
                           [sta::pin_direction $pin] inout]
        set net [expr {[$pin term] eq "NULL" ? "NULL" : [net_of $pin]}]
        chan puts $out "port $pin $direction [sta::top_instance][string map {{ NULL} {}} " $net"]"
        if {$direction ne "output"} {
            lappend ::problem::starts $pin "$pin -"
        }
    }
}

# A delay cell is fit to mend hold.
proc problem::write_unusable {out} {
    set rules [eco::rules_of set_dont_use]
    foreach library [design::items [sta::liberty_library_iterator]] {
        foreach cell [libraries::cells $library] {
            set name [libraries::cell_name $cell]
            set reason [hacoo::value $::libraries::unfit $name]
            if {$reason ni {"" delay} || [eco::is_restricted $rules {*}[eco::cell_names $cell]] ||
                ![libraries::has_same_arcs $name]} {
                chan puts $out "forbid $name"
            } elseif {$reason ne ""} {
                chan puts $out "for_hold $name"
            }
        }
    }
}

proc problem::write_untouchable {out} {
    set rules [eco::rules_of set_dont_touch]
    if {$rules eq {{} {}}} {
        return
    }
    set top [design::top]
    foreach leaf [edits::leaves] {
        set cell [sta::Instance_liberty_cell $leaf]
        set names [expr {$cell eq "NULL" ? "" : [eco::cell_names $cell]}]
        if {[eco::is_restricted $rules $top [names::of_instance $leaf] {*}$names]} {
            chan puts $out "restrict $leaf untouchable"
        }
    }
    foreach net [names::tool_find_nets_hier_matching * 0 0] {
        if {[eco::is_restricted $rules $top [names::of_net $net]]} {
            chan puts $out "freeze [net $net]"
        }
    }
}

proc problem::append_to {path args} {
    set out [open $path a]
    chan configure $out -encoding utf-8 -buffersize 1000000
    {*}$args $out
    chan close $out
}

proc problem::write_view {path call} {
    append_to $path write_unusable
    append_to $path write_untouchable
    append_to $path boundary::write [libraries::corners_of $call]
}

# Covers the corners and modes that the call names, or else all.
proc problem::write {path call} {
    set children [design::items [[sta::top_instance] child_iterator]]
    variable is_flat [expr {[lsort $children] eq [lsort [sta::network_leaf_instances]]}]
    append_to $path write_gates
    append_to $path write_ports
    set mode ""
    foreach view [views::of $call] {
        if {[lindex $view 0] ne $mode} {
            append_to $path apply {out {chan puts $out mode}}
        }
        set mode [lindex $view 0]
        views::visit $view $call problem::write_view $path
    }
}
