/* Writes the libraries that the Yosys adapter needs, and tells it about the cells. */
#include "design/yosys_gates.h"
#include "design/yosys_library.h"
#include "design_cli/program.h"
#include "design_cli/store.h"

static const char *const role_names[ROLE_COUNT] = {"registers", "latches", "three_state", "tie1",
                                                   "tie0",      "buffer",  "inverter"};

/* In the order that the adapter's commands take them. */
static json_t *pins_for(const struct cell *cell, enum role role)
{
    struct wiring wiring;
    if (!cell_plays(cell, role, &wiring))
        return json_array();
    if (wiring.control.name)
        return json_make("[sbsbs]", wiring.data.name, wiring.data.inverted, wiring.control.name,
                         wiring.control.inverted, wiring.output);
    return json_make("[s*s]", wiring.data.name, wiring.output);
}

static json_t *describe(const struct cell *cell)
{
    struct wiring wiring;
    enum role role = 0;
    if (cell->storage)
        role = cell->storage->is_latch ? ROLE_LATCH : ROLE_REGISTER;
    else
        while (role < ROLE_COUNT && !cell_plays(cell, role, &wiring))
            role++;
    bool has_role = role < ROLE_COUNT && !cell->is_clock_gate;
    const char *kind = has_role ? role_names[role] : cell->is_clock_gate ? "clock_gate" : "other";
    return json_make("{sf ss so sb}", "area", cell->area, "kind", kind, "pins",
                     has_role ? pins_for(cell, role) : json_array(), "has_model", cell->has_model);
}

static void add_cells(json_t *result, const struct cell_rules *rules)
{
    json_t *cells = json_object(), *smallest = json_object();
    LIBRARY_EACH(cell, rules->library)
        json_put(cells, cell->name, describe(cell));
    for (enum role role = 0; role < ROLE_COUNT; role++) {
        const struct cell *cell = cell_smallest(rules, role);
        json_t *choice = cell ? pins_for(cell, role) : json_array();
        if (cell)
            json_array_insert_new(choice, 0, json_string(cell->name));
        json_put(smallest, role_names[role], choice);
    }
    json_put(smallest, "full_adder", yosys_full_adder(rules));
    json_put(smallest, "clock_gate", yosys_clock_gate(rules));
    AUTO_ERROR(fault);
    json_put_text(result, "fault", cell_rules_check(rules, &fault) ? "" : fault.message);
    json_put(result, "cells", cells);
    json_put(result, "smallest", smallest);
}

json_t *command_yosys(const struct request *request, struct error *err)
{
    const char *folder = json_string_value(json_array_get(request->words, 0));
    AUTO_LIBRARY(library);
    if (!request_read_library(request, 1, &library, err))
        return NULL;
    struct cell_rules rules = cell_rules_make(&library, request->dont_use, request->ties);
    AUTO_JSON json_t *result = json_make("{sO*}", "included", library.included);
    add_cells(result, &rules);
    AUTO_BUF(text);
    library_write(&text, &library);
    if (!store_library(result, folder, "copy", &text, err))
        return NULL;
    yosys_write_ports(&text, &library);
    if (!store_library(result, folder, "ports", &text, err))
        return NULL;
    yosys_write_models(&text, &library);
    if (!store_library(result, folder, "models", &text, err))
        return NULL;
    yosys_write_gates(&text, &rules);
    if (!store_library(result, folder, "gates", &text, err))
        return NULL;
    yosys_write_mapping(&text, &rules);
    return store_library(result, folder, "mapping", &text, err) ? TAKE(result) : NULL;
}
