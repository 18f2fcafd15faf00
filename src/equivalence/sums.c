/* Each result is written twice as a polynomial in the module's inputs. For the operators that
 * follows from their meaning, as long as no inner result overflows. For the adders it is found
 * backwards from the final one: a full adder's sum is a + b + c - 2 * carry, which cancels its
 * carry, and so all is linear down to the gates that make the partial products. */
#include "equivalence/sums.h"

#include "base/str.h"
#include "design/rtl_module.h"
#include "equivalence/polynomial.h"
#include "equivalence/yosys_cell.h"

#define MAX_WIDTH 512
#define MAX_NETS (1 << 22)
#define MAX_DEPTH 2000
/* Operators that share operands could otherwise be expanded an exponential number of times. */
#define MAX_EXPANSIONS 100000

/* The numbers of Yosys's nets start at 2, which leaves these for the constants. */
enum {
    ZERO,
    ONE
};

struct net {
    const json_t *driver;
    uint32_t input;  /* its variable, if it is a bit of `a` */
    size_t position; /* in the driver's pin */
    size_t readers;  /* among the cells that are still to be rewritten */
    struct number weight;
};

struct body {
    VECTOR(struct net) nets;
    const json_t *outputs;
    size_t expansions;
};

/* The least and the greatest that a value can be. */
struct range {
    struct number low, high;
};

static void body_free(struct body *body)
{
    free(body->nets.items);
}

static size_t number_of_net(const json_t *bit)
{
    return json_is_integer(bit) ? (size_t)json_integer_value(bit) : rtl_is_constant(bit, "1");
}

static struct net *net_at(const struct body *body, const json_t *bits, size_t position)
{
    return &body->nets.items[number_of_net(json_array_get(bits, position))];
}

static bool add_nets(struct body *body, const json_t *bits)
{
    JSON_EACH(bit, bits) {
        if (!rtl_is_constant(bit, "01") &&
            (json_integer_value(bit) <= ONE || json_integer_value(bit) > MAX_NETS))
            return false;
        while (body->nets.count <= number_of_net(bit) || body->nets.count <= ONE)
            VECTOR_ADD(body->nets, {0});
    }
    return json_is_array(bits);
}

static bool claim(struct body *body, const json_t *bits, struct net claimed)
{
    JSON_EACH(bit, bits) {
        struct net *net = net_at(body, bits, bit_index);
        if (!json_is_integer(bit) || net->driver || net->input)
            return false;
        *net = claimed;
        net->position = bit_index;
        net->input = claimed.driver ? 0 : (uint32_t)bit_index + 1;
    }
    return true;
}

static bool read_body(struct body *body, const json_t *module, const char *types)
{
    const json_t *ports = json_get(module, "ports"),
                 *inputs = json_get(json_get(ports, "a"), "bits");
    body->outputs = json_get(json_get(ports, "y"), "bits");
    if (json_object_size(ports) != 2 || !yosys_port_is(module, "a", "input") ||
        !yosys_port_is(module, "y", "output") || !add_nets(body, inputs) ||
        !add_nets(body, body->outputs) || !claim(body, inputs, (struct net){0}))
        return false;
    JSON_EACH_PAIR(name, cell, json_get(module, "cells")) {
        JSON_EACH_PAIR(pin, bits, json_get(cell, "connections"))
            if (!add_nets(body, bits) || json_array_size(bits) > MAX_WIDTH)
                return false;
        bool has_carry = rtl_type_in(cell, "$fa ");
        if (!rtl_type_in(cell, types) || !json_array_size(yosys_pin(cell, "Y")) ||
            !claim(body, yosys_pin(cell, "Y"), (struct net){cell}) ||
            (has_carry && !claim(body, yosys_pin(cell, "X"), (struct net){cell})))
            return false;
    }
    return true;
}

/* Adds `weight` times an input or a constant. */
static bool add_leaf(const struct body *body, const struct net *net, struct number weight,
                     struct polynomial *sum)
{
    if (net->input || net == &body->nets.items[ONE])
        polynomial_add(sum, weight, 0, net->input);
    return net->input || net <= &body->nets.items[ONE];
}

static bool add_operator(struct body *body, const json_t *cell, struct number factor,
                         struct polynomial *sum, struct range *range, int depth);

static bool is_signed(const json_t *cell)
{
    return yosys_flag(cell, "A_SIGNED") &&
           (yosys_flag(cell, "B_SIGNED") || !json_array_size(yosys_pin(cell, "B")));
}

/* A bit of an operand, once that is extended. */
static const struct net *operand_bit(const struct body *body, const json_t *cell,
                                     const json_t *bits, size_t position)
{
    size_t count = json_array_size(bits);
    return net_at(body, bits, position >= count && is_signed(cell) ? count - 1 : position);
}

/* Reading the top bit as a sign changes nothing modulo the width, and keeps the range small. */
static bool add_plain_operand(const struct body *body, const json_t *cell, const json_t *bits,
                              struct number factor, struct polynomial *sum, struct range *range)
{
    size_t width = json_array_size(yosys_pin(cell, "Y"));
    const struct net *one = &body->nets.items[ONE], *top = operand_bit(body, cell, bits, width - 1);
    bool is_constant = true;
    for (size_t i = 0; i < width; i++)
        is_constant &= operand_bit(body, cell, bits, i) <= one;
    bool has_sign = is_signed(cell) || is_constant ||
                    (width > 1 && top == operand_bit(body, cell, bits, width - 2));
    while (has_sign && width > 1 && top == operand_bit(body, cell, bits, width - 2))
        width--;
    *range = (struct range){0};
    for (size_t i = 0; i < width; i++) {
        const struct net *net = operand_bit(body, cell, bits, i);
        bool is_sign = has_sign && i == width - 1;
        struct number weight = is_sign ? number_negate(number_power(i)) : number_power(i);
        if (!add_leaf(body, net, number_multiply(weight, factor), sum))
            return false;
        if (net == one || (net->input && is_sign))
            range->low = number_add(range->low, weight);
        if (net == one || (net->input && !is_sign))
            range->high = number_add(range->high, weight);
    }
    return true;
}

/* Far from wrapping, so that a range that has wrapped can be told. */
static bool is_tame(struct range range)
{
    struct number bound = number_power(MAX_WIDTH + 8);
    return number_is_less(range.high, bound) && number_is_less(number_negate(bound), range.low);
}

static struct range wild_range(void)
{
    return (struct range){number_negate(number_power(MAX_WIDTH + 8)), number_power(MAX_WIDTH + 8)};
}

static size_t magnitude(struct range range)
{
    size_t bits = 0;
    while (bits < MAX_WIDTH + 8 && (!number_is_less(range.high, number_power(bits)) ||
                                    number_is_less(range.low, number_negate(number_power(bits)))))
        bits++;
    return bits;
}

static struct range multiply_ranges(struct range a, struct range b)
{
    if (magnitude(a) + magnitude(b) > MAX_WIDTH + 4)
        return wild_range();
    struct number first = number_multiply(a.low, b.low);
    struct range range = {first, first};
    for (int i = 1; i < 4; i++) {
        struct number corner = number_multiply(i & 1 ? a.high : a.low, i & 2 ? b.high : b.low);
        range.low = number_is_less(corner, range.low) ? corner : range.low;
        range.high = number_is_less(range.high, corner) ? corner : range.high;
    }
    return range;
}

/* An operand is plain, or zeros and then the low bits of another result. Unless those reach the
 * top, the result must fit them, as an unsigned number before zeros or a signed one before its
 * sign. */
static bool add_operand(struct body *body, const json_t *cell, const char *pin,
                        struct number factor, struct polynomial *sum, struct range *range,
                        int depth)
{
    const json_t *bits = yosys_pin(cell, pin);
    const struct net *zero = &body->nets.items[ZERO];
    size_t width = json_array_size(yosys_pin(cell, "Y")), shift = 0, taken = 0;
    while (shift < width && operand_bit(body, cell, bits, shift) == zero)
        shift++;
    const json_t *inner = shift < width ? operand_bit(body, cell, bits, shift)->driver : NULL;
    if (!inner)
        return add_plain_operand(body, cell, bits, factor, sum, range);
    const struct net *last = NULL;
    for (; shift + taken < width; taken++) {
        const struct net *net = operand_bit(body, cell, bits, shift + taken);
        if (net->driver != inner || net->position != taken)
            break;
        last = net;
    }
    struct number scale = number_power(shift);
    if (!last || !add_operator(body, inner, number_multiply(scale, factor), sum, range, depth + 1))
        return false;
    struct range unscaled = *range;
    *range = multiply_ranges(unscaled, (struct range){scale, scale});
    if (shift + taken == width)
        return true;
    const struct net *fill = operand_bit(body, cell, bits, shift + taken);
    for (size_t i = shift + taken; i < width; i++)
        if (operand_bit(body, cell, bits, i) != fill)
            return false;
    struct number limit = number_power(fill == zero ? taken : taken - 1);
    return (fill == zero || fill == last) && number_is_less(unscaled.high, limit) &&
           !number_is_less(unscaled.low, fill == zero ? number_of(0) : number_negate(limit));
}

/* Adds `factor` times a polynomial that equals the cell's result modulo its width, and gives the
 * range of that polynomial. */
static bool add_operator(struct body *body, const json_t *cell, struct number factor,
                         struct polynomial *sum, struct range *range, int depth)
{
    struct range a, b = {0};
    bool negates = rtl_type_in(cell, "$neg "), subtracts = rtl_type_in(cell, "$sub ");
    if (depth > MAX_DEPTH || ++body->expansions > MAX_EXPANSIONS ||
        negates != !json_array_size(yosys_pin(cell, "B")))
        return false;
    if (rtl_type_in(cell, "$mul ")) {
        AUTO_POLYNOMIAL(left);
        AUTO_POLYNOMIAL(right);
        if (!add_operand(body, cell, "A", number_of(1), &left, &a, depth) ||
            !add_operand(body, cell, "B", number_of(1), &right, &b, depth))
            return false;
        *range = multiply_ranges(a, b);
        return polynomial_add_product(sum, factor, &left, &right);
    }
    if (!add_operand(body, cell, "A", negates ? number_negate(factor) : factor, sum, &a, depth) ||
        (!negates &&
         !add_operand(body, cell, "B", subtracts ? number_negate(factor) : factor, sum, &b, depth)))
        return false;
    bool are_tame = is_tame(a) && is_tame(b);
    struct range *negated = negates ? &a : subtracts ? &b : NULL;
    if (negated)
        *negated = (struct range){number_negate(negated->high), number_negate(negated->low)};
    *range = are_tame ? (struct range){number_add(a.low, b.low), number_add(a.high, b.high)}
                      : wild_range();
    return true;
}

static const char *const gate_inputs[] = {"A", "B", "C"};

static void add_weight(struct net *net, struct number weight)
{
    net->weight = number_add(net->weight, weight);
}

/* Moves the weight of a gate's outputs to its inputs. A carry must weigh twice as much as its sum.
 */
static bool rewrite_gate(struct body *body, const json_t *cell, size_t width,
                         struct polynomial *sum)
{
    struct net *output = net_at(body, yosys_pin(cell, "Y"), 0), *inputs[COUNT(gate_inputs)];
    struct number weight = output->weight;
    for (size_t i = 0; i < COUNT(gate_inputs); i++)
        inputs[i] = net_at(body, yosys_pin(cell, gate_inputs[i]), 0);
    if (json_array_size(yosys_pin(cell, "Y")) != 1 || json_array_size(yosys_pin(cell, "X")) > 1)
        return false;
    if (rtl_type_in(cell, "$_NOT_ ") && !yosys_pin(cell, "B")) {
        add_weight(&body->nets.items[ONE], weight);
        add_weight(inputs[0], number_negate(weight));
        return true;
    }
    if (rtl_type_in(cell, "$_AND_ ")) {
        polynomial_add(sum, weight, inputs[0]->input, inputs[1]->input);
        return inputs[0]->input && inputs[1]->input;
    }
    for (size_t i = 0; i < COUNT(gate_inputs); i++)
        add_weight(inputs[i], weight);
    struct number carry = json_array_size(yosys_pin(cell, "X"))
                              ? net_at(body, yosys_pin(cell, "X"), 0)->weight
                              : number_of(0);
    return rtl_type_in(cell, "$fa ") &&
           number_vanishes(number_add(carry, number_negate(number_add(weight, weight))), width);
}

/* Counts, for each gate that the net depends on, the reads of its outputs. They are kept on its Y.
 */
static void count_readers(struct body *body, struct net *root)
{
    VECTOR(const struct net *) pending = {0};
    VECTOR_ADD(pending, root);
    while (pending.count) {
        const json_t *cell = pending.items[--pending.count]->driver;
        if (!cell || net_at(body, yosys_pin(cell, "Y"), 0)->readers++)
            continue;
        for (size_t i = 0; i < COUNT(gate_inputs); i++)
            VECTOR_ADD(pending, net_at(body, yosys_pin(cell, gate_inputs[i]), 0));
    }
    free(pending.items);
}

/* Adds a polynomial that equals the final adder's result modulo `width`. A gate is rewritten once
 * all that read it have been, so one in a loop never is. */
static bool add_adders(struct body *body, const json_t *adder, size_t width, struct polynomial *sum)
{
    VECTOR(struct net *) read = {0};
    VECTOR_EACH(net, body->nets)
        net->weight = number_of(0), net->readers = 0;
    for (size_t i = 0; i <= 2 * width; i++) {
        const char *pin = i == 2 * width ? "CI" : gate_inputs[i % 2];
        size_t position = i / 2 % width;
        VECTOR_ADD(read, net_at(body, yosys_pin(adder, pin), position));
        add_weight(read.items[i], number_power(position));
        count_readers(body, read.items[i]);
    }
    bool is_linear = true;
    while (read.count && is_linear) {
        const json_t *cell = read.items[--read.count]->driver;
        if (!cell || --net_at(body, yosys_pin(cell, "Y"), 0)->readers)
            continue;
        is_linear = rewrite_gate(body, cell, width, sum);
        for (size_t i = 0; i < COUNT(gate_inputs); i++)
            VECTOR_ADD(read, net_at(body, yosys_pin(cell, gate_inputs[i]), 0));
    }
    free(read.items);
    VECTOR_EACH(net, body->nets)
        if (net->readers || (!net->driver && !number_vanishes(net->weight, width) &&
                             !add_leaf(body, net, net->weight, sum)))
            return false;
    return is_linear;
}

static bool is_same_result(struct body *operators, const json_t *operator, struct body * adders,
                           const json_t *adder)
{
    size_t width = json_array_size(yosys_pin(adder, "Y"));
    AUTO_POLYNOMIAL(difference);
    struct range range;
    operators->expansions = 0;
    return rtl_type_in(adder, "$alu ") && !yosys_flag(adder, "A_SIGNED") &&
           net_at(adders, yosys_pin(adder, "BI"), 0) == &adders->nets.items[ZERO] &&
           width <= json_array_size(yosys_pin(operator, "Y")) &&
           add_operator(operators, operator, number_of(-1), &difference, &range, 0) &&
           add_adders(adders, adder, width, &difference) && polynomial_vanishes(&difference, width);
}

bool sum_is_equal(const json_t *operators, const json_t *adders)
{
    CLEANUP(body_free) struct body words = {0};
    CLEANUP(body_free) struct body gates = {0};
    if (!read_body(&words, operators, "$add $sub $neg $mul ") ||
        !read_body(&gates, adders, "$_AND_ $_NOT_ $fa $alu ") ||
        json_array_size(words.outputs) != json_array_size(gates.outputs))
        return false;
    const json_t *checked[2] = {NULL, NULL};
    JSON_EACH(bit, words.outputs) {
        const struct net *word = net_at(&words, words.outputs, bit_index);
        const struct net *gate = net_at(&gates, gates.outputs, bit_index);
        if (!word->driver || !gate->driver || word->position != gate->position)
            return false;
        if ((word->driver != checked[0] || gate->driver != checked[1]) &&
            !is_same_result(&words, word->driver, &gates, gate->driver))
            return false;
        checked[0] = word->driver;
        checked[1] = gate->driver;
    }
    return true;
}
