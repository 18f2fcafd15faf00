# Rewrites what the timer cannot read in a gate netlist. An assignment to a concatenation becomes one
# for every bit. All lines keep their numbers.

namespace eval assigns {
    variable name {\\\S+\s|[A-Za-z_][\w$]*}
    variable quoted {"(?:[^"\\\n]|\\.)*"}
}

# The range of each bus that a module declares.
proc assigns::buses {module} {
    variable name
    set ranges {}
    set keyword {\m(?:input|output|inout|wire|tri|reg|signed)\M}
    set range {\[\s*(-?\d+)\s*:\s*(-?\d+)\s*\]}
    set declaration "$keyword\\s*${range}((?:\\s*(?!$keyword)(?:$name)\\s*,?)+)"
    foreach {-> left right names} [regexp -all -inline $declaration $module] {
        foreach bus [regexp -all -inline $name $names] {
            dict set ranges [string trim $bus "\\ \t\n"] [list $left $right]
        }
    }
    return $ranges
}

proc assigns::constant_bits {width base digits} {
    set digits [string tolower [string map {_ {}} $digits]]
    lassign [dict get {b {b 1} o {o 3} h {x 4} d {d 1}} [string tolower $base]] conversion size
    set bits ""
    foreach digit [expr {$conversion eq "d" ? $digits : [split $digits ""]}] {
        append bits [expr {$digit in {x z} ? [string repeat $digit $size] :
                           [format %0${size}llb [scan $digit %ll$conversion]]}]
    }
    set bits [string repeat [string map {1 0} [string index $bits 0]] $width]$bits
    lmap bit [lrange [split $bits ""] end-[expr {$width - 1}] end] {string cat 1'b $bit}
}

# The bits of one side, the most significant first.
proc assigns::bits {side ranges} {
    variable name
    set constant {(\d+)\s*'[sS]?([bodhBODH])\s*([\w?]+)}
    set selection {\s*(?:\[\s*(-?\d+)\s*(?::\s*(-?\d+)\s*)?\])?}
    set term "$constant|($name)$selection"
    if {[regexp {[^\s{},]} [regsub -all $term $side ""]]} {
        error "'[string trim $side]' is more than nets and constants"
    }
    set bits {}
    foreach {-> width base digits net left right} [regexp -all -inline $term $side] {
        set net [regsub {\s$} $net " "]
        if {$net eq ""} {
            lappend bits {*}[constant_bits $width $base $digits]
            continue
        } elseif {$left eq ""} {
            lassign [hacoo::value $ranges [string trim $net "\\ "]] left right
        }
        if {$right eq ""} {
            lappend bits [expr {$left eq "" ? $net : "$net\[$left\]"}]
            continue
        }
        set step [expr {$left > $right ? -1 : 1}]
        for {set at $left} {$at != $right + $step} {incr at $step} {
            lappend bits "$net\[$at\]"
        }
    }
    return $bits
}

# One statement, without its keyword and semicolon. It may hold several assignments.
proc assigns::split_statement {statement ranges} {
    set sides {{}}
    set depth 0
    foreach token [regexp -all -inline {\\\S+\s|[{}=,]|[^\\{}=,]+} $statement] {
        incr depth [hacoo::value {\{ 1 \} -1} $token 0]
        if {$depth == 0 && $token in {= ,}} {
            lappend sides {}
        } else {
            lset sides end [lindex $sides end]$token
        }
    }
    set text ""
    foreach {left right} $sides {
        lassign [list [bits $left $ranges] [bits $right $ranges]] targets sources
        if {[llength $targets] != [llength $sources]} {
            error "the two sides of '[string trim $left] = [string trim $right]' differ in width"
        }
        foreach target $targets source $sources {
            append text "assign $target = $source; "
        }
    }
    return $text[regsub -all {[^\n]} $statement ""]
}

# Blanks what matches, but not inside an escaped name or a string.
proc assigns::without {pattern text} {
    set plain ""
    set from 0
    foreach span [regexp -all -inline -indices "\\\\\\S+|$::assigns::quoted|$pattern" $text] {
        lassign $span first last
        if {[string index $text $first] ni {\\ \"}} {
            append plain [string range $text $from $first-1] " " \
                [regsub -all {[^\n]} [string range $text $first $last] ""]
            set from [incr last]
        }
    }
    append plain [string range $text $from end]
}

proc assigns::without_comments {text} {
    without {//[^\n]*|/\*(?:[^*]|\*+[^*/])*\*+/} $text
}

# `signed` and the parameters of instances change no delay.
proc assigns::without_extras {text} {
    set plain "\[^()\"\]|$::assigns::quoted"
    without "#\\s*\\((?:$plain|\\((?:$plain)*\\))*\\)|\\msigned(?=\[\\s\\\[\])" $text
}

proc assigns::split_module {module} {
    set text ""
    set from 0
    set statement {(?:^|[;\s])(assign\M((?:\\\S+\s|[^;\\])*))}
    foreach {-> whole body} [regexp -all -inline -indices $statement $module] {
        set body [string range $module {*}$body]
        if {![regexp {\}\s*=} $body]} continue
        if {![info exists ranges]} {
            set ranges [buses $module]
        }
        # The tool will refuse a statement that stays as it is, and say on which line.
        if {[catch {split_statement $body $ranges} bitwise]} continue
        append text [string range $module $from [lindex $whole 0]-1] $bitwise
        set from [expr {[lindex $whole 1] + 2}]
    }
    append text [string range $module $from end]
}

# The netlist itself or, if it needs rewriting, a copy in `folder`.
proc assigns::readable {path folder} {
    set text [hacoo::read_text [hacoo::plain_file $path $folder]]
    set has_extras [expr {
        [string first signed $text] >= 0 || [string first # $text] >= 0 && [regexp {#\s*\(} $text]
    }]
    set needs_split [expr {!$::timer::has_concatenated_assign && [regexp {\}\s*=} $text]}]
    # The tool would take x or z on a pin for 0. Left open, the pin is reported.
    set unknowns [regexp -nocase {'[bh][xz]} $text]
    if {$unknowns} {
        set text [regsub -all -nocase {(\.\w+\s*\()\s*1'[bh][xz]\s*\)} $text {\1)}]
    }
    if {!$has_extras && !$needs_split && !$unknowns} {
        return $path
    }
    set text [without_comments $text]
    if {$has_extras} {
        set text [without_extras $text]
    }
    if {$needs_split} {
        set modules [split [regsub -all {\sendmodule\M} $text &\u0001] \u0001]
        set text [join [lmap module $modules {split_module $module}] ""]
    }
    hacoo::write_text $folder/rewritten.v $text
    return $folder/rewritten.v
}
