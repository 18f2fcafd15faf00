/* report_timing_summary of Innovus, Tempus and Genus: tables of worst slack, total slack and
 * failing endpoints for setup, hold, design rules and clock checks. Options leave out any of them,
 * so the text is known to be whole only when it has the last row of the last table. */
#include "report/formats/formats.h"

struct state {
    enum check_id check;
};

/* A row is a label, a name, and three figures, of which the first two may be "N/A". */
static struct figures figures_of(struct reading *reading, struct text rest)
{
    double numbers[3];
    size_t count = text_numbers(rest, numbers, COUNT(numbers));
    if (count < 3)
        return (struct figures){NAN, NAN, count == 1 ? numbers[0] : NAN};
    struct text unit = reading_is_from(reading, "genus") ? text_of("ps") : NO_TEXT;
    return (struct figures){reading_time(reading, numbers[0], unit),
                            reading_time(reading, numbers[1], unit), numbers[2]};
}

static void read_rule(struct reading *reading, struct text rule, double count)
{
    struct report_check *check = reading_check(reading, CHECK_DESIGN_RULE);
    check->concluded |= !isnan(count);
    if (count > 0)
        report_check_add_rule(check, rule, count);
    if (text_is(rule, reading_is_from(reading, "genus") ? "max_fanout" : "min_period") &&
        !isnan(count))
        reading->checks[CHECK_TIMING].endless = false;
}

static bool read_row(struct reading *reading, struct state *state, struct text line)
{
    struct match row;
    if (!text_match(line, "%u : %w%s", &row)) {
        if (!text_is_ruler(line))
            reading_follow(reading, NULL, NULL);
        return false;
    }
    struct figures figures = figures_of(reading, row.text[2]);
    if (text_is(row.text[0], "Check"))
        read_rule(reading, row.text[1], figures.count);
    else if (state->check != CHECK_DESIGN_RULE && text_is(row.text[0], "Group"))
        timing_add_group(reading, state->check, NO_TEXT, row.text[1], figures);
    else if (state->check != CHECK_DESIGN_RULE)
        timing_add_design(reading, state->check, figures);
    if (text_is(row.text[0], "View"))
        timing_next_scenario(reading);
    return true;
}

static void on_table(struct reading *reading, struct state *state, const struct match *match)
{
    struct text name = match->text[0];
    state->check = text_is(name, "SETUP")  ? CHECK_SETUP
                   : text_is(name, "HOLD") ? CHECK_HOLD
                                           : CHECK_DESIGN_RULE;
    reading_recognise(reading, "innovus", "time_design");
    if (reading->is_log && state->check != CHECK_DESIGN_RULE)
        timing_restart(reading, state->check);
    if (reading->is_log && text_is(name, "DRV"))
        reading_next_run(reading, CHECK_DESIGN_RULE);
    reading_check(reading, state->check);
    reading_check(reading, CHECK_TIMING)->endless = !reading->is_log;
    reading_follow(reading, read_row, state);
}

static const struct rule rules[] = {
    {"# %sWNS TNS FEP$", on_table},
    {0},
};

const struct format timing_summary_format = {rules, sizeof(struct state)};
