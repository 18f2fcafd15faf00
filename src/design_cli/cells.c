/* The cells as data, for the adapters that analyse a design themselves. */
#include "design_cli/program.h"

static bool drives(const struct pin *pin)
{
    return pin->direction == PIN_OUTPUT || pin->direction == PIN_INOUT;
}

/* The names of the cells, and a copy of the library that later commands can read in its place. */
json_t *command_copy(const struct request *request, struct error *err)
{
    AUTO_LIBRARY(library);
    if (!request_read_library(request, 0, &library, err))
        return NULL;
    json_t *cells = json_array();
    LIBRARY_EACH(cell, &library)
        json_array_append_new(cells, json_string(cell->name));
    AUTO_BUF(text);
    library_write(&text, &library);
    return json_make("{so so sO}", "cells", cells, "text", json_from_text(buf_text(&text)),
                     "included", library.included);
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
