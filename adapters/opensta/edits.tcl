# Makes the optimizer's changes in the tool, in such a way that they can be taken back.
# src/optimize/changes.h has their format. An instance or a net that goes is only disconnected at
# first, and is deleted by `finish`.

namespace eval edits {
    # The commands that would take the edits back, in the order of the edits.
    variable journal {}
    # What is to be deleted, as keys.
    variable instances_gone {}
    variable nets_gone {}
}

# The instances in the order in which the optimizer numbers them, which is the same in a replay.
proc edits::leaves {} {
    set leaves [sta::network_leaf_instances]
    expr {[dict size $::edits::instances_gone] ? [design::without $leaves [dict keys $::edits::instances_gone]] : $leaves}
}

proc edits::gates {} {
    concat [leaves] [names::ports]
}

proc edits::prefix {parent} {
    expr {$parent eq [sta::top_instance] ? "" : "[names::of_instance $parent]/"}
}

proc edits::scope_of {gate} {
    expr {[string match *_p_Pin $gate] ? [sta::top_instance] : [sta::Instance_parent $gate]}
}

# Moves a pin, which may be on no net or go to none.
proc edits::connect {instance port net} {
    set pin [sta::Instance_find_pin $instance $port]
    if {$pin ne "NULL" && [sta::Pin_net $pin] ne "NULL"} {
        sta::disconnect_pin_cmd $pin
    }
    if {$net ne "NULL"} {
        sta::connect_pin_cmd $instance [sta::Cell_find_port [sta::Instance_cell $instance] $port] $net
    }
}

# Gives the commands for a script, as do the next three.
proc edits::move {instance name port net net_name} {
    set pin [sta::Instance_find_pin $instance $port]
    set old [expr {$pin eq "NULL" ? "NULL" : [sta::Pin_net $pin]}]
    set commands {}
    if {$old ne "NULL"} {
        lappend commands [eco::wiring disconnect_pin [names::of_net $old] $name/$port]
    }
    connect $instance $port $net
    lappend ::edits::journal [list connect $instance $port $old]
    if {$net ne "NULL"} {
        lappend commands [eco::wiring connect_pin $net_name $name/$port]
    }
    return $commands
}

proc edits::remove {instance name} {
    set commands [lmap pin [design::items [sta::Instance_pin_iterator $instance]] {
        move $instance $name [sta::Pin_port_name $pin] NULL ""
    }]
    dict set ::edits::instances_gone $instance 1
    lappend ::edits::journal [list dict unset ::edits::instances_gone $instance]
    # In 2.0.17 the public command cannot take the result of a query.
    set command [expr {[string match */* $name] ? "sta::delete_instance_cmd" : "delete_instance"}]
    concat {*}$commands [list "$command [eco::word get_cells $name]"]
}

proc edits::resize {instance name cell} {
    set old [sta::Instance_liberty_cell $instance]
    if {[libraries::cell_name $old] ne [libraries::cell_name $cell]} {
        sta::replace_cell_cmd $instance $cell
        lappend ::edits::journal [list sta::replace_cell_cmd $instance $old]
        list "replace_cell [eco::word get_cells $name] [list [libraries::cell_name $cell]]"
    }
}

# A net that a module's port or pin is still on stays.
proc edits::drop {net name} {
    if {![llength [design::items [sta::Net_pin_iterator $net]]] &&
        ![llength [design::items [sta::Net_term_iterator $net]]]} {
        dict set ::edits::nets_gone $net 1
        lappend ::edits::journal [list dict unset ::edits::nets_gone $net]
        list "delete_net [eco::word get_nets $name]"
    }
}

# By number, each net that is there already, with its name. It must be found before pins move.
proc edits::find_nets {places gates} {
    set nets {}
    set number -1
    foreach place $places {
        incr number
        if {[llength $place] < 2} continue
        set gate [lindex $gates [lindex $place 0]]
        set pin [expr {[lindex $place 1] eq "" ? $gate : [sta::Instance_find_pin $gate [lindex $place 1]]}]
        set net [design::net $pin]
        dict set nets $number [list $net [names::of_net $net]]
    }
    return $nets
}

# Makes the changes and records them. Gives how many there were of each kind.
proc edits::apply {changes} {
    variable journal
    set gates [gates]
    set nets [find_nets [dict get $changes nets] $gates]
    set counts {added 0 removed 0 resized 0 rewired 0}
    set serial [llength $::eco::changes]
    lappend journal [list forget_from $serial]
    design::netlist_changed
    foreach change [dict get $changes gates] {
        lassign $change number cell moves
        set instance [lindex $gates [expr {$number < 0 ? -1 - $number : $number}]]
        set parent [scope_of $instance]
        if {$cell ne "" && ![info exists cells($cell)]} {
            set cells($cell) [eco::find_cell $cell]
        }
        if {$number < 0} {
            set name [eco::fresh_name [prefix $parent] eco_cell serial]
            set instance [sta::make_instance_cmd $name $cells($cell) $parent]
            lappend journal [list sta::delete_instance_cmd $instance]
            set commands [list [list make_instance [set name [prefix $parent]$name] $cell]]
            dict incr counts added
        } elseif {$cell eq ""} {
            set commands [remove $instance [names::of_instance $instance]]
            dict incr counts removed
        } else {
            set commands [resize $instance [set name [names::of_instance $instance]] $cells($cell)]
            dict incr counts [expr {[llength $commands] ? "resized" : "rewired"}]
        }
        foreach {port place} $moves {
            if {![dict exists $nets $place]} {
                set new [eco::fresh_name [prefix $parent] eco_net serial]
                set net [sta::make_net_cmd $new $parent]
                lappend journal [list sta::delete_net_cmd $net]
                lappend commands [list make_net [prefix $parent]$new]
                dict set nets $place [list $net [prefix $parent]$new]
            }
            lappend commands {*}[move $instance $name $port {*}[dict get $nets $place]]
        }
        lappend ::eco::changes $commands
    }
    if {[llength [dict get $changes dropped]]} {
        lset ::eco::changes end [concat [lindex $::eco::changes end] {*}[lmap place [dict get $changes dropped] {
            drop {*}[dict get $nets $place]
        }]]
    }
    return $counts
}

proc edits::forget_from {count} {
    set ::eco::changes [lrange $::eco::changes 0 $count-1]
}

proc edits::mark {} {
    llength $::edits::journal
}

# Takes back the edits since `mark`, and makes the others final.
proc edits::finish {mark} {
    variable journal
    variable instances_gone
    variable nets_gone
    foreach command [lreverse [lrange $journal $mark end]] {
        {*}$command
    }
    foreach instance [dict keys $instances_gone] {
        sta::delete_instance_cmd $instance
    }
    foreach net [dict keys $nets_gone] {
        sta::delete_net_cmd $net
    }
    if {[llength $journal]} {
        design::netlist_changed
    }
    lassign {} journal instances_gone nets_gone
}
