# The constraints as the tool holds them, however they were written or set. It has few queries for
# them, so they are read from what it writes.

namespace eval constraints {
    variable files {}
    # Whether the tool itself, and not a named mode, has been given any.
    variable is_given 0
    # Kept until the constraints or the connections change.
    variable fingerprint {}
}

proc constraints::text {} {
    hacoo::with_scratch folder {
        sta::write_sdc -no_timestamp -digits 6 $folder/all.sdc
        return [hacoo::read_text $folder/all.sdc]
    }
}

proc constraints::hash {text} {
    string range [exec sha256sum << $text] 0 63
}

proc constraints::count {text command} {
    regexp -all -line ^$command\\M $text
}

proc constraints::fingerprint {} {
    variable fingerprint
    if {$fingerprint eq ""} {
        set text [text]
        set fingerprint [list hash [hash $text]]
        foreach {key command} {
            false_paths set_false_path multicycle_paths set_multicycle_path
            clock_groups set_clock_groups disabled_arcs set_disable_timing
        } {
            lappend fingerprint $key [count $text $command]
        }
        lappend fingerprint clocks [llength [sta::all_clocks]]
    }
    return $fingerprint
}

# One fingerprint for those of several modes, which are given by mode.
proc constraints::joint_fingerprint {fingerprints} {
    if {[dict size $fingerprints] == 1} {
        return [lindex $fingerprints 1]
    }
    set joint [list hash [hash [lsort -stride 2 $fingerprints]]]
    foreach fingerprint [dict values $fingerprints] {
        dict for {key count} [dict remove $fingerprint hash] {
            dict incr joint $key $count
        }
    }
    return $joint
}

# The objects for the names that the tool has written.
proc constraints::objects {kind names} {
    concat {*}[lmap name [string map {\\ \\\\} $names] {
        expr {$kind eq "clock" ? [sta::find_clock $name] : [sta::find_$kind $name]}
    }]
}

# Each use of a command in `text`, on one line.
proc constraints::lines {text command} {
    regexp -all -inline -line "^$command .*$" [string map {"\\\n" " "} $text]
}

# The arguments of each use of a command in `text`. Ports come as their pins.
proc constraints::uses {text command} {
    set reader [interp create -safe]
    try {
        $reader alias $command list
        foreach {query kind} {clocks clock ports pin pins pin cells instance nets net} {
            $reader alias get_$query ::constraints::objects $kind
        }
        lmap line [lines $text $command] {$reader eval $line}
    } finally {
        interp delete $reader
    }
}

# The word after an option, if it is there.
proc constraints::option {words option} {
    if {[set at [lsearch -exact $words $option]] >= 0} {
        lindex $words $at+1
    }
}
