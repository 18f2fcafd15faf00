/* A violation that is no longer listed counts as fixed only if the later result shows that: a
 * cut-off or unconstrained run lists nothing either, and neither does one with looser constraints.
 */
#include "base/str.h"
#include "report/check.h"
#include "report/metric.h"
#include "report/report.h"
#include "report/timing.h"

enum change {
    SAME = 0,
    BETTER = 1,
    WORSE = 2,
    MIXED = BETTER | WORSE,
    UNKNOWN = 4
};

static const char *change_name(enum change change)
{
    return (const char *[]){"same", "better", "worse", "mixed", "unknown"}[change];
}

/* Whether the result has all that a check found. */
static bool covers(const json_t *result, const char *type)
{
    const json_t *checks = json_get(result, "checks");
    const json_t *check =
        json_get(checks, type) ? json_get(checks, type) : json_get(checks, "declared");
    return verdict_of(check) != VERDICT_UNKNOWN && !json_get_flag(check, "capped");
}

static bool is_trusted(const json_t *result)
{
    return verdict_of(result) != VERDICT_UNKNOWN ||
           (!json_object_size(json_get(result, "checks")) &&
            !str_eq(json_get_text(result, "status"), "error"));
}

static double as_number(const json_t *value)
{
    return json_is_number(value)    ? json_number_value(value)
           : json_is_boolean(value) ? json_is_true(value)
                                    : NAN;
}

static enum change add_row(json_t *rows, const char *name, json_t *before, json_t *after,
                           int direction, bool may_improve)
{
    double delta = as_number(after) - as_number(before);
    if (delta == 0 || (isnan(as_number(before)) && isnan(as_number(after))))
        return SAME;
    enum change change = delta * direction < 0                  ? WORSE
                         : delta * direction > 0 && may_improve ? BETTER
                                                                : UNKNOWN;
    bool is_whole = json_is_integer(before) && json_is_integer(after) && fabs(delta) < 1e15;
    json_array_append_new(
        rows,
        json_make("{ss sO? sO? so ss}", "name", name, "before", before, "after", after, "delta",
                  is_whole ? json_integer((json_int_t)delta) : text_json_number(delta), "change",
                  change_name(change)));
    return direction ? change : SAME;
}

static enum change compare_metrics(const json_t *before, const json_t *after, bool comparable,
                                   json_t *rows)
{
    const json_t *old = json_get(before, "metrics"), *new = json_get(after, "metrics");
    AUTO_JSON json_t *names = json_object();
    json_object_update(names, (json_t *)old);
    json_object_update(names, (json_t *)new);
    bool may_improve = comparable && is_trusted(after) && !json_get_flag(after, "capped");
    enum change changes = SAME;
    JSON_EACH_PAIR(name, value, names)
        changes |= add_row(rows, name, json_get(old, name), json_get(new, name),
                           metric_direction(name), may_improve);
    return changes;
}

static json_t *groups_by_name(const json_t *result)
{
    json_t *groups = json_object();
    JSON_EACH(group, json_get(result, "groups")) {
        AUTO_FREE char *name = xasprintf("%s: %s", json_get_text_or(group, "type", ""),
                                         json_get_text_or(group, "name", ""));
        json_object_set(groups, name, group);
    }
    return groups;
}

/* A group that is not listed has no violations, unless the list was shortened. */
static json_t *count_of(const json_t *result, const json_t *group)
{
    if (group)
        return json_incref(json_get(group, "count"));
    bool is_whole = json_get_number(result, "groups_total", 0) <=
                    (double)json_array_size(json_get(result, "groups"));
    return is_whole ? json_integer(0) : NULL;
}

static enum change compare_groups(const json_t *before, const json_t *after, bool comparable,
                                  json_t *rows)
{
    AUTO_JSON json_t *old = groups_by_name(before);
    AUTO_JSON json_t *new = groups_by_name(after);
    AUTO_JSON json_t *all = json_copy(old);
    json_object_update(all, new);
    enum change changes = SAME;
    JSON_EACH_PAIR(name, group, all) {
        AUTO_JSON json_t *old_count = count_of(before, json_get(old, name));
        AUTO_JSON json_t *new_count = count_of(after, json_get(new, name));
        changes |= add_row(rows, name, old_count, new_count, -1,
                           comparable && covers(after, json_get_text_or(group, "type", "")));
    }
    return changes;
}

/* What makes a violation the same one in another run: all but its figures. */
static char *identity(const json_t *violation)
{
    AUTO_JSON json_t *key = json_copy((json_t *)violation);
    static const char *const figures[] = {"slack", "tns",   "count", "actual",
                                          "cost",  "ratio", "margin"};
    for (size_t i = 0; i < COUNT(figures); i++)
        json_object_del(key, figures[i]);
    return json_text(key);
}

/* The violations of `result` that `other` is known not to have. */
static json_t *only_in(const json_t *result, const json_t *other)
{
    json_t *found = json_array();
    if (json_get(other, "next_offset"))
        return found;
    AUTO_JSON json_t *known = json_object();
    JSON_EACH(violation, json_get(other, "violations")) {
        AUTO_FREE char *key = identity(violation);
        json_put(known, key, json_true());
    }
    JSON_EACH(violation, json_get(result, "violations")) {
        AUTO_FREE char *key = identity(violation);
        if (!json_get(known, key) && covers(other, json_get_text_or(violation, "type", "")))
            json_array_append(found, violation);
    }
    return found;
}

static json_t *moved_clocks(const json_t *before, const json_t *after)
{
    json_t *rows = json_array();
    JSON_EACH_PAIR(group, old, json_get(before, "capture_edges_ns")) {
        json_t *new = json_get(json_get(after, "capture_edges_ns"), group);
        if (json_is_number(old) && json_is_number(new))
            add_row(rows, group, old, new, 0, false);
    }
    return rows;
}

/* A report of setup alone says nothing of the hold violations in an earlier one. A list of
 * violators, though, names a side only while it fails. */
static bool drops_failing_check(const json_t *before, const json_t *after)
{
    if (str_eq(json_get_text(after, "kind"), "constraint") || covers(after, "timing"))
        return false;
    JSON_EACH_PAIR(name, check, json_get(before, "checks"))
        if (verdict_of(check) == VERDICT_FAIL && !json_get(json_get(after, "checks"), name))
            return true;
    return false;
}

static enum change compare_verdicts(enum verdict old, enum verdict new)
{
    if (old == new)
        return SAME;
    if (new == VERDICT_PASS)
        return BETTER;
    return old == VERDICT_PASS && new == VERDICT_FAIL ? WORSE : UNKNOWN;
}

/* What is not known may be worse, so it hides only good news, and not a sure pass. */
static enum change overall(enum change changes, bool passes)
{
    if (!(changes & UNKNOWN))
        return changes;
    if (changes & WORSE)
        return changes & MIXED;
    return passes && (changes & BETTER) ? BETTER : UNKNOWN;
}

static const char *const constrained_checks[] = {"setup", "hold", "timing", "design_rule"};

static bool has_timing(const json_t *result)
{
    for (size_t i = 0; i < COUNT(constrained_checks); i++)
        if (json_get(json_get(result, "checks"), constrained_checks[i]))
            return true;
    return false;
}

/* A report shows a moved clock, but no false path, load or corner. So only a hash tells. */
static const char *compare_constraints(const json_t *before, const json_t *after,
                                       const json_t *moved, bool vouched)
{
    const char *old = json_get_text(json_get(before, "metrics"), "constraints_hash");
    const char *new = json_get_text(json_get(after, "metrics"), "constraints_hash");
    if (json_array_size(moved) || (old && new && !str_eq(old, new)))
        return "changed";
    if (!has_timing(before) && !has_timing(after))
        return NULL;
    return vouched || (old && new) ? "same" : "unknown";
}

static double violations_of(const json_t *result, const char *check)
{
    return json_get_number(json_get(json_get(result, "checks"), check), "violations", 0);
}

static bool timing_looks_better(const json_t *before, const json_t *after)
{
    for (size_t i = 0; i < COUNT(constrained_checks); i++)
        if (violations_of(after, constrained_checks[i]) <
            violations_of(before, constrained_checks[i]))
            return true;
    JSON_EACH_PAIR(name, old, json_get(before, "metrics")) {
        double delta = as_number(json_get(json_get(after, "metrics"), name)) - as_number(old);
        if ((str_ends(name, "_ns") || str_ends(name, "violating_paths")) &&
            delta * metric_direction(name) > 0)
            return true;
    }
    return false;
}

json_t *report_diff(const json_t *before, const json_t *after, bool same_constraints)
{
    json_t *metrics = json_array(), *groups = json_array(), *clocks = moved_clocks(before, after);
    const char *constraints = compare_constraints(before, after, clocks, same_constraints);
    bool same_terms = str_eq(constraints, "unknown") ? !timing_looks_better(before, after)
                                                     : !str_eq(constraints, "changed");
    bool comparable = same_terms && !drops_failing_check(before, after);
    json_t *added = only_in(after, before);
    json_t *fixed = same_terms ? only_in(before, after) : json_array();
    enum verdict old = verdict_of(before), new = verdict_of(after);
    enum change changes = compare_metrics(before, after, comparable, metrics) |
                          compare_groups(before, after, same_terms, groups);
    changes |= (json_array_size(added) && json_array_size(fixed) && !changes) ? MIXED : SAME;
    changes |= compare_verdicts(old, new);
    if (!comparable)
        changes = (changes & WORSE) | UNKNOWN;
    if (!is_trusted(after) || !json_object_size(json_get(after, "metrics")))
        changes |= UNKNOWN;
    return json_make("{ss s{ss ss} so so so so so ss*}", "change",
                     change_name(overall(changes, new == VERDICT_PASS)), "verdict", "before",
                     verdict_name(old), "after", verdict_name(new), "changed_clocks", clocks,
                     "metrics", metrics, "groups", groups, "new_violations", added,
                     "fixed_violations", fixed, "constraints", constraints);
}
