#include "cli/flow_sweep.h"

#include "base/str.h"
#include "cli/output.h"
#include "runs/runs.h"

static json_t *note_of(const json_t *row)
{
    const json_t *stop = json_get(row, "stopped_by");
    if (stop)
        return json_format("%s was %g after %s, where the best had %g",
                           json_get_text(stop, "metric"), json_get_number(stop, "value", 0),
                           json_get_text(stop, "stage"), json_get_number(stop, "best_value", 0));
    if (json_get(row, "error"))
        return json_incref(json_get(row, "error"));
    AUTO_FREE char *left_out = runs_left_out(row);
    return json_from_text(*left_out ? left_out + strlen("; ") : NULL);
}

static const char *rank_of(const json_t *manifest, const json_t *row)
{
    const char *id = json_get_text(row, "run_id");
    return str_eq(id, json_get_text(json_get(manifest, "best"), "run_id")) ? "best"
           : json_has_text(json_get(manifest, "unbeaten"), id)             ? "unbeaten"
                                                                           : NULL;
}

/* Flat rows. Adds the names of the columns that any of them fills to `columns`, in order. */
static json_t *flatten(const json_t *manifest, json_t *columns)
{
    json_t *flat_rows = json_array();
    AUTO_JSON json_t *filled =
        json_make("{s{} s{} s{} s{}}", "params", "outcome", "metrics", "last");
    JSON_EACH(row, json_get(manifest, "rows")) {
        AUTO_JSON json_t *parts = json_make(
            "{sO s{sO sO} sO s{ss? sO? so}}", "params", json_get(row, "params"), "outcome",
            "status", json_get(row, "status"), "verdict", json_get(row, "verdict"), "metrics",
            json_get(row, "metrics"), "last", "rank", rank_of(manifest, row), "run_id",
            json_get(row, "run_id"), "note", note_of(row));
        json_t *flat = json_object();
        JSON_EACH_PAIR(group, members, parts) {
            JSON_EACH_PAIR(name, value, members) {
                /* A parameter may have the name of a metric, or of one of our own columns. */
                bool is_taken = json_object_get(flat, name) != NULL;
                AUTO_FREE char *column = xasprintf("%s%s", is_taken ? "run " : "", name);
                json_object_set(flat, column, value);
                if (!json_is_null(value) || members == json_get(parts, "params"))
                    json_put(json_get(filled, group), column, NULL);
            }
        }
        json_array_append_new(flat_rows, flat);
    }
    JSON_EACH_PAIR(group, names, filled)
        JSON_EACH_PAIR(name, unused, names)
            json_array_append_new(columns, json_string(name));
    return flat_rows;
}

void flow_sweep_print(const json_t *manifest)
{
    AUTO_JSON json_t *columns = json_array(), *rows = flatten(manifest, columns);
    JSON_EACH(row, rows)
        JSON_EACH_PAIR(name, value, row)
            if (json_is_real(value))
                json_put(row, name, json_format("%.6g", json_real_value(value)));
    AUTO_FREE const char **keys = json_to_words(columns);
    if (json_array_size(rows))
        output_table(rows, keys);
    AUTO_FREE char *summary = runs_summary(manifest);
    AUTO_FREE char *line = xasprintf("%s: %s, %s\n", json_get_text(manifest, "run_id"),
                                     json_get_text(manifest, "status"), summary);
    output_text(stdout, line);
}

void flow_sweep_print_csv(const json_t *manifest)
{
    AUTO_JSON json_t *columns = json_array(), *rows = flatten(manifest, columns);
    AUTO_FREE const char **keys = json_to_words(columns);
    AUTO_FREE char *text = output_csv_text(rows, keys);
    fputs(text, stdout);
}
