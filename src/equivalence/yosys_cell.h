/* Cells and ports of Yosys's JSON. */
#pragma once

#include "base/json.h"

/* The bits on a pin, lowest first: the numbers of nets, or "0", "1", "x" and "z". */
static inline json_t *yosys_pin(const json_t *cell, const char *pin)
{
    return json_object_get(json_object_get(cell, "connections"), pin);
}

bool yosys_port_is(const json_t *module, const char *port, const char *direction);

/* One bit of a parameter, as '0', '1', 'x' or 'z'. */
char yosys_parameter_bit(const json_t *cell, const char *name, size_t bit);

static inline bool yosys_flag(const json_t *cell, const char *name)
{
    return yosys_parameter_bit(cell, name, 0) == '1';
}
