/* A prover's counterexample, as inputs that a test can apply. */
#pragma once

#include "verify/checkers/model.h"

/* `frames` has a line of 0 and 1 for each step, the first input first. Gives a sentence with fewer
 * and simpler steps, for the caller to free; or NULL unless a simulation of them shows the fault.
 */
char *stimulus_describe(const struct dut *design, const struct model *model, size_t fault,
                        const char *frames);
