/* ABC's answer to whether a circuit can ever raise an output. */
#pragma once

#include "verify/checkers/subprocess.h"

/* Where the Yosys script must write the circuit, as AIGER. */
#define ABC_MODEL "/tmp/model.aig"

struct abc_answer {
    enum verdict verdict; /* pass if it never can, fail if it can, unknown if time ran out */
    long step;            /* at which it can */
};

/* Changes `spec`, which runs Yosys, so that ABC follows it, and runs both. */
bool abc_prove(const struct check *check, struct sandbox_spec *spec, struct abc_answer *answer,
               struct error *err);
