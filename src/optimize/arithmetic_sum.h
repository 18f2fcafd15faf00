/* One module that arithmetic_cut() made, built into a datapath an operator at a time. */
#pragma once

#include "optimize/arithmetic_operators.h"
#include "optimize/arithmetic_tree.h"
#include "optimize/arithmetic_write.h"

struct partial_sum {
    struct summands value; /* as wide as its widest reader needs */
    int readers;           /* operands that take it, and its adder */
    struct adder *adder;   /* NULL unless it leaves the module */
    int first_output;      /* the adder's lowest bit in the port `y` */
};

struct sum {
    struct operators operators;
    struct partial_sum *partial_sums; /* by operator */
    struct sum_body body;
};

/* It lives in the arena, but for what sum_clear() frees. */
struct sum sum_read(struct arena *arena, const char *name, const json_t *module);
/* Forgets what was built, so that it can be built again in another datapath. */
void sum_clear(struct sum *sum);

/* The bit of the port `a` at a position of an operand, or -1 if there is none. */
int sum_input_at(const struct operand *operand, int position);

/* Builds an operator as far as its adder's operands. The operators that it takes from must be
 * built, and `body.inputs` must have the bits that it reads. For `spares_late` see tree_reduce().
 */
void sum_build(struct sum *sum, struct datapath *datapath, struct arena *arena, int index,
               bool spares_late);
