/* Calibre's ASCII results database. After the line "TOP_CELL PRECISION", each rule has its name, a
 * line of counts, its text, and its results: polygons ("p") or edges ("e"). Rule text may hold
 * anything, so it is passed over by its stated number of lines. Nothing marks the end. */
#include "report/formats/formats.h"

#define COUNTS_LINE "%n %n %n %u %n %n:%n:%n"

struct state {
    struct buf rule, description, cell;
    double precision; /* database units in one um */
    double text_lines;
    json_t *entry;
    double box[4], transform[6];
    bool has_box, in_cell_space;
};

static void end_result(struct state *state)
{
    if (state->entry && state->has_box && state->precision > 0)
        report_check_put_place(state->entry, state->box, 1 / state->precision);
    if (state->entry) {
        text_put(state->entry, "cell", text_of_buf(&state->cell));
        text_put(state->entry, "detail", text_of_buf(&state->description));
    }
    state->entry = NULL;
    state->has_box = false;
}

static void add_point(struct state *state, double x, double y)
{
    const double *t = state->transform;
    double top_x = state->in_cell_space ? t[0] * x + t[2] * y + t[4] : x;
    double top_y = state->in_cell_space ? t[1] * x + t[3] * y + t[5] : y;
    report_check_grow_box(state->box, !state->has_box, top_x, top_y);
    state->has_box = true;
}

static void begin_rule(struct reading *reading, struct state *state, const struct match *counts)
{
    end_result(state);
    struct report_check *check = &reading->checks[CHECK_DRC];
    reading_keep(reading, &state->rule, reading_previous(reading, 0));
    buf_truncate(&state->description, 0);
    buf_truncate(&state->cell, 0);
    state->in_cell_space = false;
    state->text_lines = counts->number[2];
    check->stated += fmax(counts->number[0], 0);
    check->capped |= counts->number[0] == 1000;
}

static void read_rule_text(struct reading *reading, struct state *state, struct text line)
{
    bool says_nothing =
        text_match(line, "Rule File ", NULL) || text_is(line, buf_text(&state->rule));
    if (!state->description.length && !says_nothing)
        reading_keep(reading, &state->description, line);
    state->text_lines--;
}

/* "CN cell c 1 0 0 1 x y": with the "c", coordinates are the cell's own until the next such line.
 */
static void read_cell(struct reading *reading, struct state *state, const struct match *match)
{
    reading_keep(reading, &state->cell, match->text[0]);
    state->in_cell_space = text_match(match->text[1], "c ", NULL) &&
                           text_numbers(match->text[1], state->transform, 6) == 6;
}

static bool read_database(struct reading *reading, struct state *state, struct text line)
{
    struct match match;
    state->text_lines -= (double)reading->line->blank_lines;
    if (state->text_lines > 0) {
        read_rule_text(reading, state, line);
    } else if (text_match(line, "%n %n$", &match) || text_match(line, "%n %n %n %n$", &match)) {
        for (size_t i = 0; i < match.count; i += 2)
            add_point(state, match.number[i], match.number[i + 1]);
    } else if (text_match(line, "p %n %n$", NULL) || text_match(line, "e %n %n$", NULL)) {
        end_result(state);
        state->entry =
            report_check_add_rule(&reading->checks[CHECK_DRC], text_of_buf(&state->rule), 1);
    } else if (text_match(line, COUNTS_LINE, &match)) {
        begin_rule(reading, state, &match);
    } else if (text_match(line, "CN %w %s", &match)) {
        read_cell(reading, state, &match);
    }
    return true;
}

static void on_first_rule(struct reading *reading, struct state *state, const struct match *match)
{
    struct match header;
    if (!text_match(reading_previous(reading, 1), "%w %n$", &header))
        return;
    reading_recognise(reading, "calibre", "rve");
    struct report_check *check = reading_check(reading, CHECK_DRC);
    check->concluded = check->endless = true;
    state->precision = header.number[1];
    begin_rule(reading, state, match);
    reading_follow(reading, read_database, state);
}

static void finish(struct reading *reading, struct state *state)
{
    end_result(state);
    if (state->text_lines > 1)
        reading->checks[CHECK_DRC].open = true;
}

static const struct rule rules[] = {
    {COUNTS_LINE, on_first_rule},
    {0},
};

const struct format calibre_rve_format = {rules, sizeof(struct state), finish};
