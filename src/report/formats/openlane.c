/* What OpenLane and LibreLane say of a run's checks. A corner that the flow does not gate on is
 * only warned about, and the next line then says that there are no violations. */
#include "report/formats/formats.h"

struct state {
    struct buf subject; /* of the list of corners that is being read */
    bool is_listed;
};

static const struct {
    const char *word;
    enum check_id check;
} subjects[] = {
    {"etup", CHECK_SETUP},
    {"Hold", CHECK_HOLD},
    {"hold", CHECK_HOLD},
    {"Max ", CHECK_DESIGN_RULE},
    {"max ", CHECK_DESIGN_RULE},
    {"DRC", CHECK_DRC},
    {"Overlap", CHECK_DRC},
    {"routing", CHECK_DRC},
    {"LVS", CHECK_LVS},
    {"ntenna", CHECK_ANTENNA},
    {"disconnected", CHECK_CONNECTIVITY},
    {"power grid", CHECK_CONNECTIVITY},
};

static enum check_id check_of(struct text subject)
{
    for (size_t i = 0; i < COUNT(subjects); i++)
        if (text_has(subject, subjects[i].word))
            return subjects[i].check;
    return CHECK_DECLARED;
}

static json_t *add(struct reading *reading, struct text subject, double count)
{
    reading_recognise(reading, "openlane", "log");
    struct report_check *check = reading_check(reading, check_of(subject));
    check->verified = true;
    return report_check_add_rule(check, subject, count);
}

static void end_corners(struct reading *reading, struct state *state)
{
    if (state->subject.length && !state->is_listed)
        add(reading, text_of_buf(&state->subject), 1);
    state->is_listed = true;
}

static bool read_corner(struct reading *reading, struct state *state, struct text line)
{
    struct match corner;
    if (!text_match(line, "* %w", &corner)) {
        end_corners(reading, state);
        reading_follow(reading, NULL, NULL);
        return false;
    }
    state->is_listed = true;
    json_t *entry = add(reading, text_of_buf(&state->subject), 1);
    if (entry)
        text_put(entry, "scenario", corner.text[0]);
    return true;
}

static void on_corners(struct reading *reading, struct state *state, const struct match *match)
{
    reading_keep(reading, &state->subject, text_of(match->argument));
    state->is_listed = false;
    reading_follow(reading, read_corner, state);
}

static void on_violations(struct reading *reading, UNUSED struct state *state,
                          const struct match *match)
{
    if (match->text[0].length && !text_match(match->text[0], "no ", NULL))
        add(reading, match->text[0], 1);
}

/* The tool's own log, earlier in the same text, may have listed them. */
static void on_count(struct reading *reading, UNUSED struct state *state, const struct match *match)
{
    enum check_id id = check_of(match->text[1]);
    bool is_check = id != CHECK_DECLARED || text_has(match->text[1], "XOR");
    if (is_check && match->number[0] > report_check_total(&reading->checks[id]))
        add(reading, match->text[1], match->number[0] - report_check_total(&reading->checks[id]));
}

static void on_failure(struct reading *reading, UNUSED struct state *state,
                       UNUSED const struct match *match)
{
    reading_error(reading, reading->line->text);
}

static void on_prefix(struct reading *reading, struct state *state, const struct match *match);

static const struct rule rules[] = {
    {"[%s]%s", on_prefix},
    {"WARNING%s", on_prefix},
    {"ERROR%s", on_prefix},
    {"Setup violations found in ", on_corners, "Setup"},
    {"Hold violations found in ", on_corners, "Hold"},
    {"Max Slew violations found in ", on_corners, "Max Slew"},
    {"Max Cap violations found in ", on_corners, "Max Cap"},
    {"Max Fanout violations found in ", on_corners, "Max Fanout"},
    {"There are %sviolations in the design", on_violations},
    {"There are violations in the design after %s", on_violations},
    {"%n %serrors found", on_count},
    {"%n %sdifferences found", on_count},
    {"%n %spins found", on_count},
    {"%n %sviolations found", on_count},
    {"One or more deferred errors", on_failure},
    {"The following error was encountered while running the flow", on_failure},
    {0},
};

/* The console puts a time, a level and a step's name in front, in brackets or bare. */
static void on_prefix(struct reading *reading, struct state *state, const struct match *match)
{
    struct text rest = match->text[match->count - 1];
    struct match more;
    while (text_match(rest, "[%s]%s", &more) || text_match(rest, ":%s", &more) ||
           text_match(rest, "WARNING%s", &more) || text_match(rest, "ERROR%s", &more))
        rest = more.text[more.count - 1];
    for (const struct rule *rule = rules; rule->template; rule++)
        if (rule->handle != on_prefix && reading_try_rule(reading, rule, state, rest))
            return;
}

const struct format openlane_format = {rules, sizeof(struct state), end_corners};
