# What the tool's database says of the layout. Lengths in it are in its own unit, and leave this
# file in um.

namespace eval layout {
    # The stages that have run, each as {stage elapsed_s}.
    variable history {}
}

proc layout::block {} {
    ord::get_db_block
}

proc layout::um {length} {
    expr {double($length) / [[ord::get_db_tech] getDbUnitsPerMicron]}
}

proc layout::box {rectangle} {
    lmap edge {xMin yMin xMax yMax} {um [$rectangle $edge]}
}

proc layout::size {rectangle} {
    list [um [$rectangle dx]] [um [$rectangle dy]]
}

proc layout::has_run {stage} {
    expr {[lsearch -exact -index 1 $::layout::history $stage] >= 0}
}

proc layout::require_stage {stage} {
    design::require
    if {![has_run $stage]} {
        hacoo::refuse "this needs the stage $stage; call api_run_apr for that first" BACKEND_ERROR
    }
}

proc layout::forget_stages {args} {
    set ::layout::history [lmap entry $::layout::history {
        if {[dict get $entry stage] in $args} continue
        set entry
    }]
}

proc layout::routing_layers {} {
    lmap layer [[ord::get_db_tech] getLayers] {
        if {![$layer getRoutingLevel]} continue
        $layer getName
    }
}

proc layout::layer {name} {
    if {$name ni [routing_layers]} {
        hacoo::refuse "there is no routing layer '$name' (there are:\
                       [join [routing_layers] {, }])" NOT_FOUND
    }
    [ord::get_db_tech] findLayer $name
}

proc layout::layers_between {lowest highest} {
    lassign [lmap name [list $lowest $highest] {[layer $name] getRoutingLevel}] first last
    if {$first >= $last} {
        hacoo::refuse "routing needs two layers or more, and $highest is not above $lowest"
    }
    lrange [routing_layers] $first-1 $last-1
}

# The database escapes brackets in a name, and the timer does not.
proc layout::name {object} {
    string map {\\ {}} [$object getName]
}

# The instance or net of that name, or "". `kind` is Insts or Nets.
proc layout::find {kind name} {
    foreach object [[block] get$kind] {
        if {[name $object] eq [string map {\\ {}} $name]} {
            return $object
        }
    }
}

proc layout::instance_of {instance} {
    find Insts [names::of_instance $instance]
}

proc layout::macros {} {
    lmap instance [[block] getInsts] {
        if {![$instance isBlock]} continue
        set instance
    }
}

# How many instances each cell has, by its master.
proc layout::masters {} {
    set counts {}
    foreach instance [[block] getInsts] {
        dict incr counts [$instance getMaster]
    }
    return $counts
}

proc layout::is_supply {terminal} {
    expr {[$terminal getSigType] in {POWER GROUND}}
}

proc layout::has_signals {master} {
    expr {0 in [lmap terminal [$master getMTerms] {is_supply $terminal}]}
}

# Taps count, as they take room that logic cannot have. Fill does not.
proc layout::cell_figures {} {
    lassign {0 0} count area
    foreach instance [[block] getInsts] {
        if {[string match FILLER_* [$instance getName]]} continue
        set master [$instance getMaster]
        incr count
        incr area [expr {[$master getWidth] * [$master getHeight]}]
    }
    dict create cell_count $count cell_area [format %.3f [um [um $area]]]
}

proc layout::figures {} {
    set figures [dict replace [cell_figures] stages_done [llength $::layout::history]]
    if {[has_run floorplan]} {
        lassign [size [[block] getCoreArea]] width height
        lappend figures die_um [size [[block] getDieArea]] \
            utilization [format %.4f [expr {[dict get $figures cell_area] / $width / $height}]]
    }
    return $figures
}
