/* Moves operators into modules of their own. They keep their types, parameters and operands, so a
 * prover that flattens the modules finds the RTL's own operators again. */
#include "optimize/arithmetic.h"

#include "design/rtl_module.h"
#include "optimize/arithmetic_operators.h"

/* A sum of operands this short has only one sensible structure. */
#define SHORT_OPERAND 3

struct cutter {
    struct rtl_module module;
    struct operators operators;
    int *leader, *next; /* by operator: towards the first of its group; the next, or 0 */
    bool *is_read;      /* by net, other than as a partial sum */
    int *input;         /* by net: its number in the module that is being made, or 0 */
};

static int leader_of(int *leader, int index)
{
    while (leader[index] != index)
        index = leader[index] = leader[leader[index]];
    return index;
}

static void find_groups(struct cutter *cutter, struct arena *arena)
{
    int count = cutter->operators.count;
    int *leader = cutter->leader = ARENA_NEW(arena, int, (size_t)count);
    int *last = ARENA_NEW(arena, int, (size_t)count);
    cutter->next = ARENA_NEW(arena, int, (size_t)count);
    for (int i = 0; i < count; i++) {
        const struct operator_cell *cell = cutter->operators.order[i];
        leader[i] = last[i] = i;
        for (int k = 0; k < cell->operand_count; k++) {
            if (!cell->operands[k].inner)
                continue;
            int a = leader_of(leader, i), b = leader_of(leader, cell->operands[k].inner->index);
            leader[a > b ? a : b] = a > b ? b : a;
        }
    }
    for (int i = 0; i < count; i++) {
        int first = leader_of(leader, i);
        if (first != i)
            last[first] = cutter->next[last[first]] = i;
    }
}

static bool is_partial_sum(const struct operator_cell *cell, int operand, size_t position)
{
    return cell->operands[operand].inner && position < (size_t)cell->width;
}

static void mark_read(struct cutter *cutter, const json_t *bits)
{
    JSON_EACH(bit, bits)
        cutter->is_read[operator_bit(bit)] = true;
}

static void find_readers(struct cutter *cutter)
{
    AUTO_JSON json_t *others = json_copy(cutter->module.cells);
    for (int i = 0; i < cutter->operators.count; i++) {
        const struct operator_cell *cell = cutter->operators.order[i];
        json_object_del(others, cell->name);
        for (int k = 0; k < cell->operand_count; k++)
            JSON_EACH(bit, rtl_pin(cell->cell, operator_pin(k)))
                cutter->is_read[operator_bit(bit)] |= !is_partial_sum(cell, k, bit_index);
    }
    JSON_EACH_PAIR(name, cell, others)
        JSON_EACH_PAIR(pin, bits, json_get(cell, "connections"))
            mark_read(cutter, bits);
    JSON_EACH_PAIR(name, port, cutter->module.ports)
        mark_read(cutter, json_get(port, "bits"));
    JSON_EACH_PAIR(name, wire, cutter->module.names)
        if (json_get(json_get(wire, "attributes"), "keep"))
            mark_read(cutter, json_get(wire, "bits"));
}

/* In the new module the inputs are numbered from 2, and the results lie above all of them. */
static json_t *inner_net(const struct cutter *cutter, int net)
{
    return json_integer((json_int_t)cutter->module.net_count + net);
}

static json_t *moved_operand(struct cutter *cutter, const struct operator_cell *cell, int operand,
                             json_t *inputs)
{
    json_t *bits = json_array();
    JSON_EACH(bit, rtl_pin(cell->cell, operator_pin(operand))) {
        int net = operator_bit(bit);
        if (net <= BIT_ONE) {
            json_array_append(bits, bit);
        } else if (is_partial_sum(cell, operand, bit_index)) {
            json_array_append_new(bits, inner_net(cutter, net));
        } else {
            if (!cutter->input[net]) {
                cutter->input[net] = 2 + (int)json_array_size(inputs);
                json_array_append(inputs, bit);
            }
            json_array_append_new(bits, json_integer(cutter->input[net]));
        }
    }
    return bits;
}

/* Gives the module, and puts its instance in the place of the operators. */
static json_t *cut_group(struct cutter *cutter, int first, const char *name)
{
    json_t *inputs = json_array(), *outputs = json_array(), *results = json_array();
    json_t *cells = json_object(), *numbers = json_array();
    int index = first;
    do {
        const struct operator_cell *cell = cutter->operators.order[index];
        json_t *pins = json_object(), *result = json_array();
        bool is_read = false;
        for (int k = 0; k < cell->operand_count; k++)
            json_put(pins, operator_pin(k), moved_operand(cutter, cell, k, inputs));
        for (int i = 0; i < cell->width; i++) {
            json_array_append_new(result, inner_net(cutter, cell->result[i]));
            is_read |= cutter->is_read[cell->result[i]];
        }
        if (is_read) {
            json_array_extend(outputs, rtl_pin(cell->cell, "Y"));
            json_array_extend(results, result);
        }
        json_put(pins, "Y", result);
        json_put(cell->cell, "connections", pins);
        json_object_set(cells, cell->name, cell->cell);
        json_object_del(cutter->module.cells, cell->name);
    } while ((index = cutter->next[index]));
    JSON_EACH(bit, inputs) {
        json_array_append_new(numbers, json_integer(cutter->input[operator_bit(bit)]));
        cutter->input[operator_bit(bit)] = 0;
    }
    AUTO_FREE char *instance = xasprintf("$%s", name);
    json_put(cutter->module.cells, instance,
             json_make("{ss s{so so}}", "type", name, "connections", "a", inputs, "y", outputs));
    return json_make("{s{s{ss so} s{ss so}} so}", "ports", "a", "direction", "input", "bits",
                     numbers, "y", "direction", "output", "bits", results, "cells", cells);
}

static bool is_worth_cutting(const struct cutter *cutter, int first)
{
    const struct operator_cell *cell = cutter->operators.order[first];
    return cutter->next[first] || cell->operation == OPERATION_MULTIPLY ||
           cell->operands[0].length > SHORT_OPERAND || cell->operands[1].length > SHORT_OPERAND;
}

static char *unused_name(const json_t *modules, const json_t *sums)
{
    for (size_t number = json_object_size(sums);; number++) {
        AUTO_FREE char *name = xasprintf("hacoo_sum_%zu", number);
        if (!json_get(modules, name) && !json_get(sums, name))
            return TAKE(name);
    }
}

static void cut_module(json_t *modules, const json_t *module, json_t *sums)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct cutter cutter = {.module = {.modules = modules,
                                       .ports = json_get(module, "ports"),
                                       .cells = json_get(module, "cells"),
                                       .names = json_get(module, "netnames"),
                                       .net_count = 2}};
    cutter.operators = operators_read(&arena, cutter.module.cells);
    if (!cutter.operators.count)
        return;
    rtl_index(&cutter.module);
    arena_adopt(&arena, cutter.module.nets);
    cutter.is_read = ARENA_NEW(&arena, bool, cutter.module.net_count);
    cutter.input = ARENA_NEW(&arena, int, cutter.module.net_count);
    find_groups(&cutter, &arena);
    find_readers(&cutter);
    for (int i = 0; i < cutter.operators.count; i++) {
        if (cutter.leader[i] != i || !is_worth_cutting(&cutter, i))
            continue;
        AUTO_FREE char *name = unused_name(modules, sums);
        json_put(sums, name, cut_group(&cutter, i, name));
    }
}

json_t *arithmetic_cut(json_t *design)
{
    json_t *modules = json_get(design, "modules"), *sums = json_object();
    JSON_EACH_PAIR(name, module, modules)
        cut_module(modules, module, sums);
    json_object_update(modules, sums);
    return sums;
}
