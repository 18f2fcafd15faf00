/* The one-line figures of OpenSTA and OpenROAD. Older versions do not say whether a figure is for
 * setup or hold, and `wns` is 0 both when timing is met and when nothing is constrained. */
#include "report/formats/formats.h"

static enum check_id side_named(struct text name, enum check_id otherwise)
{
    return text_is(name, "min") ? CHECK_HOLD : text_is(name, "max") ? CHECK_SETUP : otherwise;
}

static void note_result(struct reading *reading)
{
    reading_recognise(reading, "opensta", "timing");
    reading_check(reading, CHECK_TIMING);
    reading_may_end_here(reading);
}

static void on_wns(struct reading *reading, UNUSED struct state *state, const struct match *match)
{
    enum check_id side = side_named(match->text[0], CHECK_SETUP);
    double wns = reading_time(reading, match->number[1], NO_TEXT);
    struct figures figures = {wns, NAN, wns == 0 && signbit(wns) ? 1 : NAN};
    timing_add_design(reading, side, timing_unclamp(reading, side, figures));
    note_result(reading);
}

static void on_tns(struct reading *reading, UNUSED struct state *state, const struct match *match)
{
    timing_add_design(reading, side_named(match->text[0], CHECK_SETUP),
                      (struct figures){NAN, reading_time(reading, match->number[1], NO_TEXT), NAN});
    note_result(reading);
}

static void on_worst_slack(struct reading *reading, UNUSED struct state *state,
                           const struct match *match)
{
    struct match echo;
    enum check_id side = side_named(match->text[0], CHECK_TIMING);
    if (text_match(reading_previous(reading, 0), "%sreport_worst_slack -%u", &echo))
        side = side_named(echo.text[1], side);
    double slack = reading_time(reading, match->number[1], NO_TEXT);
    timing_add_slack(reading, side, slack);
    timing_add_design(reading, side,
                      (struct figures){slack, NAN, slack == 0 && signbit(slack) ? 1 : NAN});
    note_result(reading);
}

/* OpenLane ends a list of paths with this, which says nothing new. */
static void on_corner_slack(struct reading *reading, UNUSED struct state *state,
                            const struct match *match)
{
    if (match->number[1] >= 0)
        reading_may_still_end(reading);
}

static void on_infinite_slack(struct reading *reading, UNUSED struct state *state,
                              UNUSED const struct match *match)
{
    reading->timing.lists_paths = true;
    timing_unconstrained(reading);
    note_result(reading);
}

static void on_unconstrained(struct reading *reading, UNUSED struct state *state,
                             const struct match *match)
{
    double count = match->number[1];
    if (count <= 0)
        return;
    reading_recognise(reading, NULL, "timing");
    reading_set_count(reading, "unconstrained_endpoints", count);
    timing_unconstrained(reading);
}

static void on_endpoint_count(struct reading *reading, UNUSED struct state *state,
                              const struct match *match)
{
    timing_add_design(reading, match->argument ? CHECK_HOLD : CHECK_SETUP,
                      (struct figures){NAN, NAN, match->number[0]});
    note_result(reading);
}

/* The rows, if they were printed, have been counted. */
static void on_rule_count(struct reading *reading, UNUSED struct state *state,
                          const struct match *match)
{
    struct report_check *check = &reading->checks[CHECK_DESIGN_RULE];
    report_check_conclude(check, match->number[1]);
    reading_may_end_here(reading);
}

/* The shortest period is in the report's unit, and the frequency in MHz. */
static void on_frequency(struct reading *reading, UNUSED struct state *state,
                         const struct match *match)
{
    double scale = 1e3 / (match->number[1] * match->number[2]);
    double power_of_1000 = pow(1e3, round(log10(scale) / 3));
    if (fabs(scale / power_of_1000 - 1) < 0.2)
        reading_learn_time_scale(reading, power_of_1000);
}

static const struct rule rules[] = {
    {"%w period_min = %n fmax = %n$", on_frequency},
    {"wns %u %n$", on_wns},
    {"tns %u %n$", on_tns},
    {"worst slack %u %n$", on_worst_slack},
    {"worst slack corner %w: %n$", on_corner_slack},
    {"worst slack %sINF$", on_infinite_slack},
    {"Warning: There %u %n unconstrained endpoint", on_unconstrained},
    {"Warning: There %u %n endpoint%u which %u not constrained", on_unconstrained},
    {"| uncons_endpoint |%s| %n", on_unconstrained},
    {"setup violation count %n", on_endpoint_count},
    {"hold violation count %n", on_endpoint_count, "hold"},
    {"max %u violation count %n", on_rule_count},
    {0},
};

const struct format slack_summaries_format = {rules};
