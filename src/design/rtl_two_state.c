/* A simulator starts a two-state variable at 0, as if its declaration said so. */
#include "base/str.h"
#include "design/rtl_module.h"

static json_t *repeated(const char *bit, size_t count)
{
    json_t *bits = json_array();
    while (count--)
        json_array_append_new(bits, json_string(bit));
    return bits;
}

/* Logic has no start. A variable that nothing assigns keeps its own. */
static void start_variable(struct rtl_module *module, json_t *wire)
{
    json_t *attributes = json_get(wire, "attributes");
    const json_t *bits = json_get(wire, "bits");
    AUTO_BUF(start);
    for (size_t i = json_array_size(bits); i--;) {
        const struct rtl_net *net = rtl_net_of(module, json_array_get(bits, i));
        bool holds = net && !net->is_external && (!net->driver || rtl_pin(net->driver, "Q"));
        buf_putc(&start, holds ? '0' : 'x');
    }
    if (!json_get(attributes, "init") && strchr(buf_text(&start), '0')) {
        json_put_text(attributes, "init", start.data);
        module->changed = true;
    }
}

static void start_memory(struct rtl_module *module, const char *name, const json_t *memory)
{
    json_int_t width = json_get_integer(memory, "width", 1),
               size = json_get_integer(memory, "size", 0);
    json_t *address = json_array();
    for (int i = 0; i < 32; i++)
        json_array_append_new(
            address, json_string(json_get_integer(memory, "start_offset", 0) >> i & 1 ? "1" : "0"));
    rtl_add_cell(module, json_make("{ss s{so si sI sI si} s{so so so}}", "type", "$meminit_v2",
                                   "parameters", "MEMID", json_format("\\%s", name), "ABITS", 32,
                                   "WIDTH", width, "WORDS", size, "PRIORITY", 0, "connections",
                                   "ADDR", address, "DATA", repeated("0", (size_t)(width * size)),
                                   "EN", repeated("1", (size_t)width)));
}

static bool is_two_state(const json_t *object)
{
    return json_get(json_get(object, "attributes"), "two_state");
}

void rtl_start_two_state(struct rtl_module *module, const json_t *memories)
{
    JSON_EACH_PAIR(name, wire, module->names)
        if (is_two_state(wire))
            start_variable(module, wire);
    JSON_EACH_PAIR(name, memory, memories)
        if (is_two_state(memory))
            start_memory(module, name, memory);
}
