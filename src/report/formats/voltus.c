/* Voltus's rail analysis. What it calls "IR drop" is a voltage: on a power net the drop is the
 * nominal voltage less the minimum, and on a ground net it is the maximum. */
#include "report/formats/formats.h"

struct state {
    struct buf net;
    double nominal, threshold;
    bool has_nominal, has_threshold;
    enum check_id section; /* that the next "Number of Violations" belongs to, or 0 */
    bool lists_drops;      /* that table holds drops, not voltages */
};

static void on_net(struct reading *reading, struct state *state, const struct match *match)
{
    reading_recognise(reading, "voltus", "ir");
    reading_keep(reading, &state->net, match->text[0]);
    reading_check(reading, CHECK_IR_DROP)->open = true;
    state->has_nominal = state->has_threshold = false;
}

static void on_nominal(UNUSED struct reading *reading, struct state *state,
                       const struct match *match)
{
    state->nominal = match->number[0];
    state->has_nominal = true;
}

static void on_threshold(UNUSED struct reading *reading, struct state *state,
                         const struct match *match)
{
    state->threshold = match->number[0];
    state->has_threshold = true;
}

static void on_range(struct reading *reading, struct state *state, const struct match *match)
{
    struct match range;
    if (!text_match(match->text[1], "%n%u, %n%u, %n%u", &range) &&
        !text_match(match->text[1], "%n%u %n%u %n%u", &range))
        return;
    double lowest = range.number[0] * text_unit(range.text[1], "V");
    double highest = range.number[4] * text_unit(range.text[5], "V");
    bool in_report = state->net.length && state->has_nominal;
    double nominal = in_report ? state->nominal : lowest > highest / 2 ? highest : 0;
    double drop = nominal > 0 ? nominal - lowest : highest;
    reading_recognise(reading, "voltus", "ir");
    formats_ir_drop(reading, drop, text_of_buf(&state->net));
    state->section = CHECK_IR_DROP;
    if (in_report && state->has_threshold && drop > fabs(nominal - state->threshold) + 1e-9)
        reading->checks[CHECK_IR_DROP].stated = fmax(reading->checks[CHECK_IR_DROP].stated, 1);
}

/* The line is empty when no current density was analysed, and the count of 0 then means nothing. */
static void on_density(struct reading *reading, struct state *state, const struct match *match)
{
    struct match range;
    bool analysed = text_match(match->text[0], "%n, %n, %n", &range) ||
                    text_match(match->text[0], "%n %n %n", &range);
    state->section = analysed ? CHECK_EM : 0;
    if (analysed)
        reading_raise(reading, "worst_em_ratio", range.number[2]);
}

static void on_violations(struct reading *reading, struct state *state, const struct match *match)
{
    if (!reading_is_from(reading, "voltus") || (!state->section && match->number[0] <= 0))
        return;
    struct report_check *check = reading_check(reading, state->section ? state->section : CHECK_EM);
    check->concluded = true;
    json_t *entry = match->number[0] > 0 ? report_check_add(check, text_of_buf(&state->net),
                                                            RANK_IN_TURN, match->number[0])
                                         : NULL;
    if (entry) {
        text_put(entry, "net", text_of_buf(&state->net));
        json_put(entry, "count", text_json_count(match->number[0]));
    }
    state->section = 0;
}

static void on_report_end(struct reading *reading, UNUSED struct state *state,
                          UNUSED const struct match *match)
{
    reading->checks[CHECK_IR_DROP].open = false;
}

static bool read_layer(struct reading *reading, UNUSED struct state *state, struct text line)
{
    struct match row;
    if (text_match(line, "%w | %n |", &row))
        formats_ir_drop(reading, row.number[1], row.text[0]);
    return false;
}

static void on_layers(struct reading *reading, struct state *state,
                      UNUSED const struct match *match)
{
    reading_recognise(reading, "voltus", "ir_layers");
    reading_follow(reading, read_layer, state);
}

static bool read_instance(struct reading *reading, struct state *state, struct text line)
{
    struct match row;
    if (!text_match(line, "- %w %n", &row))
        return false;
    double value = row.number[1];
    formats_ir_drop(reading, state->lists_drops ? value : fabs(state->nominal - value),
                    row.text[0]);
    return true;
}

static void on_instances(struct reading *reading, struct state *state, const struct match *match)
{
    if (!state->has_nominal)
        return;
    reading_recognise(reading, "voltus", "ir_instances");
    state->lists_drops = text_has(match->text[0], "DIV") || text_has(match->text[0], "DROP") ||
                         text_has(match->text[0], "GND");
    reading_follow(reading, read_instance, state);
}

/* A row is "I/Ilimit I Ilimit layer {x1 y1 x2 y2} ...". */
static bool read_resistor(struct reading *reading, struct state *state, struct text line)
{
    struct match row, place;
    if (!text_match(line, "%n %n %n %w %s", &row))
        return false;
    reading_raise(reading, "worst_em_ratio", row.number[0]);
    json_t *entry = row.number[0] > 1 ? report_check_add(&reading->checks[CHECK_EM], row.text[3],
                                                         -row.number[0], 1)
                                      : NULL;
    if (!entry)
        return true;
    text_put_number(entry, "ratio", row.number[0]);
    text_put(entry, "layer", row.text[3]);
    text_put(entry, "net", text_of_buf(&state->net));
    if (text_match(row.text[4], "{ %n %n %n %n", &place) ||
        text_match(row.text[4], "%n %n %n %n", &place))
        report_check_put_place(entry, place.number, 1);
    return true;
}

static void on_em_net(struct reading *reading, struct state *state, const struct match *match)
{
    reading_keep(reading, &state->net, match->text[0]);
}

static void on_em_report(struct reading *reading, UNUSED struct state *state,
                         UNUSED const struct match *match)
{
    reading_recognise(reading, "voltus", "em");
    reading_check(reading, CHECK_EM);
}

static void on_em_table(struct reading *reading, struct state *state, const struct match *match)
{
    on_em_report(reading, state, match);
    reading->checks[CHECK_EM].concluded = reading->checks[CHECK_EM].endless = true;
    reading_follow(reading, read_resistor, state);
}

static const struct rule rules[] = {
    {"Power Net: %w$", on_net},
    {"Voltage: %n$", on_nominal},
    {"Threshold: %n$", on_threshold},
    {"Minimum, Average, Maximum IR %u:%s", on_range},
    {"Minimum, Average, Maximum J/Jmax:%s", on_density},
    {"Number of Violations: %n", on_violations},
    {"Instance Voltage File:", on_report_end},
    {"Layer | IR drop (volt)", on_layers},
    {"NOMINAL_VOLTAGE %n", on_nominal},
    {"INST_NAME %w", on_instances},
    {"# Net name: %w", on_em_net},
    {"# EM analysis:", on_em_report},
    {"# I/Ilimit ", on_em_table},
    {0},
};

const struct format voltus_format = {rules, sizeof(struct state)};
