/* report_constraint of Innovus and Tempus. For each kind of check it has a table, with or without
 * bars between its columns, or a sum for the worst pin. Nothing marks the end. The short
 * forms of report_timing are one such table. */
#include "report/formats/formats.h"

#include "base/str.h"

#define MAX_COLUMNS 4

struct state {
    struct buf rule, startpoint, name, row;
    enum check_id check;
    double terms[2]; /* of the sum: the limit and the actual value */
    bool has_startpoints, has_rows;
};

static struct text without_bars(struct reading *reading, struct state *state, struct text line)
{
    reading_keep(reading, &state->row, line);
    for (char *bar = state->row.data; (bar = strchr(bar, '|'));)
        *bar = ' ';
    return text_trim(text_of_buf(&state->row));
}

static void add_result(struct reading *reading, struct state *state, const double *numbers,
                       size_t count)
{
    struct text name = text_of_buf(&state->name);
    double slack = numbers[count - 1];
    bool violated = signbit(slack) || text_has(reading->line->text, "VIOLATED");
    struct report_check *check = reading_check(reading, state->check);
    check->concluded = true;
    check->endless |= !reading->is_log;
    state->has_rows = true;
    if (state->check != CHECK_DESIGN_RULE)
        timing_add_path(reading, state->check,
                        &(struct path){text_of_buf(&state->startpoint), name, NO_TEXT, NO_TEXT,
                                       reading_time(reading, slack, NO_TEXT), violated});
    else if (violated)
        formats_add_limit(reading, text_of_buf(&state->rule), name, numbers, count);
}

static bool read_sum(struct reading *reading, struct state *state, struct text line)
{
    struct match match;
    if (text_match(line, "Pin : %w", &match))
        reading_keep(reading, &state->name, match.text[0]);
    else if (text_match(line, "slack : %n", &match))
        add_result(reading, state, (double[]){state->terms[0], state->terms[1], match.number[0]},
                   3);
    else if (text_match(line, "%s: %n$", &match))
        state->terms[*line.start == '-'] = match.number[1];
    else
        return text_match(line, "View :", NULL);
    return true;
}

static bool read_row(struct reading *reading, struct state *state, struct text line)
{
    if (text_is_ruler(line)) {
        if (state->has_rows && str_eq(reading->kind, "timing")) {
            reading->checks[state->check].endless = false;
            reading_may_end_here(reading);
        }
        return false;
    }
    if (read_sum(reading, state, line))
        return true;
    if (text_match(line, "No Violations found", NULL))
        reading_check(reading, state->check)->concluded = true;
    struct text row = without_bars(reading, state, line), rest = row, name = text_next_word(&rest);
    double numbers[MAX_COLUMNS];
    size_t count = text_numbers(row, numbers, MAX_COLUMNS);
    struct match points;
    if (state->has_startpoints && text_match(row, "%w %u %w", &points)) {
        reading_keep(reading, &state->startpoint, points.text[0]);
        name = points.text[2];
    }
    if (isnan(text_number(name))) /* else the name had a line of its own */
        reading_keep(reading, &state->name, name);
    if (state->check == CHECK_DESIGN_RULE
            ? count == 3
            : count && (text_has(row, " VIOLATED") || text_has(row, " MET")))
        add_result(reading, state, numbers, count);
    else if (text_has(line, ":") || *line.start == '<' || text_match(line, "No ", NULL))
        reading_follow(reading, NULL, NULL);
    return false;
}

static void begin_table(struct reading *reading, struct state *state, enum check_id check)
{
    reading_recognise(reading, "innovus", "constraint");
    timing_next_list(reading);
    reading->timing.lists_worst = str_eq(reading->kind, "constraint");
    state->check = check;
    state->has_startpoints = text_has(reading->line->text, "Begin Point");
    state->has_rows = false;
    buf_truncate(&state->startpoint, 0);
    reading_follow(reading, read_row, state);
}

static void on_check_type(struct reading *reading, struct state *state, const struct match *match)
{
    reading_keep(reading, &state->rule, match->text[0]);
    reading_check(reading, CHECK_DESIGN_RULE)->endless |= !reading->is_log;
    begin_table(reading, state, CHECK_DESIGN_RULE);
}

static void on_endpoints(struct reading *reading, struct state *state,
                         UNUSED const struct match *match)
{
    bool is_hold = reading->timing.announced == CHECK_HOLD ||
                   text_has(reading_previous(reading, 0), "min_delay") ||
                   text_has(reading_previous(reading, 1), "min_delay");
    begin_table(reading, state, is_hold ? CHECK_HOLD : CHECK_SETUP);
}

static const struct rule rules[] = {
    {"Check type : %w", on_check_type},
    {"End Point Slack Cause", on_endpoints},
    {"Begin Point End Point Slack Cause", on_endpoints},
    {"| Begin Point | End Point | Slack | Cause", on_endpoints},
    {"| End Point | Slack | Cause", on_endpoints},
    {0},
};

const struct format cadence_constraints_format = {rules, sizeof(struct state)};
