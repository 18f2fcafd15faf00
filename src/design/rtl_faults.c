/* What a simulator would show as x, and Yosys would give a value without a word. */
#include "base/str.h"
#include "design/rtl_module.h"

#define UNDRIVEN "is used, but nothing drives it"
#define CONFLICT "has conflicting drivers"

/* Where a net has several names, those nearest to the top and furthest from it. */
struct net_names {
    const char *outer, *inner;
    json_t *initial; /* the value that its declaration gives it */
};

static size_t depth_of(const char *name)
{
    size_t depth = 0;
    while ((name = strchr(name + 1, '.')))
        depth++;
    return depth;
}

static struct net_names *name_nets(const struct rtl_module *module)
{
    struct net_names *all = xcalloc(module->indexed + 1, sizeof *all);
    JSON_EACH_PAIR(name, wire, module->names) {
        const json_t *bits = json_get(wire, "bits");
        const char *initial = json_get_text_or(json_get(wire, "attributes"), "init", "");
        size_t width = json_array_size(bits);
        JSON_EACH(bit, *name && !json_get_integer(wire, "hide_name", 0) ? bits : NULL) {
            const struct rtl_net *net = rtl_net_of(module, bit);
            if (!net || net->drivers == 1)
                continue;
            struct net_names *names = &all[net - module->nets];
            if (!names->outer || depth_of(name) < depth_of(names->outer))
                names->outer = name;
            if (!names->inner || depth_of(name) > depth_of(names->inner))
                names->inner = name;
            const char *digit = strlen(initial) == width ? &initial[width - 1 - bit_index] : "x";
            if (!names->initial && strchr("01", *digit))
                names->initial = json_stringn(digit, 1);
        }
    }
    return all;
}

static const char *source_of(const json_t *object)
{
    return json_get_text_or(json_get(object, "attributes"), "src", "");
}

static void mark(struct rtl_module *module, json_t *bits, json_t *fault)
{
    json_t *cell = json_make("{ss s{si} s{so}}", "type", "$anyseq", "parameters", "WIDTH",
                             (int)json_array_size(bits), "connections", "Y", bits);
    json_put(module->faults, rtl_add_cell(module, cell), fault);
}

/* As in data[3]. */
static json_t *label(const struct rtl_module *module, const char *name, json_int_t net)
{
    const json_t *wire = json_get(module->names, name), *bits = json_get(wire, "bits");
    size_t width = json_array_size(bits), index = 0;
    while (index < width && json_integer_value(json_array_get(bits, index)) != net)
        index++;
    if (json_get_integer(wire, "upto", 0))
        index = width - 1 - index;
    return width == 1 ? json_string(name)
                      : json_format("%s[%lld]", name,
                                    json_get_integer(wire, "offset", 0) + (json_int_t)index);
}

static void mark_net(struct rtl_module *module, json_int_t net, const struct net_names *names,
                     const char *problem)
{
    json_t *fault = json_make("{ss ss}", "problem", problem, "src", "");
    if (names->outer) {
        json_put(fault, "net", label(module, names->outer, net));
        json_put_text(fault, "src", source_of(json_get(module->names, names->outer)));
    }
    if (names->inner != names->outer)
        json_put(fault, "alias", label(module, names->inner, net));
    mark(module, json_make("[I]", net), fault);
}

static void mark_certain(struct rtl_module *module, const char *key, const json_t *object,
                         const char *net, const char *problem)
{
    json_put(module->faults, key,
             json_make("{ss ss ss* sb}", "problem", problem, "src", source_of(object), "net", net,
                       "certain", true));
}

/* Yosys has made one net of all that is joined, so a constant that is driven is a conflict. */
static void find_driven_constants(struct rtl_module *module)
{
    RTL_EACH_OUTPUT(cell, bits, bit, module)
    if (rtl_is_constant(bit, "01"))
        mark_certain(module, cell_name, cell, NULL, CONFLICT ": this, and a constant");
    JSON_EACH_PAIR(name, port, module->ports)
        JSON_EACH(bit, json_get(port, "bits")) {
            const struct rtl_net *net = rtl_net_of(module, bit);
            if (str_eq(json_get_text(port, "direction"), "input") && (!net || net->drivers > 1))
                mark_certain(module, name, json_get(module->names, name), name, CONFLICT);
        }
}

static bool has_conflict(const struct rtl_net *net)
{
    return net && net->drivers > 1;
}

static void mark_nets(struct rtl_module *module)
{
    RTL_EACH_OUTPUT(cell, bits, bit, module)
    if (has_conflict(rtl_net_of(module, bit)))
        json_array_set_new(bits, bit_index, rtl_new_net(module));
    AUTO_FREE struct net_names *all = name_nets(module);
    for (size_t number = 0; number < module->indexed; number++) {
        const struct rtl_net *net = &module->nets[number];
        AUTO_JSON json_t *initial = all[number].initial;
        if (has_conflict(net))
            mark_net(module, (json_int_t)number, &all[number], CONFLICT);
        else if (net->drivers || net->is_shared || !net->is_read)
            continue;
        else if (initial)
            rtl_add_operator(module, "$pos", json_make("[O]", initial), NULL,
                             json_make("[I]", (json_int_t)number));
        else
            mark_net(module, (json_int_t)number, &all[number], UNDRIVEN);
    }
}

/* An input that is left open has no driver. A library cell's stays open in the netlist too. */
static void mark_open_inputs(struct rtl_module *module, const char *name, json_t *cell)
{
    const json_t *type = json_get(module->modules, json_get_text_or(cell, "type", ""));
    if (json_get(json_get(type, "attributes"), "blackbox"))
        return;
    JSON_EACH_PAIR(pin, port, json_get(type, "ports")) {
        if (!str_eq(json_get_text(port, "direction"), "input") ||
            json_array_size(rtl_pin(cell, pin)))
            continue;
        json_t *bits = json_array();
        for (size_t i = 0; i < json_array_size(json_get(port, "bits")); i++)
            json_array_append_new(bits, rtl_new_net(module));
        json_object_set(json_get(cell, "connections"), pin, bits);
        mark(module, bits,
             json_make("{ss ss so}", "problem", UNDRIVEN, "src", source_of(cell), "net",
                       json_format("%s.%s", name, pin)));
    }
}

static bool is_unknown_at(const json_t *cell, size_t index)
{
    return rtl_is_constant(json_array_get(rtl_pin(cell, "A"), index), "xz") ||
           rtl_is_constant(json_array_get(rtl_pin(cell, "B"), index), "xz");
}

/* Against a constant x or z, == is never true, and != only if other bits differ. With x as 0, a
 * `case` item that has one would match. */
static void settle_comparison(struct rtl_module *module, const char *name, json_t *cell)
{
    json_t *a = rtl_pin(cell, "A"), *b = rtl_pin(cell, "B"), *output = rtl_pin(cell, "Y");
    size_t width =
        json_array_size(a) > json_array_size(b) ? json_array_size(a) : json_array_size(b);
    bool has_unknown = false;
    for (size_t i = 0; i < width; i++) {
        if (!is_unknown_at(cell, i))
            continue;
        has_unknown = module->changed = true;
        json_array_set_new(a, i, json_string("0"));
        json_array_set_new(b, i, json_string("0"));
    }
    if (!has_unknown || rtl_type_in(cell, "$ne "))
        return;
    if (rtl_type_in(cell, "$eq "))
        rtl_add_operator(module, "$pos", json_make("[s]", "0"), NULL, json_incref(output));
    else
        mark(module, json_incref(output),
             json_make("{ss ss}", "problem", "tests for x or z, which hardware cannot do", "src",
                       source_of(cell)));
    json_object_del(module->cells, name);
}

void rtl_mark_faults(struct rtl_module *module)
{
    find_driven_constants(module);
    mark_nets(module);
    AUTO_JSON json_t *cells = json_copy(module->cells);
    JSON_EACH_PAIR(name, cell, cells) {
        if (rtl_type_in(cell, "$eq $ne $eqx $nex "))
            settle_comparison(module, name, cell);
        else
            mark_open_inputs(module, name, cell);
    }
}
