# The RTL's tree of modules: which of them a netlist keeps, and the names of what the rest leave.

namespace eval hierarchy {
    # By Yosys's name for each module: its `ports`, and its `instances` with their modules.
    variable modules {}
}

# Each piece is a module with the attributes before it, but without its last line.
proc hierarchy::split_modules {rtlil} {
    split [string map {\nend\n \0} $rtlil] \0
}

proc hierarchy::note {rtlil} {
    variable modules {}
    foreach text [split_modules $rtlil] {
        if {![regexp -line {^module \\?(\S+)$} $text -> name] ||
            [string first "attribute \\blackbox 1\n" $text] >= 0} continue
        set ports [regexp -all -inline -line {^  wire .*(?:put|inout) \d+ .*\\(\S+)$} $text]
        set instances {}
        foreach {-> type instance} [regexp -all -inline -line {^  cell \\?(\S+) \\(\S+)$} $text] {
            dict set instances $instance $type
        }
        dict set modules $name [dict create ports [dict values $ports] instances $instances]
    }
}

# The words of SDC files that could name something in the design, as glob patterns. The files are
# not run, since their queries need a netlist; a variable may stand for anything.
proc hierarchy::patterns {files} {
    set patterns {}
    for {set i 0} {$i < [llength $files]} {incr i} {
        set text [regsub -all -line {^\s*#.*} [hacoo::read_text [lindex $files $i]] ""]
        set text [regsub -all {\$(\{[^\}]*\}|[\w:]+(\([^)]*\))?)} [string map {\\ ""} $text] *]
        set sourcing {\msource\s.*?([^\s"\{\}*]+)["\}]?\s*$}
        foreach {-> name} [regexp -all -inline -line $sourcing $text] {
            set path [sources::resolve [string trimleft $name /] [lindex $files $i] /]
            if {$path ne "" && $path ni $files} {
                hacoo::reads $path
                lappend files $path
            }
        }
        foreach word [regexp -all -inline {(?:\[[\d*?]+\]|[^][\s"\{\};])+} $text] {
            if {[regexp {[A-Za-z_]} $word]} {
                dict set patterns [string map {[ \\[ ] \\]} $word] 1
            }
        }
    }
    dict keys $patterns
}

# Whether a pattern names the instance, or one of its pins. With -hierarchical, a pattern may start
# at any level, so only its end is compared.
proc hierarchy::is_named {instance ports ends} {
    dict for {instance_pattern pins} $ends {
        if {![string match $instance_pattern $instance]} continue
        foreach pin $pins {
            if {$pin eq "" || [lsearch -glob $ports $pin] >= 0} {
                return 1
            }
        }
    }
    return 0
}

proc hierarchy::Named_below {module ends} {
    variable modules
    upvar 1 known known
    if {![dict exists $known $module]} {
        set kept {}
        dict for {instance type} [dict get $modules $module instances] {
            if {![dict exists $modules $type]} continue
            set below [Named_below $type $ends]
            if {[llength $below] || [is_named $instance [dict get $modules $type ports] $ends]} {
                lappend kept $type {*}$below
            }
        }
        dict set known $module [lsort -unique $kept]
    }
    dict get $known $module
}

# The modules whose instances or pins the patterns name, and those above them.
proc hierarchy::named {patterns} {
    set ends {}
    foreach pattern $patterns {
        set parts [split $pattern /]
        if {[regexp {[A-Za-z_]} [lindex $parts end]]} {
            dict lappend ends [lindex $parts end] ""
        }
        if {[llength $parts] > 1} {
            dict lappend ends [lindex $parts end-1] [regsub {\\\[.*} [lindex $parts end] ""]
        }
    }
    set known {}
    Named_below $::design::top $ends
}

# The RTL's name of a module that Yosys has made for a set of parameters, or for one instance.
proc hierarchy::stem {module} {
    lindex [regexp -inline {^(?:\$paramod[^\\]*\\)?([^\\$]*)} $module] 1
}

# A name for each module as the RTL has it, numbered where parameters make several of one.
proc hierarchy::plain_names {kept} {
    set names [dict create $::design::top $::design::top]
    foreach module [lsort -dictionary $kept] {
        set name [set stem [stem $module]]
        while {$name ne $module && ([info exists taken($name)] || $name in $kept ||
               $name eq $::design::top || [dict exists $::library::cells $name])} {
            set name ${stem}_[incr number($stem)]
        }
        set taken($name) 1
        dict set names $module $name
    }
    return $names
}

# Flattening joins the levels of a name with dots, as generate blocks do. Constraints use slashes.
proc hierarchy::with_slashes {module name} {
    variable modules
    for {set dot 0} {[set dot [string first . $name $dot+1]] > 0} {} {
        set instance [string range $name 0 $dot-1]
        set type [hacoo::value [dict get $modules $module instances] $instance]
        if {[dict exists $modules $type]} {
            return $instance/[with_slashes $type [string range $name $dot+1 end]]
        }
    }
    return $name
}
