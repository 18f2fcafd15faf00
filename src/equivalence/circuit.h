/* One design, as registers and terminals with logic between them. A reader adds nets, their drivers
 * and the rest in any order, and circuit_finish() then replaces each net by what drives it. */
#pragma once

#include "design/arena.h"
#include "equivalence/aig.h"

/* What decides a register's next state. A flip-flop takes DATA when CLOCK rises, and holds FORCED
 * for as long as FORCE is true. A latch follows DATA while CLOCK is true, and has no FORCE. */
enum reg_function {
    REG_CLOCK,
    REG_DATA,
    REG_FORCE,
    REG_FORCED,
    REG_FUNCTIONS
};

/* A flip-flop or a latch. */
struct reg {
    bool is_latch;
    lit state; /* a variable */
    lit functions[REG_FUNCTIONS];
    bool is_delay; /* it has no clock, and shows its DATA of a moment ago */
};

static inline bool reg_is_like(const struct reg *a, const struct reg *b)
{
    return a->is_latch == b->is_latch && a->is_delay == b->is_delay;
}

/* A name that shows a register's state, or its inverse. */
struct label {
    enum label_kind {
        LABEL_VARIABLE, /* of the RTL, which a testbench can assign */
        LABEL_WIRE,
        LABEL_INSTANCE,
        LABEL_PIN /* a cell's output, as a Verilog path, which a testbench can force */
    } kind;
    lit value;
    const char *scope, *name; /* the scope is empty, or ends in a separator */
    bool is_bus;
    int bit;
};

/* One bit of a port, or of a black box's pin. */
struct terminal {
    const char *box, *box_type; /* NULL for a port */
    const char *box_path;       /* in Verilog */
    const char *name;
    bool is_bus;
    int bit, position, width;   /* position 0 is the rightmost bit */
    bool is_given, is_observed; /* from outside the logic; an inout is both */
    lit given;                  /* a variable for what the outside drives */
    lit value, driven;          /* of its net; a net that floats is 0 and not driven */
};

/* One bit of a sum's result, and two ways to compute it that are known to agree. */
struct sum_bit {
    lit variable, by_operators, by_adders;
};

struct circuit {
    struct aig *aig;
    struct arena *arena;
    VECTOR(struct reg) regs;
    VECTOR(struct label) labels;
    VECTOR(struct terminal) terminals;
    VECTOR(struct sum_bit) sums;
    struct lits starts_high; /* what the RTL's initial values make true; no proof heeds them */
    struct lits floating;    /* a variable for each net that may take any value */
    /* In RTL, the variable that stands for every x. It is 0 in a netlist, where an x floats. */
    lit dont_care;
    const char *obstacle; /* why the design has no model, or NULL */
    struct lits nets;
    VECTOR(struct driver) drivers;
};

lit circuit_net(struct circuit *circuit);
/* What an x stands for. */
lit circuit_undefined(struct circuit *circuit);
void circuit_drive(struct circuit *circuit, lit net, lit value, lit enable);
/* Gives the register's state. */
lit circuit_add_reg(struct circuit *circuit, struct reg reg);
/* The terminal's `value` is its net, or LIT_NONE. */
void circuit_add_terminal(struct circuit *circuit, struct terminal terminal);
/* Records the first obstacle. */
void circuit_give_up(struct circuit *circuit, const char *format, ...) PRINTF(2, 3);

void circuit_finish(struct circuit *circuit);
/* Replaces variables throughout a finished circuit. */
void circuit_substitute(struct circuit *circuit, struct substitution *substitution);
/* Turns each clock gate into an enable of the flip-flops that it clocks. */
void circuit_remove_clock_gates(struct circuit *circuit);
/* Drops the registers that no terminal depends on. */
void circuit_drop_unobserved(struct circuit *circuit);
/* By node, the register whose state it is, or NULL. The caller frees the array. */
const struct reg **circuit_index_regs(const struct circuit *circuit);
void circuit_free(struct circuit *circuit);

/* These give text that the circuit's arena owns. */
const char *label_text(const struct circuit *circuit, const struct label *label);
const char *terminal_text(const struct circuit *circuit, const struct terminal *terminal);
