/* The search for the graph with the least area that meets its constraints or, failing that, for
 * the best worst slack at a fair price. */
#pragma once

#include "optimize/moves.h"
#include "optimize/score.h"

struct search_options {
    double deadline; /* by clock_steady() */
    /* The graph comes from an earlier search, so only small changes are looked for. */
    bool is_touch_up;
    float margin; /* setup and hold slack to aim for, in ns */
    void (*progress)(const char *phase, const struct score *score);
};

/* Leaves the best graph that it found, which is never worse than the one that it was given.
 * False if the deadline cut it short. */
bool search_run(struct timing *timing, const struct models *models,
                const struct search_options *options);

/* The delay of an inverter that drives four like it, at the slowest corner. It is the search's
 * measure of time. */
float search_gate_delay(const struct timing *timing, const struct models *models);
