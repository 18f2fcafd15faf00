/* The cells as data, for the adapters that analyse a design themselves. */
#include "design/yosys_library.h"
#include "design_cli/program.h"

static bool drives(const struct pin *pin)
{
    return pin->direction == PIN_OUTPUT || pin->direction == PIN_INOUT;
}

/* As binary digits, with the row in which all inputs are 1 first. */
static json_t *truth_table(const struct logic *function, const struct logic_inputs *inputs)
{
    AUTO_BUF(digits);
    for (unsigned row = 1U << inputs->count; row--;)
        buf_putc(&digits, logic_value(function, inputs, row) ? '1' : '0');
    return json_string(digits.data);
}

static json_t *tables_of(const struct cell *cell)
{
    json_t *tables = json_object();
    struct logic_inputs inputs = {0};
    if (!cell_is_gate(cell) || cell_count_pins(cell, PIN_INPUT) > LOGIC_MAX_INPUTS)
        return tables;
    CELL_EACH_PIN(pin, cell)
        if (pin->direction == PIN_INPUT)
            inputs.names[inputs.count++] = pin->name;
    CELL_EACH_PIN(pin, cell)
        if (drives(pin))
            json_put(tables, pin->name, truth_table(pin->function, &inputs));
    return tables;
}

static json_t *literal_of(const struct logic *logic)
{
    struct literal literal = logic_literal(logic);
    return logic ? json_make("[sb]", literal.name, literal.inverted) : NULL;
}

static json_t *register_of(const struct cell *cell)
{
    struct wiring wiring;
    const struct storage *bit = cell->storage;
    if (!bit || !cell_plays(cell, ROLE_REGISTER, &wiring))
        return NULL;
    json_t *outputs = json_array();
    CELL_EACH_PIN(pin, cell)
        if (drives(pin))
            json_array_append_new(
                outputs, json_make("[sb]", pin->name, cell_shown_state(cell, pin).inverted));
    return json_make("{so so so? so? so}", "data", literal_of(bit->data), "clock",
                     literal_of(bit->clock), "clear", literal_of(bit->clear), "preset",
                     literal_of(bit->preset), "outputs", outputs);
}

static json_t *logic_of(const struct cell_rules *rules, const struct cell *cell)
{
    json_t *inputs = json_array(), *outputs = json_array();
    CELL_EACH_PIN(pin, cell)
        if (pin->direction != PIN_INTERNAL && !pin->is_bus)
            json_array_append_new(drives(pin) ? outputs : inputs, json_string(pin->name));
    bool has_state =
        cell->storage || cell_has_group(cell, "statetable") || cell_has_group(cell, "memory");
    return json_make("{sf sb so so sb so so?}", "area", cell->area, "is_usable",
                     !cell_unfit(rules, cell), "inputs", inputs, "outputs", outputs, "has_state",
                     has_state, "tables", tables_of(cell), "register", register_of(cell));
}

json_t *command_logic(const struct request *request, struct error *err)
{
    AUTO_LIBRARY(library);
    if (!request_read_library(request, 0, &library, err))
        return NULL;
    struct cell_rules rules = cell_rules_make(&library, request->dont_use, request->ties);
    json_t *cells = json_object();
    LIBRARY_EACH(cell, &library)
        json_put(cells, cell->name, logic_of(&rules, cell));
    AUTO_BUF(ports);
    yosys_write_ports(&ports, &library);
    return json_make("{so ss sO}", "cells", cells, "ports", ports.data, "included",
                     library.included);
}

/* The transition time by load, at the fastest input, between the library's two thresholds. */
static json_t *edge_of(const struct library_header *header, const struct table *table,
                       enum edge edge)
{
    json_t *points = json_array();
    for (unsigned i = 0; i < table->load_count; i++)
        json_array_append_new(points,
                              json_make("[oo]", json_from_number(table->loads[i]),
                                        json_from_number(table->values[i] * header->slew_derate)));
    return json_make("{so sf sf}", "points", points, "lower", header->slew_lower_percent[edge],
                     "upper", header->slew_upper_percent[edge]);
}

static json_t *drive_of(const struct cell *cell, const struct pin *pin)
{
    json_t *edges = json_array();
    for (const struct arc *arc = pin->arcs; arc; arc = arc->next)
        for (enum edge edge = 0; edge < EDGE_COUNT; edge++)
            if (arc->transition[edge].load_count > 1)
                json_array_append_new(edges, edge_of(cell->header, &arc->transition[edge], edge));
    return json_make("{so sb so}", "capacitance", json_from_number(pin->capacitance), "drives",
                     drives(pin), "edges", edges);
}

json_t *command_drive(const struct request *request, struct error *err)
{
    AUTO_LIBRARY(library);
    library.any_corner = true;
    if (!request_read_library(request, 0, &library, err))
        return NULL;
    json_t *cells = json_object();
    LIBRARY_EACH(cell, &library) {
        json_t *pins = json_object();
        CELL_EACH_PIN(pin, cell)
            json_put(pins, pin->name, drive_of(cell, pin));
        json_put(cells, cell->name, pins);
    }
    return json_make("{so sO}", "cells", cells, "included", library.included);
}
