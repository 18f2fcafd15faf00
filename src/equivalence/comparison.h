/* Two circuits side by side, on the same inputs. */
#pragma once

#include "base/json.h"
#include "equivalence/circuit.h"

enum side {
    REFERENCE,
    NETLIST,
    SIDES
};

#define NO_LEVEL (-1)

/* What comes from outside the logic: a port, a black box's output, or a net that floats. */
struct input {
    lit variable;
    const struct terminal *terminals[SIDES]; /* NULL on a side that lacks it */
    enum side floats_on;                     /* when it has no terminal */
    bool is_port, is_clock;
    int held, reset; /* the level at which it is held, and that in which it resets; or NO_LEVEL */
};

/* The functions of a reference's register or output as a hint computes them. The two versions
 * differ only in sums that are known to be equal. */
struct hinted {
    bool is_present;
    lit by_operators[REG_FUNCTIONS], by_adders[REG_FUNCTIONS];
};

/* An output port, or a black box's input. */
struct output {
    const struct terminal *terminals[SIDES];
    struct hinted hinted;
};

struct compared_reg {
    struct reg reg;
    enum side side;
    const struct label *label; /* the one that names it best, or NULL */
    struct hinted hinted;
};

struct comparison {
    struct aig aig;
    struct arena arena;
    struct circuit circuits[SIDES];
    lit dont_care;
    VECTOR(struct input) inputs;
    VECTOR(struct output) outputs;
    VECTOR(struct compared_reg) regs; /* the netlist's come first */
    VECTOR(int) reg_by_node;
    json_t *assumptions;  /* sentences */
    const char *obstacle; /* why the two cannot be compared, or NULL */
};

#define AUTO_COMPARISON(name)                        \
    CLEANUP(comparison_free) struct comparison name; \
    comparison_init(&(name))
/* The circuits are then empty, and ready for a reader. */
void comparison_init(struct comparison *comparison);
void comparison_free(struct comparison *comparison);

/* Pairs the terminals of the two circuits. `held` and `resets` give levels by the names of ports.
 * Fails if the ports differ, or if a level is for no input. */
bool comparison_join(struct comparison *comparison, const json_t *held, const json_t *resets,
                     struct error *err);

/* For each terminal of `circuit`, the number of its like in `other`, or -1. The caller frees it. */
int *terminals_pair(const struct circuit *circuit, const struct circuit *other);
/* Adds a name to `out` without what tools differ in: each run of punctuation becomes one `_`. */
void name_key(struct buf *out, const char *name);
/* Whether a port's name says that it is active when low. */
bool name_is_active_low(const char *name);

/* The number of the register whose state a literal is, or -1. */
int comparison_reg_of(const struct comparison *comparison, lit literal);
const char *comparison_reg_name(const struct comparison *comparison, size_t reg);
