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
# the RTL claims. Where logic would then keep its own output, a marked cell holds the last value:
# synthesis leaves it out, and the proof shows whether it may.
proc slang::without_case_claims {text} {
    set buffer {\n  cell \$buf [^\n]*\n[^\n]*\n +connect \\A ([^\n]*)\n +connect \\Y ([^\n]*)}
    foreach {-> values signals} [regexp -all -inline $buffer $text] {
        foreach value [regexp -all -inline {\$\S+} $values] {
            lappend drives($value) {*}[split $signals]
        }
    }
    foreach {-> width value} [regexp -all -inline {\n  wire (?:width (\d+) )?(\$\S+)} $text] {
        set widths($value) [expr {$width eq "" ? 1 : $width}]
    }
    set processes [lassign [split [string map [list "\n  process " \0] $text] \0] head]
    set processes [lmap process $processes {
        set is_full [regexp {attribute \\full_case} $process]
        set default {switch \{ \}\n +case *\n(?: +assign [^\n]*\n)+}
        set defaults [expr {$is_full ? [join [regexp -all -inline $default $process] ""] : ""}]
        set assignment {assign (\$\S+) ((?:\{ )?(\\\S+).*)$}
        foreach {line value signal wire} [regexp -all -inline -line $assignment $defaults] {
            if {![info exists drives($value)] || $wire ni $drives($value)} continue
            set width $widths($value)
            set held "\$held[incr count]"
            append head "\n  wire width $width $held\n  attribute \\full_case 1\n  cell \$ff\
                $held.cell\n parameter \\WIDTH $width\n connect \\D $signal\n\
                connect \\Q $held\n  end"
            set process [string map [list $line\n "assign $value $held\n"] $process]
        }
        regsub -all -line {^ *attribute \\(full|parallel)_case .*$} $process ""
    }]
    join [list $head {*}$processes] "\n  process "
}

# slang drops the strengths of a driver, and would drive an open-drain output both ways.
proc slang::refuse_open_drains {texts} {
    set used [lmap module [design::modules] {hierarchy::stem $module}]
    set token {//[^\n]*|/\*(?:[^*]|\*+[^*/])*\*+/|\mmodule\s+\w+|[(,]\s*highz[01]\s*[,)]}
    dict for {file text} $texts {
        if {[string first highz $text] < 0} continue
        set module ""
        foreach span [regexp -all -inline -indices $token $text] {
            set word [string range $text {*}$span]
            if {![regexp {^module\s+(\w+)} $word -> module] && [string index $word 0] ne "/" &&
                $module in $used} {
                set line [llength [split [string range $text 0 [lindex $span 0]] \n]]
                error "$file:$line: Yosys cannot keep a highz strength; write an open-drain output\
                       as `value ? 1'bz : 1'b0`"
            }
        }
    }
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
    foreach text [dict values $texts] {
        foreach {-> name} [regexp -all -inline {\mmodule\s+(\w+)} $text] {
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
    lappend arguments --top $top
    yosys read_slang --no-proc {*}$arguments
    syntax::print_slang $arguments $folder
    yosys write_rtlil $folder/rtl.il
    set rtlil [hacoo::read_text $folder/rtl.il]
    if {[string first _case $rtlil] >= 0} {
        yosys design -reset
        frontend::adopt [edit_modules $rtlil without_case_claims] $folder
    }
    yosys hierarchy -check -top $top
    refuse_open_drains $texts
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
    set filler {\n  cell \$buf \S+\n[^\n]*\n +connect \\A \d+'x+\n}
    append filler { +connect \\Y \\(\S+)[^\n]*\n  end}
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
    dict replace $design gaps [syntax::check_slang [dict get $design rtlil] $folder]
}
