/* The netlist takes an x as 0. A simulator carries it on, and where it decides an `if`, takes the
 * `else`, which can give an output a plain 0 or 1 that the netlist does not give.
 *
 * So the logic that an x can reach is built twice more: once for the value that a simulator has,
 * and once for whether that is x. The bits of both are the netlist's, at an offset. */
#include "base/str.h"
#include "design/rtl.h"
#include "design/rtl_module.h"

struct pass {
    struct rtl_module module;
    bool has_x;       /* the RTL writes one, so a constant x is not just Yosys's filler */
    bool *is_reached; /* by net */
    json_t *reached;  /* the cells, by name */
    json_t *held;     /* the vectors of bits made so far */
};

enum rail {
    NETLIST,
    SIMULATED,
    UNKNOWN
};

/* The functions that give a vector of bits leave it to the pass. */
static json_t *hold(struct pass *pass, json_t *bits)
{
    json_array_append_new(pass->held, bits);
    return bits;
}

static json_t *resize(struct pass *pass, const json_t *bits, size_t width, bool is_signed)
{
    json_t *sized = hold(pass, json_array());
    for (size_t i = 0, have = json_array_size(bits); i < width; i++)
        json_array_append_new(sized,
                              i < have || (is_signed && have)
                                  ? json_incref(json_array_get(bits, i < have ? i : have - 1))
                                  : json_string("0"));
    return sized;
}

static json_t *new_nets(struct pass *pass, size_t width)
{
    json_t *bits = hold(pass, json_array());
    while (width--)
        json_array_append_new(bits, rtl_new_net(&pass->module));
    return bits;
}

static json_t *bitwise(struct pass *pass, const char *type, json_t *a, json_t *b)
{
    json_t *y = new_nets(pass, json_array_size(a));
    rtl_add_operator(&pass->module, type, json_incref(a),
                     b ? json_incref(resize(pass, b, json_array_size(a), true)) : NULL,
                     json_incref(y));
    return y;
}

/* A second operand of one bit stands for each bit. */
#define AND(a, b) bitwise(pass, "$and", a, b)
#define OR(a, b) bitwise(pass, "$or", a, b)
#define XOR(a, b) bitwise(pass, "$xor", a, b)
#define NOT(a) bitwise(pass, "$not", a, NULL)

static json_t *any(struct pass *pass, json_t *bits)
{
    json_t *y = new_nets(pass, 1);
    rtl_add_operator(&pass->module, "$reduce_or", json_incref(bits), NULL, json_incref(y));
    return y;
}

static bool is_source(const struct pass *pass, const json_t *bit)
{
    const struct rtl_net *net = rtl_net_of(&pass->module, bit);
    return net ? !net->drivers && !net->is_external : pass->has_x && rtl_is_constant(bit, "xz");
}

static json_t *on_rail(struct pass *pass, const json_t *bits, enum rail rail)
{
    json_t *moved = hold(pass, json_array());
    JSON_EACH(bit, bits) {
        json_int_t net = json_integer_value(bit);
        json_array_append_new(moved,
                              json_is_integer(bit) && pass->is_reached[net]
                                  ? json_integer(net + rail * (json_int_t)pass->module.indexed)
                              : rail == UNKNOWN ? json_string(is_source(pass, bit) ? "1" : "0")
                                                : json_incref(bit));
    }
    return moved;
}

/* A simulator's value. Where a bit is `unknown`, it means nothing in `bits`. */
struct value {
    json_t *bits, *unknown;
};

static json_int_t parameter(const json_t *cell, const char *name)
{
    const json_t *value = json_get(json_get(cell, "parameters"), name);
    return json_is_string(value) ? strtoll(json_string_value(value), NULL, 2)
                                 : json_integer_value(value);
}

/* A `width` of 0 leaves it as it is. */
static struct value value_at(struct pass *pass, const json_t *cell, const char *pin, size_t width)
{
    const json_t *bits = rtl_pin(cell, pin);
    if (width)
        bits = resize(pass, bits, width, parameter(cell, "A_SIGNED"));
    return (struct value){on_rail(pass, bits, SIMULATED), on_rail(pass, bits, UNKNOWN)};
}

static struct value inverse(struct pass *pass, struct value a)
{
    return (struct value){NOT(a.bits), a.unknown};
}

static json_t *surely(struct pass *pass, struct value a)
{
    return AND(a.bits, NOT(a.unknown));
}

static struct value truth(struct pass *pass, struct value a)
{
    json_t *is_true = any(pass, surely(pass, a));
    return (struct value){is_true, AND(any(pass, a.unknown), NOT(is_true))};
}

static json_t *unknown_or(struct pass *pass, struct value a, struct value b)
{
    return AND(OR(a.unknown, b.unknown), NOT(OR(surely(pass, a), surely(pass, b))));
}

/* Adds a copy of the cell on the simulated rail. Gives it, so that its pins can be changed. */
static json_t *copy_cell(struct pass *pass, const json_t *cell)
{
    json_t *copy = json_deep_copy(cell);
    JSON_EACH_PAIR(pin, bits, json_get(cell, "connections"))
        json_object_set(json_get(copy, "connections"), pin, on_rail(pass, bits, SIMULATED));
    rtl_add_cell(&pass->module, copy);
    return copy;
}

static json_t *set_pin(json_t *cell, const char *pin, json_t *bits)
{
    json_object_set(json_get(cell, "connections"), pin, bits);
    return bits;
}

/* The cell's own work, done on whether its data are unknown. */
static json_t *carry(struct pass *pass, const json_t *cell, json_t *a, json_t *b, json_t *select)
{
    json_t *copy = copy_cell(pass, cell);
    set_pin(copy, "A", a);
    if (b)
        set_pin(copy, "B", b);
    if (select)
        set_pin(copy, "S", select);
    if (rtl_type_in(cell, "$shiftx "))
        json_put_text(copy, "type", "$shift");
    return set_pin(copy, "Y", new_nets(pass, json_array_size(rtl_pin(cell, "Y"))));
}

/* Of an operator's result. */
static json_t *unknown_bits(struct pass *pass, const json_t *cell, size_t width)
{
    bool is_bitwise = rtl_type_in(cell, "$not $pos $buf $and $or $xor $xnor $mux ");
    bool compares = rtl_type_in(cell, "$eq $ne ");
    size_t a_width = json_array_size(rtl_pin(cell, "A")),
           b_width = json_array_size(rtl_pin(cell, "B"));
    size_t operands = is_bitwise ? width : !compares ? 0 : a_width > b_width ? a_width : b_width;
    struct value a = value_at(pass, cell, "A", operands), b = value_at(pass, cell, "B", operands);
    if (rtl_type_in(cell, "$logic_and $logic_or ")) {
        a = truth(pass, a);
        b = truth(pass, b);
    }
    if (rtl_type_in(cell, "$or $logic_or "))
        return unknown_or(pass, a, b);
    if (rtl_type_in(cell, "$and $logic_and "))
        return unknown_or(pass, inverse(pass, a), inverse(pass, b));
    if (rtl_type_in(cell, "$mux ")) {
        json_t *differ = OR(XOR(a.bits, b.bits), OR(a.unknown, b.unknown));
        return OR(carry(pass, cell, a.unknown, b.unknown, NULL),
                  AND(differ, value_at(pass, cell, "S", 0).unknown));
    }
    if (rtl_type_in(cell, "$bmux "))
        return OR(carry(pass, cell, a.unknown, NULL, NULL),
                  any(pass, value_at(pass, cell, "S", 0).unknown));
    if (is_bitwise)
        return OR(a.unknown, b.unknown);
    if (compares)
        return truth(pass, (struct value){XOR(a.bits, b.bits), OR(a.unknown, b.unknown)}).unknown;
    if (rtl_type_in(cell, "$reduce_or $reduce_bool $logic_not $reduce_and "))
        return truth(pass, rtl_type_in(cell, "$reduce_and ") ? inverse(pass, a) : a).unknown;
    json_t *in_b = b_width ? any(pass, b.unknown) : resize(pass, NULL, 1, false);
    if (rtl_type_in(cell, "$shiftx "))
        return OR(NOT(carry(pass, cell, NOT(a.unknown), NULL, NULL)), in_b);
    if (rtl_type_in(cell, "$shl $shr $sshl $sshr $shift "))
        return OR(carry(pass, cell, a.unknown, NULL, NULL), in_b);
    if (rtl_type_in(cell, "$div $mod "))
        in_b = OR(in_b, NOT(any(pass, b.bits)));
    bool is_one_bit = rtl_type_in(cell, "$lt $le $gt $ge $reduce_xor $reduce_xnor ");
    return resize(pass, OR(any(pass, a.unknown), in_b), width, !is_one_bit);
}

/* Yosys names the multiplexers that it makes of statements and of writes to memory. */
static bool is_branch(const char *name, const json_t *cell)
{
    return rtl_type_in(cell, "$mux $pmux ") &&
           (strstr(name, "$procmux$") || strstr(name, "$wrmux"));
}

static void drive(struct pass *pass, const json_t *output, enum rail rail, json_t *bits)
{
    rtl_add_operator(&pass->module, "$pos", json_incref(bits), NULL,
                     json_incref(on_rail(pass, output, rail)));
}

static json_t *new_input(struct pass *pass, size_t width)
{
    json_t *bits = new_nets(pass, width);
    AUTO_FREE char *name = xasprintf("$anything%zu", pass->module.net_count);
    json_put(pass->module.ports, name, json_make("{ss sO}", "direction", "input", "bits", bits));
    return bits;
}

/* What a `case` or an === makes of an x is lost in elaboration, with `casex` and with a default
 * that only an x can reach. So its result may then be anything. */
static void build_decision(struct pass *pass, const json_t *cell)
{
    json_t *y = rtl_pin(cell, "Y"), *copy = copy_cell(pass, cell);
    json_t *bits = set_pin(copy, "Y", new_nets(pass, json_array_size(y)));
    struct value a = value_at(pass, cell, "A", 0), b = value_at(pass, cell, "B", 0);
    json_t *unknown = resize(pass, NULL, json_array_size(y), false), *is_lost;
    if (rtl_pin(cell, "S")) {
        struct value select = value_at(pass, cell, "S", 0);
        const struct rtl_net *net =
            rtl_net_of(&pass->module, json_array_get(rtl_pin(cell, "S"), 0));
        bool is_case = rtl_type_in(cell, "$pmux ") ||
                       (net && json_get(json_get(net->driver, "attributes"), "is_case_item"));
        unknown = carry(pass, cell, a.unknown, b.unknown, set_pin(copy, "S", surely(pass, select)));
        is_lost = is_case ? any(pass, select.unknown) : resize(pass, NULL, 1, false);
    } else {
        is_lost = OR(any(pass, a.unknown), any(pass, b.unknown));
    }
    drive(pass, y, SIMULATED,
          OR(AND(bits, NOT(is_lost)), AND(new_input(pass, json_array_size(y)), is_lost)));
    drive(pass, y, UNKNOWN, AND(unknown, NOT(is_lost)));
}

static void build_register(struct pass *pass, const json_t *cell)
{
    copy_cell(pass, cell);
    json_t *copy = copy_cell(pass, cell), *parameters = json_get(copy, "parameters");
    for (const char *const *pin = (const char *const[]){"D", "Q", "AD", NULL}; *pin; pin++)
        if (rtl_pin(cell, *pin))
            set_pin(copy, *pin, on_rail(pass, rtl_pin(cell, *pin), UNKNOWN));
    AUTO_FREE char *reset = xstrdup(json_get_text_or(parameters, "ARST_VALUE", ""));
    for (char *digit = reset; *digit; digit++)
        *digit = *digit == 'x' ? '1' : '0';
    if (*reset)
        json_put_text(parameters, "ARST_VALUE", reset);
}

static void build(struct pass *pass, const char *name, const json_t *cell)
{
    const json_t *y = rtl_pin(cell, "Y");
    if (rtl_pin(cell, "Q")) {
        build_register(pass, cell);
    } else if (is_branch(name, cell) || rtl_type_in(cell, "$eqx $nex $pmux ")) {
        build_decision(pass, cell);
    } else {
        copy_cell(pass, cell);
        drive(pass, y, UNKNOWN, unknown_bits(pass, cell, json_array_size(y)));
    }
}

/* A select past the end of a vector, or a division by what may be zero. */
static bool makes_x(const json_t *cell)
{
    size_t index_bits = json_array_size(rtl_pin(cell, "B"));
    if (rtl_type_in(cell, "$shiftx "))
        return index_bits > 30 || parameter(cell, "B_SIGNED") ||
               ((size_t)1 << index_bits) + json_array_size(rtl_pin(cell, "Y")) >
                   json_array_size(rtl_pin(cell, "A")) + 1;
    JSON_EACH(bit, rtl_pin(cell, "B"))
        if (rtl_is_constant(bit, "1"))
            return false;
    return rtl_type_in(cell, "$div $mod ");
}

/* Outside its statements, Yosys writes x only for what lies past the end of a vector. */
static bool reads_past_end(const json_t *cells)
{
    JSON_EACH_PAIR(name, cell, cells) {
        JSON_EACH_PAIR(pin, bits, is_branch(name, cell) ? NULL : json_get(cell, "connections"))
            JSON_EACH(bit, bits)
                if (rtl_is_constant(bit, "x"))
                    return true;
    }
    return false;
}

static void follow_x(struct pass *pass)
{
    AUTO_JSON json_t *readers = json_array(), *queue = json_array();
    for (size_t net = 0; net < pass->module.indexed; net++)
        json_array_append_new(readers, json_array());
    JSON_EACH_PAIR(name, cell, pass->module.cells) {
        AUTO_JSON json_t *key = json_string(name);
        bool is_start =
            makes_x(cell) ||
            (pass->has_x &&
             strchr(json_get_text_or(json_get(cell, "parameters"), "ARST_VALUE", ""), 'x'));
        JSON_EACH_PAIR(pin, bits, json_get(cell, "connections"))
            JSON_EACH(bit, rtl_pin_is(cell, pin, "input") ? bits : NULL) {
                is_start |= is_source(pass, bit);
                if (json_is_integer(bit))
                    json_array_append(json_array_get(readers, (size_t)json_integer_value(bit)),
                                      key);
            }
        if (is_start)
            json_array_append(queue, key);
    }
    JSON_EACH(key, queue) {
        json_t *cell = json_get(pass->module.cells, json_string_value(key));
        const json_t *output = rtl_pin(cell, "Y") ?: rtl_pin(cell, "Q");
        if (json_get(pass->reached, json_string_value(key)) || !output)
            continue;
        json_object_set(pass->reached, json_string_value(key), cell);
        JSON_EACH(bit, output) {
            pass->is_reached[json_integer_value(bit)] = true;
            json_array_extend(queue, json_array_get(readers, (size_t)json_integer_value(bit)));
        }
    }
}

/* The places of the statements that an x may decide. */
static json_t *list_suspects(struct pass *pass)
{
    json_t *places = json_array();
    JSON_EACH_PAIR(name, cell, pass->reached) {
        bool may_be_x = rtl_type_in(cell, "$eqx $nex ");
        JSON_EACH(bit, is_branch(name, cell) ? rtl_pin(cell, "S") : NULL)
            may_be_x |= json_is_integer(bit) ? pass->is_reached[json_integer_value(bit)]
                                             : is_source(pass, bit);
        if (may_be_x)
            json_array_append_new(
                places, json_string(json_get_text_or(json_get(cell, "attributes"), "src", "")));
    }
    return places;
}

/* The constant that the register's reset gives a bit, or that the outermost `if` before it does. */
static char reset_value(const struct pass *pass, const json_t *cell, size_t index)
{
    const char *reset = json_get_text_or(json_get(cell, "parameters"), "ARST_VALUE", "");
    if (strlen(reset) > index)
        return reset[strlen(reset) - 1 - index] == '1' ? '1' : '0';
    const json_t *next = json_array_get(rtl_pin(cell, "D"), index);
    const struct rtl_net *net = rtl_net_of(&pass->module, next);
    const json_t *mux = net && rtl_type_in(net->driver, "$mux ") ? net->driver : NULL;
    JSON_EACH(bit, rtl_pin(mux, "Y"))
        if (json_equal(bit, next) &&
            (rtl_is_constant(json_array_get(rtl_pin(mux, "A"), bit_index), "1") ||
             rtl_is_constant(json_array_get(rtl_pin(mux, "B"), bit_index), "1")))
            return '1';
    return '0';
}

/* Before its reset a design may be in a state that its author rightly left to x. */
static void start_in_reset(struct pass *pass)
{
    json_object_clear(pass->module.names);
    JSON_EACH_PAIR(name, cell, pass->module.cells) {
        const json_t *q = rtl_pin(cell, "Q");
        AUTO_BUF(start);
        for (size_t i = json_array_size(q); i--;)
            buf_putc(&start, reset_value(pass, cell, i));
        for (enum rail rail = NETLIST; q && rail <= SIMULATED; rail++) {
            AUTO_FREE char *wire = xasprintf("$start%d%s", rail, name);
            json_put(pass->module.names, wire,
                     json_make("{sO s{ss}}", "bits", on_rail(pass, q, rail), "attributes", "init",
                               buf_text(&start)));
        }
    }
}

static void compare_outputs(struct pass *pass)
{
    json_t *outputs = hold(pass, json_array());
    AUTO_JSON json_t *ports = json_copy(pass->module.ports);
    JSON_EACH_PAIR(name, port, ports) {
        if (str_eq(json_get_text(port, "direction"), "input"))
            continue;
        json_array_extend(outputs, json_get(port, "bits"));
        json_object_del(pass->module.ports, name);
    }
    struct value differences = {XOR(outputs, on_rail(pass, outputs, SIMULATED)),
                                on_rail(pass, outputs, UNKNOWN)};
    json_put(
        pass->module.ports, "$differs",
        json_make("{ss sO}", "direction", "output", "bits", any(pass, surely(pass, differences))));
}

json_t *rtl_compare_with_simulator(json_t *design, const char *top, bool has_x)
{
    json_t *modules = json_get(design, "modules"), *body = json_get(modules, top);
    AUTO_JSON json_t *reached = json_object(), *held = json_array();
    struct pass pass = {
        {modules, json_get(body, "ports"), json_get(body, "cells"), json_get(body, "netnames")},
        has_x,
        NULL,
        reached,
        held};
    pass.has_x |= reads_past_end(pass.module.cells);
    rtl_index(&pass.module);
    AUTO_FREE bool *is_reached = pass.is_reached = xcalloc(pass.module.indexed + 1, sizeof(bool));
    follow_x(&pass);
    json_t *suspects = list_suspects(&pass);
    if (json_array_size(suspects)) {
        pass.module.net_count *= UNKNOWN + 1;
        start_in_reset(&pass);
        JSON_EACH_PAIR(name, cell, reached)
            build(&pass, name, cell);
        compare_outputs(&pass);
    }
    free(pass.module.nets);
    return suspects;
}
