/* Small wrong versions of a design, and the score of whatever should tell them from it. */
#pragma once

#include "verify/checkers/mutant.h"

#define MUTANTS_PARAMS                                                   \
    "mutants: {type: integer, minimum: 1, maximum: 2000, default: 40}\n" \
    "min_score: {type: number, minimum: 0, maximum: 1, default: 0.9}\n"  \
    "seed: {type: integer, minimum: 0, maximum: 1000000000, default: 1}\n"

struct mutants {
    const struct dut *design;
    struct model model; /* its faults are the mutants, by their indexes */
    struct mutant *all;
    size_t count;
    char *place;  /* in the cache */
    json_t *kept; /* what is there: each mutant, and what has been proven of it */
    size_t unrun; /* so many count as killed only because earlier tests killed them */
};

#define AUTO_MUTANTS(name) CLEANUP(mutants_free) struct mutants name = {0}

/* The same design and arguments give the same mutants. `two_state` is as for a model. */
bool mutants_choose(struct mutants *mutants, const struct dut *design, bool two_state,
                    struct error *err);
void mutants_free(struct mutants *mutants);

/* Marks the survivors that no sequence of inputs can tell from the design, and finds such a
 * sequence for the others. It tries hard only for as long as the score is too low. */
bool mutants_prove_equivalent(struct mutants *mutants, struct error *err);

/* Whether the score would do if all but the present survivors were killed. */
bool mutants_suffice(const struct mutants *mutants);

/* Sets the metrics, and passes if the score is high enough. Otherwise it refuses with the survivors
 * and what to do about the `judges`, such as "tests". */
bool mutants_score(const struct mutants *mutants, const char *judges, struct error *err);
