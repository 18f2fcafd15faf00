#include "equivalence/yosys_cell.h"

#include "base/str.h"

bool yosys_port_is(const json_t *module, const char *port, const char *direction)
{
    return str_eq(json_get_text(json_get(json_get(module, "ports"), port), "direction"), direction);
}

char yosys_parameter_bit(const json_t *cell, const char *name, size_t bit)
{
    const json_t *value = json_object_get(json_object_get(cell, "parameters"), name);
    size_t length = json_string_length(value);
    if (json_is_integer(value))
        return bit < 63 && json_integer_value(value) >> bit & 1 ? '1' : '0';
    return bit < length ? json_string_value(value)[length - 1 - bit] : '0';
}
