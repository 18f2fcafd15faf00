/* How good a graph is, by the optimizer's own timer. */
#pragma once

#include "optimize/timing.h"

struct score {
    float wns, tns;           /* -NEVER and 0 with no path */
    float hold_wns, hold_tns; /* the same where the early scenarios are not timed */
    int rule_violations;
    float rule_excess;
    double area;
};

/* Call timing_forward() first. */
struct score score_find(const struct timing *timing);
/* The slack of an endpoint in one scenario, or far above 0. */
float score_slack(const struct timing *timing, const struct scenario *scenario, int end);
/* Whether nothing that is violated is more so than in `other`. */
bool score_is_no_worse(const struct score *score, const struct score *other);
