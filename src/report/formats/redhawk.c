/* RedHawk's lists of worst voltages and of EM violations, and their summaries in its log. The
 * figure for an instance is its supply's drop and its ground's rise together, so it exceeds that of
 * any one wire. No limit is printed for voltages, so they have no verdict. */
#include "report/formats/formats.h"

static void name_tool(struct reading *reading, const struct match *match)
{
    AUTO_FREE char *version =
        xasprintf("%.0f R%.*s", match->number[0], (int)match->text[1].length, match->text[1].start);
    reading_set_tool(reading, "redhawk", TOOL_NAMED);
    reading_set_version(reading, text_of(version));
}

static void on_version(struct reading *reading, UNUSED struct state *state,
                       const struct match *match)
{
    name_tool(reading, match);
}

static void on_banner(struct reading *reading, UNUSED struct state *state,
                      const struct match *match)
{
    name_tool(reading, match);
    reading->is_log = reading->awaits_log_end = true;
}

static bool read_node(struct reading *reading, UNUSED struct state *state, struct text line)
{
    struct match row;
    if (!text_match(line, "%n %n %w (", &row))
        return false;
    formats_ir_drop(reading, fabs(row.number[1] - row.number[0]), row.text[2]);
    return true;
}

static bool read_instance(struct reading *reading, UNUSED struct state *state, struct text line)
{
    struct match row;
    if (!text_match(line, "%n %n %n %n %w (%s) %w", &row))
        return false;
    formats_ir_drop(reading, row.number[3] - row.number[0], row.text[6]);
    return true;
}

static void on_nodes(struct reading *reading, struct state *state, UNUSED const struct match *match)
{
    reading_recognise(reading, "redhawk", "ir");
    reading_follow(reading, read_node, state);
}

static void on_instances(struct reading *reading, struct state *state,
                         UNUSED const struct match *match)
{
    reading_recognise(reading, "redhawk", "ir_instances");
    reading_follow(reading, read_instance, state);
}

static bool read_em_row(struct reading *reading, UNUSED struct state *state, struct text line)
{
    struct match row, ends;
    if (!text_match(line, "%w (%s) %n%% %w", &row))
        return false;
    double ratio = row.number[2] / 100;
    reading_raise(reading, "worst_em_ratio", ratio);
    json_t *entry =
        ratio > 1 ? report_check_add(&reading->checks[CHECK_EM], row.text[0], -ratio, 1) : NULL;
    if (!entry)
        return true;
    text_put_number(entry, "ratio", ratio);
    text_put(entry, "layer", row.text[0]);
    text_put(entry, "net", row.text[3]);
    if (text_match(row.text[1], "%n, %n %n, %n", &ends))
        report_check_put_place(entry, ends.number, 1);
    else if (text_match(row.text[1], "%n, %n", &ends))
        report_check_put_point(entry, ends.number[0], ends.number[1]);
    return true;
}

static void on_em(struct reading *reading, struct state *state, UNUSED const struct match *match)
{
    reading_recognise(reading, "redhawk", "em");
    struct report_check *check = reading_check(reading, CHECK_EM);
    check->concluded = check->endless = true;
    reading_follow(reading, read_em_row, state);
}

static void on_em_count(struct reading *reading, UNUSED struct state *state,
                        const struct match *match)
{
    if (text_is(match->text[0], "metal")) /* vias follow */
        reading_restart(reading, CHECK_EM);
    struct report_check *check = reading_check(reading, CHECK_EM);
    if (text_is(match->text[0], "via"))
        report_check_conclude(check, 0);
    if (match->number[1] > 0)
        report_check_add_rule(check, match->text[0], match->number[1]);
}

static void on_worst(struct reading *reading, UNUSED struct state *state, const struct match *match)
{
    struct match name;
    if (text_match(match->text[2], "%%", NULL))
        reading_raise(reading, "worst_em_ratio", match->number[0] / 100);
    else if (text_match(match->text[2], "%s) %w", &name))
        formats_ir_drop(reading, match->number[0] * text_unit(match->text[1], "V"), name.text[1]);
}

static const struct rule rules[] = {
    {"RedHawk %n R%w %s- Power and Ground", on_banner},
    {"# %n R%w %w (", on_version},
    {"# Version: %n R%w ", on_version},
    {"#voltage #ideal_volt #net", on_nodes},
    {"#inst_vdd #vdd_drop #gnd_bounce #ideal_vdd", on_instances},
    {"# For wires: #layer", on_em},
    {"Total number of %w EM violations: %n", on_em_count},
    {"WIRE %n%u%s", on_worst},
    {"VIA %n%u%s", on_worst},
    {"INST %n%u%s", on_worst},
    {0},
};

const struct format redhawk_format = {rules};
