# The netlist, the caches that a change empties, and what all methods use to talk to the tool.

namespace eval design {
    variable netlists {}
    variable black_boxes {}
    variable threads 1
    variable supply {(vdd|vss|vcc|v?gnd|vpwr|v[pn]b)\S*}
    # What the last reader printed.
    variable printed ""
}

# What resizing a cell invalidates.
proc design::delays_changed {} {
    set ::timing::answers {}
}

# A new buffer makes no path and breaks none, so what is covered stays.
proc design::buffer_added {} {
    set ::constraints::fingerprint {}
    names::forget
    delays_changed
}

proc design::constraints_changed {} {
    set ::constraints::fingerprint {}
    set ::coverage::gaps {}
    delays_changed
}

proc design::netlist_changed {} {
    set ::coverage::loose_ends {}
    names::forget
    constraints_changed
}

proc design::require {} {
    if {![sta::network_is_linked]} {
        hacoo::refuse "no design is loaded; call api_load_design first" BACKEND_ERROR
    }
}

proc design::top {} {
    sta::cell_property [[sta::top_instance] cell] name
}

proc design::unique {items} {
    set seen {}
    foreach item $items {
        dict set seen $item 1
    }
    dict keys $seen
}

proc design::without {items unwanted} {
    set kept {}
    foreach item $items {
        dict set kept $item 1
    }
    dict keys [dict remove $kept {*}$unwanted]
}

proc design::common {items others} {
    without $items [without $items $others]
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

# All but the supply pins and the internal ones.
proc design::signal_pins {instance} {
    set is_cell [expr {[sta::Instance_liberty_cell $instance] ne "NULL"}]
    lmap pin [items [sta::Instance_pin_iterator $instance]] {
        if {$is_cell && [sta::pin_direction $pin] ni {input output tristate bidirect}} continue
        set pin
    }
}

proc design::net {pin} {
    expr {[sta::Pin_is_top_level_port $pin] ? [[$pin term] net] : [sta::Pin_net $pin]}
}

proc design::loads {driver} {
    if {[set net [net $driver]] ne "NULL"} {
        without [sta::net_load_pins $net] [list $driver]
    }
}

proc design::edges_to {pin} {
    concat {*}[lmap vertex [$pin vertices] {items [$vertex in_edge_iterator]}]
}

proc design::edges_from {pin} {
    concat {*}[lmap vertex [$pin vertices] {items [$vertex out_edge_iterator]}]
}

proc design::is_constant {pin} {
    expr {[sta::pin_sim_logic_value $pin] in {0 1}}
}

# The pins that are not constant.
proc design::varying {pins} {
    lmap pin $pins {
        if {[is_constant $pin]} continue
        set pin
    }
}

# The instances of each library cell, by its name.
proc design::instances_by_cell {} {
    set found {}
    foreach leaf [sta::network_leaf_instances] {
        dict lappend found [sta::instance_property $leaf ref_name] $leaf
    }
    return $found
}

# Seconds as nanoseconds, to the femtosecond. The tool's "infinite" becomes null.
proc design::ns {seconds} {
    if {abs($seconds) < 1e6} {
        return [expr {round($seconds * 1e15) / 1e6}]
    }
}

proc design::pf {farads} {
    format %.6g [expr {$farads * 1e12}]
}

# Runs a command and gives its result; `printed` gets what it printed.
proc design::capture {printed args} {
    upvar 1 $printed output
    sta::redirect_string_begin
    try {
        {*}$args
    } on error {message options} {
        return -options $options [timer::plain_messages $message]
    } finally {
        chan flush stdout
        set output [timer::plain_messages [sta::redirect_string_end]]
    }
}

# Runs a reader, whose first argument is a file. Fails unless it succeeded, and gives its warnings.
proc design::read_file {reader path args} {
    hacoo::with_scratch folder {
        set plain [hacoo::plain_file $path $folder]
        try {
            set succeeded [capture output $reader $plain {*}$args]
        } on error {message} {
            set succeeded 0
            append output "Error: " [regsub {^Error: } $message ""] \n
        }
    }
    variable printed [string map [list $plain $path] $output]
    complaints $succeeded $printed "cannot read $path"
}

proc design::complaints {succeeded output failure} {
    puts -nonewline $output
    if {[regexp -line {^Error: (.*)$} $output -> reason] ||
        ($succeeded eq "0" && [regexp -line {^Warning: (.*)$} $output -> reason])} {
        error $reason
    } elseif {$succeeded eq "0"} {
        error $failure
    }
    dict values [regexp -all -inline -line {^Warning: (.*)$} $output]
}

# A reader of delays warns about whatever it drops and still succeeds, which makes the timing look
# better.
proc design::annotate {reader path args} {
    if {[llength [set warnings [read_file $reader $path {*}$args]]]} {
        error "$path does not fit the netlist ([llength $warnings] warnings, all in the log); the\
               first: [lindex $warnings 0]"
    }
}

# Taps, fill and the like are connected to nothing but the supplies.
proc design::has_signals {instances} {
    foreach instance $instances {
        foreach pin [signal_pins $instance] {
            if {![regexp -nocase "^$::design::supply\$" [$pin port_name]]} {
                return 1
            }
        }
    }
    return 0
}

# Gives the cells that no library has and that could hide a path. A warning from the linker means
# that a cell or a connection was dropped, so only those about fill cells and supply pins are let
# by.
proc design::link {top allowed} {
    set succeeded [capture output timer::link $top]
    lassign {} boxes missing
    foreach warning [complaints $succeeded $output "cannot link '$top'"] {
        if {![regexp {module (\S+) not found} $warning -> cell]} {
            if {![regexp -nocase "port $::design::supply not found" $warning]} {
                error "cannot link '$top': $warning"
            }
        } elseif {$cell in $allowed} {
            lappend boxes $cell
        } elseif {$cell ni [hacoo::fill_cells]} {
            lappend missing $cell
        }
    }
    set instances [expr {[llength $missing] ? [instances_by_cell] : ""}]
    foreach cell [unique $missing] {
        if {![dict exists $instances $cell] || [has_signals [dict get $instances $cell]]} {
            error "no library has the cell $cell; read its library first, or name it in black_boxes"
        }
    }
    lsort -unique $boxes
}

proc design::check_corners {} {
    if {[llength $::libraries::corners] < 2} {
        return
    }
    foreach name [dict keys [instances_by_cell]] {
        # The design has been replaced by now, so this is an error and not a refusal.
        if {[catch {libraries::require_in_all_corners $name} reason]} {
            error $reason
        }
    }
}

# Refuses what the tool would time in silence, such as a net with two drivers. Gives the file to read
# for each path, which is a copy in `folder` if the tool would not understand the original.
proc design::checked_netlists {paths top folder} {
    hacoo::design_data --top=$top {*}[hacoo::design_options --netlist $paths] timer $folder \
        {*}[libraries::files_of [lindex $::libraries::corners 0]]
}

proc design::read_netlist {path readable} {
    if {[catch {read_file sta::read_verilog $readable} reason]} {
        error "[string trimright [string map [list $readable $path] $reason] .]. OpenSTA takes\
               only gate-level netlists; synthesize RTL with yosys first"
    }
}

# Forgets all that belongs to one design.
proc design::start_afresh {} {
    netlist_changed
    set ::constraints::files {}
    set ::constraints::is_given 0
    set ::clocks::bare_period 0
    set ::views::modes {}
    set ::spef::files {}
    set ::spef::left_out {}
    set ::spef::waiting {}
    set ::sdf::files {}
    set ::power::activity_files {}
    set ::rules::limits {}
    set ::eco::changes {}
    set ::eco::restrictions {}
    set ::eco::scripts_ran 0
}

proc api_load_design {call} {
    set paths [hacoo::paths_of $call]
    if {![llength $paths]} {
        hacoo::refuse "give the netlist as path or paths"
    }
    if {![llength $libraries::files]} {
        hacoo::refuse "no library is read; call api_read_liberty first" BACKEND_ERROR
    } elseif {![llength $libraries::corners]} {
        libraries::add_corners default
    }
    # The tool would crash on these, or leave them on nets of the next design.
    if {[sta::network_is_linked] &&
        [regexp -line {^set_resistance |^set_output_delay .*-reference_pin} [constraints::text]]} {
        hacoo::refuse "OpenSTA cannot drop set_resistance, or an output delay with a reference\
                       pin; load the design in a new instance"
    }
    libraries::find_unfit
    hacoo::with_scratch folder {
        set files [design::checked_netlists $paths [dict get $call top] $folder]
        design::start_afresh
        foreach path $paths readable $files {
            design::read_netlist $path $readable
        }
    }
    set design::black_boxes [design::link [dict get $call top] [hacoo::value $call black_boxes]]
    design::check_corners
    set design::netlists $paths
    # Every verdict needs this and no constraint changes it, so modes and branches can share it.
    coverage::loose_ends
    set cells [sta::network_leaf_instance_count]
    hacoo::text "linked [design::top], $cells cells"
    dict create linked 1 top [design::top] cells $cells black_boxes $design::black_boxes
}

proc api_get_design_state {call} {
    set linked [sta::network_is_linked]
    set state [dict create linked $linked corners $libraries::corners sdc $constraints::files \
                   libs [lmap {corner path} $libraries::files {set path}] modes [views::modes] \
                   spef $spef::files sdf [lsort -unique [concat {*}[dict values $sdf::files]]] \
                   activity $power::activity_files eco_changes [llength $eco::changes]]
    if {$linked} {
        dict set state design [dict create top [design::top] files $design::netlists \
                                   cells [sta::network_leaf_instance_count]]
        dict set state clocks [concat {*}[views::in_modes clocks::periods]]
    }
    return $state
}
