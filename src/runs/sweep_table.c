#include "runs/sweep_table.h"

#include "base/str.h"
#include "base/verdict.h"
#include "report/metric.h"

#include <math.h>

/* Behind by this share of the figure's size is far. */
#define FAR_SHARE 0.2
/* A point is not stopped for less time than this. */
#define WORTHWHILE_SECONDS 1.0
#define BRIEF_ROWS 16

static bool is_slack(const char *name)
{
    return str_ends(name, "wns") || str_ends(name, "tns") || strstr(name, "slack");
}

int sweep_table_direction(const char *name)
{
    return is_slack(name) || metric_direction(name) > 0 || strstr(name, "coverage") ||
                   strstr(name, "score") || str_ends(name, "hz")
               ? 1
               : -1;
}

static bool has_passed(const json_t *row)
{
    return verdict_of(row) == VERDICT_PASS && str_eq(json_get_text(row, "status"), "success");
}

/* More is better. NAN if the row lacks the figure. */
static double merit(const json_t *row, const char *name, const json_t *best_by)
{
    double value = json_get_number(json_get(row, "metrics"), name,
                                   json_get_number(json_get(row, "params"), name, NAN));
    return value * (str_eq(name, json_get_text(best_by, "name"))
                        ? json_get_number(best_by, "direction", 0)
                        : sweep_table_direction(name));
}

json_t *sweep_table_best(const json_t *rows, const json_t *best_by)
{
    json_t *best = NULL;
    double most = -INFINITY;
    JSON_EACH(row, rows) {
        double own = best_by ? merit(row, json_get_text(best_by, "name"), best_by) : 0;
        if (has_passed(row) && own > most) {
            best = row;
            most = own;
        }
    }
    return best;
}

/* A figure that only one of the two has leaves them apart. */
static bool beats(const json_t *row, const json_t *other, const json_t *best_by)
{
    AUTO_JSON json_t *names = json_copy(json_get(row, "metrics")) ?: json_object();
    if (best_by)
        json_put(names, json_get_text(best_by, "name"), NULL);
    bool is_ahead = false;
    JSON_EACH_PAIR(name, unused, names) {
        double own = merit(row, name, best_by), theirs = merit(other, name, best_by);
        if (own < theirs || !isnan(own) != !isnan(theirs))
            return false;
        is_ahead |= own > theirs;
    }
    return is_ahead;
}

json_t *sweep_table_unbeaten(const json_t *rows, const json_t *best_by)
{
    json_t *ids = json_array();
    JSON_EACH(row, rows) {
        bool stands = has_passed(row);
        JSON_EACH(other, rows)
            stands = stands && !(has_passed(other) && beats(other, row, best_by));
        if (stands)
            json_array_append(ids, json_get(row, "run_id"));
    }
    return ids;
}

static bool is_early(const json_t *record, const json_t *run)
{
    double ended = json_get_number(record, "finished_at", INFINITY);
    return json_get_number(run, "finished_at", 0) - ended >=
           fmax(ended - json_get_number(run, "started_at", 0), WORTHWHILE_SECONDS);
}

/* It must be behind even where the leader ended, and by more than the leader moved after the stage.
 * Slack near zero is no measure of size, so there the clock's period is. */
json_t *sweep_table_far_behind(const json_t *record, const json_t *leader, const json_t *best_by)
{
    const char *name = json_get_text(best_by, "name");
    JSON_EACH(same, json_get(leader, "stages")) {
        if (!json_equal(json_get(same, "key"), json_get(record, "key")) || !is_early(same, leader))
            continue;
        double own = merit(record, name, best_by), early = merit(same, name, best_by);
        double last = merit(leader, name, best_by), size = fmax(fabs(own), fabs(early));
        if (is_slack(name))
            size = fmax(size, json_get_number(json_get(leader, "params"), "clock_period_ns", 1));
        if (own < last && early - own > fmax(FAR_SHARE * size, last - early))
            return json_make("{sO ss sO sO sO}", "stage", json_get(record, "key"), "metric", name,
                             "value", json_get(json_get(record, "metrics"), name), "best_value",
                             json_get(json_get(same, "metrics"), name), "best_run_id",
                             json_get(leader, "run_id"));
    }
    return NULL;
}

bool sweep_table_has_values(const json_t *row, const json_t *values)
{
    JSON_EACH_PAIR(name, value, values)
        if (!json_equal(json_object_get(json_get(row, "params"), name), value))
            return false;
    return true;
}

bool sweep_table_is_open(const json_t *row)
{
    const char *status = json_get_text(row, "status");
    return str_eq(status, "queued") || str_eq(status, "running");
}

/* The limit lies after the last value that did not pass, and at or before the first that did. The
 * next probe halves the widest gap there that the running ones leave. */
json_t *sweep_table_next_probe(const json_t *rows, const json_t *params, const json_t *search)
{
    const json_t *values = json_get(search, "values");
    long count = (long)json_array_size(values), before = -1, widest = 1, probe = -1;
    AUTO_FREE const json_t **tried = xcalloc((size_t)count + 1, sizeof *tried);
    JSON_EACH(row, rows)
        if (sweep_table_has_values(row, params))
            JSON_EACH(value, values)
                if (!tried[value_index] &&
                    json_equal(value,
                               json_get(json_get(row, "params"), json_get_text(search, "name"))))
                    tried[value_index] = row;
    for (long at = 0; at <= count; at++) {
        if (at < count && !tried[at])
            continue;
        if (at - before > widest) {
            widest = at - before;
            probe = before + widest / 2;
        }
        if (at == count || has_passed(tried[at]))
            break;
        if (!sweep_table_is_open(tried[at])) {
            widest = 1;
            probe = -1;
        }
        before = at;
    }
    return probe < 0 ? NULL : json_array_get(values, (size_t)probe);
}

void sweep_table_shorten(json_t *manifest)
{
    AUTO_JSON json_t *rows = json_incref(json_get(manifest, "rows"));
    json_t *kept = json_array(), *unbeaten = json_get(manifest, "unbeaten");
    while (json_array_size(unbeaten) > BRIEF_ROWS)
        json_array_remove(unbeaten, BRIEF_ROWS);
    size_t others = BRIEF_ROWS - json_array_size(unbeaten);
    JSON_EACH(row, rows) {
        bool is_unbeaten = json_has_text(unbeaten, json_get_text(row, "run_id"));
        if (is_unbeaten || others)
            json_array_append(kept, row);
        others -= !is_unbeaten && others;
    }
    json_put(manifest, "rows_left_out",
             json_integer((json_int_t)(json_array_size(rows) - json_array_size(kept))));
    json_put(manifest, "rows", kept);
}
