/* Yosys's combinational cells, as gates. */
#pragma once

#include "equivalence/aig.h"

/* A cell's pins, lowest bit first. The caller frees them all with operation_free(). */
struct operation {
    struct aig *aig;
    const char *type;
    struct lits a, b, c, s, carry_in, invert_b;
    bool a_signed, b_signed;
    size_t width;  /* of Y */
    lit undefined; /* what an x stands for */
    struct lits y, x, carries;
};

/* Sets the outputs. False for a type that is not known. A sum or a product always gets the same
 * gates for the same widths, whichever of its bits are constant. */
bool operation_build(struct operation *operation);
void operation_free(struct operation *operation);
