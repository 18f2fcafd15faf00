# Finds objects by name. The tool misses many names that have a slash of their own, as those of a
# flattened netlist do, so its look-ups are wrapped here and every command gains what they add.

namespace eval names {
    # By kind, the objects below the top level: their names, the same with a newline at each real
    # module boundary, and the objects.
    variable index
    # The path, with its last slash, that an SDC file has made current.
    variable scope ""
}

proc names::forget {} {
    array unset ::names::index
}

proc names::of_pin {pin} {
    sta::pin_property $pin full_name
}

proc names::of_net {net} {
    if {$net ne "NULL"} {
        sta::net_property $net full_name
    }
}

proc names::of_instance {instance} {
    sta::instance_property $instance full_name
}

# Finds an instance, pin, net or liberty_cell by its exact name.
proc names::find {kind name} {
    set object [sta::find_$kind $name]
    if {$object eq "NULL"} {
        hacoo::refuse "there is no [string map {liberty_ {library }} $kind] named '$name'" NOT_FOUND
    }
    return $object
}

proc names::ports {} {
    design::items [[sta::top_instance] pin_iterator]
}

proc names::pin_of_port {instance port} {
    set pin [$instance find_pin [$port bus_name]]
    expr {$pin ne "NULL" ? $pin : [$instance find_pin [string map {/ \\/} [$port bus_name]]]}
}

# A few names for a message.
proc names::some {names} {
    if {[llength $names] > 3} {
        return "[join [lrange $names 0 2] {, }] and [expr {[llength $names] - 3}] more"
    }
    join $names {, }
}

proc names::left_out {names} {
    if {[llength $names]} {
        return "; left out: [some $names]"
    }
}

proc names::levels {kind object} {
    set parent [sta::[dict get {net Net_instance instance Instance_parent} $kind] $object]
    set name [sta::${kind}_property $object name]
    expr {$parent eq [sta::top_instance] ? $name : "[levels instance $parent]\n$name"}
}

proc names::index {kind} {
    variable index
    if {![info exists index($kind)]} {
        lassign {} names levels objects
        foreach object [tool_find_${kind}s_hier_matching * 0 0] {
            if {[string first / [set name [of_$kind $object]]] >= 0} {
                lappend names $name
                lappend levels [levels $kind $object]
                lappend objects $object
            }
        }
        set index($kind) [list $names $levels $objects]
    }
    return $index($kind)
}

# In a pattern only * and ? are special, and a backslash changes nothing.
proc names::glob {pattern} {
    string map {\\ {} [ \\[ ] \\]} $pattern
}

# The instances or nets below the top level that match, from the top or, if `anywhere`, from any
# level. As in the tool, a wildcard crosses a slash within a name but not a module's boundary.
proc names::matching {kind pattern anywhere} {
    lassign [index $kind] names levels objects
    set quoted [regsub -all {[^\w*?/]} [string map {\\ {}} $pattern] {\\&}]
    set start [expr {$anywhere ? {(?:^|[/\n])} : "^"}]
    set exact $start[string map {* {[^\n]*} ? {[^\n]} / {[/\n]}} $quoted]$
    lmap at [lsearch -all -glob $names [string repeat * $anywhere][glob $pattern]] {
        if {![regexp $exact [lindex $levels $at]]} continue
        lindex $objects $at
    }
}

# The name of a bus stands for all its bits.
proc names::pins_named {pins pattern} {
    set glob [glob $pattern]
    lmap pin $pins {
        set name [string map {\\ {}} [sta::Pin_port_name $pin]]
        set bus [regsub {\[\d+\]$} $name ""]
        if {![string match $glob $name] && ![string match $glob $bus]} continue
        set pin
    }
}

proc names::more_instances {pattern anywhere} {
    matching instance $pattern $anywhere
}

proc names::more_nets {pattern anywhere} {
    matching net $pattern $anywhere
}

proc names::more_pins {pattern anywhere} {
    if {![regexp {^(.*)/(.*)$} $pattern -> owner pin]} {
        return
    }
    concat {*}[lmap instance [matching instance $owner $anywhere] {
        pins_named [design::signal_pins $instance] $pin
    }]
}

# What the tool finds of a kind in the current scope, and what it misses.
proc names::search {kind anywhere pattern regexp nocase} {
    variable scope
    if {!$anywhere} {
        set pattern $scope$pattern
    }
    set found [tool_find_${kind}s[string repeat _hier $anywhere]_matching $pattern $regexp $nocase]
    if {!$regexp && ($anywhere || [regexp {[*?]} $pattern])} {
        set found [design::unique [concat $found [more_${kind}s $pattern $anywhere]]]
    }
    if {!$anywhere || $scope eq ""} {
        return $found
    }
    lmap object $found {
        if {[string first $scope [of_$kind $object]] != 0} continue
        set object
    }
}

# Some versions throw an error at a wildcard in the index of a port that is no bus.
proc names::search_ports {kind pattern regexp nocase} {
    if {$regexp} {
        return [tool_find_${kind}s_matching $pattern $regexp $nocase]
    } elseif {![catch {tool_find_${kind}s_matching $pattern 0 0} found] && [llength $found] &&
              ![regexp {[*?]} $pattern]} {
        return $found
    }
    lmap pin [pins_named [ports] $pattern] {expr {$kind eq "port" ? [$pin port] : $pin}}
}

proc names::search_exactly {kind name} {
    set object [tool_find_$kind $name]
    if {$object ne "NULL" || ![string match */* $name]} {
        return $object
    } elseif {$kind eq "pin"} {
        return [tool_find_pin [string map {/ \\/} $name]]
    }
    lassign [index $kind] names - objects
    set at [lsearch -exact $names $name]
    expr {$at < 0 ? "NULL" : [lindex $objects $at]}
}

# The tool's commands get from a port to its pin by this name.
proc names::lookup_name {object} {
    set name [tool_get_name $object]
    expr {[string match *_p_Port $object] ? [string map {/ \\/} $name] : $name}
}

# As current_instance, also for a module that has been flattened.
proc names::descend {path} {
    variable scope
    if {$path eq ""} {
        set scope ""
    } elseif {$path eq ".."} {
        regsub {[^/]*/$} $scope "" scope
    } elseif {$path ne "."} {
        foreach prefix [list $scope$path/ $path/] {
            if {[lsearch -glob [lindex [index instance] 0] [glob $prefix]*] >= 0} {
                set scope $prefix
                return
            }
        }
        error "instance '$path' not found."
    }
}

proc names::wrap {command args} {
    # A proc of the tool's must stay in its namespace.
    rename ::sta::$command ::sta::unwrapped_$command
    interp alias {} ::names::tool_$command {} ::sta::unwrapped_$command
    interp alias {} ::sta::$command {} {*}$args
}

apply {{} {
    foreach kind {instance net pin} {
        names::wrap find_$kind ::names::search_exactly $kind
        names::wrap find_${kind}s_matching ::names::search $kind 0
        names::wrap find_${kind}s_hier_matching ::names::search $kind 1
    }
    foreach kind {port port_pin} {
        names::wrap find_${kind}s_matching ::names::search_ports $kind
    }
    names::wrap get_name ::names::lookup_name
}}
