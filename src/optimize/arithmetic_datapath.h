/* A network of small gates, in which each signal knows when it arrives. A node comes after those
 * that it reads. Times are in tenths of the delay of an inverter that drives four. */
#pragma once

#include "base/buf.h"

#include <limits.h>

enum {
    DELAY_UNIT = 10,
    DELAY_AND = 9,
    DELAY_AND_OR = 13,
    DELAY_XOR = 17,
    DELAY_PER_DOUBLED_FANOUT = 4,
    /* When something is due that nothing waits for. Sums of a few such times do not overflow. */
    TIME_NEVER = INT_MAX / 8,
};

/* Twice a node's number, plus one if it is inverted. */
typedef int wire;
enum {
    WIRE_ZERO,
    WIRE_ONE
};

enum node_kind {
    NODE_OUTSIDE, /* of any function, and only there for its delay; node 0 too, the constant */
    NODE_INPUT,   /* a bit of a module's port; it reads what the instance connects */
    NODE_AND,
    NODE_XOR,
    NODE_AND_OR, /* the first input, or both the others */
    NODE_SUM,    /* of a full adder, whose third input is the fast one */
    NODE_CARRY,  /* of the full adder whose sum is the node before */
};

struct node {
    enum node_kind kind;
    wire inputs[3];
    int delays[3], arrival;
};

struct datapath {
    struct node *nodes;
    int count, capacity;
};

/* An adder of two operands and a carry. */
struct adder {
    int width;
    wire *a, *b, carry, *sum;
};

struct datapath datapath_make(void);
void datapath_free(struct datapath *datapath);

int datapath_arrival(const struct datapath *datapath, wire signal);
int datapath_fanout_delay(int fanout);

/* A node of up to three inputs that each take `delay`. The unused ones are WIRE_ZERO. */
wire datapath_delay(struct datapath *datapath, enum node_kind kind, const wire inputs[3],
                    int delay);
/* These make no node where a constant decides the result. */
wire datapath_and(struct datapath *datapath, wire a, wire b, int delay);
wire datapath_xor(struct datapath *datapath, wire a, wire b);
wire datapath_and_or(struct datapath *datapath, wire alone, wire a, wire b);
/* Gives the sum. A half adder has a constant for `fast`. */
wire datapath_full_adder(struct datapath *datapath, wire a, wire b, wire fast, wire *carry);

static inline int max_time(int a, int b)
{
    return a > b ? a : b;
}

static inline int min_time(int a, int b)
{
    return a < b ? a : b;
}
