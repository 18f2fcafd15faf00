/* ABC's answer to whether a circuit can ever raise an output. */
#pragma once

#include "verify/checkers/bench.h"

/* Where the Yosys script must write the circuit, as AIGER. */
#define ABC_MODEL "/tmp/model.aig"

struct abc_answer {
    enum verdict verdict; /* pass if it never can, fail if it can, unknown if time ran out */
    long step;            /* at which it can */
    char *inputs;         /* that make it, if ABC gave them: a line of 0 and 1 for each step */
};

#define AUTO_ABC_ANSWER(name) CLEANUP(abc_answer_free) struct abc_answer name = {0}
void abc_answer_free(struct abc_answer *answer);

/* Gives ABC so many seconds of CPU time for a circuit in binary AIGER. It first searches
 * the first `frames` steps. */
bool abc_prove_aiger(const struct bench *bench, const struct buf *aiger, int frames, int seconds,
                     struct abc_answer *answer, struct error *err);

/* Changes `spec`, which runs Yosys, so that ABC follows it, and runs both. */
bool abc_prove(const struct check *check, struct sandbox_spec *spec, struct abc_answer *answer,
               struct error *err);
