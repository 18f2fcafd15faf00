/* Adds up timing, which reports give as single paths, by path group, or for the whole design.
 * A `side` is CHECK_SETUP, CHECK_HOLD or CHECK_TIMING. Times are in ns. */
#pragma once

#include "report/reading.h"

struct path {
    struct text startpoint, endpoint, group, scenario;
    double slack;
    bool violated; /* as the tool says; a slack printed as 0.00 can be either */
    bool repeated; /* it was just listed */
};

void timing_init(struct timing *timing, size_t paths_to_list);
void timing_free(struct timing *timing);

void timing_add_path(struct reading *reading, enum check_id side, const struct path *path);
/* Another report begins. A path that an earlier one listed, with the same slack, is not counted
 * again. Within one report such paths differ in the pins between their ends. */
void timing_next_list(struct reading *reading);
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
