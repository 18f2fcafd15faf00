# Yosys's two readers of RTL. slang comes first where it exists: it knows the whole language, and
# takes a second over constant functions that cost read_verilog minutes. read_verilog takes some
# things that slang refuses. Yosys dies of an error, so they run in forks and hand back RTLIL.

namespace eval frontend {}

proc frontend::has_slang {} {
    variable has_slang
    if {![info exists has_slang]} {
        set has_slang [regexp {\mread_slang\M} [design::output help]]
    }
    return $has_slang
}

proc frontend::logged {log command} {
    foreach channel {stdout stderr} {
        chan close $channel
        open $log a
    }
    {*}$command
}

# Runs a command in a fork. Gives its result, and what it printed in `printed`; an error has the
# first few of Yosys's own.
proc frontend::quietly {printed args} {
    upvar 1 $printed output
    hacoo::with_scratch folder {
        set failed [catch {hacoo::in_worker frontend::logged $folder/log $args} result]
        set output [hacoo::read_text $folder/log]
    }
    if {$failed} {
        set errors [regexp -all -inline -line {^(?:.*: )?(?:ERROR|error): .*$} $output]
        error [expr {[llength $errors] ? [join [lrange $errors 0 2] \n] : $result}]
    }
    return $result
}

# The library's cells as black boxes. Several of those that can let go may share a net.
proc frontend::read_cells {} {
    if {![llength $::library::paths]} {
        return
    }
    hacoo::with_scratch folder {
        cd $folder
        yosys read_liberty -lib -nooverwrite [library::write]
    }
    dict for {cell facts} $::library::cells {
        if {[dict get $facts kind] eq "three_state"} {
            yosys setattr -mod -set three_state 1 =$cell
        }
    }
}

# An item of a plain `case` that has an x or z never matches. Yosys 0.23 takes it for a wildcard
# when it removes the items that cannot be reached, so such processes go without that step.
proc frontend::convert_processes {} {
    set text [string map [list "\n  process " \0] [design::output dump p:*]]
    foreach process [lrange [split $text \0] 1 end] {
        if {[regexp -line {^ *case .*\d'[-01]*[xz]} $process]} {
            foreach step {clean prune init arst mux dlatch dff memwr clean} {
                yosys proc_$step p:[lindex [split $process \n] 0]
            }
        }
    }
    # Optimizing would already give each z and x a value.
    yosys proc -noopt
}

# Ends an elaboration. Gives the design's `rtlil`, and whether it `has_z`, which only JSON shows.
proc frontend::finish {top folder} {
    convert_processes
    yosys delete {t:$print} {t:$check}
    yosys chformal -remove
    yosys hierarchy -purge_lib -top $top
    yosys write_rtlil $folder/rtl.il
    yosys write_json $folder/rtl.json
    set z {"z"|"\$(tribuf|_TBUF_)"|"ARST_VALUE": "[01x]*z}
    dict create rtlil [hacoo::read_text $folder/rtl.il] \
        has_z [regexp $z [hacoo::read_text $folder/rtl.json]]
}

proc frontend::adopt {rtlil folder} {
    hacoo::write_text $folder/rtl.il $rtlil
    yosys read_rtlil [sources::literal_path $folder/rtl.il]
}

proc frontend::verilog_options {sources} {
    concat [lmap include [dict get $sources includes] {string cat -I $include}] \
        [lmap {name value} [dict get $sources defines] {string cat -D $name=$value}]
}

proc frontend::parse_verilog {files sources args} {
    foreach file $files {
        set is_systemverilog [expr {[dict get $sources systemverilog] || [regexp {\.svh?$} $file]}]
        set dialect [expr {$is_systemverilog ? "-sv" : ""}]
        # DPI would let a source file call any C function while it is elaborated.
        yosys read_verilog -defer -nodpi {*}$dialect {*}$args {*}[verilog_options $sources] \
            [sources::literal_path $file]
    }
}

proc frontend::require_module {top} {
    set modules [regexp -all -inline -line {^ *\$abstract\\(\S+)$} [design::output ls]]
    set names [dict values $modules]
    if {$top ni $names} {
        error "the sources have no module named '$top'\
               (they have: [join [lrange $names 0 19] {, }])"
    }
}

# A module that instantiates the top with the caller's parameters.
proc frontend::wrapper {top parameters} {
    set overrides [lmap {name value} $parameters {string cat .$name ( $value )}]
    return "module hacoo_parameters; $top #([join $overrides ,]) top(); endmodule\n"
}

# Parameters are set by instantiating the top, because `chparam` drops their sign.
proc frontend::elaborate_verilog {files sources top parameters folder} {
    parse_verilog $files $sources
    require_module $top
    read_cells
    if {![dict size $parameters]} {
        yosys hierarchy -check -top $top
        return [finish $top $folder]
    }
    hacoo::write_text $folder/parameters.v [wrapper $top $parameters]
    yosys read_verilog -nodpi [sources::literal_path $folder/parameters.v]
    yosys hierarchy -check -top hacoo_parameters
    yosys setattr -mod -set top 1 hacoo_parameters/top %M
    yosys delete hacoo_parameters
    yosys rename -top $top
    finish $top $folder
}

# A simulator does not heed `unique` or full_case, so neither does this reading. The latches
# that only this brings are marked: synthesis leaves them out, and the proof shows whether it may.
proc frontend::verilog {sources top parameters folder} {
    set plain [sources::readable $sources $folder without_case_pragmas]
    set rest [list $sources $top $parameters $folder]
    set design [quietly output frontend::elaborate_verilog $plain {*}$rest]
    set heeded [dict get $design rtlil]
    set latch {attribute \\src [^\n]*\n  cell \$a?dlatch }
    if {$plain ne [dict get $sources files] && [regexp $latch $heeded]} {
        set files [sources::readable $sources $folder]
        set heeded [dict get [quietly ignored frontend::elaborate_verilog $files {*}$rest] rtlil]
    }
    # Yosys 0.23 writes z as x.
    if {[dict get $design has_z]} {
        set design [elaborate_verilog $plain {*}$rest]
    } else {
        puts -nonewline $output
        adopt [dict get $design rtlil] $folder
    }
    hacoo::write_text $folder/rtl.il [dict get $design rtlil]
    dict set design gaps [syntax::check_verilog $plain $sources $folder]
    foreach {-> place cell} [regexp -all -inline "($latch)(\\S+)" [dict get $design rtlil]] {
        if {[string first $place $heeded] < 0} {
            yosys setattr -set full_case 1 c:$cell
        }
    }
    return $design
}

proc frontend::converted {sources top parameters folder} {
    set converter [hacoo::setting converter]
    set command [concat $converter [verilog_options $sources] [dict get $sources files]]
    if {[catch {exec {*}$command > $folder/converted.v 2>@ stdout} why]} {
        error "the converter '$converter' failed ($why); the log has its messages"
    }
    set sources [sources::with_texts [dict replace $sources files [list $folder/converted.v]]]
    verilog $sources $top $parameters $folder
}

# slang overlooks the comment, and takes the attribute on trust.
proc frontend::has_full_case {sources} {
    expr {[lsearch -glob [dict values [dict get $sources texts]] *full_case*] >= 0}
}

# Loads the design by the first reader that takes the sources, and gives what `finish` does, with
# the `gaps` of its syntax.
proc frontend::elaborate {sources top parameters folder} {
    set files [dict get $sources files]
    set is_systemverilog [expr {[dict get $sources systemverilog] || [lsearch $files *.sv] >= 0}]
    set readers [expr {$is_systemverilog && [hacoo::setting converter] ne "" ? "converted" :
                       ![has_slang] ? "verilog" :
                       [has_full_case $sources] ? "verilog slang" : "slang verilog"}]
    foreach reader $readers {
        if {![catch {$reader $sources $top $parameters $folder} result options]} {
            return $result
        }
        if {[lindex [dict get $options -errorcode] 0] eq "HACOO"} {
            return -options $options $result
        }
        lappend reasons $result
    }
    set reason [join $reasons "\nYosys's other reader refused the sources too: "]
    if {$readers eq "verilog" && $is_systemverilog && [string match {*:[0-9]*ERROR*} $reason]} {
        append reason "\nThis Yosys reads only part of SystemVerilog. If the sources are right, get\
            one that has read_slang, such as conda-forge's (micromamba create -n eda -c conda-forge\
            yosys) or the OSS CAD Suite's, and set HACOO_YOSYS_BIN to it; or set\
            tools.yosys.settings.converter to a program such as sv2v"
    }
    error $reason
}
