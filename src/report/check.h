/* One question that a report answers, such as "is setup timing met?", with the evidence so far.
 *
 * However many violations there are, it keeps only a tally for each group and the highest-ranked
 * ones that the caller's page can reach. */
#pragma once

#include "base/verdict.h"
#include "report/text.h"

enum check_id {
    CHECK_LVS,
    CHECK_SETUP,
    CHECK_HOLD,
    CHECK_TIMING, /* timing of which the report does not say whether it is setup or hold */
    CHECK_DRC,
    CHECK_CONNECTIVITY,
    CHECK_ANTENNA,
    CHECK_IR_DROP,
    CHECK_EM,
    CHECK_DESIGN_RULE,
    CHECK_EQUIVALENCE,
    CHECK_DECLARED, /* by an adapter's patterns or in JSON */
    CHECK_COUNT
};

struct report_check {
    const char *name;
    size_t keep; /* how many violations to keep */

    bool seen;
    bool concluded;    /* the tool gave a result, which is the only way to pass */
    bool open;         /* its report has begun and not ended */
    bool endless;      /* its format has no end mark */
    bool verified;     /* by a checker, which sees more than the router that made the wires */
    bool outdated;     /* the design was changed, and nothing was said of the check since */
    bool had_result;   /* it was `concluded` before such a change */
    bool capped;       /* the tool stopped counting */
    const char *doubt; /* why it cannot pass, whatever else is said */
    double stated;     /* the tool's own count of violations */
    double counted;    /* those given to report_check_add() */

    struct ranked *ranked;
    size_t ranked_count, ranked_room, added;
    double cutoff; /* once the list has been trimmed, no rank from this on can get in */
    bool trimmed;
    struct group *groups;
};

/* As a rank: take turns with the other groups, so that a page shows every rule. */
#define RANK_IN_TURN NAN

/* Counts `count` violations of a group as one entry of the list, where low ranks come first.
 * Gives the entry, to be filled in at once, or NULL when it ranks too low to be listed. */
json_t *report_check_add(struct report_check *check, struct text group, double rank, double count);
/* The same for a rule: the entry has `rule`, and `count` unless that is 1. */
json_t *report_check_add_rule(struct report_check *check, struct text rule, double count);
/* Sets an entry's `place`, a box in um. */
void report_check_put_place(json_t *entry, const double corners[4], double scale);
void report_check_put_point(json_t *entry, double x, double y);
/* Widens a box to hold a point. */
void report_check_grow_box(double corners[4], bool is_first, double x, double y);

/* Ends the check with the tool's own count. */
void report_check_conclude(struct report_check *check, double stated);
/* Notes that the design has changed. What was found stays, but it takes a new result to pass. */
void report_check_outdate(struct report_check *check);
/* Forgets everything, and frees it. */
void report_check_clear(struct report_check *check);

double report_check_total(const struct report_check *check);
/* `reason` is set when the verdict is unknown. */
enum verdict report_check_verdict(const struct report_check *check, bool input_complete,
                                  const char **reason);

/* The kept entries, best rank first, in a new array. */
json_t *report_check_entries(struct report_check *check);
/* Appends {type, name, count} for each group. */
void report_check_list_groups(const struct report_check *check, json_t *groups);
