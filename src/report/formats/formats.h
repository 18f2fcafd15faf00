/* Every format, in the order in which they see a line and finish. */
#pragma once

#include "report/timing.h"

/* clang-format off */
#define EACH_FORMAT(X)                                                                   \
    X(banners) X(messages) X(changes) X(synopsys) X(openlane) X(openlane_timing)         \
    X(paths) X(cadence_paths) X(constraints) X(cadence_constraints) X(innovus_drv)       \
    X(qor) X(slack_summaries) X(time_design) X(timing_summary) X(area) X(power)          \
    X(innovus_verify) X(routers) X(calibre_drc) X(calibre_rve) X(magic) X(lyrdb)         \
    X(instance_power) X(formality) X(conformal) X(ieda)                                  \
    X(calibre_lvs) X(netgen) X(voltus) X(redhawk) X(lmstat) X(json_metrics)
/* clang-format on */

#define DECLARE_FORMAT(name) extern const struct format name##_format;
EACH_FORMAT(DECLARE_FORMAT)

/* Handlers for rules of any format. The rule's argument names the tool or the metric, and the
 * template's first field is the value. */
void formats_likely_tool(struct reading *reading, struct state *state, const struct match *match);
void formats_number(struct reading *reading, struct state *state, const struct match *match);
/* Counts a design rule's violations. Without a field for its name, the argument is that. */
void formats_design_rule(struct reading *reading, struct state *state, const struct match *match);

/* Counts compare points that an equivalence check neither proved nor refuted. */
void formats_unproven(struct reading *reading, double count);
/* Takes a voltage drop and where it is, and keeps the worst. */
void formats_ir_drop(struct reading *reading, double drop, struct text object);
/* A row that breaks a design rule. Its numbers are the limit, the actual value and the margin, or
 * only the first two, or only the last. */
void formats_add_limit(struct reading *reading, struct text rule, struct text object,
                       const double *numbers, size_t count);
