/* The design as gates, ready to be simulated. */
#pragma once

#include "verify/checkers/dut.h"
#include "verify/logic/build.h"
#include "verify/logic/simulation.h"

struct model {
    struct logic circuit;
    struct wiring *wiring;
    bool *acts_at_once; /* by literal: whether its rise can change an output, in any mutant */
};

#define AUTO_MODEL(name) CLEANUP(model_free) struct model name = {0}

/* With no faults. `two_state` makes it start at 0, as it does in Verilator. */
bool model_of_design(struct model *model, const struct dut *design, bool two_state,
                     struct error *err);
/* Replaces what `model` held. */
bool model_build(struct model *model, const struct build *build, struct error *err);
void model_free(struct model *model);
