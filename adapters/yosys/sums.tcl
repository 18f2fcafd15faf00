# Sums and products, which hacoo-design builds to fit the clock (src/optimize/arithmetic.h). While
# the rest of the design is optimized, each is a black box.
#
# No prover can match two different adder trees unaided, so each step leaves a hint, in Yosys's JSON:
#   cut.json     the design, with the operators moved into modules
#   trees.json   those modules as trees of full adders

namespace eval sums {
    # The folder with the hints of the present netlist, if it has any.
    variable hints ""
    variable hint_files {cut.json trees.json}
    variable modules {}
}

# Works in the current folder, on the design `words`.
proc sums::cut {} {
    yosys opt_expr
    yosys opt_merge
    yosys opt_clean
    # JSON does not say which of a net's names is the register's own, unless buffers part them.
    yosys insbuf {t:$*dff*} {t:$*latch*} %u {%co:+[Q]} w:* %i %a
    yosys write_json cut.json
    variable modules [hacoo::design_data sums cut.json sums.json]
    if {[llength $modules]} {
        yosys design -reset
        yosys read_json cut.json
        yosys blackbox {*}$modules
    }
}

# Once the rest is simple gates, they tell when each operand arrives.
proc sums::note_surroundings {} {
    if {[llength $::sums::modules]} {
        yosys write_json surroundings.json
    }
}

proc sums::map_full_adders {} {
    lassign [library::smallest full_adder] cell a b c sum carry
    design::replace_cells {{t:$fa}} "module \\\$fa #(parameter WIDTH = 1) (input A, B, C, output X, Y);
        \\$cell _TECHMAP_REPLACE_ (.${a}(A), .${b}(B), .${c}(C), .${sum}(Y), .${carry}(X));
        endmodule"
}

# Puts gates in the place of the black boxes, in a folder below the one of `cut`. The depth is in
# delays of an inverter; it gives the one that the sums reach.
proc sums::build {depth uses_full_adders} {
    variable modules
    if {![llength $modules]} {
        hacoo::write_text trees.json "{\"modules\": {}}\n"
        return 0
    }
    set uses_full_adders [expr {$uses_full_adders && [library::smallest full_adder] ne ""}]
    set reached [hacoo::design_data adders ../surroundings.json ../sums.json $depth \
                     $uses_full_adders trees.json bodies.json]
    yosys delete {*}[lmap module $modules {string cat = $module}]
    yosys read_json bodies.json
    yosys flatten
    yosys delete {t:$scopeinfo}
    yosys delete {*}[lmap module $modules {string cat = $module}]
    # A result's upper bits may be constant, and the registers that hold them then go.
    yosys opt -fast -nodffe -nosdff
    if {$uses_full_adders} {
        map_full_adders
    }
    return $reached
}

# Forks share the state folder, so each netlist's hints get a folder of their own.
proc sums::keep_hints {folder} {
    variable hints [hacoo::state_folder]/hints-[pid]-[clock microseconds]
    file mkdir $hints
    file rename cut.json $folder/trees.json $hints
}

# A hint beside an older netlist of that name would only mislead.
proc sums::write_hints {netlist} {
    foreach name $::sums::hint_files {
        file delete $netlist.hints/$name
    }
    catch {file delete $netlist.hints}
    foreach name [expr {$::sums::hints eq "" ? "" : $::sums::hint_files}] {
        file mkdir $netlist.hints
        hacoo::write_text $netlist.hints/$name [hacoo::read_text $::sums::hints/$name]
    }
}
