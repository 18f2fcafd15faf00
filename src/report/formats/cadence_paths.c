/* Timing paths of Innovus, Tempus and Genus. The slack comes before the table of pins, except in
 * Genus's legacy layout, so a path is complete only at the ruler under that table. */
#include "report/formats/formats.h"

#define RULER "-----"

struct state {
    struct buf startpoint, endpoint, group, view, unit;
    enum check_id side;
    double slack, number;
    size_t rulers; /* of the table being read */
    bool in_path, violated;
};

static void end_head(struct reading *reading, struct state *state)
{
    if (state->in_path)
        timing_add_path(reading, state->side,
                        &(struct path){text_of_buf(&state->startpoint),
                                       text_of_buf(&state->endpoint), text_of_buf(&state->group),
                                       text_of_buf(&state->view), state->slack, state->violated});
    state->in_path = false;
}

static void begin_path(struct reading *reading, struct state *state, enum check_id side,
                       bool violated)
{
    end_head(reading, state);
    state->in_path = true;
    state->side = side;
    state->violated = violated;
    state->slack = NAN;
    buf_truncate(&state->startpoint, 0);
    buf_truncate(&state->endpoint, 0);
    buf_truncate(&state->view, 0);
    reading_check(reading, side)->open = true;
}

/* The sums between the parts of a path say nothing new, so they are hidden from the rules. */
static bool is_arithmetic(struct text line)
{
    const char *colon = memchr(line.start, ':', line.length);
    if (colon && colon + 1 < line.start + line.length &&
        (colon[1] == '+' || colon[1] == '-' || colon[1] == '='))
        return true;
    return text_match(line, "+ ", NULL) || text_match(line, "= ", NULL) ||
           text_match(line, "- ", NULL) || text_match(line, "Clock", NULL) ||
           text_match(line, "Other End", NULL) || text_match(line, "Arrival", NULL) ||
           text_match(line, "Timing Path:", NULL) || text_match(line, "Capture Launch", NULL);
}

static bool is_table_ruler(struct text line)
{
    return line.length > strlen(RULER) && !memcmp(line.start + 1, RULER, strlen(RULER));
}

/* Users choose the columns. Once a path has had a table, the next may belong to another report. */
static bool is_heading(const struct reading *reading, const struct state *state, struct text line)
{
    if (reading->checks[state->side].open)
        return !text_match(line, "| %u mode |", NULL);
    return text_has(line, "Delay") || text_has(line, "Arrival");
}

static void on_path(struct reading *reading, struct state *state, const struct match *match);

/* A path has one table or more, each of a ruler, a heading, a ruler, rows and a ruler. All between
 * the heading's first line and the last ruler is skimmed. */
static bool read_tables(struct reading *reading, struct state *state, struct text line)
{
    struct match match;
    if (is_table_ruler(line)) {
        state->rulers = (state->rulers + 1) % 3;
        reading->lines.skimming = state->rulers == 2 ? RULER : NULL;
        if (!state->rulers) {
            reading->checks[state->side].open = false;
            reading_may_end_here(reading);
        }
    } else if (text_match(line, "Path %n:%s", &match)) {
        reading_follow(reading, NULL, NULL);
        on_path(reading, state, &match);
    } else if (reading->lines.skimming) {
        return *line.start == '|' || !memchr(line.start, ':', line.length);
    } else if (state->rulers && is_heading(reading, state, line)) {
        reading->lines.skimming = RULER;
    } else if (state->rulers || !is_arithmetic(line)) {
        if (state->rulers || !reading->checks[state->side].open)
            reading_follow(reading, NULL, NULL);
        return false;
    }
    return true;
}

/* Stylus puts the edge before the name: "(R) a/CK". */
static void keep_pin(struct reading *reading, struct buf *slot, struct text rest)
{
    struct text word = text_next_word(&rest);
    reading_keep(reading, slot, text_match(word, "(%u)$", NULL) ? text_next_word(&rest) : word);
}

/* The rest of a head is sums, which in this layout have no colon and so can be skimmed. */
static void keep_path_groups(struct reading *reading, struct state *state, struct text group)
{
    reading_keep(reading, &state->group, group);
    if (state->side != CHECK_SETUP || !timing_needs_capture_edge(reading, group))
        reading->lines.skimming = "Slack";
}

static bool read_head(struct reading *reading, struct state *state, struct text line)
{
    struct match match;
    if (text_match(line, "Startpoint:%s", &match) || text_match(line, "Beginpoint:%s", &match)) {
        keep_pin(reading, &state->startpoint, match.text[0]);
    } else if (text_match(line, "Endpoint:%s", &match)) {
        keep_pin(reading, &state->endpoint, match.text[0]);
    } else if (text_match(line, "Group:%s", &match)) {
        reading_keep(reading, &state->group, match.text[0]);
    } else if (text_match(line, "Path Groups: {%s}", &match)) {
        keep_path_groups(reading, state, match.text[0]);
    } else if (text_match(line, "View:%s", &match) ||
               text_match(line, "Analysis View:%s", &match)) {
        reading_keep(reading, &state->view, match.text[0]);
    } else if (text_match(line, "Slack:= %n", &match) ||
               text_match(line, "Slack Time %n", &match) ||
               text_match(line, "= Slack Time %n", &match)) {
        if (isnan(state->slack))
            state->slack = reading_time(reading, match.number[0], NO_TEXT);
        end_head(reading, state);
        state->rulers = 0;
        reading_follow(reading, read_tables, state);
    } else if (!reading->lines.skimming && state->side == CHECK_SETUP &&
               (text_match(line, "+ Phase Shift %n", &match) ||
                text_match(line, "+ Path Delay %n", &match) ||
                text_match(line, "Clock Edge:+ %n", &match))) {
        timing_add_capture_edge(reading, text_of_buf(&state->group),
                                reading_time(reading, match.number[0], text_of_buf(&state->unit)));
    } else {
        return is_arithmetic(line);
    }
    return true;
}

static void on_path(struct reading *reading, struct state *state, const struct match *match)
{
    struct text rest = match->text[1];
    struct match slack;
    bool is_hold =
        text_has(rest, " Hold ") || text_has(rest, " Removal ") || text_has(rest, " Early ");
    bool violated = text_match(rest, "VIOLATED", NULL);
    if (text_match(rest, "UNCONSTRAINED", NULL) || text_match(rest, "Endpoint:", NULL))
        timing_unconstrained(reading);
    if (!violated && !text_match(rest, "MET", NULL))
        return;
    reading_recognise(reading, "innovus", "timing");
    end_head(reading, state);
    if (match->number[0] <= state->number || match->number[0] == 1)
        timing_next_list(reading);
    state->number = match->number[0];
    begin_path(reading, state, is_hold ? CHECK_HOLD : CHECK_SETUP, violated);
    buf_truncate(&state->group, 0);
    bool has_slack = text_match(rest, "%w (%n %u)", &slack);
    if (has_slack)
        state->slack = reading_time(reading, slack.number[1], slack.text[2]);
    reading_keep(reading, &state->unit, has_slack ? slack.text[2] : NO_TEXT);
    reading_follow(reading, read_head, state);
}

static void on_legacy_group(struct reading *reading, struct state *state, const struct match *match)
{
    reading_keep(reading, &state->group, match->text[0]);
}

static void on_legacy_edge(struct reading *reading, UNUSED struct state *state,
                           const struct match *match)
{
    timing_add_capture_edge(reading, match->text[0],
                            reading_time(reading, match->number[1], text_of("ps")));
}

static void on_legacy_slack(struct reading *reading, struct state *state, const struct match *match)
{
    struct match slack;
    reading_recognise(reading, "genus", "timing");
    if (!text_match(match->text[0], "%n %u", &slack)) {
        timing_unconstrained(reading);
        return;
    }
    begin_path(reading, state, CHECK_SETUP, text_has(match->text[0], "VIOLATION"));
    state->slack = reading_time(reading, slack.number[0], slack.text[1]);
}

static void on_legacy_point(struct reading *reading, struct state *state, const struct match *match)
{
    reading_keep(reading, match->argument ? &state->endpoint : &state->startpoint, match->text[0]);
    if (!match->argument || !state->in_path)
        return;
    end_head(reading, state);
    reading->checks[CHECK_SETUP].open = false;
    reading_may_end_here(reading);
}

static void on_legend(struct reading *reading, UNUSED struct state *state,
                      UNUSED const struct match *match)
{
    reading_may_still_end(reading);
}

/* Genus gives a report to each cost group, and some have no path. */
static void on_empty_group(struct reading *reading, UNUSED struct state *state,
                           UNUSED const struct match *match)
{
    if (!reading_is_from(reading, "genus"))
        return;
    reading_recognise(reading, "genus", "timing");
    reading->timing.lists_paths = true;
    reading_check(reading, CHECK_TIMING);
    reading_may_end_here(reading);
}

static const struct rule rules[] = {
    {"No paths found$", on_empty_group},
    {"Path %n:%s", on_path},
    {"Cost Group : '%w'", on_legacy_group},
    {"(clock %w) capture %n", on_legacy_edge},
    {"Timing slack :%s", on_legacy_slack},
    {"Start-point : %w", on_legacy_point},
    {"End-point : %w", on_legacy_point, "end"},
    {"(%w) :", on_legend},
    {0},
};

const struct format cadence_paths_format = {rules, sizeof(struct state), end_head};
