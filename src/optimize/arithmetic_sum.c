/* A partial sum with one reader is merged into that reader's tree. One with several is reduced to
 * carry-save form once, and they all take its rows. */
#include "optimize/arithmetic_sum.h"

static const json_t *port_bits(const json_t *module, const char *port)
{
    return json_get(json_get(json_get(module, "ports"), port), "bits");
}

/* The port `y` has whole results, in the order of the operators. */
static void find_adders(struct sum *sum, const json_t *outputs)
{
    for (int i = 0, at = 0; i < sum->operators.count; i++) {
        const struct operator_cell *cell = sum->operators.order[i];
        struct partial_sum *partial = &sum->partial_sums[i];
        if (operator_bit(json_array_get(outputs, (size_t)at)) != cell->result[0])
            continue;
        partial->adder = &sum->body.adders[sum->body.adder_count++];
        partial->first_output = at;
        partial->value.width = cell->width;
        partial->readers++;
        at += cell->width;
    }
}

static void find_widths(const struct sum *sum)
{
    for (int i = sum->operators.count - 1; i >= 0; i--) {
        const struct operator_cell *cell = sum->operators.order[i];
        for (int k = 0; k < cell->operand_count; k++) {
            if (!cell->operands[k].inner)
                continue;
            struct partial_sum *inner = &sum->partial_sums[cell->operands[k].inner->index];
            int width = sum->partial_sums[i].value.width - cell->operands[k].shift;
            inner->value.width = width > inner->value.width ? width : inner->value.width;
            inner->readers++;
        }
    }
}

struct sum sum_read(struct arena *arena, const char *name, const json_t *module)
{
    struct operators operators = operators_read(arena, json_get(module, "cells"));
    size_t inputs = json_array_size(port_bits(module, "a")), count = (size_t)operators.count;
    struct sum sum = {operators,
                      ARENA_NEW(arena, struct partial_sum, count),
                      {.name = name,
                       .input_count = (int)inputs,
                       .inputs = ARENA_NEW(arena, wire, inputs),
                       .adders = ARENA_NEW(arena, struct adder, count)}};
    find_adders(&sum, port_bits(module, "y"));
    find_widths(&sum);
    return sum;
}

void sum_clear(struct sum *sum)
{
    for (int i = 0; i < sum->operators.count; i++)
        summands_free(&sum->partial_sums[i].value);
    for (int i = 0; i < sum->body.input_count; i++)
        sum->body.inputs[i] = WIRE_ZERO;
}

int sum_input_at(const struct operand *operand, int position)
{
    bool is_input =
        !operand->inner && position < operand->length && operand->bits[position] > BIT_ONE;
    return is_input ? operand->bits[position] - 2 : -1;
}

static void add_operand(struct sum *sum, struct summands *to, const struct operand *operand,
                        bool is_negative)
{
    if (operand->inner) {
        struct partial_sum *inner = &sum->partial_sums[operand->inner->index];
        summands_add(to, &inner->value, operand->shift, is_negative);
        if (inner->readers == 1)
            summands_free(&inner->value);
        return;
    }
    for (int i = 0; i < operand->length; i++) {
        int input = sum_input_at(operand, i);
        wire signal = input < 0 ? operand->bits[i] : sum->body.inputs[input];
        bool is_sign = operand->is_signed && i == operand->length - 1;
        summands_append(to, (struct term){{signal, WIRE_ONE}, i, is_negative != is_sign});
    }
}

void sum_build(struct sum *sum, struct datapath *datapath, struct arena *arena, int index,
               bool spares_late)
{
    const struct operator_cell *cell = sum->operators.order[index];
    struct partial_sum *partial = &sum->partial_sums[index];
    if (cell->operation == OPERATION_MULTIPLY) {
        CLEANUP(summands_free) struct summands a = {.width = partial->value.width};
        CLEANUP(summands_free) struct summands b = {.width = partial->value.width};
        add_operand(sum, &a, &cell->operands[0], false);
        add_operand(sum, &b, &cell->operands[1], false);
        summands_add_product(&partial->value, &a, &b);
    } else {
        add_operand(sum, &partial->value, &cell->operands[0], cell->operation == OPERATION_NEGATE);
        if (cell->operand_count > 1)
            add_operand(sum, &partial->value, &cell->operands[1],
                        cell->operation == OPERATION_SUBTRACT);
    }
    if (partial->readers > 1)
        tree_reduce(datapath, &partial->value, spares_late);
    if (partial->adder)
        *partial->adder = tree_to_adder(datapath, arena, &partial->value, cell->width);
}
