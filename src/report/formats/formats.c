#include "report/formats/formats.h"

void formats_likely_tool(struct reading *reading, UNUSED struct state *state,
                         const struct match *match)
{
    reading_set_tool(reading, match->argument, TOOL_LIKELY);
}

void formats_number(struct reading *reading, UNUSED struct state *state, const struct match *match)
{
    reading_set_number(reading, match->argument, match->number[0]);
}

void formats_design_rule(struct reading *reading, UNUSED struct state *state,
                         const struct match *match)
{
    struct report_check *check = &reading->checks[CHECK_DESIGN_RULE];
    double count = match->number[match->count - 1];
    if (count > 0)
        report_check_add_rule(check, match->argument ? text_of(match->argument) : match->text[0],
                              count);
}

void formats_unproven(struct reading *reading, double count)
{
    if (!(count > 0))
        return;
    reading_set_count(reading, "unproven_points",
                      count + json_get_number(reading->metrics, "unproven_points", 0));
    reading_check(reading, CHECK_EQUIVALENCE)->doubt = "some compare points are not proven";
}

void formats_ir_drop(struct reading *reading, double drop, struct text object)
{
    if (!reading_raise(reading, "worst_ir_drop_v", drop))
        return;
    json_object_del(reading->metrics, "worst_ir_drop_at");
    text_put(reading->metrics, "worst_ir_drop_at", object);
}

void formats_add_limit(struct reading *reading, struct text rule, struct text object,
                       const double *numbers, size_t count)
{
    json_t *entry = report_check_add_rule(&reading->checks[CHECK_DESIGN_RULE], rule, 1);
    if (!entry)
        return;
    text_put(entry, "object", object);
    if (count >= 2) {
        text_put_number(entry, "limit", numbers[0]);
        text_put_number(entry, "actual", numbers[1]);
    }
    if (count && count != 2)
        text_put_number(entry, "margin", numbers[count - 1]);
}
