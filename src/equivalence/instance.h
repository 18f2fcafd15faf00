/* The library's cells in a circuit. */
#pragma once

#include "design/library.h"
#include "equivalence/circuit.h"

struct instance {
    const struct cell *cell;
    const char *name, *path; /* as users know it, and in Verilog; the circuit keeps them */
    /* The net on one bit of a pin, counted from the right; or LIT_NONE when it is open. */
    lit (*net_at)(const struct instance *instance, const struct pin *pin, int position);
    const void *context;
};

/* A cell whose behaviour the library does not give becomes a black box. */
void instance_add(struct circuit *circuit, const struct instance *instance);
