/* The frame that PrimeTime, ICC2 and Design Compiler put round every report: a header that names
 * the report but not the tool, and a last line "1", which is the command's return value. A clean
 * report can be nothing but that frame. */
#include "report/formats/formats.h"

#include "base/str.h"

struct state {
    const char *kind;           /* of the report that is being read */
    struct report_check *check; /* the one that stays open until its end */
    bool lists_only_violations, has_header;
};

static const struct {
    const char *template, *kind, *tool;
    enum check_id check;
} reports[] = {
    {"timing$", "timing", NULL, CHECK_TIMING},
    {"qor$", "qor", NULL, CHECK_TIMING},
    {"global_timing$", "global_timing", "primetime", CHECK_TIMING},
    {"global timing$", "global_timing", "icc2", CHECK_TIMING},
    {"constraint", "constraint", NULL, CHECK_DESIGN_RULE},
    {"min%spulse%swidth$", "constraint", NULL, CHECK_DESIGN_RULE},
    {"analysis_coverage$", "coverage", "primetime", CHECK_TIMING},
    {"Report drc", "drc", "icc2", CHECK_DRC},
    {"area$", "area", NULL, CHECK_COUNT},
    {"report_utilization$", "area", "icc2", CHECK_COUNT},
    {"power$", "power", NULL, CHECK_COUNT},
    {"Averaged Power$", "power", "primetime", CHECK_COUNT},
    {"Time Based Power$", "power", "primetime", CHECK_COUNT},
};

static bool read_header(struct reading *reading, struct state *state, struct text line)
{
    struct match match;
    if (text_is_ruler(line)) {
        reading_follow(reading, NULL, NULL);
    } else if (text_match(line, "Version: %w", &match)) {
        reading_set_version(reading, match.text[0]);
    } else if (text_match(line, "-delay%sm%u", &match)) {
        reading->timing.announced = text_is(match.text[1], "in")   ? CHECK_HOLD
                                    : text_is(match.text[1], "ax") ? CHECK_SETUP
                                                                   : CHECK_TIMING;
    } else if (text_match(line, "-slack_lesser_than %n", &match)) {
        state->lists_only_violations = match.number[0] >= 0;
    } else if (text_match(line, "-all_violators", NULL)) {
        state->lists_only_violations = reading->timing.lists_worst = true;
    }
    if (text_match(line, "-report_by", NULL))
        reading_set_tool(reading, "icc2", TOOL_LIKELY);
    else if (*line.start == '-' && reading->line->indent == '\t')
        reading_set_tool(reading, "primetime", TOOL_LIKELY);
    return false;
}

/* An optimiser's log times the design again after each step. Elsewhere a second report is another
 * corner, and the worst counts. */
static void forget_earlier_step(struct reading *reading)
{
    if (!reading->is_log || reading_is_from(reading, "primetime"))
        return;
    timing_restart(reading, CHECK_SETUP);
    timing_restart(reading, CHECK_HOLD);
    reading_next_run(reading, CHECK_DESIGN_RULE);
}

static void on_report(struct reading *reading, struct state *state, const struct match *match)
{
    if (state->check)
        state->check->open = false; /* only the last command of a script prints its value */
    *state = (struct state){.has_header = true};
    reading->timing.announced = CHECK_TIMING;
    timing_next_scenario(reading);
    timing_next_list(reading);
    reading_follow(reading, read_header, state);
    for (size_t i = 0; i < COUNT(reports); i++) {
        if (!text_match(match->text[0], reports[i].template, NULL))
            continue;
        state->kind = reports[i].kind;
        reading_set_tool(reading, reports[i].tool, TOOL_LIKELY);
        reading_recognise(reading, "dc", state->kind);
        if (str_eq(state->kind, "qor"))
            forget_earlier_step(reading);
        if (reports[i].check != CHECK_COUNT)
            (state->check = reading_check(reading, reports[i].check))->open = true;
    }
}

static void on_return_value(struct reading *reading, struct state *state,
                            UNUSED const struct match *match)
{
    if (reading->line->indent || !state->has_header)
        return;
    reading->last_result_line = 0; /* whatever follows, this report is whole */
    if (!state->check)
        return;
    state->check->open = false;
    if (str_eq(state->kind, "global_timing") ||
        (str_eq(state->kind, "constraint") && state->lists_only_violations))
        state->check->concluded = true;
    state->check = NULL;
}

/* Another header is beginning, so the text cannot end before its "1". */
static void on_stars(struct reading *reading, struct state *state, UNUSED const struct match *match)
{
    if (state->has_header)
        reading->last_result_line = reading->line_number - 1;
}

static void on_no_paths(struct reading *reading, struct state *state, const struct match *match)
{
    reading->timing.lists_paths = true;
    if (state->check && (match->count ? match->number[0] >= 0 : state->lists_only_violations))
        state->check->concluded = true;
}

static void on_time_unit(struct reading *reading, UNUSED struct state *state,
                         const struct match *match)
{
    double scale = match->number[0] * text_unit(match->text[1], "s") / 1e-9;
    if (scale > 0)
        reading->time_scale = scale;
}

static bool read_coverage(struct reading *reading, struct state *state, struct text line)
{
    struct match row;
    if (!state->check)
        return false;
    if (text_match(line, "All Checks %n %n (%s) %n (%s) %n (%s)", &row)) {
        reading_set_count(reading, "total_checks", row.number[0]);
        reading_set_count(reading, "violated_checks", row.number[3]);
        reading_set_count(reading, "untested_checks", row.number[5]);
        state->check->concluded = row.number[0] > 0;
        if (row.number[5] > 0)
            state->check->doubt = "some timing checks are untested";
        reading_follow(reading, NULL, NULL);
    } else if (text_match(line, "%w %n %n (%s) %n (", &row) && row.number[4] > 0) {
        report_check_add_rule(state->check, row.text[0], row.number[4]);
    }
    return false;
}

static void on_coverage_heading(struct reading *reading, struct state *state,
                                UNUSED const struct match *match)
{
    reading_follow(reading, read_coverage, state);
}

static void on_error_set(struct reading *reading, struct state *state, const struct match *match)
{
    double counts[4]; /* total, visible, fixed, ignored */
    if (!str_eq(state->kind, "drc") || text_numbers(match->text[1], counts, 4) != 4)
        return;
    struct report_check *check = reading_check(reading, CHECK_DRC);
    check->concluded = true;
    check->stated = fmax(check->stated, counts[0] - counts[2]);
}

static void finish(struct reading *reading, struct state *state)
{
    /* A sourced script prints no return values, so in a log the log's own end will do. */
    if (state->check && reading->is_log && (reading->options.complete || !reading->awaits_log_end))
        state->check->open = false;
}

static const struct rule rules[] = {
    {"Report : %s", on_report},
    {"1$", on_return_value},
    {"*", on_stars},
    {"No paths.", on_no_paths},
    {"No paths with slack less than %n", on_no_paths},
    {"Time Unit : %n %u$", on_time_unit},
    {"Time_unit : %n Second(%u)", on_time_unit},
    {"time %n %u$", on_time_unit},
    {"Type of Check Total Met Violated Untested", on_coverage_heading},
    {"Design : %w %s", on_error_set},
    {"Information: Timer using ", formats_likely_tool, "icc2"},
    {"Cell Area (netlist)", formats_likely_tool, "icc2"},
    {"Dynamic Power Unit :", formats_likely_tool, "icc2"},
    {"Mode: %w Corner:", formats_likely_tool, "icc2"},
    {"Total No. of Pins in Design", formats_likely_tool, "primetime"},
    {0},
};

const struct format synopsys_format = {rules, sizeof(struct state), finish};
