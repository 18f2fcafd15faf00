# SystemVerilog through read_slang, and the mending of what it does without a word.

namespace eval slang {
    variable options {
        -j 1 --best-effort-hierarchy --compat vcs --empty-blackboxes --ignore-assertions
        --ignore-timing --unroll-limit 10000000 --diag-abs-paths -Werror=undefined-param-override
    }
}

proc slang::edit_modules {rtlil edit} {
    join [lmap text [hierarchy::split_modules $rtlil] {$edit $text}] \nend\n
}

# A simulator takes the first item of a `case` that matches, and does nothing if none does, whatever
# the RTL claims. Only where that would feed logic its own output is a case left full.
proc slang::without_case_claims {text} {
    foreach {-> value signal} [regexp -all -inline {\\A (\$\S+)\n    connect \\Y (\\[^\n]*)} $text] {
        set is_loop($value\ $signal) 1
    }
    join [lmap process [split [string map [list "\n  process " \0] $text] \0] {
        set claims full_case|parallel_case
        foreach {-> assignment} [regexp -all -inline -line {^ *assign (.*)$} $process] {
            if {[info exists is_loop($assignment)]} {
                set claims parallel_case
            }
        }
        regsub -all -line "^ *attribute \\\\($claims) .*$" $process ""
    }] "\n  process "
}

# slang takes a path for a list of patterns, so it gets one file that includes the others, and links
# to the include folders, under names that have nothing of the user's in them.
proc slang::elaborate {sources top parameters folder} {
    variable options
    dict with sources {}
    hacoo::write_text $folder/all.sv [join [list \
        {*}[lmap {name value} $defines {string cat "`define $name " [string map {\n " "} $value]}] \
        {*}[lmap file $files {string cat "`include \"$file\""}] \
        [frontend::wrapper $top $parameters]] \n]
    set arguments [list {*}$options $folder/all.sv]
    foreach include [list {*}$includes [pwd]] {
        file link -symbolic [set link $folder/include-[incr count]] $include
        lappend arguments -I $link
    }
    frontend::read_cells
    # A library's cell wins over its model for simulation, as it does in read_verilog.
    foreach file [sources::dependencies $files $includes] {
        foreach {-> name} [regexp -all -inline {\mmodule\s+(\w+)} [hacoo::read_text $file]] {
            if {[dict exists $::library::cells $name]} {
                lappend arguments --blackboxed-module $name
            }
        }
    }
    # -G alone would let a parameter by that the top does not have.
    if {[dict size $parameters]} {
        yosys read_slang --ast-compilation-only --top hacoo_parameters {*}$arguments
    }
    dict for {name value} $parameters {
        lappend arguments -G $name=$value
    }
    yosys read_slang --no-proc --top $top {*}$arguments
    yosys write_rtlil $folder/rtl.il
    set rtlil [hacoo::read_text $folder/rtl.il]
    if {[string first _case $rtlil] >= 0} {
        yosys design -reset
        frontend::adopt [edit_modules $rtlil without_case_claims] $folder
    }
    yosys hierarchy -check -top $top
    frontend::finish $top $folder
}

proc slang::is_assigned_x {file signal} {
    set name [regsub -all {\W} [lindex [split $signal .] end] {\\&}]
    set assignment "\\m$name\\M\[^;\]*=\[^;\]*'s?\[bho\]?\\s*\[0-9a-f_\]*x"
    expr {![file isfile $file] || [regexp -nocase $assignment [hacoo::read_text $file]]}
}

# slang gives x to a variable that nothing assigns, which would then pass for a don't-care, and it
# gives no wire a place in the source. It lists the ports in order, but may number them otherwise.
proc slang::mend_module {text} {
    if {![regexp {(?:^|\n)(attribute \\src "([^\n]*):[\d.-]+")\n} $text -> place file]} {
        return $text
    }
    set filler {\n  cell \$buf \S+\n[^\n]*\n +connect \\A \d+'x+\n +connect \\Y \\(\S+)[^\n]*\n  end}
    foreach {cell signal} [regexp -all -inline $filler $text] {
        if {![is_assigned_x $file $signal]} {
            set text [string map [list $cell ""] $text]
        }
    }
    set ports [regexp -all -inline {(?:put|inout) \d+ (?:upto |signed )*\\\S+\n} $text]
    set text [string map [concat {*}[lmap port $ports {
        list $port [regsub {\d+} $port [incr number]]
    }]] $text]
    string map [list "\n  wire " "\n  $place\n  wire "] $text
}

proc frontend::slang {sources top parameters folder} {
    set design [quietly output slang::elaborate $sources $top $parameters $folder]
    if {[regexp -line {^(.*:\d+):\d+: warning: high-impedance state} $output -> place]} {
        error "$place: slang cannot keep this z; give it to the whole of a net, in one continuous\
               assignment of the form `enable ? value : 'z`"
    }
    puts -nonewline $output
    adopt [slang::edit_modules [dict get $design rtlil] mend_module] $folder
    return $design
}
