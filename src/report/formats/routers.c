/* What detailed routers say of their own violations: OpenROAD's, NanoRoute in Innovus, and ICC2's.
 * They count again after each iteration, and the last count stands. */
#include "report/formats/formats.h"

#include "base/str.h"

struct state {
    struct buf rule, objects, layers;
    bool awaits_place;
};

/* A router does not see all that a checker does, such as shorts in the power grid. */
static void recount(struct reading *reading, enum check_id id, double count)
{
    struct report_check *check = &reading->checks[id];
    const char *doubt = check->verified && report_check_total(check) > 0
                            ? "the last check found violations, and none was run after rerouting"
                            : check->doubt;
    report_check_outdate(check);
    report_check_conclude(reading_restart(reading, id), count);
    check->doubt = doubt;
}

static void on_count(struct reading *reading, UNUSED struct state *state, const struct match *match)
{
    reading_recognise(reading, match->argument, "drc");
    recount(reading, CHECK_DRC, match->number[0]);
}

/* ICC2 lists the rules under its count. */
static bool read_rule_counts(struct reading *reading, UNUSED struct state *state, struct text line)
{
    struct match row;
    if (reading->line->blank_lines || !text_match(line, "%s: %n$", &row)) {
        reading_follow(reading, NULL, NULL);
        return false;
    }
    if (row.number[1] > 0)
        report_check_add_rule(&reading->checks[CHECK_DRC], row.text[0], row.number[1]);
    return true;
}

static void on_summary(struct reading *reading, struct state *state, const struct match *match)
{
    on_count(reading, state, match);
    reading_follow(reading, read_rule_counts, state);
}

/* It repeats the summary's count, unless that was left out. */
static void on_total(struct reading *reading, struct state *state, const struct match *match)
{
    const struct report_check *check = &reading->checks[CHECK_DRC];
    if (!check->concluded || report_check_total(check) != match->number[0])
        on_count(reading, state, match);
}

/* check_lvs compares the wires with the netlist, and no devices. */
static void on_wire_check(struct reading *reading, UNUSED struct state *state,
                          UNUSED const struct match *match)
{
    reading_recognise(reading, "icc2", "connectivity");
    reading_restart(reading, CHECK_CONNECTIVITY)->verified = true;
}

static void on_wire_faults(struct reading *reading, UNUSED struct state *state,
                           const struct match *match)
{
    struct report_check *check = reading_check(reading, CHECK_CONNECTIVITY);
    if (match->number[0] > 0)
        report_check_add_rule(check, text_of(match->argument), match->number[0]);
    if (str_eq(match->argument, "floating route"))
        report_check_conclude(check, 0);
}

static void on_iteration(struct reading *reading, struct state *state, const struct match *match)
{
    on_count(reading, state, match);
    reading->checks[CHECK_DRC].open = true;
}

/* A row is a rule and a count for each layer of the heading. */
static bool read_layer_counts(struct reading *reading, struct state *state, struct text line)
{
    struct text rest = line, rule = {line.start, 0}, layers = text_of_buf(&state->layers);
    if (*line.start == '[' || isnan(text_last_number(line))) {
        reading_follow(reading, NULL, NULL);
        return false;
    }
    for (struct text word; (word = text_next_word(&rest)).length;) {
        double count = text_number(word);
        if (isnan(count)) {
            rule.length = (size_t)(rest.start - line.start);
            continue;
        }
        struct text layer = text_next_word(&layers);
        json_t *entry =
            count > 0 ? report_check_add_rule(&reading->checks[CHECK_DRC], rule, count) : NULL;
        if (entry)
            text_put(entry, "layer", layer);
    }
    return true;
}

static void on_layers(struct reading *reading, struct state *state, const struct match *match)
{
    reading_keep(reading, &state->layers, match->text[0]);
    reading_follow(reading, read_layer_counts, state);
}

static void on_routed(struct reading *reading, UNUSED struct state *state,
                      UNUSED const struct match *match)
{
    reading->checks[CHECK_DRC].open = false;
    reading->awaits_log_end = false; /* OpenROAD itself prints no last line */
}

static void on_antennas(struct reading *reading, UNUSED struct state *state,
                        const struct match *match)
{
    recount(reading, CHECK_ANTENNA, match->number[0]);
}

/* This follows NanoRoute's count of violations, which some versions leave out when it is 0. */
static void on_antenna_nets(struct reading *reading, struct state *state, const struct match *match)
{
    if (!text_has(reading_previous(reading, 0), "antenna violations"))
        on_antennas(reading, state, match);
}

static void on_open_nets(struct reading *reading, UNUSED struct state *state,
                         const struct match *match)
{
    recount(reading, CHECK_CONNECTIVITY, match->number[0]);
    reading_check(reading, CHECK_DRC); /* its count is still to come */
}

static void on_type(struct reading *reading, struct state *state, const struct match *match)
{
    reading_recognise(reading, "openroad", "drc");
    reading_keep(reading, &state->rule, match->text[0]);
    buf_truncate(&state->objects, 0);
    state->awaits_place = true;
}

static void on_objects(struct reading *reading, struct state *state, const struct match *match)
{
    reading_keep(reading, &state->objects, match->text[0]);
}

static json_t *add_violation(struct reading *reading, struct state *state)
{
    if (!state->awaits_place)
        return NULL;
    state->awaits_place = false;
    return report_check_add_rule(&reading->checks[CHECK_DRC], text_of_buf(&state->rule), 1);
}

static void on_place(struct reading *reading, struct state *state, const struct match *match)
{
    json_t *entry = add_violation(reading, state);
    if (!entry)
        return;
    text_put(entry, "layer", match->text[4]);
    report_check_put_place(entry, match->number, 1);
    text_put(entry, "detail", text_of_buf(&state->objects));
}

static void on_ir_drop(struct reading *reading, UNUSED struct state *state,
                       const struct match *match)
{
    reading_recognise(reading, "openroad", "ir");
    formats_ir_drop(reading, match->number[0], NO_TEXT);
}

static void finish(struct reading *reading, struct state *state)
{
    add_violation(reading, state);
}

static const struct rule rules[] = {
    {"[INFO DRT-0199] Number of violations = %n.", on_iteration, "openroad"},
    {"[INFO DRT-0198] Complete detail routing", on_routed},
    {"[INFO ANT-0002] Found %n net violations", on_antennas},
    {"Viol/Layer %s", on_layers},
    {"violation type:%s", on_type},
    {"srcs:%s", on_objects},
    {"bbox = ( %n, %n ) - ( %n, %n ) on Layer %s", on_place},
    {"Worstcase IR drop: %n V", on_ir_drop},
    {"#Total number of DRC violations = %n", on_count, "innovus"},
    {"#Total number of process antenna violations = %n", on_antennas},
    {"#Total number of net violated process antenna rule = %n", on_antenna_nets},
    {"@@@@@@@ TOTAL VIOLATIONS = %n", on_summary, "icc2"},
    {"Total number of DRCs = %n", on_total, "icc2"},
    {"Total number of antenna violations = %n", on_antennas},
    {"Total number of open nets = %n", on_open_nets},
    {"Total number of input nets is %n", on_wire_check},
    {"Total number of short violations is %n", on_wire_faults, "short"},
    {"Total number of open nets is %n", on_wire_faults, "open"},
    {"Total number of open locations is %n", on_wire_faults, "open"},
    {"Total number of floating pins is %n", on_wire_faults, "floating pin"},
    {"Total number of floating route violations is %n", on_wire_faults, "floating route"},
    {0},
};

const struct format routers_format = {rules, sizeof(struct state), finish};
