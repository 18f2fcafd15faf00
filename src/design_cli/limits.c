/* For the timer's adapter: each cell's design rules, in seconds and farads, and a list of its arcs
 * by which to compare it with the same cell of another corner. A copy of the libraries' timing is
 * left in a folder, where the optimizer finds it even when the files have changed. */
#include "base/str.h"
#include "design_cli/program.h"
#include "design_cli/store.h"

static void put_limit(json_t *limits, const char *name, double limit)
{
    if (limit > 0)
        json_put(limits, name, json_from_number(limit));
}

static json_t *describe_table(const struct table *table)
{
    json_t *slews = json_array(), *times = json_array();
    for (size_t i = 0; i < table->slew_count; i++) {
        json_array_append_new(slews, json_from_number(table->slews[i] * 1e-9));
        json_array_append_new(times, json_from_number(table->values[i * table->load_count] * 1e-9));
    }
    return json_make("{so so}", "slews", slews, "times", times);
}

static json_t *describe_pin(const struct pin *pin, const struct library_header *defaults)
{
    json_t *limits = json_object();
    put_limit(limits, "max_transition", (pin->max_transition ?: defaults->max_transition) * 1e-9);
    put_limit(limits, "fanout_load", pin->fanout_load);
    if (pin->direction == PIN_OUTPUT || pin->direction == PIN_INOUT) {
        put_limit(limits, "max_fanout", pin->max_fanout ?: defaults->max_fanout);
        put_limit(limits, "max_capacitance",
                  (pin->max_capacitance ?: defaults->max_capacitance) * 1e-12);
    }
    for (const struct clock_check *check = pin->clock_checks; check; check = check->next) {
        if (!json_get(limits, check->name))
            json_put(limits, check->name, json_array());
        json_array_append_new(json_get(limits, check->name), describe_table(&check->time));
    }
    return limits;
}

/* Each table of each arc, as "PIN RELATED_PIN TYPE TABLE". Corners may split an arc by different
 * conditions, so each counts once. */
static void add_arcs(json_t *arcs, const char *pin, const struct liberty *group)
{
    static const char *const tables[] = {"cell_rise", "cell_fall", "rise_constraint",
                                         "fall_constraint"};
    LIBERTY_EACH(timing, group, "timing")
        for (size_t i = 0; i < COUNT(tables); i++) {
            if (!liberty_next(timing->children, tables[i]))
                continue;
            AUTO_FREE char *arc =
                xasprintf("%s %s %s %s", pin, liberty_text(timing, "related_pin") ?: "",
                          liberty_text(timing, "timing_type") ?: "combinational", tables[i]);
            json_object_set_new_nocheck(arcs, arc, json_null());
        }
}

static json_t *describe_cell(const struct cell *cell)
{
    AUTO_JSON json_t *arcs = json_object();
    json_t *pins = json_object(), *names = json_array(), *unused;
    CELL_EACH_PIN(pin, cell) {
        json_put(pins, pin->name, describe_pin(pin, cell->header));
        add_arcs(arcs, pin->name, pin->group);
        LIBERTY_EACH(bits, pin->group, "pin")
            add_arcs(arcs, pin->name, bits);
    }
    const char *name;
    json_object_foreach(arcs, name, unused)
        json_array_append_new(names, json_from_text(name));
    return json_make("{so so}", "pins", pins, "arcs", names);
}

json_t *command_limits(const struct request *request, struct error *err)
{
    AUTO_LIBRARY(library);
    library.any_corner = true;
    if (!request_read_library(request, 1, &library, err))
        return NULL;
    json_t *cells = json_object();
    LIBRARY_EACH(cell, &library)
        json_put(cells, cell->name, describe_cell(cell));
    AUTO_JSON json_t *result = json_make("{so}", "cells", cells);
    AUTO_BUF(text);
    library_write(&text, &library);
    const char *folder = json_string_value(json_array_get(request->words, 0));
    return store_library(result, folder, "copy", &text, err) ? TAKE(result) : NULL;
}
