#include "cli/report_print.h"

#include "base/str.h"
#include "cli/output.h"

/* Long text goes last, where it cannot push the other columns aside. */
static const char *const violation_columns[] = {"type",  "rule",  "slack", "tns",   "count",
                                                "ratio", "layer", "place", "group", "scenario"};

static void print_line(const char *format, ...) PRINTF(1, 2);

static void print_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *line = xvasprintf(format, arguments);
    va_end(arguments);
    output_text(stdout, line);
    putchar('\n');
}

static json_t *box_as_text(const json_t *box)
{
    double at[4];
    for (size_t i = 0; i < COUNT(at); i++)
        at[i] = json_number_value(json_array_get(box, i));
    return json_format("(%.10g, %.10g) (%.10g, %.10g)", at[0], at[1], at[2], at[3]);
}

/* A table with a column for each member that any row has. */
static void print_rows(const json_t *rows)
{
    if (!json_array_size(rows))
        return;
    AUTO_JSON json_t *shown = json_deep_copy(rows);
    AUTO_JSON json_t *names = json_object();
    for (size_t i = 0; i < COUNT(violation_columns); i++)
        JSON_EACH(row, rows)
            if (json_get(row, "type") && json_get(row, violation_columns[i]))
                json_put(names, violation_columns[i], json_true());
    JSON_EACH(row, shown) {
        json_object_update(names, row);
        JSON_EACH_PAIR(name, value, row)
            if (json_is_array(value))
                json_put(row, name, box_as_text(value));
    }
    AUTO_FREE const char **columns = xcalloc(json_object_size(names) + 1, sizeof *columns);
    size_t count = 0;
    JSON_EACH_PAIR(name, value, names)
        columns[count++] = name;
    putchar('\n');
    output_table(shown, columns);
}

static void print_metrics(const json_t *result)
{
    AUTO_JSON json_t *metrics = json_copy(json_get(result, "metrics"));
    AUTO_JSON json_t *features = json_incref(json_get(metrics, "features"));
    json_object_del(metrics, "features");
    if (json_object_size(metrics) && !features) {
        putchar('\n');
        output_record(metrics);
    }
    print_rows(features);
    if (json_get(result, "time_unit_assumed"))
        puts("\nThe report prints no time unit, so ns is assumed. Give --time-unit if it is "
             "another.");
}

static void print_violations(const json_t *result)
{
    const json_t *groups = json_get(result, "groups"), *next = json_get(result, "next_offset");
    if (json_array_size(groups) > 1) {
        putchar('\n');
        output_table(groups, COLUMNS("type", "count", "name"));
    }
    print_rows(json_get(result, "violations"));
    if (json_get_flag(result, "capped"))
        puts("\nThe tool stopped counting at its limit, so there may be more violations.");
    if (next)
        print_line("\n%lld violations in all. For the next ones, add --offset %lld.",
                   json_get_integer(result, "violations_total", 0), json_integer_value(next));
}

void report_print(const json_t *result)
{
    print_line("%s: %s %s, status %s", json_get_text_or(result, "raw_log", "standard input"),
               json_get_text(result, "tool"), json_get_text(result, "kind"),
               json_get_text(result, "status"));
    print_line("Verdict: %s (%s)", json_get_text(result, "verdict"),
               json_get_text_or(result, "reason", ""));
    JSON_EACH(item, json_get(result, "not_covered"))
        print_line("Not covered: %s", json_string_value(item));
    if (strstr(json_get_text_or(result, "reason", ""), "may be cut off"))
        puts("If you know that the file is whole, give --complete.");
    print_metrics(result);
    print_violations(result);
    if (json_array_size(json_get(result, "messages"))) {
        putchar('\n');
        output_table(json_get(result, "messages"), COLUMNS("count", "text"));
    }
}

static void print_changed_violations(const json_t *diff, const char *key, const char *title)
{
    AUTO_FREE char *total = xasprintf("%s_total", key);
    if (json_array_size(json_get(diff, key)))
        print_line("\n%s: %lld", title, json_get_integer(diff, total, 0));
    print_rows(json_get(diff, key));
}

void report_print_diff(const json_t *diff)
{
    const json_t *verdict = json_get(diff, "verdict");
    print_line("Change: %s (verdict %s, then %s)", json_get_text(diff, "change"),
               json_get_text(verdict, "before"), json_get_text(verdict, "after"));
    if (json_array_size(json_get(diff, "changed_clocks"))) {
        puts("\nThe capturing clock edge has moved, so nothing counts as an improvement.");
        output_table(json_get(diff, "changed_clocks"), COLUMNS("name", "before", "after"));
    } else if (str_eq(json_get_text(diff, "constraints"), "changed")) {
        puts("\nThe constraints have changed, so nothing counts as an improvement.");
    } else if (str_eq(json_get_text(diff, "constraints"), "unknown")) {
        puts("\nThe reports cannot show that the constraints are the same, so more slack is no "
             "improvement.\nIf you know that they are, give --same-constraints.");
    }
    print_rows(json_get(diff, "metrics"));
    print_rows(json_get(diff, "groups"));
    print_changed_violations(diff, "new_violations", "New violations");
    print_changed_violations(diff, "fixed_violations", "Fixed violations");
}
