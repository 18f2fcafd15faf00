/* Each net that may be z gets a duplicate that is 1 when it is. A cell that passes a z on, such as
 * a multiplexer or a register, is copied for the duplicates. The duplicate of a port then works a
 * three-state driver, and a bus that stays inside the module becomes plain logic. */
#include "base/str.h"
#include "design/rtl_module.h"

#define BUS "$__bus"
#define BUFFERS "$_BUF_ $buf $pos "
#define DRIVERS "$tribuf $_TBUF_ "
#define SELECTORS "$mux $pmux $bmux $bwmux "
#define REGISTERS "$dff $adff $aldff $dlatch "
#define SHIFTERS "$shift $shiftx $shl $shr $sshl $sshr "

struct pass {
    struct rtl_module *module;
    json_t *duplicates; /* by net; null for one that is never z */
    /* Set for a search that is to stop at the RTL's own nets. */
    const bool *is_named;
    /* If set, a register passes on only what floats in that search. */
    const struct pass *assigned;
    json_t *shared; /* [bit, net] for each bit that goes onto a net with drivers outside */
};

static json_t *duplicate_of(const struct pass *pass, const json_t *bit)
{
    json_t *duplicate = json_is_integer(bit)
                            ? json_array_get(pass->duplicates, (size_t)json_integer_value(bit))
                            : NULL;
    return json_is_null(duplicate) ? NULL : duplicate;
}

static bool may_float(const struct pass *pass, const json_t *bit)
{
    return rtl_is_constant(bit, "z") || duplicate_of(pass, bit);
}

/* For each bit, whether it is z. */
static json_t *duplicates_of(const struct pass *pass, const json_t *bits)
{
    json_t *duplicates = json_array();
    JSON_EACH(bit, bits)
        json_array_append_new(duplicates, json_incref(duplicate_of(pass, bit))
                                              ?: json_string(may_float(pass, bit) ? "1" : "0"));
    return duplicates;
}

static bool is_data(const json_t *cell, const char *pin)
{
    if (rtl_type_in(cell, REGISTERS))
        return str_eq(pin, "D") || str_eq(pin, "AD");
    if (rtl_type_in(cell, SELECTORS))
        return str_eq(pin, "A") || str_eq(pin, "B");
    return str_eq(pin, "A") && rtl_type_in(cell, BUFFERS DRIVERS SHIFTERS);
}

static const char *output_pin(const json_t *cell)
{
    return rtl_pin(cell, "Q") ? "Q" : "Y";
}

static bool lets_go(const struct pass *pass, const json_t *cell, size_t index)
{
    size_t width = json_array_size(rtl_pin(cell, output_pin(cell)));
    if (rtl_type_in(cell, BUS " ")) {
        JSON_EACH(bit, rtl_pin(cell, "A"))
            if (!may_float(pass, bit))
                return false;
        return true;
    }
    const json_t *reset = json_get(json_get(cell, "parameters"), "ARST_VALUE");
    if (rtl_type_in(cell, DRIVERS) ||
        (json_string_length(reset) == width && json_string_value(reset)[width - 1 - index] == 'z'))
        return true;
    if (pass->assigned && rtl_type_in(cell, REGISTERS))
        pass = pass->assigned;
    JSON_EACH_PAIR(pin, bits, json_get(cell, "connections")) {
        size_t count = is_data(cell, pin) ? json_array_size(bits) : 0;
        bool in_line = count % width == 0 && !rtl_type_in(cell, SHIFTERS);
        for (size_t i = in_line ? index : 0; i < count; i += in_line ? width : 1)
            if (may_float(pass, json_array_get(bits, i)))
                return true;
    }
    return false;
}

/* Yosys lists cells by name, so a chain may come in any order. */
static void spread_from(struct pass *pass, json_t *cell, const json_t *readers, json_t *pending)
{
    JSON_EACH(bit, rtl_pin(cell, output_pin(cell))) {
        if (!json_is_integer(bit) || may_float(pass, bit) || !lets_go(pass, cell, bit_index))
            continue;
        size_t net = (size_t)json_integer_value(bit);
        if (pass->is_named && pass->is_named[net])
            continue;
        json_array_set_new(pass->duplicates, net, rtl_new_net(pass->module));
        json_array_extend(pending, json_array_get(readers, net));
    }
}

static void find_floating_nets(struct pass *pass)
{
    AUTO_JSON json_t *readers = json_array(), *pending = json_array();
    for (size_t net = 0; net < pass->module->net_count; net++) {
        json_array_append_new(pass->duplicates, json_null());
        json_array_append_new(readers, json_array());
    }
    JSON_EACH_PAIR(name, cell, pass->module->cells) {
        if (!rtl_type_in(cell, BUFFERS DRIVERS SELECTORS REGISTERS SHIFTERS BUS " "))
            continue;
        json_array_append(pending, cell);
        JSON_EACH_PAIR(pin, bits, json_get(cell, "connections"))
            JSON_EACH(bit, is_data(cell, pin) || rtl_type_in(cell, BUS " ") ? bits : NULL)
                json_array_append(json_array_get(readers, (size_t)json_integer_value(bit)), cell);
    }
    JSON_EACH(cell, pending)
        spread_from(pass, cell, readers, pending);
}

/* The bit that a net is assigned, or NULL. */
static const json_t *assigned_to(const struct rtl_module *module, const json_t *net)
{
    const json_t *driver = rtl_net_of(module, net)->driver;
    return rtl_type_in(driver, "$_BUF_ ") ? json_array_get(rtl_pin(driver, "A"), 0) : NULL;
}

static bool is_always_z(const struct rtl_module *module, const json_t *bit)
{
    for (size_t hops = 0; hops < module->indexed && json_is_integer(bit); hops++)
        bit = assigned_to(module, bit);
    return rtl_is_constant(bit, "z");
}

/* Gives each driver of a shared net a net of its own, and joins those in a cell of the type BUS. */
static void split_buses(struct pass *pass)
{
    struct rtl_module *module = pass->module;
    AUTO_JSON json_t *buses = json_object();
    RTL_EACH_OUTPUT(cell, bits, bit, module)
    {
        const struct rtl_net *net = rtl_net_of(module, bit);
        if (!net || (net->drivers < 2 && !net->is_shared) || rtl_is_instance(module, cell))
            continue;
        AUTO_FREE char *key = json_text(bit);
        if (!json_get(buses, key))
            json_put(buses, key, json_make("{s[] s[O]}", "A", "Y", bit));
        json_array_set_new(bits, bit_index, rtl_new_net(module));
        json_array_append(json_get(json_get(buses, key), "A"), json_array_get(bits, bit_index));
    }
    JSON_EACH_PAIR(key, pins, buses) {
        json_t *net = json_array_get(json_get(pins, "Y"), 0);
        if (rtl_net_of(module, net)->is_external) {
            json_t *inner = rtl_new_net(module);
            json_array_append_new(pass->shared, json_make("[O O]", inner, net));
            json_put(pins, "Y", json_make("[o]", inner));
        }
        rtl_add_cell(module, json_make("{ss s{ss} sO}", "type", BUS, "port_directions", "Y",
                                       "output", "connections", pins));
    }
}

static json_t *new_nets(struct rtl_module *module, size_t count)
{
    json_t *nets = json_array();
    while (count--)
        json_array_append_new(nets, rtl_new_net(module));
    return nets;
}

/* The duplicates that a cell's copy drives. Those of bits that are never z lead nowhere. */
static json_t *output_duplicates(const struct pass *pass, const json_t *bits)
{
    json_t *duplicates = json_array();
    JSON_EACH(bit, bits)
        json_array_append_new(duplicates,
                              json_incref(duplicate_of(pass, bit)) ?: rtl_new_net(pass->module));
    return duplicates;
}

static json_t *inverted(struct rtl_module *module, json_t *bits)
{
    json_t *result = new_nets(module, json_array_size(bits));
    rtl_add_operator(module, "$not", bits, NULL, json_incref(result));
    return result;
}

/* The net that a bus's drivers were taken from. */
static json_t *net_of_bus(const struct pass *pass, const json_t *bus)
{
    json_t *bit = json_array_get(rtl_pin(bus, "Y"), 0);
    JSON_EACH(pair, pass->shared)
        if (json_equal(json_array_get(pair, 0), bit))
            return json_array_get(pair, 1);
    return bit;
}

static void build_bus(const struct pass *pass, const json_t *bus)
{
    struct rtl_module *module = pass->module;
    json_t *output = rtl_pin(bus, "Y");
    AUTO_JSON json_t *inputs = json_array();
    bool all_float = may_float(pass, json_array_get(output, 0));
    JSON_EACH(bit, rtl_pin(bus, "A"))
        if (all_float || !is_always_z(module, bit))
            json_array_append(inputs, bit);
    if (!all_float) {
        /* More than one is a conflict, which is left on the net to be found. */
        json_t *onto =
            json_array_size(inputs) > 1 ? net_of_bus(pass, bus) : json_array_get(output, 0);
        JSON_EACH(bit, inputs)
            rtl_add_operator(module, "$pos", json_make("[O]", bit), NULL, json_make("[O]", onto));
        return;
    }
    json_t *driven = new_nets(module, json_array_size(inputs));
    rtl_add_operator(module, "$and", json_incref(inputs),
                     inverted(module, duplicates_of(pass, inputs)), json_incref(driven));
    rtl_add_operator(module, "$reduce_or", driven, NULL, json_incref(output));
    rtl_add_operator(module, "$reduce_and", duplicates_of(pass, inputs), NULL,
                     duplicates_of(pass, output));
}

static void build_driver(const struct pass *pass, const json_t *cell)
{
    json_t *input = rtl_pin(cell, "A"), *output = rtl_pin(cell, "Y"), *enable = json_array();
    for (size_t i = 0; i < json_array_size(input); i++)
        json_array_extend(enable, rtl_pin(cell, "EN") ?: rtl_pin(cell, "E"));
    rtl_add_operator(pass->module, "$pos", json_incref(input), NULL, json_incref(output));
    rtl_add_operator(pass->module, "$or", duplicates_of(pass, input),
                     inverted(pass->module, enable), output_duplicates(pass, output));
}

/* Where a multiplexer gives z its value does not matter, and its other input costs no gate. */
static void drop_z_inputs(const json_t *cell)
{
    json_t *a = rtl_pin(cell, "A"), *b = rtl_pin(cell, "B");
    JSON_EACH(bit, rtl_type_in(cell, "$mux ") ? a : NULL) {
        if (rtl_is_constant(bit, "z"))
            json_array_set(a, bit_index, json_array_get(b, bit_index));
        else if (rtl_is_constant(json_array_get(b, bit_index), "z"))
            json_array_set(b, bit_index, bit);
    }
}

static void copy_for_duplicates(const struct pass *pass, const json_t *cell)
{
    json_t *copy = json_deep_copy(cell), *pins = json_get(copy, "connections");
    JSON_EACH_PAIR(pin, bits, json_get(cell, "connections"))
        if (is_data(cell, pin))
            json_put(pins, pin, duplicates_of(pass, bits));
    json_put(pins, output_pin(cell), output_duplicates(pass, rtl_pin(cell, output_pin(cell))));
    AUTO_FREE char *reset = xstrdup(json_get_text(json_get(copy, "parameters"), "ARST_VALUE"));
    for (char *digit = reset; digit && *digit; digit++)
        *digit = *digit == 'z' ? '1' : '0';
    if (reset)
        json_put_text(json_get(copy, "parameters"), "ARST_VALUE", reset);
    rtl_add_cell(pass->module, copy);
    drop_z_inputs(cell);
}

static bool any_floats(const struct pass *pass, const json_t *bits)
{
    JSON_EACH(bit, bits)
        if (may_float(pass, bit))
            return true;
    return false;
}

static void build_duplicates(struct pass *pass)
{
    AUTO_JSON json_t *cells = json_copy(pass->module->cells);
    JSON_EACH_PAIR(name, cell, cells) {
        if (rtl_type_in(cell, BUS " "))
            build_bus(pass, cell);
        else if (rtl_type_in(cell, DRIVERS))
            build_driver(pass, cell);
        else if (any_floats(pass, rtl_pin(cell, output_pin(cell))) &&
                 !rtl_is_instance(pass->module, cell))
            copy_for_duplicates(pass, cell);
        if (rtl_type_in(cell, DRIVERS BUS " "))
            json_object_del(pass->module->cells, name);
    }
}

static void drive(const struct pass *pass, json_t *bit, json_t *net)
{
    json_t *input = json_make("[O]", bit), *output = json_make("[O]", net);
    if (may_float(pass, bit))
        rtl_add_cell(pass->module,
                     json_make("{ss s{ss} s{so so so}}", "type", THREE_STATE_CELL,
                               "port_directions", "Y", "output", "connections", "A", input, "E",
                               inverted(pass->module, duplicates_of(pass, input)), "Y", output));
    else
        rtl_add_operator(pass->module, "$pos", input, NULL, output);
}

/* Each output gets a driver of its own, since a buffer after a shared one would never let go. */
static void drive_outputs(const struct pass *pass)
{
    JSON_EACH_PAIR(name, port, pass->module->ports) {
        json_t *bits = json_get(port, "bits");
        JSON_EACH(bit, bits) {
            if (!may_float(pass, bit))
                continue;
            json_t *own = rtl_new_net(pass->module);
            drive(pass, bit, own);
            json_array_set_new(bits, bit_index, own);
        }
        json_object_set(json_get(pass->module->names, name), "bits", bits);
    }
}

static void list_driven_ports(struct rtl_module *module, json_t *floating)
{
    JSON_EACH_PAIR(name, port, module->ports)
        JSON_EACH(bit, json_get(port, "bits")) {
            const struct rtl_net *net = rtl_net_of(module, bit);
            if (net && net->is_shared && net->driver && !net->drivers)
                json_object_set(floating, name, json_get(port, "direction"));
        }
}

/* The RTL's own nets, and those that are assigned to them, which Yosys may read in their place. */
static bool *find_named_nets(const struct rtl_module *module)
{
    bool *is_named = xcalloc(module->net_count + 1, sizeof *is_named);
    JSON_EACH_PAIR(name, wire, module->names)
        JSON_EACH(bit, json_get_integer(wire, "hide_name", 0) ? NULL : json_get(wire, "bits"))
            for (const json_t *at = bit; json_is_integer(at) && !is_named[json_integer_value(at)];
                 at = assigned_to(module, at))
                is_named[json_integer_value(at)] = true;
    return is_named;
}

/* A clocked block that assigns z asks for a driver. A register that only reads a floating net holds
 * z in a simulator alone, so the ports that it reaches are listed and get none. */
static void choose_floating_nets(struct pass *pass, json_t *floating)
{
    AUTO_JSON json_t *in_blocks = json_array(), *anywhere = json_array();
    AUTO_FREE bool *is_named = find_named_nets(pass->module);
    struct pass assigned = {pass->module, in_blocks, is_named},
                simulated = {pass->module, anywhere};
    find_floating_nets(&assigned);
    find_floating_nets(&simulated);
    pass->assigned = &assigned;
    find_floating_nets(pass);
    pass->assigned = NULL;
    JSON_EACH_PAIR(name, port, pass->module->ports)
        JSON_EACH(bit, json_get(port, "bits"))
            if (may_float(&simulated, bit) && !may_float(pass, bit))
                json_put_text(floating, name, "stored");
}

static bool has_z(const struct rtl_module *module)
{
    JSON_EACH_PAIR(name, cell, module->cells) {
        if (rtl_type_in(cell, DRIVERS) ||
            strchr(json_get_text_or(json_get(cell, "parameters"), "ARST_VALUE", ""), 'z'))
            return true;
        JSON_EACH_PAIR(pin, bits, json_get(cell, "connections"))
            JSON_EACH(bit, bits)
                if (rtl_is_constant(bit, "z"))
                    return true;
    }
    return false;
}

json_t *rtl_resolve_three_states(struct rtl_module *module)
{
    json_t *floating = json_object();
    rtl_index(module);
    if (has_z(module)) {
        AUTO_JSON json_t *duplicates = json_array(), *shared = json_array();
        struct pass pass = {module, duplicates, .shared = shared};
        split_buses(&pass);
        rtl_index(module);
        choose_floating_nets(&pass, floating);
        build_duplicates(&pass);
        JSON_EACH(pair, shared)
            drive(&pass, json_array_get(pair, 0), json_array_get(pair, 1));
        drive_outputs(&pass);
        rtl_index(module);
    }
    list_driven_ports(module, floating);
    return floating;
}
