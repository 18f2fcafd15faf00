#include "verify/logic/operators.h"

#include "base/str.h"

#include <sys/param.h>

/* A cell with its operands. Each function below gives a word with no bits for a type not its own.
 */
struct operation {
    const struct cell *cell;
    struct words *words;
    struct word a, b;
    size_t width; /* of the result */
    bool a_signed, both_signed;
};

static const struct word OTHER_TYPE;

static bool is(const struct operation *operation, const char *type)
{
    return str_eq(operation->cell->type, type);
}

static struct word one_bit(const struct operation *operation, literal value)
{
    return word_filled(operation->words, 1, value);
}

static struct word unary(const struct operation *op)
{
    struct words *words = op->words;
    struct word a = word_resized(words, op->a, op->width, op->a_signed);
    if (is(op, "$pos") || is(op, "$buf"))
        return a;
    if (is(op, "$not"))
        return word_not(words, a);
    if (is(op, "$neg"))
        return word_negate_if(words, LITERAL_ONE, a);
    if (is(op, "$reduce_and"))
        return one_bit(op, word_reduce(words, bit_and, op->a, LITERAL_ONE));
    if (is(op, "$reduce_or") || is(op, "$reduce_bool") || is(op, "$logic_not"))
        return one_bit(op, word_equals(words, op->a, 0) ^ !is(op, "$logic_not"));
    if (is(op, "$reduce_xor") || is(op, "$reduce_xnor"))
        return one_bit(op,
                       word_reduce(words, bit_xor, op->a, LITERAL_ZERO) ^ is(op, "$reduce_xnor"));
    return OTHER_TYPE;
}

static struct word binary(const struct operation *op)
{
    struct words *words = op->words;
    struct word a = word_resized(words, op->a, op->width, op->both_signed);
    struct word b = word_resized(words, op->b, op->width, op->both_signed);
    if (is(op, "$and") || is(op, "$or"))
        return word_bitwise(words, is(op, "$or") ? bit_or : bit_and, a, b);
    if (is(op, "$xor") || is(op, "$xnor"))
        return word_bitwise(words, bit_xor, a, is(op, "$xor") ? b : word_not(words, b));
    if (is(op, "$add"))
        return word_add(words, a, b, LITERAL_ZERO);
    if (is(op, "$sub"))
        return word_add(words, a, word_not(words, b), LITERAL_ONE);
    if (is(op, "$mul"))
        return word_multiply(words, a, b);
    if (is(op, "$pow"))
        return word_power(words, word_resized(words, op->a, op->width, op->a_signed), op->b);
    if (is(op, "$logic_and") || is(op, "$logic_or")) {
        literal left = word_equals(words, op->a, 0) ^ 1, right = word_equals(words, op->b, 0) ^ 1;
        return one_bit(op, (is(op, "$logic_or") ? bit_or : bit_and)(words, left, right));
    }
    return OTHER_TYPE;
}

/* As === sees it, but that x and z are alike. */
static literal bit_differs_exactly(struct words *words, literal a, literal b)
{
    literal ones = bit_xor(words, bit_is_one(words, a), bit_is_one(words, b));
    return bit_or(words, ones, bit_xor(words, bit_is_one(words, a ^ 1), bit_is_one(words, b ^ 1)));
}

/* Those for which every bit of both operands counts, however narrow the result is. */
static struct word wide(const struct operation *op)
{
    struct words *words = op->words;
    size_t width = MAX(op->width, MAX(op->a.width, op->b.width));
    struct word a = word_resized(words, op->a, width, op->both_signed);
    struct word b = word_resized(words, op->b, width, op->both_signed);
    if (is(op, "$eq") || is(op, "$ne") || is(op, "$eqx") || is(op, "$nex")) {
        bool is_exact = str_ends(op->cell->type, "x");
        struct word differ = word_bitwise(words, is_exact ? bit_differs_exactly : bit_xor, a, b);
        return one_bit(op, word_equals(words, differ, 0) ^ str_starts(op->cell->type, "$ne"));
    }
    if (is(op, "$lt") || is(op, "$ge"))
        return one_bit(op, word_less(words, a, b, op->both_signed) ^ is(op, "$ge"));
    if (is(op, "$gt") || is(op, "$le"))
        return one_bit(op, word_less(words, b, a, op->both_signed) ^ is(op, "$le"));
    if (is(op, "$div") || is(op, "$mod"))
        return word_divide(words, a, b, op->both_signed, is(op, "$mod"));
    return OTHER_TYPE;
}

static struct word shift(const struct operation *op)
{
    struct words *words = op->words;
    struct word a = word_resized(words, op->a, MAX(op->width, op->a.width), op->a_signed);
    literal fill = is(op, "$shiftx")                 ? cell_letter(words->circuit, 'x')
                   : is(op, "$sshr") && op->a_signed ? a.bits[a.width - 1]
                                                     : LITERAL_ZERO;
    if (is(op, "$shl") || is(op, "$sshl") || is(op, "$shr") || is(op, "$sshr"))
        return word_shift(words, a, op->b, str_ends(op->cell->type, "l"), fill);
    if (!is(op, "$shift") && !is(op, "$shiftx"))
        return OTHER_TYPE;
    for (size_t i = op->a.width; is(op, "$shiftx") && i < a.width; i++)
        a.bits[i] = fill;
    struct word right = word_shift(words, a, op->b, false, fill);
    if (!cell_number(op->cell, "B_SIGNED") || !op->b.width)
        return right;
    struct word left = word_shift(words, a, word_negate_if(words, LITERAL_ONE, op->b), true, fill);
    return word_mux(words, op->b.bits[op->b.width - 1], right, left);
}

/* The one of `count` values whose bit of `select` is 1, and in `*any` whether there is one. */
static struct word pick(struct words *words, const literal *select, struct word first, size_t count,
                        literal *any)
{
    if (count == 1) {
        *any = bit_is_one(words, *select);
        return first;
    }
    size_t half = count / 2;
    literal in_low, in_high;
    struct word low = pick(words, select, first, half, &in_low);
    struct word high =
        pick(words, select + half, word_part(first, half, first.width), count - half, &in_high);
    *any = bit_or(words, in_low, in_high);
    return word_mux(words, in_high, low, high);
}

static struct word choice(const struct operation *op)
{
    struct words *words = op->words;
    struct word select = cell_input(op->cell, is(op, "$tribuf") ? "EN" : "S"), a = op->a;
    if (is(op, "$tribuf"))
        return word_mux(words, select.bits[0],
                        word_filled(words, a.width, cell_letter(words->circuit, 'z')), a);
    /* An x in the condition of ?: blends both values, where `if` and `case` take it for false. */
    if (is(op, "$mux") && !strstr(op->cell->name, "$procmux"))
        return word_mux(words, select.bits[0], a, op->b);
    if ((is(op, "$mux") || is(op, "$pmux")) && select.width) {
        /* Yosys gives x to what a branch that is not taken would have computed, such as the address
         * of a write. A mutant that takes the branch must find the value there. */
        if (cell_is_undefined(op->cell, "B"))
            return a;
        literal any;
        struct word picked =
            pick(words, select.bits, word_part(op->b, 0, a.width), select.width, &any);
        return cell_is_undefined(op->cell, "A") ? picked : word_mux(words, any, a, picked);
    }
    if (is(op, "$bwmux")) {
        for (size_t i = 0; i < a.width; i++)
            a.bits[i] = bit_mux(words, select.bits[i], a.bits[i], op->b.bits[i]);
        return a;
    }
    if (!is(op, "$bmux") && !is(op, "$demux"))
        return OTHER_TYPE;
    for (size_t i = select.width; is(op, "$bmux") && i--;)
        a = word_mux(words, select.bits[i], word_part(a, 0, a.width / 2),
                     word_part(a, 1, a.width / 2));
    for (size_t i = 0; is(op, "$demux") && i < select.width; i++) {
        struct word both = word_filled(words, 2 * a.width, LITERAL_ZERO);
        for (size_t k = 0; k < a.width; k++) {
            both.bits[k] = bit_and(words, a.bits[k], select.bits[i] ^ 1);
            both.bits[a.width + k] = bit_and(words, a.bits[k], select.bits[i]);
        }
        a = both;
    }
    return a;
}

bool operators_add(const struct cell *cell)
{
    static struct word (*const families[])(const struct operation *) = {choice, unary, binary, wide,
                                                                        shift};
    bool a_signed = cell_number(cell, "A_SIGNED");
    struct operation operation = {
        .cell = cell,
        .words = cell->words,
        .a = cell_input(cell, "A"),
        .b = cell_input(cell, "B"),
        .width = cell_start(cell, "Y").width,
        .a_signed = a_signed,
        .both_signed = a_signed && cell_number(cell, "B_SIGNED"),
    };
    struct word result = OTHER_TYPE;
    for (size_t i = 0; i < COUNT(families) && !result.bits; i++)
        result = families[i](&operation);
    if (result.bits)
        cell_drive(cell, "Y", result);
    return result.bits;
}
