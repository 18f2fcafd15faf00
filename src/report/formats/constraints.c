/* Tables with a row for each endpoint or pin: report_constraint, `-path_type end` and OpenSTA's
 * report_check_types. Only the heading above a table says whether its slacks are times. */
#include "report/formats/formats.h"

#define MAX_COLUMNS 8

struct state {
    struct buf rule, group, object;
    enum check_id check; /* of the last heading */
    enum check_id side;  /* of the table of endpoints being read */
    size_t heading_line, rows;
    bool has_startpoints;
};

static const struct {
    const char *start;
    enum check_id check;
} headings[] = {
    {"max_delay", CHECK_SETUP}, {"late_timing", CHECK_SETUP},
    {"recovery", CHECK_SETUP},  {"clock_gating_setup", CHECK_SETUP},
    {"min_delay", CHECK_HOLD},  {"early_timing", CHECK_HOLD},
    {"removal", CHECK_HOLD},    {"clock_gating_hold", CHECK_HOLD},
};

static enum check_id check_of_heading(struct text heading)
{
    for (size_t i = 0; i < COUNT(headings); i++)
        if (text_match(heading, headings[i].start, NULL))
            return headings[i].check;
    return CHECK_DESIGN_RULE;
}

static struct text first_word(struct text line)
{
    return text_next_word(&line);
}

/* Not a row, nor a pin whose name starts like a heading. */
static bool is_bare_heading(struct text line)
{
    bool is_pin = text_has(line, "[") || (text_has(line, "/") && !text_has(line, "_delay/"));
    return !is_pin && (text_match(line, "%u %u$", NULL) || text_match(line, "%w$", NULL));
}

static follower read_endpoint;

static void on_heading(struct reading *reading, struct state *state,
                       UNUSED const struct match *match)
{
    struct text line = reading->line->text, rule = line, group = NO_TEXT;
    struct match parts;
    if (text_match(line, "%w ('%s' group)$", &parts) || text_match(line, "%w group %w$", &parts)) {
        rule = parts.text[0];
        group = parts.text[1];
    } else if (text_is(line, "Min pulse width constraints")) {
        rule = text_of("min_pulse_width");
    } else if (!is_bare_heading(line)) {
        return;
    }
    reading_keep(reading, &state->rule, rule);
    reading_keep(reading, &state->group, group);
    state->check = check_of_heading(rule);
    state->heading_line = reading->line_number;
    if (reading->follow == read_endpoint && !state->rows) /* that table was empty */
        reading_follow(reading, NULL, NULL);
}

/* A long name pushes the numbers, or only the verdict, to the next line. */
static struct text row_name(const struct reading *reading, struct text row)
{
    struct text name = first_word(row);
    for (size_t back = 0;
         back < 2 && (!name.length || *name.start == '(' || !isnan(text_number(name))); back++)
        name = first_word(reading_previous(reading, back));
    return name;
}

static void add_endpoint(struct reading *reading, struct state *state, struct text row,
                         double slack)
{
    struct path path = {NO_TEXT,
                        row_name(reading, row),
                        text_of_buf(&state->group),
                        NO_TEXT,
                        reading_time(reading, slack, NO_TEXT),
                        text_has(row, "(VIOLATED") || (signbit(slack) && !text_has(row, "(MET"))};
    struct match both;
    if (state->has_startpoints && text_match(row, "%w (%s) %w", &both)) {
        path.startpoint = both.text[0];
        path.endpoint = both.text[2];
    }
    timing_add_path(reading, state->side, &path);
}

static bool read_endpoint(struct reading *reading, struct state *state, struct text line)
{
    bool is_ruler = text_is_ruler(line);
    if (state->rows && (is_ruler || reading->line->blank_lines || text_is(line, "1"))) {
        reading_follow(reading, NULL, NULL);
        return false;
    }
    double slack = text_last_number(line);
    if (is_ruler || isnan(slack) || !text_has(line, ".") || text_match(line, "%u :", NULL))
        return text_match(line, "(VIOLATED", NULL); /* its row has been counted */
    add_endpoint(reading, state, line, slack);
    state->rows++;
    if (text_has(line, "(MET)"))
        reading_may_end_here(reading);
    else if (!reading->checks[CHECK_TIMING].open && !reading->checks[CHECK_DESIGN_RULE].open)
        reading_check(reading, state->side)->endless = true;
    return true;
}

static void on_endpoint_table(struct reading *reading, struct state *state,
                              const struct match *match)
{
    if (text_has(reading->line->text, ":"))
        return;
    reading_recognise(reading, "opensta", "timing");
    bool has_heading = state->heading_line && reading->line_number - state->heading_line <= 5;
    state->side = state->check;
    if (!has_heading || state->check == CHECK_DESIGN_RULE) {
        state->side = reading->timing.announced;
        buf_truncate(&state->group, 0);
    }
    state->has_startpoints = match->argument != NULL;
    state->rows = 0;
    reading_follow(reading, read_endpoint, state);
}

/* OpenSTA's slack_only format names no check, so only a negative slack says anything. */
static bool read_group_slack(struct reading *reading, UNUSED struct state *state, struct text line)
{
    if (text_is_ruler(line))
        return true;
    double slack = text_last_number(line);
    if (reading->line->blank_lines || isnan(slack)) {
        reading_follow(reading, NULL, NULL);
        return false;
    }
    if (signbit(slack))
        report_check_add_rule(&reading->checks[CHECK_TIMING], first_word(line), 1);
    return true;
}

static void on_group_table(struct reading *reading, struct state *state,
                           UNUSED const struct match *match)
{
    reading_recognise(reading, "opensta", "timing");
    reading_follow(reading, read_group_slack, state);
}

/* In the verbose layout each violation is a block, under a line that names its net or pin. */
static void on_object(struct reading *reading, struct state *state, const struct match *match)
{
    reading_keep(reading, &state->object, match->text[0]);
}

/* Without -all_violators a row is a constraint and its cost, which is positive. */
static bool is_constraint(struct text name)
{
    return text_match(name, "max_", NULL) || text_match(name, "min_", NULL) ||
           text_is(name, "critical_range");
}

/* Design Compiler lists the pins and ports of a net under it. */
static bool repeats_net(struct text row)
{
    return text_match(row, "PIN :", NULL) || text_match(row, "PORT :", NULL);
}

static void on_violated(struct reading *reading, struct state *state, const struct match *match)
{
    struct text above = reading_previous(reading, 0);
    struct text row = match->text[0].length ? match->text[0] : above;
    if (repeats_net(row) || (repeats_net(above) && isnan(text_last_number(above))) ||
        text_match(row, "slack", NULL) || text_match(row, "%n slack", NULL) || text_has(row, "\""))
        return;
    reading_recognise(reading, "opensta", "constraint");
    double numbers[MAX_COLUMNS];
    size_t count = text_numbers(row, numbers, MAX_COLUMNS);
    struct text name = row_name(reading, row);
    if (count == 1 && numbers[0] > 0 && is_constraint(name)) {
        json_t *entry = report_check_add_rule(&reading->checks[check_of_heading(name)], name, 1);
        if (entry)
            text_put_number(entry, "cost", numbers[0]);
    } else if (text_has(row, " ratio:") || text_has(row, "Ratio:")) {
        json_t *entry =
            report_check_add_rule(&reading->checks[CHECK_ANTENNA], text_of("antenna ratio"), 1);
        if (entry)
            text_put(entry, "object", text_of_buf(&state->object));
    } else {
        formats_add_limit(
            reading, state->rule.length ? text_of_buf(&state->rule) : text_of("unnamed"),
            text_is(name, "Slack") ? text_of_buf(&state->object) : name, numbers, count);
    }
}

static void on_any_violated(struct reading *reading, UNUSED struct state *state,
                            UNUSED const struct match *match)
{
    reading->says_violated = true;
}

/* Only within a Synopsys report, whose last line shows that every row is there. */
static void on_met(struct reading *reading, UNUSED struct state *state,
                   UNUSED const struct match *match)
{
    struct report_check *check = &reading->checks[CHECK_DESIGN_RULE];
    check->concluded |= check->open;
}

static const struct rule rules[] = {
    {"max", on_heading},
    {"min", on_heading},
    {"Min pulse width", on_heading},
    {"late_timing", on_heading},
    {"early_timing", on_heading},
    {"recovery", on_heading},
    {"removal", on_heading},
    {"clock_", on_heading},
    {"sequential_", on_heading},
    {"Endpoint %sSlack", on_endpoint_table},
    {"Startpoint Endpoint Slack", on_endpoint_table, "with startpoints"},
    {"Group Slack", on_group_table},
    {"Net: %w", on_object},
    {"Pin: %w", on_object},
    {"Design: %w", on_object},
    {"%s(VIOLATED", on_violated},
    {"%sVIOLATED", on_any_violated},
    {"max_%w %n (MET)", on_met},
    {"%n %n %n (MET)", on_met},
    {"%w (%u) %n %n %n (MET)", on_met},
    {0},
};

const struct format constraints_format = {rules, sizeof(struct state)};
