# The files of a design: which they are, what they depend on, and copies that Yosys can read.

namespace eval sources {}

# Yosys takes every input file's name as a pattern.
proc sources::literal_path {path} {
    regsub -all {[][*?\\]} $path {\\&}
}

proc sources::of_call {call} {
    set includes [lmap folder [hacoo::value $call includes] {hacoo::absolute $folder}]
    set sources [dict create files [hacoo::paths_of $call] defines {} includes $includes \
                     systemverilog [hacoo::value $call systemverilog 0]]
    if {[dict exists $call filelist]} {
        set sources [filelist::add $sources [hacoo::absolute [dict get $call filelist]] \
                         [hacoo::absolute [hacoo::value $call filelist_folder [pwd]]]]
    }
    dict with sources {
        set defines [dict merge $defines [hacoo::value $call defines]]
        set files [dict values [concat {*}[lmap file $files {list [file normalize $file] $file}]]]
    }
    if {![llength $files]} {
        hacoo::refuse "no source file was given; give path, paths or a filelist that names some"
    }
    foreach file $files {
        if {![file isfile $file]} {
            hacoo::refuse "$file is not a file; give each source in paths, or in a filelist"
        }
        switch -nocase [file extension $file] {
            .f - .flist {hacoo::refuse "$file is a list of files, not Verilog; give it as filelist"}
            .vhd - .vhdl {hacoo::refuse "$file is VHDL, and Yosys reads only Verilog"}
        }
    }
    foreach folder $includes {
        if {![file isdirectory $folder]} {
            hacoo::refuse "the include folder $folder does not exist for the tool, which sees only\
                           its workdir and its inputs" NOT_FOUND
        }
        hacoo::searched $folder
    }
    return $sources
}

# The file that a string in `source` would name, in the order in which read_verilog searches.
proc sources::resolve {name source includes} {
    set path [hacoo::find_file $name [list [pwd] [file dirname $source] {*}$includes]]
    expr {$path eq "" ? "" : [file normalize $path]}
}

# Adds the `texts` of every file that the sources depend on, and whether any `has_mark`. Any string
# that names a file counts, which covers includes and memory images even when a macro or a parameter
# holds the name.
proc sources::with_texts {sources} {
    dict with sources {}
    lassign {0} has_mark texts
    for {set i 0} {$i < [llength $files]} {incr i} {
        set file [lindex $files $i]
        if {[dict exists $texts $file]} continue
        hacoo::reads $file
        set has_mark [expr {[has_mark $file] || $has_mark}]
        dict set texts $file [set text [hacoo::read_text $file]]
        foreach {-> name} [regexp -all -inline {"([^"\n]+)"} $text] {
            set path [resolve $name $file $includes]
            if {$path ne ""} {
                # slang looks in the workdir last.
                set folders [list [file dirname $file] {*}$includes [pwd]]
                lappend files $path [file normalize [hacoo::find_file $name $folders]]
            }
        }
    }
    dict replace $sources texts $texts has_mark $has_mark
}

# A parameter or a macro that the caller sets may name a file too.
proc sources::note_named_files {sources parameters} {
    dict with sources {}
    foreach value [concat [dict values $parameters] [dict values $defines]] {
        foreach source $files {
            if {[set path [resolve [string trim $value \"] $source $includes]] ne ""} {
                hacoo::reads $path
            }
        }
    }
}

proc sources::has_mark {path} {
    set channel [open $path rb]
    set head [chan read $channel 3]
    chan close $channel
    if {[regexp {^(\xff\xfe|\xfe\xff)} $head]} {
        hacoo::refuse "$path is UTF-16; save it as UTF-8"
    }
    expr {$head eq "\xef\xbb\xbf"}
}

# The text without its claims that a `case` is full or parallel. No word changes its column.
proc sources::without_case_pragmas {text} {
    set pragma {(?:(?://|/\*)\s*(?:synopsys|synthesis)\M|\(\*)[^\n)]*\m(?:full|parallel)_case\M}
    set claims [regexp -all -inline "$pragma|\\m(?:unique0?|priority)\\s+case" $text]
    if {![llength $claims]} {
        return $text
    }
    set blanks {
        full_case FULL_CASE parallel_case PARALLEL_CASE
        unique0 "       " unique "      " priority "        "
    }
    set edits [concat {*}[lmap claim [lsort -unique $claims] {
        list $claim [string map $blanks $claim]
    }]]
    # Yosys would refuse the latch that such a claim saves.
    regsub -all {\malways_comb\M} [string map $edits $text] "always @*  "
}

# The files for read_verilog, which silently takes a byte-order mark for the end of its input. Where
# any has one, or `edit` changes any, they are copies that include one another and that keep the
# real names for messages.
proc sources::readable {sources folder {edit {string cat}}} {
    dict with sources {}
    set needs_copies $has_mark
    dict for {file text} $texts {
        dict set texts $file [{*}$edit $text]
        dict set copies $file $folder/copy-[incr ::hacoo::scratch_count][file extension $file]
        if {[dict get $texts $file] ne $text} {
            set needs_copies 1
        }
    }
    if {!$needs_copies} {
        return $files
    }
    dict for {file text} $texts {
        set renames {}
        foreach {whole name} [regexp -all -inline {`include\s*"([^"\n]+)"} $text] {
            set included [resolve $name $file $includes]
            if {$included ne ""} {
                lappend renames $whole "`include \"[dict get $copies $included]\""
            }
        }
        hacoo::write_text [dict get $copies $file] \
            "`file_push \"$file\"\n[string map $renames $text]\n`file_pop\n"
    }
    lmap file $files {dict get $copies $file}
}

# The same for a file that stands alone, such as a netlist.
proc sources::readable_file {path folder} {
    lindex [readable [with_texts [list files [list $path] includes {}]] $folder] 0
}
