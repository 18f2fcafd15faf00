/* One fault in a design, and what has become of it. */
#pragma once

#include "verify/checkers/model.h"

enum mutant_fate {
    MUTANT_SURVIVED,
    MUTANT_KILLED,
    MUTANT_EQUIVALENT,
    MUTANT_WAIVED,
    MUTANT_FATES
};

/* How far a survivor got. */
enum mutant_reach {
    REACH_UNKNOWN, /* it was not simulated */
    REACH_NOT_EXCITED,
    REACH_NO_OUTPUT,
    REACH_UNCHECKED,
    REACH_ENDLESS,
};

struct mutant {
    /* {id, cell, port, bit, kind, nets, source, signal, change}, where `nets` are the results of
     * the cell. Proofs add {local_effort, effort, equivalent, stimulus}. It belongs to the list of
     * all. */
    json_t *facts;
    char *command; /* with which Yosys makes it */
    enum mutant_fate fate;
    enum mutant_reach reach;
    const char *output;   /* the first that was wrong, if one was */
    bool known_to_differ; /* so that no proof need be tried */
};

/* The facts of up to `count` mutants, spread evenly over the source's lines. None of them is at a
 * bit that is constant or that no output depends on. */
json_t *mutant_draw(const struct dut *design, const struct build *plain, size_t count,
                    struct error *err);

/* Builds a model whose faults are those of an array of facts. */
bool mutant_build(struct model *model, struct build build, const json_t *all, struct error *err);
