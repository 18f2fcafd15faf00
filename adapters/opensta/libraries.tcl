# Cell libraries and their corners.

namespace eval libraries {
    # A corner's name and a path for each library. The corner * stands for every one.
    variable files {}
    variable corners {}
    # The PDKs that libraries came from.
    variable kits {}
    # By corner and then by cell, what hacoo-design says of its limits and its arcs.
    variable cells {}
    # By corner, its libraries as they were read, for the optimizer.
    variable copies {}
    # The cells that ordinary logic may not use, each with the reason.
    variable unfit {}
}

# What the PDKs in use have under these keys, joined.
proc libraries::of_kits {args} {
    concat {*}[lmap name $::libraries::kits {
        if {![dict exists [hacoo::pdk $name] {*}$args]} continue
        dict get [hacoo::pdk $name] {*}$args
    }]
}

proc libraries::files_of {wanted} {
    lmap {corner path} $::libraries::files {
        if {$corner ni [list * $wanted]} continue
        set path
    }
}

proc libraries::require_corner {name} {
    if {$name ni $::libraries::corners} {
        hacoo::refuse "there is no corner named '$name' (there are:\
                       [join $::libraries::corners {, }])" NOT_FOUND
    }
    return $name
}

# The corner that a call names, or else all.
proc libraries::corners_of {call} {
    if {[dict exists $call corner]} {
        return [list [require_corner [dict get $call corner]]]
    }
    lmap name [design::unique [hacoo::value $call corners $::libraries::corners]] {
        require_corner $name
    }
}

proc libraries::cells {library} {
    $library find_liberty_cells_matching * 0 0
}

proc libraries::cell_name {cell} {
    sta::liberty_cell_property $cell name
}

proc libraries::cell_data {corner name} {
    foreach key [list $corner *] {
        if {[dict exists $::libraries::cells $key $name]} {
            return [dict get $::libraries::cells $key $name]
        }
    }
}

proc libraries::read {corner path} {
    foreach corner [expr {$corner eq "*" ? $::libraries::corners : [list $corner]}] {
        design::read_file timer::read_liberty $path $corner
    }
}

# The tool would take a table that lacks its values as zeros, so this also checks the file.
proc libraries::survey {path} {
    set found [hacoo::design_data limits [hacoo::state_folder] $path]
    if {![dict size [dict get $found cells]]} {
        hacoo::refuse "$path defines no cell"
    }
    return $found
}

proc libraries::find_unfit {} {
    set paths [files_of [lindex $::libraries::corners 0]]
    variable unfit [hacoo::unfit_cells $paths [of_kits cells dont_use]]
}

# Corners must all be defined before any library is read, so new ones mean reading them all again.
proc libraries::add_corners {names} {
    variable corners
    if {![llength [set new [design::without $names $corners]]]} {
        return
    }
    if {[sta::network_is_linked]} {
        hacoo::refuse "the corner '[lindex $new 0]' comes too late; read every corner's libraries\
                       before api_load_design, in a new instance"
    }
    lappend corners {*}$new
    timer::define_corners $corners
    foreach {corner path} $::libraries::files {
        read $corner $path
    }
}

# In these corners the tool would time the cell with another corner's library.
proc libraries::corners_without {name} {
    variable corners
    set lacking [lmap corner $corners {
        if {[cell_data $corner $name] ne ""} continue
        set corner
    }]
    expr {$lacking eq $corners ? "" : $lacking}
}

# The tool takes a cell's arcs from one corner, and says nothing where another has more or fewer.
proc libraries::has_same_arcs {name} {
    variable corners
    set arcs [lmap corner $corners {lsort [hacoo::value [cell_data $corner $name] arcs]}]
    expr {[llength [lsort -unique $arcs]] == 1}
}

proc libraries::require_in_all_corners {name} {
    if {[llength [set lacking [corners_without $name]]]} {
        hacoo::refuse "no library of the corner [lindex $lacking 0] has the cell $name"
    }
}

# The files that a call names, by corner.
proc libraries::named_by {call} {
    variable corners
    set all [hacoo::value $call all_corners 0]
    set every [hacoo::value $call every_corner 0]
    if {$all + $every + [dict exists $call corner] > 1} {
        hacoo::refuse "give only one of corner, all_corners and every_corner"
    } elseif {($all && ![dict exists $call pdk]) || ($every && ![dict exists $call path])} {
        hacoo::refuse "all_corners goes with pdk, and every_corner with path"
    }
    lassign [hacoo::liberty_of $call] corner paths
    if {$every} {
        set corner *
    } elseif {$corner eq "" && [llength $corners] > 1} {
        hacoo::refuse "say which corner the library is for ([join $corners {, }]), or give\
                       every_corner"
    } elseif {$corner eq ""} {
        set corner [lindex [list {*}$corners default] 0]
    }
    set found [dict create $corner $paths]
    if {$all} {
        foreach other [dict keys [dict get [hacoo::pdk [dict get $call pdk]] libraries]] {
            dict set found {*}[hacoo::liberty_of [dict replace $call corner $other]]
        }
    }
    return $found
}

proc api_read_liberty {call} {
    set found [libraries::named_by $call]
    set named [design::without [dict keys $found] *]
    set cells $libraries::cells
    set copies $libraries::copies
    dict for {corner paths} $found {
        set surveys [lmap path $paths {
            set survey [libraries::survey $path]
            dict lappend copies $corner [dict get $survey copy]
            dict get $survey cells
        }]
        dict set cells $corner [dict merge {*}$surveys [hacoo::value $cells $corner]]
    }
    # The first library sets the units of SDC files, so a macro's waits until a corner has its own.
    if {![llength $libraries::corners] && [llength $named]} {
        dict set found * [libraries::files_of *]
        set libraries::files {}
    }
    libraries::add_corners $named
    set libraries::cells $cells
    set libraries::copies $copies
    design::netlist_changed
    dict for {corner paths} $found {
        foreach path $paths {
            libraries::read $corner $path
            lappend libraries::files $corner $path
        }
    }
    if {[dict exists $call pdk]} {
        set libraries::kits [design::unique [list {*}$libraries::kits [dict get $call pdk]]]
    }
    if {[sta::network_is_linked]} {
        libraries::find_unfit
    }
    hacoo::text "read [join [concat {*}[dict values $found]] {, }] for\
                 [expr {[llength $named] ? [join $named {, }] : "every corner"}]"
    dict create corner [lindex $named 0] corners $libraries::corners
}
