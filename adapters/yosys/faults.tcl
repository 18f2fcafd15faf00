# The faults that hacoo-design has marked in the RTL: which of them reach the hardware, and where
# they are in the source.

namespace eval faults {}

proc faults::certain {faults} {
    dict keys [dict filter $faults script {mark fault} {dict exists $fault certain}]
}

# The marks that optimization cannot remove. Gates are slow to make, so words are tried first.
proc faults::live {} {
    lower::flatten {}
    yosys chtype -map {$shiftx} {$shift}
    yosys setundef -zero
    foreach step {{opt -fast} opt techmap {opt -fast}} {
        yosys {*}$step
        set marks [design::names {t:$anyseq}]
        if {![llength $marks]} break
    }
    lmap mark $marks {lindex [regexp -inline {\$hacoo\$\d+$} $mark] 0}
}

# Adds the `file`, the `line` and the source's `word` for the net. Yosys gives slang's nets only
# their module's line, so the word is looked for from there.
proc faults::locate {fault} {
    if {![regexp {^(.*):(\d+)[-.\d]*$} [lindex [split [dict get $fault src] |] 0] -> file line]} {
        return $fault
    }
    # slang's paths are relative to where it read them, and synthesis works elsewhere.
    set file [file join [hacoo::value [array get ::env] HACOO_WORKDIR] $file]
    if {[regexp {(\w+)(\[\d+\])*$} [hacoo::value $fault net] -> word] && [file isfile $file]} {
        set lines [split [hacoo::read_text $file] \n]
        set found [lsearch -regexp -start [expr {max($line - 1, 0)}] $lines "\\m$word\\M"]
        set line [expr {$found < 0 ? $line : $found + 1}]
        dict set fault word $word
    }
    dict replace $fault file [file normalize $file] line $line
}

proc faults::describe {fault} {
    set text [expr {[dict exists $fault net] ? "the net [dict get $fault net]" : "an expression"}]
    if {[dict exists $fault alias]} {
        append text " (which is also [dict get $fault alias])"
    }
    if {[dict exists $fault file]} {
        set text "[dict get $fault file]:[dict get $fault line]: $text"
    }
    return "$text [dict get $fault problem]"
}

# The macro, if the net is declared outside any `ifdef, and assigned or connected inside that one.
proc faults::optional_driver {fault} {
    set is_undriven [string match "*nothing drives*" [dict get $fault problem]]
    if {![dict exists $fault word] || !$is_undriven} {
        return
    }
    set word "\\m[dict get $fault word]\\M"
    set text [hacoo::read_text [dict get $fault file]]
    set region {`ifdef\s+(\w+)(?:[^`]|`(?!endif\M|els))*}
    if {![regexp "\\m(wire|reg|logic)\\M\[^;\]*$word" [regsub -all $region $text ""]]} {
        return
    }
    foreach {body macro} [regexp -all -inline $region $text] {
        if {[regexp "\\.\\w+\\s*\\(\\s*$word|\\massign\\s+$word" $body]} {
            return $macro
        }
    }
}

# Fails if a fault reaches the hardware, and otherwise takes the marks away. The exception is the
# net of an optional feature that is switched off, which widely used cores leave open. It gives a
# sentence for each of those, and nothing passes with one.
proc faults::settle {faults} {
    set marks [certain $faults]
    if {![llength $marks] && [dict size $faults]} {
        set marks [frontend::quietly printed faults::live]
    }
    set by_net {}
    foreach mark [lsort -dictionary -unique $marks] {
        set fault [dict get $faults $mark]
        dict set by_net [regsub {\[\d+\]$} [hacoo::value $fault net $mark] ""] $fault
    }
    lassign {} errors tied
    foreach fault [dict values $by_net] {
        set fault [locate $fault]
        if {[set macro [optional_driver $fault]] ne ""} {
            lappend tied "[describe $fault] unless $macro is defined; it is tied to 0"
        } elseif {[llength [lappend errors [describe $fault]]] == 5} {
            break
        }
    }
    if {[llength $errors]} {
        error [join $errors \n]
    }
    yosys delete {t:$anyseq}
    return $tied
}
