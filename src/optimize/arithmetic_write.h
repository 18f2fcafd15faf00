/* A sum's part of a datapath, as a module in Yosys's JSON. */
#pragma once

#include "optimize/arithmetic_datapath.h"

struct sum_body {
    const char *name;
    int input_count, adder_count;
    wire *inputs;         /* by bit of the port `a`: its NODE_INPUT, or WIRE_ZERO if unused */
    struct adder *adders; /* their sums make up the port `y` */
};

enum body_form {
    BODY_TREE,        /* $_AND_, $_NOT_, $fa, and an $alu for each adder */
    BODY_GATES,       /* simple gates */
    BODY_FULL_ADDERS, /* simple gates, and $fa where all three inputs vary */
};

/* Adds the members of `modules`, with a comma before each unless `out` ends in a brace that opens.
 */
void bodies_write(struct buf *out, const struct datapath *datapath, const struct sum_body *bodies,
                  int count, enum body_form form);
