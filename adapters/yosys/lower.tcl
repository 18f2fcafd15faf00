# Gives the RTL the one meaning that synthesis and proof then share, saved as `lowered`: z is a
# three-state driver, and memories are registers. Products and long sums get their adder trees here
# too, because no prover can match two different ones unaided; `words` is the design just before.
# Both still have their x, which synthesis takes as 0 and the proof as either value.

namespace eval lower {
    # Of the RTL: whether it has a z, and where a simulator runs it otherwise than hardware could.
    variable has_z 0
    variable gaps {}
    # Of `lowered`: the modules that it was asked to keep, their `names`, its `floating` ports,
    # the nets that it `tied` low and its `warnings`. Empty until there is one.
    variable result {}
}

proc lower::forget {new_has_z new_gaps} {
    variable has_z $new_has_z gaps $new_gaps result {}
}

proc lower::flatten {kept} {
    yosys setattr -mod -unset keep_hierarchy
    yosys setattr -unset keep_hierarchy
    if {[llength $kept]} {
        yosys setattr -mod -set keep_hierarchy 1 {*}$kept
    }
    # Or each cell's place in the source would be mixed with those of the instances above it.
    yosys setattr -unset src * %C
    yosys flatten -wb
    yosys delete {t:$scopeinfo}
    yosys hierarchy -top $::design::top
}

# Gives what src/design/rtl.h describes. Assignments are made `directed` only where it matters, as
# that takes a buffer for each bit.
proc lower::prepare {kept directed} {
    yosys design -load rtl
    # A testbench can set only the variable itself, which is soon one of the register's many names.
    yosys setattr -set hacoo_variable 1 {t:$*dff*} {t:$*dlatch*} %u {%co:+[Q]} w:* %i
    if {$directed} {
        yosys insbuf
    }
    flatten $kept
    hacoo::with_scratch folder {
        cd $folder
        yosys write_json rtl.json
        set found [hacoo::design_data rtl rtl.json]
        if {!$directed && [llength [faults::certain [dict get $found faults]]]} {
            return [prepare $kept 1]
        }
        if {[dict get $found changed]} {
            yosys design -reset
            yosys read_json rtl.json
        }
    }
    return $found
}

# A parent cannot tell when a module's output lets go, so such a module is not kept.
proc lower::prepare_keeping {kept_variable} {
    upvar 1 $kept_variable kept
    while {1} {
        set found [prepare $kept $::lower::has_z]
        set floating [dict get $found floating]
        set rest [lmap module $kept {
            expr {"output" in [dict values [hacoo::value $floating $module]] ? [continue] : $module}
        }]
        if {$rest eq $kept} {
            return $found
        }
        set kept $rest
    }
}

# Yosys has no gates for **, but with a constant exponent it is a product.
proc lower::expand_powers {} {
    yosys opt_expr {t:$pow}
    design::replace_cells {{t:$pow}} {
        module \$pow #(parameter A_SIGNED = 0, B_SIGNED = 0, A_WIDTH = 1, B_WIDTH = 1, Y_WIDTH = 1)
            (input [A_WIDTH-1:0] A, input [B_WIDTH-1:0] B, output reg [Y_WIDTH-1:0] Y);
        parameter [B_WIDTH-1:0] _TECHMAP_CONSTMSK_B_ = 0, _TECHMAP_CONSTVAL_B_ = 0;
        localparam EXPONENT = _TECHMAP_CONSTVAL_B_;
        localparam FITS = &_TECHMAP_CONSTMSK_B_ && EXPONENT <= 64 &&
            !(B_SIGNED && EXPONENT[B_WIDTH-1]);
        wire _TECHMAP_FAIL_ = !FITS;
        wire [1023:0] _TECHMAP_DO_ = "proc";
        wire [Y_WIDTH-1:0] base = {{Y_WIDTH{A_SIGNED && A[A_WIDTH-1]}}, A};
        integer i;
        always @* begin
            Y = 1;
            for (i = 0; i < (FITS ? EXPONENT : 0); i = i + 1) Y = Y * base;
        end
        endmodule
    }
}

proc lower::rename_modules {names} {
    dict for {module name} $names {
        if {$module ne $name} {
            yosys chtype -map $module $name
            yosys rename $module $name
        }
    }
}

# The sums are those that Yosys would merge: adders that read an adder, and those that they read.
proc lower::build_adder_trees {} {
    yosys select -set adders {t:$add} {t:$sub} {t:$neg}
    yosys select -set readers @adders {%co:+[Y]} w:* %i {%co:+[A,B]} @adders %i
    yosys select -set sums @readers {%ci2:+[A,B,Y]} @adders %i
    yosys wreduce -keepdc @sums
    yosys alumacc @sums
    yosys alumacc {t:$mul}
    yosys maccmap
}

proc lower::take_x_as_zero {} {
    yosys chtype -map {$shiftx} {$shift}
    yosys setundef -zero -undriven
}

proc lower::run {asked} {
    set kept $asked
    set found [prepare_keeping kept]
    set warnings [lmap module $asked {
        if {$module in $kept} continue
        string cat "The module [hierarchy::stem $module] is flattened for its three-state output."
    }]
    yosys opt_clean
    set undefined {^  connect \\(\S+).* \d+'[01]*x}
    set outputs [design::output dump $::design::top/o:*]
    foreach port [lsort -unique [dict values [regexp -all -inline -line $undefined $outputs]]] {
        lappend warnings "The output $port is x, and will be driven with 0."
    }
    # Words that were joined would give the registers names that the RTL does not have.
    yosys memory -nordff -nowiden
    if {[llength [design::names a:init]]} {
        lappend warnings "Initial values of registers are ignored; use a reset."
    }
    yosys techmap {t:$pmux}
    set tied [faults::settle [dict get $found faults]]
    expand_powers
    yosys opt_expr {t:$mul}
    yosys wreduce -keepdc {t:$mul}
    set present [design::modules]
    set names [hierarchy::plain_names [lmap module $kept {
        expr {$module in $present ? $module : [continue]}
    }]]
    rename_modules $names
    yosys design -save words
    build_adder_trees
    yosys design -save lowered
    set floating [dict filter [dict merge {*}[dict values [dict get $found floating]]] value stored]
    foreach port [dict keys $floating] {
        lappend warnings "A simulator may show z at $port, as a register reads a floating net."
    }
    dict create asked $asked names $names floating [dict keys $floating] tied $tied \
        warnings [concat $tied $::lower::gaps $warnings]
}

# Makes `lowered` or `words` the current design, and gives `result`. Lowering twice could give two
# trees, so it is kept.
proc lower::load_with_x {kept stage} {
    variable result
    if {$result eq "" || [dict get $result asked] ne $kept} {
        set result [run $kept]
    }
    yosys design -load $stage
    return $result
}

proc lower::load {kept {stage lowered}} {
    set result [load_with_x $kept $stage]
    take_x_as_zero
    return $result
}

# The registers that have an initial value in the RTL and no reset, so that silicon starts
# otherwise. It changes the design.
proc lower::only_initialized {} {
    if {![llength [design::names a:init]]} {
        return
    }
    flatten {}
    take_x_as_zero
    yosys opt_expr
    yosys opt_clean
    yosys splitnets -ports a:init
    set initialized [design::names {t:$*dff*} {t:$*dlatch*} %u {%co:+[Q]} a:init %i]
    yosys setattr -unset init
    yosys opt_dff -nodffe
    set with_reset {{t:$sdff} {t:$adff} {t:$aldff} {t:$adlatch} {t:$dffsr} %%}
    foreach name [design::names {*}$with_reset {%co:+[Q]}] {
        set has_reset($name) 1
    }
    lmap name $initialized {expr {[info exists has_reset($name)] ? [continue] : $name}}
}

# Both sides of a proof are built on one reading of the RTL. This says where a simulator's differs
# from it, and changes the design.
proc lower::doubt {} {
    foreach gap [concat [dict get $::lower::result tied] $::lower::gaps] {
        return $gap
    }
    yosys design -load lowered
    if {[llength [set registers [lower::only_initialized]]]} {
        return "[llength $registers] registers, such as [join [lrange $registers 0 2] {, }], have\
                an initial value or a two-state type, and no reset, and silicon will not start with\
                that value; reset them, or put the value under `ifndef SYNTHESIS"
    }
    unknowns::doubt
}
