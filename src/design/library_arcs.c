/* Delay tables. A timer takes a table that lacks values or a template as zeros, so that a design
 * would pass on it; here it is refused. */
#include "base/str.h"
#include "design/library_reader.h"

#include <ctype.h>
#include <math.h>
#include <stdint.h>

#define MAX_AXES 3

static const char *const constraint_tables[] = {"rise_constraint", "fall_constraint"};

struct numbers {
    double *values;
    unsigned count;
};

/* strtod would take most of the time of reading a library. Up to 15 digits and their power of ten
 * are exact as doubles, so one division gives the same result. */
static double parse_number(const char *text, char **end)
{
    const char *at = text + (*text == '-');
    uint64_t digits = 0, scale = 0;
    for (int count = 0; count < 15 && (isdigit((unsigned char)*at) || (*at == '.' && !scale));
         at++, count++) {
        digits = *at == '.' ? digits : digits * 10 + (uint64_t)(*at - '0');
        scale = *at == '.' ? 1 : scale * 10;
    }
    if (!digits || (*at && *at != ',' && *at != ' '))
        return strtod(text, end);
    *end = (char *)at;
    return (*text == '-' ? -1 : 1) * (double)digits / (double)(scale ?: 1);
}

static bool read_numbers(const struct library_reader *reader, const struct liberty *list,
                         double unit, struct numbers *numbers)
{
    AUTO_BUF(found);
    for (unsigned i = 0; i < list->count; i++)
        for (const char *at = list->values[i]; *at;) {
            if (*at == ',' || isspace((unsigned char)*at)) {
                at++;
                continue;
            }
            char *end;
            double number = parse_number(at, &end) * unit;
            if (end == at || !isfinite(number))
                return LIBERTY_FAIL(list, reader->err, "%s has '%.20s' where a number should be",
                                    list->name, at);
            buf_add(&found, &number, sizeof number);
            at = end;
        }
    numbers->count = (unsigned)(found.length / sizeof(double));
    numbers->values =
        memcpy(arena_alloc(reader->arena, found.length), buf_text(&found), found.length);
    return numbers->count || LIBERTY_FAIL(list, reader->err, "%s is empty", list->name);
}

/* Sets the table's axes, and how far apart neighbours on each are among the `size` values. Of an
 * axis that is neither slew nor load, the first point is used. */
static bool read_axes(const struct library_reader *reader, const struct liberty *group,
                      bool by_two_slews, struct table *table, size_t *slew_step, size_t *load_step,
                      size_t *size)
{
    static const char *const variables[] = {"variable_1", "variable_2", "variable_3"};
    static const char *const indexes[] = {"index_1", "index_2", "index_3"};
    const struct liberty *template = reader_shared(reader, "lu_table_template", group->values[0]);
    if (!template && !str_eq(group->values[0], "scalar"))
        return LIBERTY_FAIL(group, reader->err, "the template '%.60s' is not defined",
                            group->values[0]);
    for (int axis = MAX_AXES - 1; axis >= 0; axis--) {
        const char *variable = liberty_text(template, variables[axis]);
        if (!variable)
            continue;
        const struct liberty *index =
            liberty_find(group, indexes[axis]) ?: liberty_find(template, indexes[axis]);
        if (!index)
            return LIBERTY_FAIL(group, reader->err, "%s has no %s", group->name, indexes[axis]);
        bool is_load = str_eq(variable, "total_output_net_capacitance");
        struct numbers points;
        if (!read_numbers(reader, index, is_load ? reader->header->pf : reader->header->ns,
                          &points))
            return false;
        if (by_two_slews ? str_eq(variable, "related_pin_transition") : is_load) {
            table->loads = points.values;
            table->load_count = points.count;
            *load_step = *size;
        } else if (strstr(variable, "transition") &&
                   (str_starts(variable, "input_") || strstr(variable, "_pin_"))) {
            table->slews = points.values;
            table->slew_count = points.count;
            *slew_step = *size;
        }
        if (__builtin_mul_overflow(*size, points.count, size))
            return LIBERTY_FAIL(group, reader->err, "%s is too large", group->name);
    }
    return true;
}

static bool read_table(const struct library_reader *reader, const struct liberty *timing,
                       const char *name, bool by_two_slews, struct table *table)
{
    static const double origin = 0;
    const struct liberty *group = liberty_next(timing->children, name);
    if (!group)
        return true;
    const struct liberty *list = liberty_find(group, "values");
    if (!list)
        return LIBERTY_FAIL(group, reader->err, "%s has no values", name);
    *table = (struct table){1, 1, &origin, &origin};
    size_t slew_step = 0, load_step = 0, size = 1;
    struct numbers all;
    if (!read_axes(reader, group, by_two_slews, table, &slew_step, &load_step, &size) ||
        !read_numbers(reader, list, reader->header->ns, &all))
        return false;
    if (all.count != size)
        return LIBERTY_FAIL(list, reader->err, "%s has %u values, but its indexes call for %zu",
                            name, all.count, size);
    double *values =
        ARENA_NEW(reader->arena, double, (size_t)table->slew_count * table->load_count);
    table->values = values;
    for (unsigned slew = 0; slew < table->slew_count; slew++)
        for (unsigned load = 0; load < table->load_count; load++)
            *values++ = all.values[slew * slew_step + load * load_step];
    return true;
}

bool reader_add_arcs(const struct library_reader *reader, const struct liberty *group,
                     struct pin *pin)
{
    static const char *const delays[] = {"cell_rise", "cell_fall"};
    static const char *const transitions[] = {"rise_transition", "fall_transition"};
    struct arc **tail = &pin->arcs;
    LIBERTY_EACH(timing, group, "timing") {
        struct arc arc = {liberty_text(timing, "related_pin") ?: "",
                          liberty_text(timing, "timing_sense"),
                          liberty_text(timing, "timing_type")};
        bool is_delay = false;
        for (int edge = 0; edge < EDGE_COUNT; edge++) {
            if (!read_table(reader, timing, delays[edge], false, &arc.delay[edge]) ||
                !read_table(reader, timing, transitions[edge], false, &arc.transition[edge]))
                return false;
            is_delay = is_delay || arc.delay[edge].values || arc.transition[edge].values;
        }
        while (*tail)
            tail = &(*tail)->next;
        if (is_delay)
            *tail = memcpy(arena_alloc(reader->arena, sizeof arc), &arc, sizeof arc);
    }
    return true;
}

static void add_clock_check(const struct library_reader *reader, struct pin *pin, const char *name,
                            struct table time)
{
    struct clock_check *check = ARENA_NEW(reader->arena, struct clock_check, 1);
    *check = (struct clock_check){name, time, pin->clock_checks};
    pin->clock_checks = check;
}

bool reader_add_clock_checks(const struct library_reader *reader, const struct liberty *group,
                             struct pin *pin)
{
    static const double origin = 0;
    static const char *const names[] = {"min_pulse_width_high", "min_pulse_width_low",
                                        "min_period"};
    for (size_t i = 0; i < COUNT(names); i++) {
        if (!liberty_find(group, names[i]))
            continue;
        double *time = ARENA_NEW(reader->arena, double, 1);
        if (!reader_number(reader, group, names[i], reader->header->ns, time))
            return false;
        add_clock_check(reader, pin, names[i], (struct table){1, 1, &origin, &origin, time});
    }
    LIBERTY_EACH(timing, group, "timing") {
        const char *type = liberty_text(timing, "timing_type");
        bool is_period = str_eq(type, "minimum_period");
        if (!is_period && !str_eq(type, "min_pulse_width"))
            continue;
        for (int edge = 0; edge < EDGE_COUNT; edge++) {
            struct table time = {0};
            if (!read_table(reader, timing, constraint_tables[edge], false, &time))
                return false;
            if (time.values)
                add_clock_check(reader, pin, is_period ? "min_period" : names[edge], time);
        }
    }
    return true;
}

bool reader_add_steady_checks(const struct library_reader *reader, const struct liberty *group,
                              struct pin *pin)
{
    LIBERTY_EACH(timing, group, "timing") {
        const char *type = liberty_text(timing, "timing_type") ?: "";
        bool is_hold = str_starts(type, "hold_") || str_starts(type, "removal_");
        if (!is_hold && !str_starts(type, "setup_") && !str_starts(type, "recovery_"))
            continue;
        struct steady_check *check = ARENA_NEW(reader->arena, struct steady_check, 1);
        *check = (struct steady_check){liberty_text(timing, "related_pin") ?: "", is_hold,
                                       .next = pin->steady_checks};
        pin->steady_checks = check;
        for (int edge = 0; edge < EDGE_COUNT; edge++)
            if (!read_table(reader, timing, constraint_tables[edge], true, &check->time[edge]))
                return false;
    }
    return true;
}
