/* The points at which two circuits are compared.
 *
 * Registers that should hold the same value form a class, and all read one variable. Each member is
 * then a point, at which its clock, its reset and its data must be those of the class's leader. If
 * every point agrees for all values of the variables, then registers that start equal stay equal,
 * and so do the outputs. A wrong guess at the classes can therefore only leave a point unproven. */
#pragma once

#include "equivalence/comparison.h"
#include "equivalence/prover.h"

/* As a leader, it stands for the constant 0. */
#define CONSTANT (-1)

/* The class of one register. Where a class has a register of the netlist, that one leads it. */
struct match {
    int leader; /* its own number, if it leads or is alone */
    bool inverted;
    bool is_named; /* it is one of a pair with the same name */
    /* A latch of the reference is taken never to close once it has opened, and to be 0 until then.
     * That is what `full_case` claims. No point checks it, so a sequential proof must. */
    bool stays_open;
    /* A further register of the netlist in a class where the reference has as many. It stands for
     * one of those, but which is not known, so the copies are assumed to start equal. */
    bool is_copy;
};

struct point {
    int reg;                     /* or -1 */
    const struct output *output; /* or NULL */
    lit differs;
    /* By way of a hint: the reference against it, and it against the netlist. LIT_NONE if none. */
    lit steps[2];
};

struct points {
    struct point *items;
    size_t count;
};

/* Makes each register read its class's variable, and each x the given constant. */
void classes_substitute(struct substitution *classes, struct comparison *comparison,
                        const struct match *matches, lit dont_care);

/* A register's functions, each 0 wherever it does not matter, and as if it stored the inverse. */
void reg_behaviour(struct aig *aig, const struct reg *reg, bool inverted,
                   lit behaviour[REG_FUNCTIONS]);
/* An output's, in the same shape. */
void terminal_behaviour(const struct terminal *terminal, lit behaviour[REG_FUNCTIONS]);

/* True where the register departs from its leader. */
lit reg_differs(struct comparison *comparison, const struct match *matches,
                struct substitution *classes, size_t reg);

/* The caller frees the items. */
struct points points_make(struct comparison *comparison, const struct match *matches);
/* Where an x of the RTL decides a value, the netlist may have either. This allows that at the
 * points that are refuted, and says whether any has changed. */
bool points_allow_dont_cares(struct points *points, struct comparison *comparison,
                             const struct match *matches, const struct prover *prover);
enum goal_status point_status(const struct point *point, const struct prover *prover);
size_t points_count(const struct points *points, const struct prover *prover,
                    enum goal_status status);
const char *point_name(const struct comparison *comparison, const struct point *point);
