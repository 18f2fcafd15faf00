/* Formality's results block, and its lists of compare points. Only the block can pass: a list of
 * failing points is just as empty when the proof gave up. */
#include "report/formats/formats.h"

struct state {
    bool succeeded, lists_failing;
    double passing;
};

static void read_status(struct reading *reading, struct state *state, struct text status)
{
    struct report_check *check = reading_check(reading, CHECK_EQUIVALENCE);
    state->succeeded = text_is(status, "SUCCEEDED");
    if (text_is(status, "FAILED"))
        check->stated = fmax(check->stated, 1);
    else if (!state->succeeded)
        check->doubt = "the proof was not finished";
}

static bool read_results(struct reading *reading, struct state *state, struct text line)
{
    struct report_check *check = reading_check(reading, CHECK_EQUIVALENCE);
    struct match match;
    if (text_match(line, "Verification %s", &match)) {
        read_status(reading, state, match.text[0]);
    } else if (text_match(line, "%n Passing compare point", &match)) {
        state->passing = match.number[0];
        reading_set_count(reading, "equivalent_points", state->passing);
    } else if (text_match(line, "Don't verify", NULL) && text_last_number(line) > 0) {
        reading_set_count(reading, "excluded_points", text_last_number(line));
        check->doubt = "some compare points were excluded from the proof";
    } else if (*line.start == '*') {
        check->open = false;
        check->concluded = state->succeeded && state->passing > 0;
        reading_follow(reading, NULL, NULL);
    }
    return false;
}

static void on_results(struct reading *reading, struct state *state,
                       UNUSED const struct match *match)
{
    reading_recognise(reading, "formality", "equivalence");
    *state = (struct state){0};
    reading_check(reading, CHECK_EQUIVALENCE)->open = true;
    reading_follow(reading, read_results, state);
}

static void on_list(struct reading *reading, UNUSED struct state *state,
                    UNUSED const struct match *match)
{
    reading_set_tool(reading, "formality", TOOL_LIKELY);
    reading_recognise(reading, "formality", "equivalence");
    reading->not_judged = "a list of compare points does not say whether the proof succeeded";
}

/* The table below this line leaves out the points that failed for want of a match. */
static void on_failing(struct reading *reading, struct state *state, const struct match *match)
{
    state->lists_failing = text_has(reading->line->text, ":");
    if (match->number[0] > 0)
        report_check_conclude(&reading->checks[CHECK_EQUIVALENCE], match->number[0]);
}

static void on_unproven(struct reading *reading, UNUSED struct state *state,
                        const struct match *match)
{
    formats_unproven(reading, match->number[0]);
}

static void on_point(struct reading *reading, struct state *state, const struct match *match)
{
    if (!state->lists_failing)
        return;
    json_t *entry = report_check_add_rule(&reading->checks[CHECK_EQUIVALENCE], match->text[0], 1);
    if (entry)
        text_put(entry, "object", match->text[1]);
}

static void on_end(UNUSED struct reading *reading, struct state *state,
                   UNUSED const struct match *match)
{
    state->lists_failing = false;
}

static const struct rule rules[] = {
    {"*%sVerification Results *", on_results},
    {"Report : %u_points$", on_list},
    {"%n Failing compare point", on_failing},
    {"%n Aborted compare point", on_unproven},
    {"%n Unverified compare point", on_unproven},
    {"Ref %w %s", on_point},
    {"1$", on_end},
    {0},
};

const struct format formality_format = {rules, sizeof(struct state)};
