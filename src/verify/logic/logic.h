/* A design as single-bit gates, with a switch at each place where it can be made wrong. One circuit
 * thus holds the design and all its mutants, for the simulator and for the prover. */
#pragma once

#include "base/mem.h"

#include <stdint.h>

/* Twice a gate's index, plus 1 if it is read inverted. */
typedef uint32_t literal;

#define LITERAL_ZERO 0u
#define LITERAL_ONE 1u
#define LITERAL_X 2u
#define LITERAL_Z 4u
#define LITERAL_NONE UINT32_MAX
#define LITERAL_IS_CONSTANT(value) ((value) <= (LITERAL_Z | 1))

enum gate_kind {
    GATE_CONSTANT,
    GATE_INPUT,
    GATE_FLOP,
    GATE_WIRE, /* copies in[0], which may be a later gate */
    GATE_AND,
    GATE_XOR,
    GATE_MUX,    /* in[2] ? in[1] : in[0] */
    GATE_IS_ONE, /* takes x and z for 0, as an `if` does */
    GATE_JOIN,   /* two drivers of one net */
    GATE_FAULT,  /* in[0], or in[1] where the fault is switched on */
};

struct gate {
    enum gate_kind kind;
    literal in[3];   /* those that it lacks are LITERAL_ZERO */
    uint32_t number; /* of the input, the flop or the fault */
};

/* It takes `data` when `clock` rises, and `loaded` for as long as `load` is 1. A latch is one whose
 * clock is constant. */
struct flop {
    literal clock, data, load, loaded, start;
    uint32_t gate;
};

/* Once it is finished, each gate but a wire reads only earlier ones, and wires are left only where
 * they close a loop. The gates of the inputs follow the three constants. */
struct logic {
    struct gate *gates;
    struct flop *flops;
    literal *outputs;
    literal *nets; /* by Yosys's number; LITERAL_NONE for one that no output depends on */
    size_t gate_count, flop_count, input_count, output_count, net_count, fault_count;
    bool two_state; /* it starts at 0 and has no x, as in Verilator */
};

#define LOGIC_FIRST_INPUT 3

struct logic logic_new(size_t input_count);
void logic_free(struct logic *circuit);

/* Adds a gate, unless constants decide its value. */
literal logic_add(struct logic *circuit, struct gate gate);
literal logic_add_flop(struct logic *circuit, struct flop flop);

/* Orders the gates, and drops those that no output depends on. */
void logic_finish(struct logic *circuit);
