/* The search for the graph with the least area that meets its constraints or, failing that, for
 * the best worst slack at a fair price. */
#pragma once

#include "optimize/moves.h"
#include "optimize/score.h"

struct search_options {
    double deadline; /* by clock_steady() */
    /* How many searches have gone before, whose results the real timer found wanting. Only small
     * changes are then looked for, with more margin. */
    int touch_up;
    float mismatch; /* between the two timers, in ns */
    void (*progress)(const char *phase, const struct score *score);
};

/* Leaves the best graph that it found, which is never worse than the one that it was given.
 * False if the deadline cut it short. */
bool search_run(struct timing *timing, const struct models *models,
                const struct search_options *options);

/* The delay of an inverter that drives four like it, at the slowest corner. It is the search's
 * measure of time. */
float search_gate_delay(const struct timing *timing, const struct models *models);
