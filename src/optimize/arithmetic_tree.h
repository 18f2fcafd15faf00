/* Polynomials in single bits, and the trees of full adders that reduce them to two rows. */
#pragma once

#include "design/arena.h"
#include "optimize/arithmetic_datapath.h"

/* The product of two wires, times plus or minus 2^column. WIRE_ONE stands for a missing factor. */
struct term {
    wire factors[2];
    int column;
    bool is_negative;
};

/* A polynomial: the sum of the terms, modulo 2^width. A zeroed one with a width is 0. */
struct summands {
    int width;
    struct term *list;
    int count, capacity;
};

void summands_free(struct summands *polynomial);
void summands_append(struct summands *polynomial, struct term term);
/* Adds or subtracts another, shifted left. That one must be wide enough to fill this one. */
void summands_add(struct summands *polynomial, const struct summands *other, int shift,
                  bool is_negative);
/* Neither factor may have products among its terms. */
void summands_add_product(struct summands *polynomial, const struct summands *a,
                          const struct summands *b);

/* Rewrites a polynomial as a constant and two wires in each column, so that several sums can share
 * the work. With `spares_late`, a wire that comes well after the others of its column stays as a
 * third, and so passes one full adder fewer. */
void tree_reduce(struct datapath *datapath, struct summands *polynomial, bool spares_late);

/* The operands of the adder that gives the polynomial's low `width` bits. Its arrays live in the
 * arena, and its `sum` is still to be filled. */
struct adder tree_to_adder(struct datapath *datapath, struct arena *arena,
                           const struct summands *polynomial, int width);
