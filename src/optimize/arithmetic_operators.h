/* The word-level sums and products of a module, and which of them take another's partial sum.
 *
 * Each operator stands for a polynomial over the integers, and its result is that modulo 2^width.
 * An operand may take another operator's polynomial in place of its bits only where the two agree
 * in the operand's width: either no bit above the other's result is seen, or the polynomial's
 * range shows that the result cannot wrap. */
#pragma once

#include "base/json.h"
#include "design/arena.h"

/* Wider operators are left to Yosys, since the prover follows no wider tree. */
#define OPERATOR_MAX_WIDTH 128

/* A bit is a net's number, or one of these. Yosys numbers nets from 2. */
enum {
    BIT_ZERO,
    BIT_ONE
};

enum operation {
    OPERATION_ADD,
    OPERATION_SUBTRACT,
    OPERATION_NEGATE,
    OPERATION_MULTIPLY
};

struct operand {
    int *bits;      /* extended or cut to the operator's width */
    int length;     /* without the bits that only extend it */
    bool is_signed; /* the last of those has a negative weight */
    /* If it is a partial sum: the operator that it comes from, and by how much it is shifted. */
    struct operator_cell *inner;
    int shift;
};

struct operator_cell {
    const char *name;
    json_t *cell;
    enum operation operation;
    int width, *result;
    int operand_count;
    struct operand operands[2];
    int index; /* in `order` */
};

struct operators {
    struct operator_cell **order; /* each after those whose partial sums it takes */
    int count;
};

/* The result lives in the arena, and refers to `cells`. */
struct operators operators_read(struct arena *arena, const json_t *cells);

int operator_bit(const json_t *bit);
/* "A" or "B". */
const char *operator_pin(int operand);
