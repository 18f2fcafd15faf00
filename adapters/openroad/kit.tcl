# The kit's description, as docs/guides/place-and-route.md has it.

namespace eval kit {
    variable name ""
    variable description {}
    # What ORFS gives a platform's scripts unless the platform sets it.
    variable usual_variables {MACRO_ROWS_HALO_X 2 MACRO_ROWS_HALO_Y 2 ROUTING_LAYER_ADJUSTMENT 0.5}
}

# The value under these keys, or an empty one.
proc kit::get {args} {
    if {[dict exists $::kit::description {*}$args]} {
        dict get $::kit::description {*}$args
    }
}

proc kit::physical {key {default ""}} {
    hacoo::value [get physical] $key $default
}

proc kit::require {args} {
    if {[set value [get {*}$args]] eq ""} {
        hacoo::refuse "the PDK $::kit::name has no `[join $args .]`; add the kit again with `hacoo\
                       pdk add`, or add that key to its PDK file" NOT_FOUND
    }
    return $value
}

# Runs the kit's own script for a job, and gives whether it has one. The scripts come from the
# admin who added the kit, and never from a caller.
proc kit::run_script {job} {
    if {[set path [get physical scripts $job]] eq ""} {
        return 0
    }
    array set ::env [dict merge $::kit::usual_variables [physical env]]
    hacoo::reads $path
    tool::run hacoo::include $path
    return 1
}

proc kit::set_wire_rc {} {
    if {![run_script wire_rc]} {
        set ends [lmap end {min_layer max_layer} {require physical $end}]
        set layers [layout::layers_between {*}$ends]
        tool::run ::set_wire_rc -layers [lrange $layers 0 3]
    }
}

# The tool does not save these rules, and knows nothing of those that the SDC files gave. The clock
# tree and the repair of hold need clock and delay cells.
proc kit::restrict_cells {} {
    foreach library [design::items [sta::liberty_library_iterator]] {
        foreach cell [libraries::cells $library] {
            set why [hacoo::value $::libraries::unfit [libraries::cell_name $cell]]
            if {$why ni {"" clock delay} ||
                [eco::is_restricted set_dont_use {*}[eco::cell_names $cell]]} {
                rsz::set_dont_use $cell 1
            }
        }
    }
    if {[dict exists $::eco::restrictions set_dont_touch]} {
        foreach instance [[layout::block] getInsts] {
            if {[eco::is_restricted set_dont_touch [layout::name $instance]]} {
                $instance setDoNotTouch 1
            }
        }
    }
}

# The output of each tie cell, as CELL/PIN.
proc kit::tie_pins {} {
    concat {*}[lmap key {tie_high tie_low} function {1 0} {
        if {[set name [lindex [get cells $key] 0]] eq ""} continue
        lmap port [design::items [[names::find liberty_cell $name] liberty_port_iterator]] {
            if {[$port function] ne $function} continue
            string cat $name / [sta::liberty_port_property $port name]
        }
    }]
}
