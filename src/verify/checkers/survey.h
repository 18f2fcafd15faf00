/* One run of the tests on the design, with all the mutants simulated beside it. A test that gets
 * the same answers does the same, so a mutant whose outputs never differ there needs no run of its
 * own.
 */
#pragma once

#include "verify/checkers/harness.h"
#include "verify/checkers/mutants.h"

#define SURVEY_NEVER SIZE_MAX

struct survey {
    const struct test_program **programs;
    size_t program_count;
    size_t *first_steps; /* for each mutant, and each program: when an output first differs */
};

#define AUTO_SURVEY(name) CLEANUP(survey_free) struct survey name = {0}

/* Refuses unless the tests pass. Sets each mutant's `reach` as if it survived, and the harness's
 * limit on time. */
bool survey_run(struct survey *survey, struct harness *harness, struct mutants *mutants,
                struct error *err);
void survey_free(struct survey *survey);
