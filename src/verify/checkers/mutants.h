/* Small wrong versions of a design, and the score of whatever should tell them from it. */
#pragma once

#include "verify/checkers/dut.h"

#define MUTANTS_PARAMS                                                   \
    "mutants: {type: integer, minimum: 1, maximum: 2000, default: 40}\n" \
    "min_score: {type: number, minimum: 0, maximum: 1, default: 0.9}\n"  \
    "seed: {type: integer, minimum: 0, maximum: 1000000000, default: 1}\n"

enum mutant_fate {
    MUTANT_SURVIVED,
    MUTANT_KILLED,
    MUTANT_EQUIVALENT
};

struct mutant {
    char *command; /* of Yosys */
    char *source;  /* "file:line" */
    char *change;  /* in words */
    enum mutant_fate fate;
    bool known_to_differ; /* so that no proof need be tried */
    const char *hint;     /* why it survived, or NULL */
};

struct mutants {
    const struct dut *design;
    struct mutant *all;
    size_t count;
};

#define AUTO_MUTANTS(name) CLEANUP(mutants_free) struct mutants name = {0}

/* The same design and arguments give the same mutants. */
bool mutants_choose(struct mutants *mutants, const struct dut *design, struct error *err);
void mutants_free(struct mutants *mutants);

/* Marks those that no sequence of inputs can tell from the design. */
bool mutants_prove_equivalent(struct mutants *mutants, struct error *err);

/* Sets the metrics, and passes if the score is high enough. Otherwise it refuses with the survivors
 * and what to do about the `judges`, such as "tests". */
bool mutants_score(const struct mutants *mutants, const char *judges, struct error *err);
