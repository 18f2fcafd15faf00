# Yosys. A command is always called with its words apart, since a single string would be split again
# and could then name any command. What Yosys pastes into scripts of its own (the top's name, ABC's
# files) is a checked identifier or a plain name in a scratch folder.

hacoo::include $env(HACOO_LIB)/files.tcl
hacoo::include $env(HACOO_LIB)/filelist.tcl
hacoo::include $env(HACOO_LIB)/workers.tcl
hacoo::include library.tcl
hacoo::include sources.tcl
hacoo::include frontends.tcl
hacoo::include slang.tcl
hacoo::include syntax.tcl
hacoo::include hierarchy.tcl
hacoo::include load.tcl
hacoo::include faults.tcl
hacoo::include lower.tcl
hacoo::include unknowns.tcl
hacoo::include names.tcl
hacoo::include sums.tcl
hacoo::include timer.tcl
hacoo::include search.tcl
hacoo::include synthesis.tcl
hacoo::include equivalence.tcl

namespace eval design {
    variable top ""
    variable files {}
    variable effort ""
    variable runs 0
    # Changing into the scratch folder gives it this name, whatever its real one holds.
    variable here /proc/self/cwd
}

proc design::require {} {
    if {$::design::top eq ""} {
        hacoo::refuse "no design is loaded; call api_load_design first" BACKEND_ERROR
    }
}

proc design::require_mapped {} {
    require
    if {$::design::effort eq ""} {
        hacoo::refuse "the design is not synthesized; call api_run_synthesis first" BACKEND_ERROR
    }
}

# What a command prints.
proc design::output {args} {
    hacoo::with_scratch folder {
        cd $folder
        yosys tee -q -o output {*}$args
        hacoo::read_text output
    }
}

# The names of the selected wires and cells, without their modules'.
proc design::names {args} {
    dict values [regexp -all -inline -line {^[^/\n]*/(.*)$} [output select -list {*}$args]]
}

# Replaces the selected cells by the Verilog module that has their type's name.
proc design::replace_cells {selection template} {
    hacoo::with_scratch folder {
        cd $folder
        hacoo::write_text template.v $template\n
        yosys techmap -map template.v {*}$selection
    }
}

proc design::modules {} {
    dict values [regexp -all -inline -line {^  (\S+)$} [output ls]]
}

proc design::Flat_cell_types {} {
    if {[llength [modules]] > 1} {
        lower::flatten {}
    }
    hacoo::with_scratch folder {
        cd $folder
        yosys tee -q -o stat.json stat -json -top $::design::top
        dict get [hacoo::read_json stat.json] design num_cells_by_type
    }
}

# The number of cells of each type, commonest first. Yosys 0.23 writes JSON only for a flat design.
proc design::cell_types {} {
    lsort -stride 2 -index 1 -integer -decreasing [hacoo::in_worker design::Flat_cell_types]
}

proc design::qor {} {
    set types [cell_types]
    set qor {cell_count 0 cell_area 0 registers 0 latches 0 unmapped_cells 0}
    dict for {type count} $types {
        dict incr qor cell_count $count
        if {![dict exists $::library::cells $type]} {
            dict incr qor unmapped_cells $count
            continue
        }
        set cell [dict get $::library::cells $type]
        dict set qor cell_area [expr {[dict get $qor cell_area] + $count * [dict get $cell area]}]
        if {[dict get $cell kind] in {registers latches}} {
            dict incr qor [dict get $cell kind] $count
        }
    }
    set area [expr {[dict get $qor unmapped_cells] ? "" : [format %.10g [dict get $qor cell_area]]}]
    hacoo::text "$::design::top: [dict get $qor cell_count] cells,\
                 [expr {$area eq "" ? "not all mapped to the library" : "area $area"}]"
    dict replace $qor top $::design::top cell_area $area cell_types [lrange $types 0 39]
}

proc api_report_qor {call} {
    design::require
    design::qor
}

# Sign means nothing between gates, and not every timer reads the word.
proc design::write_netlist {path} {
    hacoo::with_scratch folder {
        yosys write_verilog -noattr -noexpr -nohex -nodec $folder/netlist.v
        set text [hacoo::read_text $folder/netlist.v]
    }
    set signed [concat {*}[lmap kind {input output inout wire} {list "  $kind signed " "  $kind "}]]
    hacoo::write_text $path [string map $signed $text]
}

proc api_write_netlist {call} {
    design::require_mapped
    set path [hacoo::absolute [dict get $call path]]
    # Writing sorts the design, and a replay, which skips this call, must reach the same state.
    hacoo::in_worker design::write_netlist $path
    sums::write_hints $path
    hacoo::artifact netlist $path
    hacoo::text "wrote $path"
    dict create path $path top $design::top
}

# The netlist that a synthesis made before an upgrade, for the RTL that is loaded.
proc hacoo_take_over {call} {
    yosys design -reset
    hacoo::with_scratch folder {
        cd $folder
        hacoo::write_text netlist.v [hacoo::read_text [dict get $call folder]/netlist.v]
        yosys read_liberty -lib [library::write]
        yosys read_verilog -overwrite netlist.v
    }
    yosys hierarchy -top $design::top
    set design::effort [dict get [lindex [dict get $call calls] end] arguments effort]
    incr design::runs [llength [dict get $call calls]]
    return
}

proc api_get_design_state {call} {
    set state [dict create libs $library::paths synthesis_runs $design::runs \
                   synthesized [expr {$design::effort ne ""}]]
    if {$design::top ne ""} {
        dict set state design [dict create top $design::top files [lrange $design::files 0 19] \
                                   file_count [llength $design::files]]
    }
    return $state
}
