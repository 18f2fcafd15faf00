/* Innovus's checks of geometry, connectivity and antennas, as report files and in logs. All end in
 * the same words, so the line that began the check says which one is meant. */
#include "report/formats/formats.h"

#define DEFAULT_CAP 1000

struct state {
    enum check_id check; /* 0 until one has begun */
    double cap, summed;
    bool is_part;     /* the command names an area, layers or nets */
    bool is_one_type; /* it names special or regular nets */
    bool all_types_failed;
};

static void begin(struct reading *reading, struct state *state, enum check_id check,
                  const char *kind)
{
    reading_recognise(reading, "innovus", kind);
    if (check == CHECK_CONNECTIVITY && !state->is_one_type)
        state->all_types_failed = false;
    reading_restart(reading, check);
    if (state->is_part || (state->is_one_type && state->all_types_failed))
        reading->checks[check].doubt = "only a part of the design was checked";
    state->check = check;
    state->summed = 0;
}

static void on_drc(struct reading *reading, struct state *state, UNUSED const struct match *match)
{
    begin(reading, state, CHECK_DRC, "drc");
}

static void on_connectivity(struct reading *reading, struct state *state,
                            UNUSED const struct match *match)
{
    begin(reading, state, CHECK_CONNECTIVITY, "connectivity");
}

static void on_antenna(struct reading *reading, struct state *state,
                       UNUSED const struct match *match)
{
    begin(reading, state, CHECK_ANTENNA, "antenna");
}

static void on_timing(struct reading *reading, struct text options)
{
    reading_recognise(reading, "innovus", "timing");
    if (text_has(options, "-early") || text_has(options, "-check_type hold"))
        reading->timing.announced = CHECK_HOLD;
}

static void on_command(struct reading *reading, struct state *state, const struct match *match)
{
    struct text name = match->text[0];
    struct match cap;
    if (text_match(match->text[1], "%s-limit %n", &cap) ||
        text_match(match->text[1], "%s-error %n", &cap))
        state->cap = cap.number[1];
    struct text options = match->text[1];
    state->is_part = text_has(options, "-area") || text_has(options, "-layer_range") ||
                     text_has(options, "-net") || text_has(options, "-selected");
    state->is_one_type = text_has(options, "-type special") || text_has(options, "-type regular");
    if (reading->is_log)
        return;
    if (text_is(name, "verify_drc") || text_is(name, "check_drc") ||
        text_is(name, "verifyGeometry"))
        on_drc(reading, state, match);
    else if (text_is(name, "report_timing"))
        on_timing(reading, match->text[1]);
}

static void conclude(struct reading *reading, struct state *state, double count)
{
    struct report_check *check = &reading->checks[state->check ? state->check : CHECK_DRC];
    reading_recognise(reading, "innovus", "drc");
    report_check_conclude(check, count);
    check->verified = true;
    state->all_types_failed |=
        state->check == CHECK_CONNECTIVITY && !state->is_one_type && count > 0;
    check->capped |= count > 0 && (count == state->cap || (count == DEFAULT_CAP && !state->cap));
}

static void on_total(struct reading *reading, struct state *state, const struct match *match)
{
    conclude(reading, state, match->count ? match->number[0] : 0);
}

static void on_no_drc(struct reading *reading, struct state *state,
                      UNUSED const struct match *match)
{
    state->check = CHECK_DRC;
    conclude(reading, state, 0);
}

static void on_antenna_total(struct reading *reading, struct state *state,
                             const struct match *match)
{
    on_antenna(reading, state, match);
    on_total(reading, state, match);
}

/* A clean antenna report is this line alone, under a header that may name an earlier command. */
static void on_no_violations(struct reading *reading, struct state *state,
                             const struct match *match)
{
    if (reading_is_from(reading, "innovus") && !reading->is_log && !reading->kind)
        on_antenna_total(reading, state, match);
}

static void on_stopped(struct reading *reading, struct state *state,
                       UNUSED const struct match *match)
{
    if (state->check)
        reading->checks[state->check].capped = true;
}

/* The line before says what: "SHORT: ( Metal Short ) Regular Wire of Net a & ... ( Metal2 )". */
static void on_bounds(struct reading *reading, UNUSED struct state *state,
                      const struct match *match)
{
    struct text line = reading_previous(reading, 0), rule = NO_TEXT, objects = line,
                layer = NO_TEXT;
    struct match parts;
    if (text_match(line, "%w: (%s)%s", &parts) || text_match(line, "%w:%s", &parts)) {
        rule = parts.text[parts.count - 2];
        objects = parts.text[parts.count - 1];
    }
    const char *open = memrchr(objects.start, '(', objects.length);
    if (open && objects.start[objects.length - 1] == ')') {
        layer =
            text_trim((struct text){open + 1, (size_t)(objects.start + objects.length - open - 2)});
        objects = text_trim((struct text){objects.start, (size_t)(open - objects.start)});
    }
    reading_recognise(reading, "innovus", "drc");
    json_t *entry = report_check_add_rule(&reading->checks[CHECK_DRC], rule, 1);
    if (!entry)
        return;
    text_put(entry, "layer", layer);
    report_check_put_place(entry, match->number, 1);
    text_put(entry, "detail", objects);
}

static void on_net(struct reading *reading, struct state *state, const struct match *match)
{
    struct report_check *check = &reading->checks[CHECK_CONNECTIVITY];
    if (state->check != CHECK_CONNECTIVITY || !check->open || reading->is_log)
        return; /* a log lists only the first few */
    struct text problem = match->argument ? text_of(match->argument) : match->text[1];
    struct match at;
    bool has_place = text_match(problem, "%sat (%n, %n) (%n, %n)", &at);
    json_t *entry = report_check_add_rule(check, has_place ? at.text[0] : problem, 1);
    if (entry)
        text_put(entry, "net", match->text[0]);
    if (entry && has_place)
        report_check_put_place(entry, at.number + 1, 1);
}

static void on_problems(struct reading *reading, struct state *state, const struct match *match)
{
    struct report_check *check = reading_check(reading, CHECK_CONNECTIVITY);
    if (check->counted == state->summed) /* no net was listed */
        report_check_add_rule(check, match->text[2], match->number[0]);
    state->summed += match->number[0];
    check->stated = fmax(check->stated, state->summed);
}

static void on_no_problems(struct reading *reading, struct state *state,
                           UNUSED const struct match *match)
{
    if (state->check == CHECK_CONNECTIVITY)
        reading->checks[CHECK_CONNECTIVITY].concluded = true;
}

static void on_summary_end(struct reading *reading, struct state *state,
                           UNUSED const struct match *match)
{
    if (state->check == CHECK_CONNECTIVITY &&
        (state->summed > 0 || reading->checks[CHECK_CONNECTIVITY].concluded))
        conclude(reading, state, state->summed);
}

static const struct rule rules[] = {
    {"# Command: %w%s", on_command},
    {"<CMD> verify%w%s", on_command},
    {"<CMD> check_%w%s", on_command},
    {"*** Starting Verify DRC", on_drc},
    {"*** Starting Verify Geometry", on_drc},
    {"******** Start: VERIFY CONNECTIVITY", on_connectivity},
    {"Verify Connectivity Report is created", on_connectivity},
    {"******* START VERIFY ANTENNA", on_antenna},
    {"Verification Complete : %n Viol", on_total},
    {"Total Violations : %n Viol", on_total},
    {"No DRC violations were found", on_no_drc},
    {"No Violations Found$", on_no_violations},
    {"No Ant violations were found", on_no_violations},
    {"Total number of process antenna violations: %n", on_antenna_total},
    {"**WARN: (IMPVF%sexceeds the limit", on_stopped},
    {"**WARN: (IMPVF%sexceeds the Error Limit", on_stopped},
    {"Bounds : ( %n, %n ) ( %n, %n )", on_bounds},
    {"Net %w:%s", on_net},
    {"Net %w, Pin ", on_net, "unconnected terminal"},
    {"%n Problem(s) (%w):%s", on_problems},
    {"Found no problems or warnings", on_no_problems},
    {"End Summary", on_summary_end},
    {0},
};

const struct format innovus_verify_format = {rules, sizeof(struct state)};
