/* The summary that Innovus prints after timeDesign and optDesign. Only the column "all", which is
 * the first, covers the design. A later table replaces one from before a change. */
#include "report/formats/formats.h"

struct state {
    enum check_id side;
    struct figures figures;
};

static void on_mode(struct reading *reading, struct state *state, const struct match *match)
{
    reading_recognise(reading, "innovus", "time_design");
    state->side = match->argument ? CHECK_HOLD : CHECK_SETUP;
    state->figures = NO_FIGURES;
    timing_restart(reading, state->side);
    reading_follow(reading, NULL, NULL);
    reading_check(reading, CHECK_TIMING)->open = true;
}

static void on_wns(struct reading *reading, struct state *state, const struct match *match)
{
    state->figures.wns = reading_time(reading, match->number[1], match->text[0]);
}

static void on_tns(struct reading *reading, struct state *state, const struct match *match)
{
    state->figures.tns = reading_time(reading, match->number[1], match->text[0]);
}

static void on_violating(UNUSED struct reading *reading, struct state *state,
                         const struct match *match)
{
    state->figures.count = match->number[0];
}

static void end_table(struct reading *reading, struct state *state)
{
    if (state->side)
        timing_add_design(reading, state->side, state->figures);
    state->side = 0;
}

/* With no path at all, the WNS is printed as 0.000. */
static void on_all_paths(struct reading *reading, struct state *state, const struct match *match)
{
    if (state->side && !(text_number(match->text[0]) > 0)) {
        reading_check(reading, state->side)->doubt = "no path is constrained";
        state->figures.wns = state->figures.tns = NAN;
    }
    end_table(reading, state);
}

static void on_rule_table(struct reading *reading, UNUSED struct state *state,
                          UNUSED const struct match *match)
{
    reading_next_run(reading, CHECK_DESIGN_RULE);
}

/* The first count is of "real" violations, which leaves out clock nets. */
static void on_rule(struct reading *reading, UNUSED struct state *state, const struct match *match)
{
    struct report_check *check = reading_check(reading, CHECK_DESIGN_RULE);
    check->concluded = true;
    if (match->number[1] > 0)
        report_check_add_rule(check, match->text[0], match->number[1]);
}

static bool read_footer(struct reading *reading, UNUSED struct state *state, struct text line)
{
    struct match glitches;
    if (text_match(line, "Total number of glitch violations: %n", &glitches)) {
        if (glitches.number[0] > 0)
            report_check_add_rule(&reading->checks[CHECK_DESIGN_RULE], text_of("glitch"),
                                  glitches.number[0]);
    } else if (!text_is_ruler(line) && !text_match(line, "Routing Overflow", NULL)) {
        return false;
    }
    reading->checks[CHECK_TIMING].open = false;
    reading_follow(reading, NULL, NULL);
    return false;
}

static void on_density(struct reading *reading, struct state *state, const struct match *match)
{
    if (!reading->checks[CHECK_TIMING].open)
        return;
    reading_set_number(reading, "utilization", match->number[0] / 100);
    reading_follow(reading, read_footer, state);
}

static const struct rule rules[] = {
    {"| Setup mode |", on_mode},
    {"| Hold mode |", on_mode, "hold"},
    {"| WNS (%u):| %n |", on_wns},
    {"| TNS (%u):| %n |", on_tns},
    {"| Violating Paths:| %n |", on_violating},
    {"| All Paths:|%s|", on_all_paths},
    {"| DRVs ", on_rule_table},
    {"| %w | %n (%n) | %n |", on_rule},
    {"Density: %n%%", on_density},
    {0},
};

const struct format time_design_format = {rules, sizeof(struct state), end_table};
