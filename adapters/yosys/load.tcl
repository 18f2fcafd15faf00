# Reads RTL. The elaborated design is saved as `rtl`, where each synthesis and each proof starts.

namespace eval load {}

# Yosys takes every input file's name as a pattern.
proc load::literal_path {path} {
    regsub -all {[][*?\\]} $path {\\&}
}

proc load::identifier {what name {code ARGUMENT_ERROR}} {
    if {![regexp {^[A-Za-z_][A-Za-z0-9_$]*$} $name]} {
        hacoo::refuse "there can be no $what named '$name': it is not a Verilog identifier" $code
    }
    return $name
}

proc load::sources {call} {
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
    }
    return $sources
}

# The file that a string in `source` would name, in the order in which Yosys searches.
proc load::resolve {name source includes} {
    set path [hacoo::find_file $name [list [pwd] [file dirname $source] {*}$includes]]
    expr {$path eq "" ? "" : [file normalize $path]}
}

# Every file that the sources depend on. Any string that names a file counts, which covers includes
# and memory images even when a macro or a parameter holds the name.
proc load::dependencies {files includes} {
    set seen {}
    for {set i 0} {$i < [llength $files]} {incr i} {
        set file [lindex $files $i]
        if {[dict exists $seen $file]} {
            continue
        }
        dict set seen $file 1
        foreach {-> name} [regexp -all -inline {"([^"\n]+)"} [hacoo::read_text $file]] {
            set path [resolve $name $file $includes]
            if {$path ne ""} {
                lappend files $path
            }
        }
    }
    dict keys $seen
}

# A parameter or a macro that the caller sets may name a file too.
proc load::note_named_files {sources parameters} {
    dict with sources {}
    foreach value [concat [dict values $parameters] [dict values $defines]] {
        foreach source $files {
            if {[set path [resolve [string trim $value \"] $source $includes]] ne ""} {
                hacoo::reads $path
            }
        }
    }
}

proc load::has_mark {path} {
    set channel [open $path rb]
    set head [chan read $channel 3]
    chan close $channel
    if {[regexp {^(\xff\xfe|\xfe\xff)} $head]} {
        hacoo::refuse "$path is UTF-16; save it as UTF-8"
    }
    expr {$head eq "\xef\xbb\xbf"}
}

# Yosys silently takes a byte-order mark for the end of its input. Where any file has one, it reads
# copies that include one another and that keep the real names for its messages.
proc load::readable {files includes folder} {
    set all [dependencies $files $includes]
    foreach file $all {
        hacoo::reads $file
        dict set copies $file $folder/copy-[incr count][file extension $file]
    }
    if {1 ni [lmap file $all {has_mark $file}]} {
        return $files
    }
    dict for {file copy} $copies {
        set text [hacoo::read_text $file]
        set renames {}
        foreach {whole name} [regexp -all -inline {`include\s*"([^"\n]+)"} $text] {
            set included [resolve $name $file $includes]
            if {$included ne ""} {
                lappend renames $whole "`include \"[dict get $copies $included]\""
            }
        }
        hacoo::write_text $copy "`file_push \"$file\"\n[string map $renames $text]\n`file_pop\n"
    }
    lmap file $files {dict get $copies $file}
}

proc load::parse {files options systemverilog} {
    foreach file $files {
        set dialect [expr {$systemverilog || [regexp {\.svh?$} $file] ? "-sv" : ""}]
        # DPI would let a source file call any C function while it is elaborated.
        yosys read_verilog -defer -nodpi {*}$dialect {*}$options [literal_path $file]
    }
}

proc load::read_sources {sources folder} {
    dict with sources {}
    set options [lmap include $includes {string cat -I $include}]
    dict for {name value} $defines {
        lappend options -D[identifier macro $name]=$value
    }
    set readable [readable $files $includes $folder]
    set converter [hacoo::setting converter]
    set has_systemverilog [expr {$systemverilog || [lsearch -glob $files *.sv] >= 0}]
    if {$has_systemverilog && $converter ne ""} {
        set converted $folder/converted.v
        if {[catch {exec {*}$converter {*}$options {*}$files > $converted 2>@ stdout} why]} {
            error "the converter '$converter' failed ($why); the log has its messages"
        }
        set readable [list $converted]
    } elseif {$has_systemverilog &&
              [catch {hacoo::in_worker load::parse $readable $options $systemverilog}]} {
        # Tried in a fork, because Yosys dies of it and could then give no advice.
        error "Yosys could not parse the sources. It reads only part of SystemVerilog, so if they\
               are right, set tools.yosys.settings.converter to a program such as sv2v:"
    }
    parse $readable $options $systemverilog
}

# A number or a Verilog literal stands as it is; anything else is a string.
proc load::parameter_value {value} {
    if {[regexp -nocase {^-?(\d+(\.\d+)?(e[-+]?\d+)?|\d*'s?[bodh][0-9a-fxz_]+)$} $value]} {
        return $value
    }
    regexp {^"(.*)"$} $value -> value
    return \"[string map {\\ \\\\ \" \\\" \n \\n} $value]\"
}

# Parameters are set by instantiating the top, because `chparam` drops their sign.
proc load::elaborate {top parameters folder} {
    if {![dict size $parameters]} {
        yosys hierarchy -check -top $top
        return
    }
    dict for {name value} $parameters {
        lappend overrides ".[identifier parameter $name]([parameter_value $value])"
    }
    hacoo::write_text $folder/parameters.v \
        "module hacoo_parameters; $top #([join $overrides ,]) top(); endmodule\n"
    yosys read_verilog -nodpi [literal_path $folder/parameters.v]
    yosys hierarchy -check -top hacoo_parameters
    yosys setattr -mod -set top 1 hacoo_parameters/top %M
    yosys delete hacoo_parameters
    yosys rename -top $top
}

proc load::require_module {top} {
    set modules [regexp -all -inline -line {^  \$abstract\\(\S+)$} [design::output ls]]
    set names [dict values $modules]
    if {$top ni $names} {
        error "the sources have no module named '$top'\
               (they have: [join [lrange $names 0 19] {, }])"
    }
}

proc api_load_design {call} {
    set top [load::identifier module [dict get $call top]]
    set sources [load::sources $call]
    set parameters [hacoo::value $call parameters]
    load::note_named_files $sources $parameters
    yosys design -reset
    yosys design -reset-vlog
    hacoo::with_scratch folder {
        load::read_sources $sources $folder
        load::require_module $top
        if {[llength $library::paths]} {
            set workdir [pwd]
            cd $folder
            yosys read_liberty -lib -nooverwrite [library::write]
            cd $workdir
        }
        load::elaborate $top $parameters $folder
    }
    yosys proc
    yosys design -save rtl
    unset -nocomplain synthesis::warnings
    set design::top $top
    set design::files [dict get $sources files]
    set design::effort ""
    set design::runs 0
    hacoo::text "loaded $top"
    dict create top $top file_count [llength $design::files]
}
