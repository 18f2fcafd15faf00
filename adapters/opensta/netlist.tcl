# Writes the netlist as Verilog. The tool's own writer drops constants, assignments and the widths
# of buses, and writes one body for instances of a module that an ECO has made differ.

namespace eval netlist {
    # The name given to each distinct module, by its original name and its body.
    variable modules {}
    variable keywords {
        always and assign automatic begin buf bufif0 bufif1 case casex casez cell cmos config
        deassign default defparam design disable edge else end endcase endconfig endfunction
        endgenerate endmodule endprimitive endspecify endtable endtask event for force forever fork
        function generate genvar highz0 highz1 if ifnone incdir include initial inout input instance
        integer join large liblist library localparam macromodule medium module nand negedge nmos
        nor noshowcancelled not notif0 notif1 or output parameter pmos posedge primitive pull0 pull1
        pulldown pullup pulsestyle_ondetect pulsestyle_onevent rcmos real realtime reg release
        repeat rnmos rpmos rtran rtranif0 rtranif1 scalared showcancelled signed small specify
        specparam strong0 strong1 supply0 supply1 table task time tran tranif0 tranif1 tri tri0 tri1
        triand trior trireg unsigned use uwire vectored wait wand weak0 weak1 while wire wor
        xnor xor
    }
}

# Internal nets are all written as single wires, so only a port's bit keeps its brackets unescaped.
proc netlist::identifier {name} {
    set name [string map {\\\\ \\ \\ {}} $name]
    expr {[regexp {^[A-Za-z_][\w$]*$} $name] && $name ni $::netlist::keywords ? $name : "\\$name "}
}

proc netlist::port_name {port} {
    set name [$port bus_name]
    identifier [expr {[$port is_bus] ? [regsub {\[[-\d:]+\]$} $name ""] : $name}]
}

# The pins of a port's bits, in the order of its declaration.
proc netlist::bits {instance port} {
    lmap bit [sta::port_members $port] {
        list [names::pin_of_port $instance $bit] [regexp -inline {\[-?\d+\]$} [$bit bus_name]]
    }
}

# Declares the ports. `names` gets the Verilog name of each net that a port is on, inputs first, and
# any further port on that net is assigned.
proc netlist::ports {instance names_variable} {
    upvar 1 $names_variable names
    set header {}
    set lines {}
    set ends {input {} inout {} output {}}
    foreach port [design::items [[$instance cell] port_iterator]] {
        set direction [string map {bidirect inout tristate output} [sta::port_direction $port]]
        set name [port_name $port]
        set indexes {}
        foreach bit [bits $instance $port] {
            lassign $bit pin index
            set index [expr {[$port is_bus] ? [lindex $index 0] : ""}]
            lappend indexes [string trim $index {[]}]
            if {$pin ne "NULL" && [$pin term] ne "NULL"} {
                dict lappend ends $direction [[$pin term] net] $name$index
            }
        }
        set range [expr {[$port is_bus] ? "\[[lindex $indexes 0]:[lindex $indexes end]\] " : ""}]
        lappend header $name
        lappend lines "  $direction $range$name;"
    }
    foreach {net name} [concat {*}[dict values $ends]] {
        if {[dict exists $names $net]} {
            lappend lines "  assign $name = [dict get $names $net];"
        } else {
            dict set names $net $name
        }
    }
    list "([join $header {, }]);" {*}$lines
}

# The connections of an instance. A net that is met for the first time is declared in `wires`.
proc netlist::connections {instance names_variable wires_variable} {
    upvar 1 $names_variable names $wires_variable wires
    lmap port [design::items [[$instance cell] port_iterator]] {
        set bits [bits $instance $port]
        set nets [lmap bit $bits {
            set net [expr {[lindex $bit 0] eq "NULL" ? "NULL" : [[lindex $bit 0] net]}]
            if {$net eq "NULL"} {
                if {[llength $bits] == 1} continue
                set net unconnected[llength $wires]
                lappend wires "  wire $net;"
                dict set names $net $net
            } elseif {![dict exists $names $net]} {
                dict set names $net [identifier [sta::net_property $net name]]
                lappend wires "  wire [dict get $names $net];"
            }
            dict get $names $net
        }]
        if {![llength $nets]} continue
        format [expr {[$port is_bus] ? ".%s({%s})" : ".%s(%s)"}] [port_name $port] [join $nets ", "]
    }
}

# Records an instance's module, and gives the name that it will have.
proc netlist::module {instance} {
    variable modules
    set names {}
    foreach net [design::items [$instance net_iterator]] {
        if {[$net is_ground] || [$net is_power]} {
            dict set names $net 1'b[$net is_power]
        }
    }
    set ports [ports $instance names]
    set wires {}
    set children [lmap child [design::items [$instance child_iterator]] {
        set type [sta::instance_property $child ref_name]
        set type [expr {[$child is_leaf] ? [identifier $type] : [module $child]}]
        set pins [join [connections $child names wires] ", "]
        string cat "  $type " [identifier [sta::instance_property $child name]] " ($pins);"
    }]
    set name [sta::cell_property [$instance cell] name]
    set body [join [concat $ports $wires $children] \n]
    if {![dict exists $modules $name $body]} {
        set count [dict size [hacoo::value $modules $name]]
        dict set modules $name $body [identifier [expr {$count ? "${name}_eco$count" : $name}]]
    }
    dict get $modules $name $body
}

proc netlist::write {path} {
    module [sta::top_instance]
    foreach variants [dict values $::netlist::modules] {
        dict for {body name} $variants {
            append text "module $name $body\nendmodule\n"
        }
    }
    hacoo::write_text $path $text
}

proc api_write_netlist {call} {
    design::require
    set path [hacoo::absolute [dict get $call path]]
    hacoo::in_worker netlist::write $path
    hacoo::artifact netlist $path
    hacoo::text "wrote $path"
    dict create path $path top [design::top]
}
