/* The timing that has been read so far. timing.h adds to it. */
#pragma once

#include "report/check.h"

/* Worst and total negative slack, and the violating endpoints. NAN is not known. */
struct figures {
    double wns, tns, count;
};

#define NO_FIGURES ((struct figures){NAN, NAN, NAN})

struct timing_side {
    double paths, violating_paths, worst_slack;
    struct figures scenario; /* the sum of the current scenario's groups */
    struct figures groups;   /* the worst of those sums */
    struct figures design;
    bool zero_wns; /* a tool that prints 0 when timing is met did so */
    json_t *failing_groups;
};

struct timing {
    struct timing_side sides[3];
    enum check_id announced; /* the side that a heading or a command's options named */
    bool lists_paths, unconstrained;
    bool lists_worst;         /* the paths being listed include the design's worst */
    unsigned list, restarts;  /* how often a new list has begun, and the figures were replaced */
    struct known_path *known; /* a hash table of the first paths, to find them in later lists */
    size_t known_count;
    json_t *capture_edges;           /* by path group or clock */
    struct report_check worst_paths; /* only for its ranking, which here takes met paths too */
};
