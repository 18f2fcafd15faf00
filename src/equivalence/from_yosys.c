/* RTL comes as Yosys's word-level cells, which are made gates here in a small part of the time that
 * Yosys would take. */
#include "base/str.h"
#include "design/rtl_module.h"
#include "equivalence/instance.h"
#include "equivalence/operators.h"
#include "equivalence/readers.h"
#include "equivalence/yosys_cell.h"

#define MAX_DEPTH 256
#define MAX_NET_NUMBER (1 << 28)

/* One instance of a module. */
struct scope {
    struct circuit *circuit;
    const struct yosys_design *design;
    const struct library *library;
    const char *prefix;
    int depth;
    struct lits nets; /* by Yosys's number; LIT_NONE until it is met */
};

struct scoped_cell {
    struct scope *scope;
    const json_t *cell;
};

static void add_module(struct scope *scope, const json_t *module);

static lit *net_slot(struct scope *scope, const json_t *bit)
{
    json_int_t number = json_is_integer(bit) ? json_integer_value(bit) : -1;
    if (number < 0 || number > MAX_NET_NUMBER)
        return NULL;
    while (scope->nets.count <= (size_t)number)
        VECTOR_ADD(scope->nets, LIT_NONE); /* NOLINT(clang-analyzer-core.NullDereference) */
    return &scope->nets.items[number];
}

static lit constant(struct scope *scope, char digit)
{
    return digit == '0' ? LIT_FALSE : digit == '1' ? LIT_TRUE : circuit_undefined(scope->circuit);
}

static lit net_of(struct scope *scope, const json_t *bit)
{
    lit *slot = net_slot(scope, bit);
    if (!slot)
        return constant(scope, *(json_string_value(bit) ?: "x"));
    if (*slot == LIT_NONE)
        *slot = circuit_net(scope->circuit);
    return *slot;
}

static struct lits read_word(struct scope *scope, const json_t *bits)
{
    struct lits word = {0};
    JSON_EACH(bit, bits)
        VECTOR_ADD(word, net_of(scope, bit));
    return word;
}

static void drive(struct scope *scope, const json_t *bit, lit value, lit enable)
{
    if (json_is_integer(bit))
        circuit_drive(scope->circuit, net_of(scope, bit), value, enable);
}

static void drive_word(struct scope *scope, const json_t *bits, const struct lits *word)
{
    JSON_EACH(bit, bits)
        if (bit_index < word->count)
            drive(scope, bit, word->items[bit_index], LIT_TRUE);
}

static bool add_operator(struct scope *scope, const json_t *cell, const char *type)
{
    CLEANUP(operation_free) struct operation op = {scope->circuit->aig, type};
    static const char *const pins[] = {"A", "B", "C", "S", "CI", "BI"};
    struct lits *inputs[] = {&op.a, &op.b, &op.c, &op.s, &op.carry_in, &op.invert_b};
    for (size_t i = 0; i < COUNT(pins); i++)
        *inputs[i] = read_word(scope, yosys_pin(cell, pins[i]));
    op.a_signed = yosys_flag(cell, "A_SIGNED");
    op.b_signed = yosys_flag(cell, "B_SIGNED");
    op.width = json_array_size(yosys_pin(cell, "Y"));
    op.undefined = circuit_undefined(scope->circuit);
    if (!operation_build(&op))
        return false;
    drive_word(scope, yosys_pin(cell, "Y"), &op.y);
    drive_word(scope, yosys_pin(cell, "X"), &op.x);
    drive_word(scope, yosys_pin(cell, "CO"), &op.carries);
    return true;
}

/* Whether a control pin is at its active level, or `otherwise` if the cell has no such pin. */
static lit is_active(struct scope *scope, const json_t *cell, const char *pin, size_t bit,
                     lit otherwise)
{
    const json_t *bits = yosys_pin(cell, pin);
    if (!bits)
        return otherwise;
    AUTO_FREE char *polarity = xasprintf("%s_POLARITY", pin);
    return net_of(scope, json_array_get(bits, json_array_size(bits) > 1 ? bit : 0)) ^
           !yosys_flag(cell, polarity);
}

static lit add_reg(struct scope *scope, const json_t *cell, const char *type, size_t bit)
{
    struct aig *aig = scope->circuit->aig;
    struct reg reg = {!yosys_pin(cell, "CLK"), aig_variable(aig)};
    lit data = yosys_pin(cell, "D") ? net_of(scope, json_array_get(yosys_pin(cell, "D"), bit)) : 0;
    lit enable = is_active(scope, cell, "EN", bit, !reg.is_latch);
    lit reset = is_active(scope, cell, "SRST", bit, LIT_FALSE);
    if (str_eq(type, "$sdffce"))
        reset = aig_and(aig, reset, enable);
    if (!reg.is_latch)
        data = aig_mux(aig, enable, data, reg.state);
    reg.functions[REG_CLOCK] = is_active(scope, cell, "CLK", bit, enable);
    reg.functions[REG_DATA] =
        aig_mux(aig, reset, constant(scope, yosys_parameter_bit(cell, "SRST_VALUE", bit)), data);
    if (yosys_pin(cell, "CLR")) {
        lit clear = is_active(scope, cell, "CLR", bit, LIT_FALSE);
        reg.functions[REG_FORCE] =
            aig_or(aig, clear, is_active(scope, cell, "SET", bit, LIT_FALSE));
        reg.functions[REG_FORCED] = lit_not(clear);
    } else if (yosys_pin(cell, "AD")) {
        reg.functions[REG_FORCE] = is_active(scope, cell, "ALOAD", bit, LIT_FALSE);
        reg.functions[REG_FORCED] = net_of(scope, json_array_get(yosys_pin(cell, "AD"), bit));
    } else {
        reg.functions[REG_FORCE] = is_active(scope, cell, "ARST", bit, LIT_FALSE);
        reg.functions[REG_FORCED] = constant(scope, yosys_parameter_bit(cell, "ARST_VALUE", bit));
    }
    return circuit_add_reg(scope->circuit, reg);
}

static lit level_of(struct scope *scope, const json_t *cell, const char *pin, char polarity)
{
    return net_of(scope, json_array_get(yosys_pin(cell, pin), 0)) ^ (polarity == 'N');
}

/* A register of one bit, whose type spells its polarities and its reset value: $_DFF_PN0_. */
static lit add_plain_reg(struct scope *scope, const json_t *cell, const char *type)
{
    const char *letters = strchr(type + strlen("$_"), '_') + 1;
    struct reg reg = {str_starts(type, "$_DLATCH")};
    reg.functions[REG_CLOCK] = level_of(scope, cell, reg.is_latch ? "E" : "C", letters[0]);
    reg.functions[REG_DATA] = level_of(scope, cell, "D", 'P');
    if (strlen(letters) > 2 && yosys_pin(cell, "S")) {
        lit clear = level_of(scope, cell, "R", letters[2]);
        reg.functions[REG_FORCE] =
            aig_or(scope->circuit->aig, clear, level_of(scope, cell, "S", letters[1]));
        reg.functions[REG_FORCED] = lit_not(clear);
    } else if (strlen(letters) > 2) {
        reg.functions[REG_FORCE] = level_of(scope, cell, "R", letters[1]);
        reg.functions[REG_FORCED] = letters[2] == '1';
    }
    return circuit_add_reg(scope->circuit, reg);
}

/* Yosys makes a $ff of what a combinational block keeps where it assigns nothing. */
static lit add_delay(struct scope *scope, const json_t *cell, size_t bit)
{
    struct reg reg = {.is_delay = true};
    reg.functions[REG_DATA] = net_of(scope, json_array_get(yosys_pin(cell, "D"), bit));
    return circuit_add_reg(scope->circuit, reg);
}

static bool add_internal_cell(struct scope *scope, const json_t *cell, const char *type)
{
    const json_t *states = yosys_pin(cell, "Q");
    if (!states && rtl_type_in(cell, THREE_STATE_CELL " $tribuf ")) {
        lit enable =
            net_of(scope, json_array_get(yosys_pin(cell, "E") ?: yosys_pin(cell, "EN"), 0));
        JSON_EACH(bit, yosys_pin(cell, "Y"))
            drive(scope, bit, net_of(scope, json_array_get(yosys_pin(cell, "A"), bit_index)),
                  enable);
    } else if (!states) {
        return add_operator(scope, cell, type) ||
               rtl_type_in(cell, "$assert $assume $cover $live $fair $check $print $scopeinfo "
                                 "$specify2 $specify3 $specrule ");
    } else if (str_starts(type, "$_DFF_") || str_starts(type, "$_DFFSR_") ||
               str_starts(type, "$_DLATCH_")) {
        lit state = add_plain_reg(scope, cell, type);
        drive(scope, json_array_get(states, 0), state, LIT_TRUE);
    } else if (rtl_type_in(cell, "$ff ")) {
        JSON_EACH(bit, states)
            drive(scope, bit, add_delay(scope, cell, bit_index), LIT_TRUE);
    } else if (rtl_type_in(cell, "$dff $dffe $adff $adffe $sdff $sdffe $sdffce $aldff $aldffe "
                                 "$dffsr $dffsre $dlatch $adlatch $dlatchsr $sr ")) {
        JSON_EACH(bit, states)
            drive(scope, bit, add_reg(scope, cell, type, bit_index), LIT_TRUE);
    } else {
        return false;
    }
    return true;
}

static lit net_at_pin(const struct instance *instance, const struct pin *pin, int position)
{
    const struct scoped_cell *at = instance->context;
    const json_t *bit = json_array_get(yosys_pin(at->cell, pin->name), (size_t)position);
    return bit ? net_of(at->scope, bit) : LIT_NONE;
}

/* The number by which Verilog knows a bit of a wire or port. */
static int bit_number(const json_t *wire, size_t position)
{
    size_t width = json_array_size(json_get(wire, "bits"));
    return (int)(json_get_integer(wire, "offset", 0) +
                 (json_int_t)(json_get_integer(wire, "upto", 0) ? width - 1 - position : position));
}

/* For a port of the top, or of a black box that only the RTL declares. */
static void add_terminals(struct scope *scope, struct terminal terminal, const json_t *port,
                          const json_t *bits)
{
    const char *direction = json_get_text(port, "direction");
    terminal.width = (int)json_array_size(json_get(port, "bits"));
    terminal.is_bus = terminal.width > 1;
    terminal.is_given = !str_eq(direction, terminal.box ? "input" : "output");
    terminal.is_observed = !str_eq(direction, terminal.box ? "output" : "input");
    JSON_EACH(bit, bits) {
        terminal.position = (int)bit_index;
        terminal.bit = bit_number(port, bit_index);
        terminal.value = net_of(scope, bit);
        circuit_add_terminal(scope->circuit, terminal);
    }
}

/* Builds a module's body on the cell's inputs, and gives its outputs' bits, in the order of the
 * cell's pins. */
static struct lits add_body(struct scope *scope, const char *path, const json_t *cell,
                            const json_t *module)
{
    struct scope inner = *scope;
    inner.prefix = arena_printf(scope->circuit->arena, "%s.", path);
    inner.nets = (struct lits){0};
    inner.depth++;
    struct lits outputs = {0};
    JSON_EACH_PAIR(pin, bits, json_get(cell, "connections")) {
        const json_t *own = json_get(json_get(json_get(module, "ports"), pin), "bits");
        JSON_EACH(bit, bits)
            if (yosys_port_is(module, pin, "output"))
                VECTOR_ADD(outputs, net_of(&inner, json_array_get(own, bit_index)));
            else
                drive(&inner, json_array_get(own, bit_index), net_of(scope, bit), LIT_TRUE);
        if (!yosys_port_is(module, pin, "output") && !yosys_port_is(module, pin, "input"))
            circuit_give_up(scope->circuit, "has an inout pin on the module %s", path);
    }
    add_module(&inner, module);
    lits_free(&inner.nets);
    return outputs;
}

static void add_submodule(struct scope *scope, const char *path, const json_t *cell,
                          const json_t *module)
{
    const json_t *second = json_get(scope->design->adders, json_get_text(cell, "type"));
    CLEANUP(lits_free) struct lits outputs = add_body(scope, path, cell, module);
    CLEANUP(lits_free)
    struct lits by_adders = second ? add_body(scope, path, cell, second) : (struct lits){0};
    size_t next = 0;
    JSON_EACH_PAIR(pin, bits, json_get(cell, "connections"))
        JSON_EACH(bit, yosys_port_is(module, pin, "output") && next < outputs.count ? bits : NULL) {
            lit value = outputs.items[next];
            if (next < by_adders.count) {
                value = aig_variable(scope->circuit->aig);
                VECTOR_ADD(scope->circuit->sums,
                           {value, outputs.items[next], by_adders.items[next]});
            }
            drive(scope, bit, value, LIT_TRUE);
            next++;
        }
}

static bool add_cell(struct scope *scope, const char *name, const json_t *cell, const char *type)
{
    if (*type == '$' && !str_starts(type, "$paramod"))
        return add_internal_cell(scope, cell, type);
    const json_t *module = json_get(scope->design->modules, type);
    const struct cell *known = library_cell(scope->library, type);
    if (!module && !known)
        return false;
    const char *path = arena_printf(scope->circuit->arena, "%s%s", scope->prefix, name);
    if (known) {
        JSON_EACH_PAIR(pin, bits, json_get(cell, "connections"))
            if (!cell_pin(known, pin))
                return false;
        struct scoped_cell at = {scope, cell};
        instance_add(scope->circuit, &(struct instance){known, path, path, net_at_pin, &at});
    } else if (!json_get(json_get(module, "attributes"), "blackbox")) {
        if (scope->depth == MAX_DEPTH)
            return false;
        add_submodule(scope, path, cell, module);
    } else {
        JSON_EACH_PAIR(pin, port, json_get(module, "ports"))
            add_terminals(scope, (struct terminal){path, type, path, pin}, port,
                          yosys_pin(cell, pin));
    }
    /* A netlist's instances have no parameters to compare with. */
    return !json_object_size(json_get(cell, "parameters"));
}

static void add_labels(struct scope *scope, const char *name, const json_t *wire)
{
    const json_t *bits = json_get(wire, "bits"), *attributes = json_get(wire, "attributes");
    /* The word of a memory is the one named wire that has no place in the source. */
    bool is_variable = json_get(attributes, "hacoo_variable") ||
                       (str_ends(name, "]") && !json_get(attributes, "src"));
    JSON_EACH(bit, bits) {
        const lit *net = net_slot(scope, bit);
        if (net && *net != LIT_NONE)
            VECTOR_ADD(scope->circuit->labels,
                       {is_variable ? LABEL_VARIABLE : LABEL_WIRE, *net, scope->prefix, name,
                        json_array_size(bits) > 1, bit_number(wire, bit_index)});
    }
}

static void add_initial_value(struct scope *scope, const json_t *wire)
{
    const char *digits = json_get_text_or(json_get(wire, "attributes"), "init", "");
    for (size_t i = 0, count = strlen(digits); i < count; i++)
        if (digits[count - 1 - i] == '1')
            VECTOR_ADD(scope->circuit->starts_high,
                       net_of(scope, json_array_get(json_get(wire, "bits"), i)));
}

static void add_module(struct scope *scope, const json_t *module)
{
    JSON_EACH_PAIR(name, cell, json_get(module, "cells")) {
        const char *type = json_get_text_or(cell, "type", "");
        if (!scope->circuit->obstacle && !add_cell(scope, name, cell, type))
            circuit_give_up(scope->circuit, "has a cell that the prover has no model of: %s", type);
    }
    JSON_EACH_PAIR(name, wire, json_get(module, "netnames")) {
        add_initial_value(scope, wire);
        if (!json_get_integer(wire, "hide_name", 0))
            add_labels(scope, name, wire);
    }
}

void circuit_from_yosys(struct circuit *circuit, const struct yosys_design *design,
                        const struct library *library)
{
    struct scope scope = {circuit, design, library, ""};
    const json_t *top = json_get(design->modules, design->top);
    JSON_EACH_PAIR(name, port, json_get(top, "ports"))
        add_terminals(&scope, (struct terminal){.name = name}, port, json_get(port, "bits"));
    add_module(&scope, top);
    lits_free(&scope.nets);
    circuit_finish(circuit);
}
