/* Power by instance, from Voltus and Innovus. The list may be only a part of the design, so its sum
 * has a name of its own, and formats/power.c gives the total when all are listed. */
#include "report/formats/formats.h"

#define MAX_COLUMNS 8

struct state {
    double unit, sum, rows;
};

static void on_unit(UNUSED struct reading *reading, struct state *state, const struct match *match)
{
    state->unit = match->number[0] * text_unit(match->text[1], "W");
}

static double watts(const struct state *state, double number)
{
    return number * (state->unit > 0 ? state->unit : 1e-3);
}

/* A row ends in the internal, switching, total and leakage power, and the library cell. */
static bool read_row(struct reading *reading, struct state *state, struct text line)
{
    struct match total;
    double numbers[MAX_COLUMNS];
    size_t count = text_numbers(line, numbers, MAX_COLUMNS);
    if (text_match(line, "Total ( %n of %n ) %n %n %n", &total)) {
        state->rows = total.number[0];
        state->sum = watts(state, total.number[4]);
        reading_follow(reading, NULL, NULL);
    } else if (count >= 4) {
        struct text name = text_next_word(&line), above = reading_previous(reading, 0);
        double power = watts(state, numbers[count - 2]);
        state->rows++;
        state->sum += power;
        if (reading_raise(reading, "worst_instance_power_w", power))
            text_put(reading->metrics, "worst_instance_power_at",
                     isnan(text_number(name)) ? name : text_next_word(&above));
    } else if (text_has(line, ": ") || *line.start == '<' || *line.start == '*') {
        reading_follow(reading, NULL, NULL);
    }
    return false;
}

static void on_heading(struct reading *reading, struct state *state,
                       UNUSED const struct match *match)
{
    reading_recognise(reading, "voltus", "power");
    state->sum = state->rows = 0;
    reading_follow(reading, read_row, state);
}

static void finish(struct reading *reading, struct state *state)
{
    if (state->rows <= 0)
        return;
    reading_set_count(reading, "listed_instances", state->rows);
    reading_set_number(reading, "listed_power_w", state->sum);
}

static const struct rule rules[] = {
    {"* Power Units = %n %u", on_unit},
    {"Cell %sInternal Switching Total Leakage Cell$", on_heading},
    {"Instance %sInternal Switching Total Leakage Cell$", on_heading},
    {0},
};

const struct format instance_power_format = {rules, sizeof(struct state), finish};
