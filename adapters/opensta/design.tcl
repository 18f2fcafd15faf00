# Libraries, the netlist and its parasitics; and the caches that a change to them empties.

namespace eval design {
    # A corner's name and a path for each library.
    variable libraries {}
    variable corners {}
    # The corners that the PDKs in use have, read or not.
    variable kit_corners {}
    # For each library cell, the corners that have it.
    variable cell_corners {}
    variable netlists {}
    variable black_boxes {}
    variable parasitics {}
    variable threads 1
}

# What resizing a cell invalidates.
proc design::delays_changed {} {
    set ::timing::answers {}
}

proc design::constraints_changed {} {
    set ::constraints::summary {}
    delays_changed
}

proc design::require {} {
    if {![sta::network_is_linked]} {
        hacoo::refuse "no design is loaded; call api_load_design first" BACKEND_ERROR
    }
}

proc design::top {} {
    sta::cell_property [[sta::top_instance] cell] name
}

proc design::pin_name {pin} {
    sta::pin_property $pin full_name
}

# All that an iterator of the tool's yields.
proc design::items {iterator} {
    set items {}
    while {[$iterator has_next]} {
        lappend items [$iterator next]
    }
    $iterator finish
    return $items
}

# Finds a corner, instance, pin, net or liberty_cell by its exact name.
proc design::find {kind name} {
    set object [sta::find_$kind $name]
    if {$object eq "NULL"} {
        set known [expr {$kind eq "corner" ? " (there are: [join $::design::corners {, }])" : ""}]
        hacoo::refuse "there is no [string map {liberty_ {library }} $kind] named '$name'$known" \
            NOT_FOUND
    }
    return $object
}

# Seconds as nanoseconds, to the femtosecond. The tool's "infinite" becomes null.
proc design::ns {seconds} {
    if {abs($seconds) < 1e6} {
        return [expr {round($seconds * 1e15) / 1e6}]
    }
}

# Runs a command and gives its result; `printed` gets what it printed.
proc design::capture {printed args} {
    upvar 1 $printed output
    sta::redirect_string_begin
    try {
        {*}$args
    } finally {
        chan flush stdout
        set output [sta::redirect_string_end]
    }
}

# Runs one of the tool's readers, whose first argument is a file. Fails unless it succeeded, and
# gives its warnings.
proc design::read_file {reader path args} {
    hacoo::with_scratch folder {
        set plain [hacoo::plain_file $path $folder]
        set succeeded [capture output $reader $plain {*}$args]
    }
    complaints $succeeded [string map [list $plain $path] $output] "cannot read $path"
}

proc design::complaints {succeeded output failure} {
    puts -nonewline $output
    if {[regexp -line {^Error: (.*)$} $output -> reason] ||
        (!$succeeded && [regexp -line {^Warning: (.*)$} $output -> reason])} {
        error $reason
    } elseif {!$succeeded} {
        error $failure
    }
    dict values [regexp -all -inline -line {^Warning: (.*)$} $output]
}

# Corners must all be defined before any library is read, so new ones mean reading them all again.
proc design::add_corners {names} {
    variable corners
    set new [lmap name $names {
        if {$name in $corners} continue
        set name
    }]
    if {![llength $new]} {
        return
    }
    if {[sta::network_is_linked]} {
        hacoo::refuse "the corner '[lindex $new 0]' comes too late; read every corner's libraries\
                       before api_load_design, in a new instance"
    }
    lappend corners {*}$new
    sta::define_corners_cmd $corners
    foreach {corner path} $::design::libraries {
        foreach corner [expr {$corner eq "*" ? $corners : [list $corner]}] {
            read_library $corner $path
        }
    }
}

proc design::read_library {corner path} {
    read_file sta::read_liberty_cmd $path [sta::find_corner $corner] all 1
    set library [lindex [items [sta::liberty_library_iterator]] end]
    if {$library eq "" || ![llength [set cells [$library find_liberty_cells_matching * 0 0]]]} {
        error "$path defines no cell"
    }
    foreach cell $cells {
        dict set ::design::cell_corners [eco::cell_name $cell] $corner 1
    }
}

# In these corners the tool would time the cell with another corner's library.
proc design::corners_without {name} {
    lmap corner $::design::corners {
        if {![dict exists $::design::cell_corners $name] ||
            [dict exists $::design::cell_corners $name $corner]} continue
        set corner
    }
}

proc design::require_in_all_corners {name} {
    if {[llength [set lacking [corners_without $name]]]} {
        hacoo::refuse "no library of the corner [lindex $lacking 0] has the cell $name"
    }
}

proc design::check_corners {} {
    if {[llength $::design::corners] < 2} {
        return
    }
    set used [lmap leaf [sta::network_leaf_instances] {sta::instance_property $leaf ref_name}]
    # The design has been replaced by now, so this is an error and not a refusal.
    if {[catch {lmap name [lsort -unique $used] {require_in_all_corners $name}} reason]} {
        error $reason
    }
}

# The files that a call names, by corner. The corner * stands for every one.
proc design::libraries_of {call} {
    set all [hacoo::value $call all_corners 0]
    set every [hacoo::value $call every_corner 0]
    if {$all + $every + [dict exists $call corner] > 1} {
        hacoo::refuse "give only one of corner, all_corners and every_corner"
    } elseif {$all && ![dict exists $call pdk] || $every && ![dict exists $call path]} {
        hacoo::refuse "all_corners goes with pdk, and every_corner with path"
    }
    lassign [hacoo::liberty_of $call] corner paths
    if {[dict exists $call pdk]} {
        set pdk [hacoo::pdk [dict get $call pdk]]
        set kit [dict keys [dict get $pdk libraries]]
        set ::design::kit_corners \
            [lsort -unique [concat $::design::kit_corners $kit [hacoo::value $pdk corners_left_out]]]
    }
    if {$every} {
        set corner *
    } elseif {$corner eq "" && [llength $::design::corners] > 1} {
        hacoo::refuse "say which corner the library is for ([join $::design::corners {, }]), or\
                       give every_corner"
    } elseif {$corner eq ""} {
        set corner [lindex [list {*}$::design::corners default] 0]
    }
    set found [dict create $corner $paths]
    foreach other [expr {$all ? $kit : ""}] {
        dict set found {*}[hacoo::liberty_of [dict replace $call corner $other]]
    }
    return $found
}

proc api_read_liberty {call} {
    set found [design::libraries_of $call]
    design::add_corners [lsearch -all -inline -not -exact [dict keys $found] *]
    design::constraints_changed
    dict for {corner paths} $found {
        foreach path $paths {
            foreach each [expr {$corner eq "*" ? $design::corners : [list $corner]}] {
                design::read_library $each $path
            }
            lappend design::libraries $corner $path
        }
    }
    hacoo::text "read [join [concat {*}[dict values $found]] {, }]; corners: [join $design::corners {, }]"
    set corner [lindex $found 0]
    dict create corner [expr {$corner eq "*" ? "" : $corner}] corners $design::corners
}

# Gives the cells that no library has and that could hide a path. A warning from the linker means
# that a cell or a connection was dropped, so only those about fill cells and supply pins are let
# by.
proc design::link {top allowed} {
    set succeeded [capture output sta::link_design_cmd $top]
    set boxes {}
    foreach warning [complaints $succeeded $output "cannot link '$top'"] {
        if {![regexp {module (\S+) not found} $warning -> cell]} {
            if {![regexp -nocase {port (vdd|vss|vcc|v?gnd|vpwr|v[pn]b)\S* not found} $warning]} {
                error "cannot link '$top': $warning"
            }
        } elseif {$cell in $allowed} {
            lappend boxes $cell
        } elseif {$cell ni [hacoo::fill_cells]} {
            error "no library has the cell $cell; read its library first, or name it in black_boxes"
        }
    }
    lsort -unique $boxes
}

proc api_load_design {call} {
    set paths [hacoo::paths_of $call]
    if {![llength $paths]} {
        hacoo::refuse "give the netlist as path or paths"
    }
    if {![llength $design::libraries]} {
        hacoo::refuse "no library is read; call api_read_liberty first" BACKEND_ERROR
    } elseif {![llength $design::corners]} {
        design::add_corners default
    }
    design::constraints_changed
    foreach path $paths {
        if {[catch {design::read_file sta::read_verilog $path} reason]} {
            error "$reason OpenSTA takes only gate-level netlists; synthesize RTL with yosys first"
        }
    }
    set design::black_boxes [design::link [dict get $call top] [hacoo::value $call black_boxes]]
    design::check_corners
    set design::netlists $paths
    set design::parasitics {}
    set constraints::files {}
    set constraints::bare_period 0
    set load_limits::limits {}
    set eco::changes {}
    set eco::restrictions {}
    set eco::scripts_ran 0
    set cells [sta::network_leaf_instance_count]
    hacoo::text "linked [design::top], $cells cells"
    dict create linked 1 top [design::top] cells $cells black_boxes $design::black_boxes
}

proc design::wire_capacitances {} {
    sta::find_delays
    set nets [sta::find_nets_hier_matching * 0 0]
    set annotated 0
    set total 0
    foreach net $nets {
        set farads [$net wire_capacitance rise [sta::cmd_corner] max]
        incr annotated [expr {$farads > 0}]
        set total [expr {$total + $farads}]
    }
    dict create nets [llength $nets] annotated_nets $annotated \
        wire_capacitance_pf [format %.6g [expr {$total * 1e12}]]
}

# The reader warns about whatever it drops and still succeeds, which makes the timing look better.
proc api_read_spef {call} {
    design::require
    set path [hacoo::absolute [dict get $call path]]
    design::constraints_changed
    # The defaults of read_spef.
    set options {all 0 0 0 1.0 none 0 0 0}
    set warnings [design::read_file sta::read_spef_cmd $path [sta::top_instance] {*}$options]
    if {[llength $warnings]} {
        error "$path does not fit the netlist ([llength $warnings] warnings, all in the log); the\
               first: [lindex $warnings 0]"
    }
    set coverage [hacoo::in_worker design::wire_capacitances]
    if {![dict get $coverage annotated_nets]} {
        error "$path gives no net any parasitics; extract it again"
    }
    lappend design::parasitics $path
    timing::warm
    hacoo::text "[dict get $coverage annotated_nets] of [dict get $coverage nets] nets annotated"
    return $coverage
}

proc api_get_design_state {call} {
    set linked [sta::network_is_linked]
    set state [dict create linked $linked corners $design::corners sdc $constraints::files \
                   libs [lmap {corner path} $design::libraries {set path}] \
                   spef $design::parasitics eco_changes [llength $eco::changes]]
    if {$linked} {
        dict set state design [dict create top [design::top] files $design::netlists \
                                   cells [sta::network_leaf_instance_count]]
        dict set state clocks [lmap clock [sta::all_clocks] {
            dict create name [sta::clock_property $clock name] period [design::ns [$clock period]]
        }]
    }
    return $state
}
