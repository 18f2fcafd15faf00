/* Random sums and products keep their values through the cut, as trees and as gates. */
#include "base/str.h"
#include "design/rtl_module.h"
#include "optimize/arithmetic.h"
#include "optimize/arithmetic_operators.h"

#include <setjmp.h>
#include <stdint.h>

#include <cmocka.h>

#define INPUTS 24
#define MAX_NETS 32768

static uint64_t state;

static unsigned below(unsigned limit)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(state >> 33) % limit;
}

static uint64_t get(const bool *nets, const json_t *bits, bool is_signed)
{
    uint64_t value = 0, bit = 0;
    for (size_t i = 0; i < 64; i++) {
        bit = i < json_array_size(bits) ? nets[operator_bit(json_array_get(bits, i))]
                                        : bit && is_signed;
        value |= bit << i;
    }
    return value;
}

static void set(bool *nets, const json_t *bits, uint64_t value)
{
    JSON_EACH(bit, bits)
        nets[operator_bit(bit)] = value >> bit_index & 1;
}

static void run_cell(bool *nets, const json_t *cell)
{
    const char *type = json_get_text(cell, "type");
    bool is_signed = json_get_integer(json_get(cell, "parameters"), "A_SIGNED", 0);
    uint64_t a = get(nets, rtl_pin(cell, "A"), is_signed),
             b = get(nets, rtl_pin(cell, "B"), is_signed);
    uint64_t sum = a + b + get(nets, rtl_pin(cell, "CI") ?: rtl_pin(cell, "C"), false);
    const struct {
        const char *type;
        uint64_t value;
    } results[] = {{"$_AND_", a & b}, {"$_ANDNOT_", a & ~b}, {"$_NOR_", ~(a | b)}, {"$_NOT_", ~a},
                   {"$fa", sum},      {"$alu", sum},         {"$add", sum},        {"$sub", a - b},
                   {"$neg", -a},      {"$mul", a * b}};
    size_t found = 0;
    while (!str_eq(results[found].type, type))
        assert_true(++found < COUNT(results));
    set(nets, rtl_pin(cell, "Y"), results[found].value);
    if (str_eq(type, "$fa"))
        set(nets, rtl_pin(cell, "X"), sum >> 1);
}

static const json_t *port(const json_t *module, const char *name)
{
    return json_get(json_get(json_get(module, "ports"), name), "bits");
}

static void copy(bool *to, const json_t *to_bits, const bool *from, const json_t *from_bits)
{
    assert_int_equal(json_array_size(to_bits), json_array_size(from_bits));
    JSON_EACH(bit, to_bits)
        to[operator_bit(bit)] = from[operator_bit(json_array_get(from_bits, bit_index))];
}

/* A module may feed itself, so the cells run until nothing changes. */
static void run_top(bool *nets, const json_t *top, const json_t *bodies)
{
    static bool before[MAX_NETS], inner[MAX_NETS] = {false, true};
    do {
        memcpy(before, nets, sizeof before);
        JSON_EACH_PAIR(name, cell, json_get(top, "cells")) {
            const json_t *body = json_get(bodies, json_get_text(cell, "type"));
            if (!body) {
                run_cell(nets, cell);
                continue;
            }
            copy(inner, port(body, "a"), nets, rtl_pin(cell, "a"));
            JSON_EACH_PAIR(inner_name, part, json_get(body, "cells"))
                run_cell(inner, part);
            copy(nets, rtl_pin(cell, "y"), inner, port(body, "y"));
        }
    } while (memcmp(before, nets, sizeof before) != 0);
}

static json_t *new_nets(json_t *all, unsigned count)
{
    json_t *bits = json_array();
    for (unsigned i = 0; i < count; i++) {
        json_array_append_new(bits, json_integer(2 + (json_int_t)json_array_size(all)));
        json_array_append(all, json_array_get(bits, i));
    }
    return bits;
}

/* A constant, or a word that may be shifted, cut short and extended. */
static json_t *random_operand(const json_t *words)
{
    json_t *bits = json_array();
    if (!below(6)) {
        for (unsigned count = 1 + below(9); count; count--)
            json_array_append_new(bits, json_string(below(3) ? "1" : "0"));
        return bits;
    }
    for (unsigned count = below(3) ? 0 : below(4); count; count--)
        json_array_append_new(bits, json_string("0"));
    unsigned count = (unsigned)json_array_size(words);
    json_array_extend(bits, json_array_get(words, below(2) ? count - 1 : below(count)));
    if (!below(5) && json_array_size(bits) > 1)
        json_array_remove(bits, below(2) ? 0 : json_array_size(bits) - 1);
    json_t *top = json_array_get(bits, json_array_size(bits) - 1);
    for (unsigned more = below(3), is_signed = below(2); more; more--)
        json_array_append_new(bits, is_signed ? json_incref(top) : json_string("0"));
    return bits;
}

static json_t *design_of(json_t *cells, json_t *outputs, json_t *nets)
{
    return json_make("{s{s{so s{s{ss so}} s{s{so}}}}}", "modules", "top", "cells", cells, "ports",
                     "y", "direction", "output", "bits", outputs, "netnames", "all", "bits", nets);
}

static void add_operator(json_t *cells, const char *type, bool is_signed, json_t *a, json_t *b,
                         json_t *y)
{
    AUTO_FREE char *name = xasprintf("%zu", json_object_size(cells));
    json_put(cells, name,
             json_make("{ss s{si} s{so so* sO}}", "type", type, "parameters", "A_SIGNED", is_signed,
                       "connections", "A", a, "B", b, "Y", y));
}

static json_t *random_design(void)
{
    static const char *const types[] = {"$add", "$add", "$add", "$sub", "$sub", "$mul", "$neg"};
    json_t *cells = json_object(), *outputs = json_array(), *nets = json_array();
    AUTO_JSON json_t *words = json_make("[oooo]", new_nets(nets, 1), new_nets(nets, 5),
                                        new_nets(nets, 8), new_nets(nets, INPUTS - 14));
    for (unsigned left = 1 + below(6); left; left--) {
        const char *type = types[below(COUNT(types))];
        bool is_signed = below(2);
        json_t *a = random_operand(words), *b = str_eq(type, "$neg") ? NULL : random_operand(words);
        json_t *y = new_nets(nets, 1 + below(22));
        add_operator(cells, type, is_signed, a, b, y);
        json_array_append_new(words, y);
        if (left == 1 || !below(3))
            json_array_extend(outputs, y);
    }
    return design_of(cells, outputs, nets);
}

static json_t *top_of(const json_t *design)
{
    return json_get(json_get(design, "modules"), "top");
}

/* Gives the modules as trees and as gates. */
static json_t *build(json_t *design, struct arithmetic_goal goal, double *depth)
{
    AUTO_JSON json_t *sums = arithmetic_cut(design);
    AUTO_BUF(trees);
    AUTO_BUF(gates);
    *depth = arithmetic_build(design, sums, goal, &trees, &gates);
    AUTO_JSON json_t *first = json_parse(trees.data, trees.length, NULL);
    AUTO_JSON json_t *second = json_parse(gates.data, gates.length, NULL);
    return json_make("[OOO]", json_get(first, "modules"), json_get(second, "modules"), sums);
}

static void every_form_has_the_operators_values(void **unused UNUSED)
{
    static bool expected[MAX_NETS] = {false, true}, found[MAX_NETS];
    for (unsigned seed = 0; seed < 400; seed++) {
        state = seed;
        AUTO_JSON json_t *original = random_design(), *design = json_deep_copy(original);
        double depth;
        struct arithmetic_goal goal = {.depth = below(50)};
        goal.keeps_full_adders = below(2);
        AUTO_JSON json_t *forms = build(design, goal, &depth);
        for (unsigned trial = 0; trial < 9; trial++) {
            /* Mostly 0, even, and mostly 1, so that carries run far and ranges are reached. */
            for (int i = 0; i < INPUTS; i++)
                expected[2 + i] = below(8) < 1 + trial % 3 * 3;
            run_top(expected, top_of(original), NULL);
            JSON_EACH(bodies, forms) {
                memcpy(found, expected, 2 + INPUTS);
                run_top(found, top_of(design), bodies);
                JSON_EACH(bit, port(top_of(design), "y"))
                    if (found[operator_bit(bit)] != expected[operator_bit(bit)])
                        fail_msg("seed %u, form %zu, output %zu", seed, bodies_index, bit_index);
            }
        }
    }
}

static size_t count_cells(const json_t *bodies, const char *type)
{
    size_t count = 0;
    JSON_EACH_PAIR(name, cell, json_get(json_get(bodies, "hacoo_sum_0"), "cells"))
        count += !type || str_eq(json_get_text(cell, "type"), type);
    return count;
}

static void a_shared_partial_sum_is_reduced_once_and_never_added_up(void **unused UNUSED)
{
    json_t *cells = json_object(), *outputs = json_array(), *nets = json_array();
    AUTO_JSON json_t *shared = new_nets(nets, 32);
    for (int operands = 1; operands < 5; operands++) {
        json_t *next = new_nets(nets, 32);
        add_operator(cells, "$add", false, shared, new_nets(nets, 32), next);
        shared = next;
    }
    for (int reader = 0; reader < 2; reader++) {
        AUTO_JSON json_t *result = new_nets(nets, 32);
        add_operator(cells, "$add", false, json_incref(shared), new_nets(nets, 32), result);
        json_array_extend(outputs, result);
    }
    AUTO_JSON json_t *design = design_of(cells, outputs, nets);
    double depth;
    AUTO_JSON json_t *forms = build(design, (struct arithmetic_goal){.depth = 1000}, &depth);
    assert_int_equal(count_cells(json_array_get(forms, 0), "$alu"), 2);
    assert_in_range(count_cells(json_array_get(forms, 0), "$fa"), 4 * 32, (3 + 2) * 32);
}

static void an_adder_grows_only_as_its_time_shrinks(void **unused UNUSED)
{
    size_t last_size = 0;
    for (int goal = 100; goal >= 20; goal /= 2) {
        json_t *cells = json_object(), *nets = json_array(), *result = new_nets(nets, 64);
        add_operator(cells, "$add", false, new_nets(nets, 64), new_nets(nets, 64), result);
        AUTO_JSON json_t *design = design_of(cells, result, nets);
        double depth;
        AUTO_JSON json_t *forms = build(design, (struct arithmetic_goal){.depth = goal}, &depth);
        size_t size = count_cells(json_array_get(forms, 1), NULL);
        assert_true(depth <= goal && size > last_size);
        last_size = size;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_has_the_operators_values),
        cmocka_unit_test(a_shared_partial_sum_is_reduced_once_and_never_added_up),
        cmocka_unit_test(an_adder_grows_only_as_its_time_shrinks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
