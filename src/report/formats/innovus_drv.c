/* The lists of design rule violations that timeDesign and optDesign write beside their summary:
 * .tran, .cap and .fanout. Unlike the summary's first count, they include clock nets and other
 * nets that the optimiser may not touch. */
#include "report/formats/formats.h"

struct state {
    const char *rule;
    double listed; /* by the earlier lists of this input */
};

/* A transition has a rising and a falling figure: "-1.248r/-1.521f". */
static double figure(struct text word, size_t edge)
{
    struct match both;
    return text_match(word, "%nr/%nf", &both) ? both.number[edge] : text_number(word);
}

static bool read_row(struct reading *reading, struct state *state, struct text line)
{
    struct match row;
    if (text_match(line, "*info: there %u %n", &row)) {
        report_check_conclude(&reading->checks[CHECK_DESIGN_RULE], state->listed + row.number[1]);
        reading_follow(reading, NULL, NULL);
    } else if (text_match(line, "%w %w %w %w", &row) && !isnan(figure(row.text[3], 0))) {
        size_t edge = figure(row.text[3], 1) < figure(row.text[3], 0);
        double numbers[] = {figure(row.text[1], edge), figure(row.text[2], edge),
                            figure(row.text[3], edge)};
        formats_add_limit(reading, text_of(state->rule), row.text[0], numbers, COUNT(numbers));
    }
    return true;
}

static void on_list(struct reading *reading, struct state *state, const struct match *match)
{
    reading_recognise(reading, "innovus", "constraint");
    struct report_check *check = reading_check(reading, CHECK_DESIGN_RULE);
    check->open = true;
    state->rule = match->argument;
    state->listed = report_check_total(check);
    reading_follow(reading, read_row, state);
}

static const struct rule rules[] = {
    {"# Net / InstPin MaxTran", on_list, "max_transition"},
    {"# Net / InstPin MaxCap", on_list, "max_capacitance"},
    {"# Net / InstPin MaxFan", on_list, "max_fanout"},
    {0},
};

const struct format innovus_drv_format = {rules, sizeof(struct state)};
