# The files that hand the layout on. OpenROAD writes no GDSII, and draws only with a display, so
# KLayout makes both from the DEF.

namespace eval outputs {
    variable klayout_job [file dirname [info script]]/klayout_job.py
}

# Runs a command, which gets the call's path as its last argument, in a fork.
proc outputs::write {kind call args} {
    design::require
    set path [hacoo::absolute [dict get $call path]]
    hacoo::in_worker {*}$args $path
    hacoo::artifact $kind $path
    hacoo::text "wrote $path"
    dict create path $path
}

proc outputs::netlist {path} {
    set unwired [lmap master [dict keys [layout::masters]] {
        if {[layout::has_signals $master]} continue
        $master getName
    }]
    tool::run write_verilog {*}[tool::option -remove_cells $unwired] $path
}

proc outputs::cdl {path} {
    set cells [kit::require physical cdl]
    tool::run write_cdl -masters $cells $path
    hacoo::write_text $path [join [lmap part [list $path {*}$cells] {hacoo::read_text $part}] \n]
}

proc api_write_netlist {call} {outputs::write netlist $call outputs::netlist}
proc api_write_cdl {call} {outputs::write cdl $call outputs::cdl}
proc api_write_def {call} {outputs::write def $call tool::run write_def}

# `settings` has a list of lines for each name. Gives the lines that the job leaves as its answer.
proc outputs::run_klayout {settings} {
    set program [hacoo::setting klayout klayout]
    if {[auto_execok $program] eq ""} {
        hacoo::refuse "this needs KLayout; install it, or name its program in openroad's\
                       settings.klayout" NOT_FOUND
    }
    hacoo::with_scratch folder {
        tool::run write_def $folder/layout.def
        dict for {name lines} [dict replace $settings lef $::load::lef top [list [design::top]]] {
            hacoo::write_text $folder/$name [join $lines \n]
        }
        puts [exec $program -b -rd folder=$folder -r $::outputs::klayout_job </dev/null 2>@1]
        if {[file exists $folder/refusal]} {
            hacoo::refuse [hacoo::read_text $folder/refusal]
        }
        split [hacoo::read_text $folder/answer] \n
    }
}

proc api_write_gds {call} {
    layout::require_stage route
    set path [hacoo::absolute [dict get $call path]]
    set cells [lmap file [concat [kit::require physical gds] [hacoo::value $call merge]] {
        hacoo::reads $file
        hacoo::absolute $file
    }]
    set abstracts [outputs::run_klayout [dict create gds [list $path] cells $cells \
        technology [list [kit::require physical gds_technology]] \
        layer_map [list [kit::physical gds_layer_map]] \
        may_lack [list [kit::physical gds_may_lack]]]]
    hacoo::artifact gds $path
    hacoo::text "wrote $path"
    set gap "the inside of [join $abstracts {, }], for want of GDSII"
    dict create path $path not_covered [expr {[llength $abstracts] ? [list $gap] : ""}]
}

proc outputs::box_of {name} {
    if {[set net [layout::find Nets $name]] ne ""} {
        return [layout::box [$net getTermBBox]]
    }
    foreach owner [list $name [regsub {/[^/]*$} $name ""]] {
        if {[set instance [layout::find Insts $owner]] ne ""} {
            return [layout::box [$instance getBBox]]
        }
    }
    hacoo::refuse "there is no instance, pin or net named '$name'" NOT_FOUND
}

proc api_draw_layout {call} {
    layout::require_stage floorplan
    set path [hacoo::absolute [dict get $call picture]]
    set window [hacoo::value $call window [layout::box [[layout::block] getDieArea]]]
    set marks {}
    if {[hacoo::value $routing::result drc_violations 0]} {
        set report [dict get $routing::result report]
        set found [hacoo::report_text $report tool openroad limit 1000 aside 1]
        set marks [lmap violation [dict get $found violations] {hacoo::value $violation place}]
    }
    if {[dict exists $call around]} {
        if {[dict exists $call window]} {
            hacoo::refuse "give either window or around"
        }
        lappend marks [set box [outputs::box_of [dict get $call around]]]
        set border [expr {3 * [floorplan::row_height]}]
        set window [lmap edge $box sign {-1 -1 1 1} {expr {$edge + $sign * $border}}]
    }
    lassign $window x1 y1 x2 y2
    if {$x1 >= $x2 || $y1 >= $y2} {
        hacoo::refuse "the window has no area"
    }
    outputs::run_klayout [dict create picture [list $path] window [list $window] marks $marks \
                              layers [layout::routing_layers]]
    hacoo::artifact picture $path
    dict create picture $path window $window
}
