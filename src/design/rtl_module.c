#include "design/rtl_module.h"

#include "base/str.h"

bool rtl_is_constant(const json_t *bit, const char *one_of)
{
    return json_string_length(bit) == 1 && strchr(one_of, *json_string_value(bit));
}

bool rtl_pin_is(const json_t *cell, const char *pin, const char *direction)
{
    return str_eq(json_get_text(json_get(cell, "port_directions"), pin), direction);
}

bool rtl_type_in(const json_t *cell, const char *types)
{
    const char *type = json_get_text_or(cell, "type", "");
    for (const char *at = types; *type == '$' && (at = strstr(at, type)); at++)
        if (at[strlen(type)] == ' ')
            return true;
    return false;
}

static const json_t *module_of(const struct rtl_module *module, const json_t *cell)
{
    return json_get(module->modules, json_get_text_or(cell, "type", ""));
}

bool rtl_is_instance(const struct rtl_module *module, const json_t *cell)
{
    return module_of(module, cell) != NULL;
}

json_t *rtl_pin(const json_t *cell, const char *pin)
{
    return json_get(json_get(cell, "connections"), pin);
}

struct rtl_net *rtl_net_of(const struct rtl_module *module, const json_t *bit)
{
    size_t number = (size_t)json_integer_value(bit);
    return json_is_integer(bit) && number < module->indexed ? &module->nets[number] : NULL;
}

static void count_nets(struct rtl_module *module)
{
    JSON_EACH_PAIR(name, wire, module->names)
        JSON_EACH(bit, json_get(wire, "bits"))
            if ((size_t)json_integer_value(bit) >= module->net_count)
                module->net_count = (size_t)json_integer_value(bit) + 1;
}

static void index_pin(struct rtl_module *module, json_t *cell, const char *pin, const json_t *bits)
{
    bool drives = rtl_pin_is(cell, pin, "output"), is_inout = rtl_pin_is(cell, pin, "inout");
    const json_t *type = module_of(module, cell);
    bool may_let_go = rtl_type_in(cell, THREE_STATE_CELL " ") ||
                      json_get(json_get(type, "attributes"), "three_state");
    JSON_EACH(bit, bits) {
        struct rtl_net *net = rtl_net_of(module, bit);
        if (!net)
            continue;
        net->is_read |= !drives && !is_inout;
        net->is_shared |= is_inout || (drives && may_let_go);
        net->is_external |= type && (drives || is_inout);
        net->drivers += drives && !may_let_go;
        if (drives)
            net->driver = cell;
    }
}

static void index_port(struct rtl_module *module, const json_t *port)
{
    const char *direction = json_get_text(port, "direction");
    JSON_EACH(bit, json_get(port, "bits")) {
        struct rtl_net *net = rtl_net_of(module, bit);
        if (!net)
            continue;
        net->is_read |= str_eq(direction, "output");
        net->is_shared |= str_eq(direction, "inout");
        net->is_external |= !str_eq(direction, "output");
        net->drivers += str_eq(direction, "input");
    }
}

void rtl_index(struct rtl_module *module)
{
    if (!module->nets)
        count_nets(module);
    free(module->nets);
    module->indexed = module->net_count;
    module->nets = xcalloc(module->indexed + 1, sizeof *module->nets);
    JSON_EACH_PAIR(name, port, module->ports)
        index_port(module, port);
    JSON_EACH_PAIR(name, cell, module->cells)
        JSON_EACH_PAIR(pin, bits, json_get(cell, "connections"))
            index_pin(module, cell, pin, bits);
}

json_t *rtl_new_net(struct rtl_module *module)
{
    return json_integer((json_int_t)module->net_count++);
}

const char *rtl_add_cell(struct rtl_module *module, json_t *cell)
{
    static size_t added;
    AUTO_FREE char *name = xasprintf("$hacoo$%zu", ++added);
    json_put(module->cells, name, cell);
    module->changed = true;
    return json_object_iter_key(json_object_iter_at(module->cells, name));
}

void rtl_add_operator(struct rtl_module *module, const char *type, json_t *a, json_t *b, json_t *y)
{
    json_t *parameters = json_make("{si si si}", "A_SIGNED", 0, "A_WIDTH", (int)json_array_size(a),
                                   "Y_WIDTH", (int)json_array_size(y));
    if (b)
        json_object_update_new(
            parameters, json_make("{si si}", "B_SIGNED", 0, "B_WIDTH", (int)json_array_size(b)));
    rtl_add_cell(module, json_make("{ss so s{ss} s{so so* so}}", "type", type, "parameters",
                                   parameters, "port_directions", "Y", "output", "connections", "A",
                                   a, "B", b, "Y", y));
}
