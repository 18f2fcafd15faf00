/* Decides whether literals can be true, for any values of their variables. Such a literal is a
 * goal, and is proven when it cannot. What is found is kept, so no goal is worked on twice. */
#pragma once

#include "equivalence/abc.h"

enum goal_status {
    GOAL_OPEN,
    GOAL_PROVEN,
    GOAL_REFUTED
};

struct prover {
    struct aig *aig;
    struct abc abc;
    VECTOR(struct goal) goals; /* by literal */
    /* For each goal that ABC has refuted, the variables' literals that make it true. */
    VECTOR(struct lits) witnesses;
    uint64_t seed;
    void (*on_progress)(void *context);
    void *context;
};

void prover_free(struct prover *prover);
enum goal_status prover_status(const struct prover *prover, lit goal);
/* The simplest literal that is known to equal the goal. */
lit prover_simplest(const struct prover *prover, lit goal);

/* Forgets that any of the goals were refuted. */
void prover_reopen(struct prover *prover, const struct lits *goals);
/* Refutes the goals that random patterns, or the witnesses, make true. */
void prover_simulate(struct prover *prover, const struct lits *goals);
/* Merges equal nodes, which proves most goals that compare similar logic. Each step in `effort`,
 * from 0, allows several times the work. */
void prover_sweep(struct prover *prover, const struct lits *goals, int effort);
/* Takes some of the open goals one by one. Says whether it has decided any. */
bool prover_solve(struct prover *prover, const struct lits *goals, int effort);

/* Sets the variables that the witnesses from `first` on name, each in a lane of its own, as far as
 * the lanes go. `values` is by node. */
void prover_load_witnesses(const struct prover *prover, size_t first, uint64_t *values);
