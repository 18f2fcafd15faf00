/* Adds up timing, which reports give as single paths, by path group, or for the whole design.
 * A `side` is CHECK_SETUP, CHECK_HOLD or CHECK_TIMING. Times are in ns. */
#pragma once

#include "report/check.h"

struct reading;

struct path {
    struct text startpoint, endpoint, group, scenario;
    double slack;
    bool violated; /* as the tool says; a slack printed as 0.00 can be either */
    bool repeated; /* it was just listed */
};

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
    json_t *capture_edges;           /* by path group or clock */
    struct report_check worst_paths; /* only for its ranking, which here takes met paths too */
};

void timing_init(struct timing *timing, size_t paths_to_list);
void timing_free(struct timing *timing);

void timing_add_path(struct reading *reading, enum check_id side, const struct path *path);
/* A worst slack that stands alone. */
void timing_add_slack(struct reading *reading, enum check_id side, double slack);
void timing_add_group(struct reading *reading, enum check_id side, struct text scenario,
                      struct text group, struct figures figures);
/* The groups that follow describe the same endpoints again, so they are not added to the earlier.
 */
void timing_next_scenario(struct reading *reading);
void timing_add_design(struct reading *reading, enum check_id side, struct figures figures);
/* Takes a WNS of 0 as "none negative", which an unconstrained design has too, not as a slack. */
struct figures timing_unclamp(struct reading *reading, enum check_id side, struct figures figures);

/* The clock period, or when the capturing clock's edge comes, for a diff to see that it has moved.
 * Of each group only the first is kept, which is that of its worst path. */
void timing_add_capture_edge(struct reading *reading, struct text group, double time);
bool timing_needs_capture_edge(const struct reading *reading, struct text group);

void timing_unconstrained(struct reading *reading);
/* A side is timed again. That replaces what was found only if the design has changed since. */
void timing_restart(struct reading *reading, enum check_id side);
/* Writes the metrics and concludes the checks. */
void timing_finish(struct reading *reading);
