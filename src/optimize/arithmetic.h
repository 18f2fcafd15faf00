/* Sums and products, from Yosys's operators to gates.
 *
 * It takes two steps, so that a prover can follow. The first moves the operators into small modules
 * and changes none. The second gives each module a tree of full adders, which algebra can compare
 * with its operators, and one adder of two operands for each result, which SAT can. */
#pragma once

#include "base/json.h"

/* Moves each group of $add, $sub, $neg and $mul cells that pass partial sums to one another into a
 * new module of `design`, which is in Yosys's JSON. The module has the input `a` and the output
 * `y`. Gives the new modules by name. */
json_t *arithmetic_cut(json_t *design);

struct arithmetic_goal {
    /* The time from any register or port to the next, in delays of an inverter that drives four.
     * Each adder is the smallest that keeps to it, or else the fastest. */
    double depth;
    /* Whether `gates` has $fa cells, for a library's full adder to replace. */
    bool keeps_full_adders;
};

/* Builds the modules `sums` that arithmetic_cut() gave. `design` has their instances among simple
 * gates, which tell when each operand arrives and each result is due. It writes two designs in
 * Yosys's JSON: `trees` has $_AND_, $_NOT_, $fa and a last $alu, and `gates` has simple gates.
 * Gives the depth of the longest path through a sum. */
double arithmetic_build(const json_t *design, const json_t *sums, struct arithmetic_goal goal,
                        struct buf *trees, struct buf *gates);
