# Reading and checking a layout, for instances and jobs alike. Magic's commands succeed whatever
# happens, so each step looks at what it has got.

namespace eval layout {
    variable top ""
    variable pdk ""
}

proc layout::use_pdk {description} {
    variable pdk
    set name [dict get $description name]
    if {$pdk ne ""} {
        error "a layout is loaded already; spawn another instance for another one"
    }
    if {![dict exists $description decks magic]} {
        error "the PDK $name has no `magic` among its `decks`"
    }
    uplevel #0 [list source [dict get $description decks magic]]
    if {[tech name] eq "minimum"} {
        error "the magic deck of the PDK $name loaded no technology"
    }
    set pdk $name
}

# Magic splits a path at spaces and expands $ in it, so it is given a link with a plain name.
proc layout::with_plain_name {command path} {
    set link /tmp/hacoo-magic-[pid][file extension $path]
    file link -symbolic $link $path
    $command read $link
    file delete $link
}

proc layout::require_whole_def {path} {
    set channel [open $path rb]
    chan seek $channel [expr {max(0, [file size $path] - 4096)}]
    set tail [chan read $channel]
    chan close $channel
    if {![regexp {(^|\s)END\s+DESIGN(\s|$)} $tail]} {
        error "$path does not end in END DESIGN: it is cut off, or is not DEF"
    }
}

# Magic extracts a cell whose instance has a slash in its name as if nothing were wired to it.
proc layout::read_def {path} {
    set channel [open $path rb]
    set text [chan read $channel]
    chan close $channel
    set first [string first COMPONENTS $text]
    set last [string first "END COMPONENTS" $text]
    set components [string range $text $first $last]
    if {[string first / $components] < 0} {
        return [with_plain_name def $path]
    }
    set copy /tmp/hacoo-magic-[pid]-copy.def
    set channel [open $copy wb]
    puts $channel [string replace $text $first $last [string map {\\/ | / |} $components]]
    chan close $channel
    with_plain_name def $copy
    file delete $copy
}

proc layout::read_file {path description} {
    switch -glob -- [string tolower $path] {
        *.def {
            require_whole_def $path
            foreach lef [dict get $description lef] {
                with_plain_name lef $lef
            }
            read_def $path
        }
        *.gds - *.gds2 - *.gdsii {
            with_plain_name gds $path
        }
        *.mag {
            cd [file dirname $path]
            magic::load [file rootname [file tail $path]]
        }
        default {error "$path is not named .def, .gds or .mag"}
    }
}

# A stream file names no top, and checking only one of several would pass the others unseen.
proc layout::only_top {} {
    set tops [lsearch -all -inline -exact -not [cellname list topcells] (UNNAMED)]
    if {[llength $tops] != 1} {
        error "the file has [llength $tops] top cells, not one; name the cell to check as top"
    }
    lindex $tops 0
}

proc layout::require_children {top} {
    set cells [list $top]
    for {set i 0} {$i < [llength $cells]} {incr i} {
        foreach child [cellname list children [lindex $cells $i]] {
            if {[info exists seen($child)]} {
                continue
            }
            if {"available" ni [cellname flags $child]} {
                error "the cell $child is used but was not found"
            }
            set seen($child) 1
            lappend cells $child
        }
    }
}

proc layout::open_design {path wanted description} {
    variable top
    if {![file isfile $path]} {
        error "there is no file $path"
    }
    use_pdk $description
    set here [pwd]
    read_file $path $description
    if {$wanted eq ""} {
        set is_stream [string match -nocase .gds* [file extension $path]]
        set wanted [expr {$is_stream ? [only_top] : [lindex [cellname list window] 0]}]
    }
    if {$wanted ni [cellname list allcells]} {
        error "$path has no cell named $wanted"
    }
    magic::load $wanted
    select top cell
    expand
    cd $here
    require_children $wanted
    if {[box values] eq "0 0 1 1"} {
        error "the cell $wanted is empty, so there is nothing to check"
    }
    set top $wanted
}

# A dict from each broken rule to its boxes, in um.
proc layout::violations {} {
    select top cell
    # Magic marks the space beside a thin wire, which at the edge lies outside the cell's own box.
    box grow c 100um
    drc on
    drc check
    drc catchup
    set um [cif scale out]
    set found {}
    foreach {rule boxes} [drc listall why] {
        foreach box $boxes {
            dict lappend found $rule [lmap edge $box {format %.3f [expr {$edge * $um}]}]
        }
    }
    if {![dict size $found] && [drc list count total] != 0} {
        error "Magic counts violations that it does not list"
    }
    return $found
}

# In the form that Magic flows commonly use, which hacoo's report parser reads.
proc layout::print_report {found} {
    variable top
    set line [string repeat - 40]
    set count 0
    puts "$top\n$line"
    dict for {rule boxes} $found {
        puts "$rule\n$line"
        foreach box $boxes {
            puts " [join $box {um }]um"
            incr count
        }
        puts $line
    }
    puts "\[INFO\]: COUNT: $count"
    return $count
}
