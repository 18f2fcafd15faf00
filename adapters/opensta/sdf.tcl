# Delays from SDF files. Where a file gives none the tool works one out, as if the net had no wire.

namespace eval sdf {
    # By corner.
    variable files {}
}

proc sdf::is_annotated {edge corner} {
    foreach arc [timer::arcs $edge] {
        if {[sta::Edge_delay_annotated $edge $arc $corner max] &&
            [sta::Edge_delay_annotated $edge $arc $corner min]} {
            return 1
        }
    }
    return 0
}

# Writers differ in whether they list the ports, and the pins that no path can go through.
proc sdf::is_timed {pin} {
    set net [sta::Pin_net $pin]
    expr {$net ne "NULL" && ![sta::Pin_is_top_level_port $pin] && ![design::is_constant $pin] &&
          ([sta::Pin_is_load $pin] || [llength [sta::net_load_pins $net]])}
}

# By kind (cell, wire or check), each pair of pins that has an arc, and whether it has been given a
# delay. Writers differ in which conditions and edges they list.
proc sdf::arcs {corner_name} {
    set corner [timer::corner $corner_name]
    set arcs {cell {} wire {} check {}}
    foreach vertex [design::items [sta::vertex_iterator]] {
        set from [sta::Vertex_pin $vertex]
        if {![is_timed $from]} continue
        foreach edge [design::items [sta::Vertex_out_edge_iterator $vertex]] {
            set to [sta::Edge_to_pin $edge]
            set role [sta::Edge_role $edge]
            if {$from eq $to || ![is_timed $to]} continue
            set kind [expr {
                $role eq "wire" ? "wire" : [sta::timing_role_is_check $role] ? "check" : "cell"
            }]
            set pair [list $from $to]
            if {![dict exists $arcs $kind $pair] || ![dict get $arcs $kind $pair]} {
                dict set arcs $kind $pair [is_annotated $edge $corner]
            }
        }
    }
    return $arcs
}

# What the files of a corner leave out: `arcs` by name, and in `kinds` those that they never give.
proc sdf::left_out {corner} {
    set found {arcs {} kinds {} total 0 annotated 0}
    dict for {kind pairs} [arcs $corner] {
        set missing [dict keys [dict filter $pairs value 0]]
        dict incr found total [dict size $pairs]
        dict incr found annotated [expr {[dict size $pairs] - [llength $missing]}]
        if {$kind ne "cell" && [llength $missing] && [llength $missing] == [dict size $pairs]} {
            dict lappend found kinds $kind
        } else {
            dict lappend found arcs {*}[lmap pair $missing {
                join [lmap pin $pair {names::of_pin $pin}] " to "
            }]
        }
    }
    return $found
}

proc api_read_sdf {call} {
    design::require
    set path [hacoo::absolute [dict get $call path]]
    set corners [libraries::corners_of $call]
    design::constraints_changed
    foreach corner $corners {
        design::annotate timer::read_sdf $path $corner
    }
    set found [sdf::left_out [lindex $corners 0]]
    dict with found {}
    if {!$annotated} {
        error "$path gives no arc of [design::top] both a least and a greatest delay"
    }
    foreach corner $corners {
        dict lappend sdf::files $corner $path
    }
    views::warm
    hacoo::text "$annotated of $total arcs annotated[names::left_out $arcs]"
    dict create arcs $total annotated_arcs $annotated arcs_without_delay [lrange $arcs 0 19]
}
