/* Timing by path group: report_qor and report_global_timing of the Synopsys tools, and Genus's
 * report_qor. */
#include "report/formats/formats.h"

struct state {
    struct buf scenario, group;
    enum check_id side; /* of the "Critical Path Slack" or the table that comes next */
    struct figures figures;
    bool in_table;
};

static void set_scenario(struct reading *reading, struct state *state, struct text scenario)
{
    if (!text_is(scenario, buf_text(&state->scenario)))
        timing_next_scenario(reading);
    reading_keep(reading, &state->scenario, scenario);
}

static void on_scenario(struct reading *reading, struct state *state, const struct match *match)
{
    set_scenario(reading, state, match->text[0]);
}

static void on_group(struct reading *reading, struct state *state, const struct match *match)
{
    reading_recognise(reading, "dc", "qor");
    if (text_has(match->text[1], "_delay/"))
        reading_set_tool(reading, "primetime", TOOL_LIKELY);
    reading_keep(reading, &state->group, match->text[0]);
    state->side = text_has(match->text[1], "hold") ? CHECK_HOLD : CHECK_SETUP;
    state->figures = NO_FIGURES;
}

static void on_wns(struct reading *reading, struct state *state, const struct match *match)
{
    state->figures.wns = reading_time(reading, match->number[0], NO_TEXT);
}

static void on_tns(struct reading *reading, struct state *state, const struct match *match)
{
    state->figures.tns = -fabs(reading_time(reading, match->number[0], NO_TEXT));
}

static void on_period(struct reading *reading, struct state *state, const struct match *match)
{
    timing_add_capture_edge(reading, text_of_buf(&state->group),
                            reading_time(reading, match->number[0], NO_TEXT));
}

static void on_uninitialised(struct reading *reading, UNUSED struct state *state,
                             UNUSED const struct match *match)
{
    timing_unconstrained(reading);
}

static void add_group(struct reading *reading, struct state *state, enum check_id side,
                      struct figures figures)
{
    timing_add_group(reading, side, text_of_buf(&state->scenario), text_of_buf(&state->group),
                     figures);
    state->figures = NO_FIGURES;
}

static void on_count(struct reading *reading, struct state *state, const struct match *match)
{
    state->figures.count = match->number[0];
    if (state->side)
        add_group(reading, state, state->side, state->figures);
}

static void on_hold_count(struct reading *reading, struct state *state, const struct match *match)
{
    state->figures.count = match->number[0];
    add_group(reading, state, CHECK_HOLD, timing_unclamp(reading, CHECK_HOLD, state->figures));
}

static struct figures figures_at(struct reading *reading, const double *numbers)
{
    return (struct figures){reading_time(reading, numbers[0], NO_TEXT),
                            reading_time(reading, numbers[1], NO_TEXT), numbers[2]};
}

/* Design Compiler's footer has no signs, and a WNS of 0 when timing is met. */
static void on_footer(struct reading *reading, UNUSED struct state *state,
                      const struct match *match)
{
    enum check_id side = match->text[0].length ? CHECK_HOLD : CHECK_SETUP;
    struct figures figures = figures_at(reading, match->number + 1);
    figures.wns = -fabs(figures.wns);
    figures.tns = -fabs(figures.tns);
    reading_recognise(reading, "dc", "qor");
    timing_add_design(reading, side, timing_unclamp(reading, side, figures));
}

static void on_summary(struct reading *reading, UNUSED struct state *state,
                       const struct match *match)
{
    reading_recognise(reading, "icc2", "qor");
    timing_add_design(reading, match->argument ? CHECK_HOLD : CHECK_SETUP,
                      figures_at(reading, match->number));
}

static void on_global_table(struct reading *reading, struct state *state, const struct match *match)
{
    struct match name;
    reading_recognise(reading, "primetime", "global_timing");
    state->side = match->argument ? CHECK_HOLD : CHECK_SETUP;
    state->in_table = true;
    state->figures = NO_FIGURES;
    bool is_group = text_match(match->text[0], "for paths in %s", &name);
    reading_keep(reading, &state->group, is_group ? name.text[0] : NO_TEXT);
    if (!is_group)
        timing_next_scenario(reading);
}

static void on_global_count(struct reading *reading, struct state *state, const struct match *match)
{
    if (state->in_table)
        on_count(reading, state, match);
    state->in_table = false;
}

static void on_global_clean(struct reading *reading, UNUSED struct state *state,
                            const struct match *match)
{
    enum check_id side = match->argument ? CHECK_HOLD : CHECK_SETUP;
    timing_add_design(reading, side, (struct figures){NAN, 0, 0});
    reading_check(reading, side)->concluded = true;
}

/* Genus prints these in ps, without saying so. */
static bool read_genus_groups(struct reading *reading, struct state *state, struct text line)
{
    struct text rest = line, name = text_next_word(&rest), ps = text_of("ps");
    double numbers[3];
    size_t count = text_numbers(rest, numbers, 3);
    if (text_is(name, "Total") && count) {
        timing_add_design(reading, CHECK_SETUP,
                          (struct figures){NAN, reading_time(reading, numbers[0], ps),
                                           count > 1 ? numbers[1] : NAN});
        reading->checks[CHECK_TIMING].open = false;
        reading_follow(reading, NULL, NULL);
    } else if (count >= 2 && !text_has(rest, "No paths")) {
        reading_keep(reading, &state->group, name);
        add_group(reading, state, CHECK_SETUP,
                  (struct figures){reading_time(reading, numbers[0], ps),
                                   reading_time(reading, numbers[1], ps),
                                   count > 2 ? numbers[2] : NAN});
    }
    return false;
}

static void on_genus_groups(struct reading *reading, struct state *state,
                            UNUSED const struct match *match)
{
    reading_recognise(reading, "genus", "qor");
    if (reading->is_log)
        timing_restart(reading, CHECK_SETUP);
    timing_next_scenario(reading);
    reading_check(reading, CHECK_TIMING)->open = true;
    reading_follow(reading, read_genus_groups, state);
}

static bool read_genus_clocks(struct reading *reading, UNUSED struct state *state, struct text line)
{
    struct match row;
    if (text_match(line, "%w %n$", &row))
        timing_add_capture_edge(reading, row.text[0],
                                reading_time(reading, row.number[1], text_of("ps")));
    else if (!text_is_ruler(line))
        reading_follow(reading, NULL, NULL);
    return false;
}

static void on_genus_clocks(struct reading *reading, struct state *state,
                            UNUSED const struct match *match)
{
    reading_follow(reading, read_genus_clocks, state);
}

static void on_genus_counts(struct reading *reading, UNUSED struct state *state,
                            UNUSED const struct match *match)
{
    reading_recognise(reading, "genus", "qor");
}

static void on_rule_count(struct reading *reading, struct state *state, const struct match *match)
{
    if (text_has(match->text[0], "_"))
        formats_design_rule(reading, state, match);
}

/* One net can break several rules, so this is a floor for the total. */
static void on_violating_nets(struct reading *reading, UNUSED struct state *state,
                              const struct match *match)
{
    report_check_conclude(&reading->checks[CHECK_DESIGN_RULE], match->number[match->count - 1]);
}

static const struct rule rules[] = {
    {"Scenario '%s'", on_scenario},
    {"Timing Path Group '%s'%s", on_group},
    {"Timing Path Group (%s)%s", on_group},
    {"Critical Path Slack: %n", on_wns},
    {"Critical Path Slack: uninit", on_uninitialised},
    {"Critical Path Clk Period: %n", on_period},
    {"Total Negative Slack: %n", on_tns},
    {"No. of Violating Paths: %n", on_count},
    {"Worst Hold Violation: %n", on_wns},
    {"Total Hold Violation: %n", on_tns},
    {"No. of Hold Violations: %n", on_hold_count},
    {"Design %sWNS: %n TNS: %n Number of Violating Paths: %n", on_footer},
    {"Design (Setup) %n %n %n", on_summary},
    {"Design (Hold) %n %n %n", on_summary, "hold"},
    {"Setup violations%s", on_global_table},
    {"Hold violations%s", on_global_table, "hold"},
    {"WNS %n", on_wns},
    {"TNS %n", on_tns},
    {"NUM %n", on_global_count},
    {"No setup violations found", on_global_clean},
    {"No hold violations found", on_global_clean, "hold"},
    {"Clock Period$", on_genus_clocks},
    {"Group Path Slack TNS", on_genus_groups},
    {"Leaf Instance Count", on_genus_counts},
    {"Max Trans Violations: %n", formats_design_rule, "max_transition"},
    {"Max Cap Violations: %n", formats_design_rule, "max_capacitance"},
    {"Max Fanout Violations: %n", formats_design_rule, "max_fanout"},
    {"%w Count: %n$", on_rule_count},
    {"Nets %sViolations: %n$", on_violating_nets},
    {0},
};

const struct format qor_format = {rules, sizeof(struct state)};
