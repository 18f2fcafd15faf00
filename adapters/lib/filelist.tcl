# Verilog file lists, as simulators take them. Needs Tcl 8.6.

namespace eval ::filelist {}

# Adds a list's content to `sources`, a dict of `files`, `includes`, `defines` and `systemverilog`.
# Its relative paths start at `base`, or else at whichever of `start` and its folder has them.
proc ::filelist::add {sources path start {base ""} {outer {}}} {
    if {[file normalize $path] in $outer} {
        hacoo::refuse "the file list $path includes itself"
    }
    lappend outer [file normalize $path]
    hacoo::reads $path
    set bases [expr {$base eq "" ? [list $start [file dirname $path]] : [list $base]}]
    set option ""
    foreach {line word} [Words [hacoo::read_text $path]] {
        set place $path:$line
        if {$option ne ""} {
            set file [Find $word $bases $place]
            switch -- $option {
                -f {set sources [add $sources $file $start "" $outer]}
                -F {set sources [add $sources $file $start [file dirname $file] $outer]}
                -v {dict lappend sources files $file}
                -y {
                    hacoo::searched $file/*.v
                    hacoo::searched $file/*.sv
                    set library [glob -nocomplain -directory $file *.v *.sv]
                    dict lappend sources files {*}[lsort $library]
                }
            }
            set option ""
        } elseif {$word in {-f -F -v -y}} {
            set option $word
        } else {
            set sources [Add_word $sources $word $bases $place]
        }
    }
    if {$option ne ""} {
        hacoo::refuse "$place: $option needs a path after it"
    }
    return $sources
}

proc ::filelist::Add_word {sources word bases place} {
    switch -regexp -matchvar match -- $word {
        {^(?:\+incdir\+|-I)(.+)} {
            foreach folder [Values $word [lindex $match 1]] {
                dict lappend sources includes [Find $folder $bases $place]
            }
        }
        {^(?:\+define\+|-D)(.+)} {
            foreach define [Values $word [lindex $match 1]] {
                regexp {^([^=]*)=?(.*)} $define -> name value
                dict set sources defines $name $value
            }
        }
        {^-(sv|sverilog)$} {dict set sources systemverilog 1}
        {^(\+libext\+|\+v2k$|-timescale=)} {}
        {^[-+]} {
            hacoo::refuse "$place: the option $word is not known; a file list takes files, -f, -F,\
                           -v, -y, -sv, +incdir+ and +define+"
        }
        default {dict lappend sources files [Find $word $bases $place]}
    }
    return $sources
}

# A plus option carries several values; a dash option carries one.
proc ::filelist::Values {word rest} {
    expr {[string match +* $word] ? [regexp -all -inline {[^+]+} $rest] : [list $rest]}
}

# Gives a line number and a word for each word outside comments. Quotes hold spaces together, and
# stay only around the value of a define.
proc ::filelist::Words {text} {
    set token {\n|/\*(?:[^*]|\*+[^*/])*\*+/|(?://|#)[^\n]*|(?:"[^"\n]*"|[^\s"])+|"}
    set line 1
    set words {}
    foreach word [regexp -all -inline $token $text] {
        if {[regexp {^(\n|/\*|//|#)} $word]} {
            incr line [regexp -all {\n} $word]
        } elseif {[regexp {^(\+define\+|-D)} $word]} {
            lappend words $line $word
        } else {
            lappend words $line [string map {\" {}} $word]
        }
    }
    return $words
}

proc ::filelist::Find {name bases place} {
    set found {}
    foreach spelling [list $name [Expand_variables $name]] {
        foreach base $bases {
            set path [hacoo::absolute $spelling $base]
            if {[file exists $path]} {
                dict set found [file normalize $path] $path
                if {[file isdirectory $path]} {
                    hacoo::searched $path
                }
            } else {
                hacoo::searched $path
            }
        }
    }
    set paths [dict values $found]
    if {[llength $paths] > 1} {
        hacoo::refuse "$place: $name could be [join $paths { or }]; write its whole path"
    }
    if {![llength $paths] && [regexp {[\x00\x80-\xff]} $name]} {
        hacoo::refuse "$place: $name does not exist for the tool; if that name is garbled, save the\
                       list as UTF-8" NOT_FOUND
    }
    if {![llength $paths]} {
        hacoo::refuse "$place: $name does not exist for the tool, which sees only its workdir and\
                       its inputs; put a path with spaces in double quotes" NOT_FOUND
    }
    lindex $paths 0
}

proc ::filelist::Expand_variables {name} {
    set values {}
    foreach {whole variable} [regexp -all -inline {\$[\{(]?(\w+)[\})]?} $name] {
        if {[info exists ::env($variable)]} {
            lappend values $whole $::env($variable)
        }
    }
    string map $values $name
}
