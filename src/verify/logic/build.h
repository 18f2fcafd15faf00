/* From a flat module in Yosys's JSON to a circuit. */
#pragma once

#include "verify/logic/cell.h"

struct build {
    const json_t *module;
    const json_t *ports; /* [{name}], in the order that the circuit's inputs and outputs get */
    const struct fault *faults;
    size_t fault_count;
    bool two_state;
};

/* Gives a finished circuit, or says which cell it cannot model and where that is written. */
bool build_circuit(struct logic *circuit, const struct build *build, struct error *err);
