/* Single resizings and buffers that would help, for a caller who wants to choose among them. */
#pragma once

#include "optimize/models.h"
#include "optimize/timing.h"

struct suggest_options {
    bool is_hold, may_buffer;
    int max_paths, max_steps, max_changes;
};

/* Gives {steps, plan}: the most promising steps, each on its own, and a sequence that goes on until
 * timing is met. A step is [AREA, CELL, GATE] for a new cell, or [AREA, CELL, GATE, PIN, ...] for a
 * buffer before those pins; AREA is what it adds. A buffer gets the next number among the gates.
 * The graph is left as the plan makes it. */
json_t *suggest_find(struct timing *timing, const struct models *models,
                     const struct suggest_options *options);
