/* Decides whether a netlist behaves as its reference.
 *
 * `pass` means: whatever state the netlist is in at power-up, or after the reset where that is
 * among the assumptions, the reference has a state from which the two give the same outputs for
 * every sequence of inputs. `fail` means that a sequence from reset was found, and has been
 * simulated on both, in which an output differs. */
#pragma once

#include "equivalence/comparison.h"

struct proof_options {
    const char *abc; /* the program */
    int cores;
    double deadline; /* on clock_steady() */
    const char *top;
    struct buf *testbench; /* filled on `fail` */
    void (*on_progress)(size_t proven, size_t points);
};

/* Takes a comparison that is joined and has no obstacle, and works in the current folder. Gives
 * {verdict, reason, compared, unproven, unproven_total, assumptions, counterexample?, timed_out?}.
 * Fails only if ABC cannot be run. */
json_t *proof_run(struct comparison *comparison, const struct proof_options *options,
                  struct error *err);
