#include "verify/logic/words.h"

#include "design/array.h"

void words_release(struct words *words)
{
    while (words->count)
        free(words->made[--words->count]);
    free(TAKE(words->made));
}

static bool is_full(const struct words *words)
{
    return words->circuit->gate_count > WORDS_MAX_GATES;
}

literal bit_and(struct words *words, literal a, literal b)
{
    return logic_add(words->circuit, (struct gate){GATE_AND, {a, b}});
}

literal bit_or(struct words *words, literal a, literal b)
{
    return bit_and(words, a ^ 1, b ^ 1) ^ 1;
}

literal bit_xor(struct words *words, literal a, literal b)
{
    return logic_add(words->circuit, (struct gate){GATE_XOR, {a, b}});
}

literal bit_mux(struct words *words, literal select, literal if_0, literal if_1)
{
    return logic_add(words->circuit, (struct gate){GATE_MUX, {if_0, if_1, select}});
}

literal bit_is_one(struct words *words, literal a)
{
    return words->circuit->two_state ? a
                                     : logic_add(words->circuit, (struct gate){GATE_IS_ONE, {a}});
}

struct word word_filled(struct words *words, size_t width, literal fill)
{
    struct word y = {xmalloc((width + 1) * sizeof *y.bits), width};
    APPEND(words->made, words->count) = y.bits;
    for (size_t i = 0; i <= width; i++) /* so that even an empty word has a bit 0 */
        y.bits[i] = fill;
    return y;
}

struct word word_part(struct word a, size_t index, size_t width)
{
    return (struct word){a.bits + index * width, width};
}

static literal sign_of(struct word a, bool is_signed)
{
    return is_signed && a.width ? a.bits[a.width - 1] : LITERAL_ZERO;
}

struct word word_resized(struct words *words, struct word a, size_t width, bool is_signed)
{
    struct word y = word_filled(words, width, sign_of(a, is_signed));
    for (size_t i = 0; i < width && i < a.width; i++)
        y.bits[i] = a.bits[i];
    return y;
}

struct word word_not(struct words *words, struct word a)
{
    return word_bitwise(words, bit_xor, a, word_filled(words, a.width, LITERAL_ONE));
}

struct word word_bitwise(struct words *words, bit_operator *apply, struct word a, struct word b)
{
    struct word y = word_filled(words, a.width, LITERAL_ZERO);
    for (size_t i = 0; i < y.width; i++)
        y.bits[i] = apply(words, a.bits[i], b.bits[i]);
    return y;
}

struct word word_mux(struct words *words, literal select, struct word if_0, struct word if_1)
{
    struct word y = word_filled(words, if_0.width, LITERAL_ZERO);
    for (size_t i = 0; i < y.width; i++)
        y.bits[i] = bit_mux(words, select, if_0.bits[i], if_1.bits[i]);
    return y;
}

/* A tree, so that a change of one bit wakes few gates. */
literal word_reduce(struct words *words, bit_operator *apply, struct word a, literal if_empty)
{
    if (a.width <= 1)
        return a.width ? a.bits[0] : if_empty;
    size_t half = a.width / 2;
    literal low = word_reduce(words, apply, (struct word){a.bits, half}, if_empty);
    return apply(words, low,
                 word_reduce(words, apply, (struct word){a.bits + half, a.width - half}, if_empty));
}

literal word_equals(struct words *words, struct word a, uint64_t number)
{
    struct word agrees = word_filled(words, a.width, LITERAL_ZERO);
    for (size_t i = 0; i < a.width; i++, number >>= 1)
        agrees.bits[i] = a.bits[i] ^ !(number & 1);
    return number ? LITERAL_ZERO : word_reduce(words, bit_and, agrees, LITERAL_ONE);
}

/* Adds `b` to `sum` in place, and gives the carry. */
static literal accumulate(struct words *words, struct word sum, struct word b, literal carry)
{
    for (size_t i = 0; i < sum.width; i++) {
        literal a = sum.bits[i], differ = bit_xor(words, a, b.bits[i]);
        sum.bits[i] = bit_xor(words, differ, carry);
        literal known = a <= LITERAL_ONE ? a : b.bits[i], other = a ^ b.bits[i] ^ known;
        carry = known <= LITERAL_ONE ? (known ? bit_or : bit_and)(words, other, carry)
                                     : bit_mux(words, differ, a, carry);
    }
    return carry;
}

struct word word_add(struct words *words, struct word a, struct word b, literal carry)
{
    struct word sum = word_resized(words, a, a.width, false);
    accumulate(words, sum, b, carry);
    return sum;
}

struct word word_negate_if(struct words *words, literal condition, struct word a)
{
    struct word flipped = word_bitwise(words, bit_xor, a, word_filled(words, a.width, condition));
    return word_add(words, flipped, word_filled(words, a.width, LITERAL_ZERO), condition);
}

literal word_less(struct words *words, struct word a, struct word b, bool is_signed)
{
    struct word difference =
        word_add(words, word_resized(words, a, a.width + 1, is_signed),
                 word_not(words, word_resized(words, b, a.width + 1, is_signed)), LITERAL_ONE);
    return difference.bits[a.width];
}

struct word word_multiply(struct words *words, struct word a, struct word b)
{
    struct word product = word_filled(words, a.width, LITERAL_ZERO);
    struct word row = word_filled(words, a.width, LITERAL_ZERO);
    for (size_t i = 0; i < a.width && !is_full(words); i++) {
        for (size_t k = 0; i + k < a.width; k++)
            row.bits[k] = bit_and(words, a.bits[k], b.bits[i]);
        accumulate(words, (struct word){product.bits + i, a.width - i}, row, LITERAL_ZERO);
    }
    return product;
}

struct word word_divide(struct words *words, struct word a, struct word b, bool is_signed,
                        bool gives_remainder)
{
    size_t width = a.width;
    literal a_sign = sign_of(a, is_signed), b_sign = sign_of(b, is_signed);
    struct word quotient = word_filled(words, width, LITERAL_ZERO);
    struct word rest = word_resized(words, word_negate_if(words, a_sign, a), 2 * width, false);
    struct word minus =
        word_not(words, word_resized(words, word_negate_if(words, b_sign, b), width + 1, false));
    struct word less = word_filled(words, width + 1, LITERAL_ZERO);
    for (size_t i = width; i-- && !is_full(words);) {
        for (size_t k = 0; k <= width; k++)
            less.bits[k] = rest.bits[i + k];
        quotient.bits[i] = accumulate(words, less, minus, LITERAL_ONE);
        for (size_t k = 0; i + k < width; k++)
            rest.bits[i + k] = bit_mux(words, quotient.bits[i], rest.bits[i + k], less.bits[k]);
    }
    struct word y = gives_remainder
                        ? word_negate_if(words, a_sign, word_part(rest, 0, width))
                        : word_negate_if(words, bit_xor(words, a_sign, b_sign), quotient);
    return word_mux(
        words, word_equals(words, b, 0), y,
        word_filled(words, width, words->circuit->two_state ? LITERAL_ZERO : LITERAL_X));
}

struct word word_power(struct words *words, struct word a, struct word exponent)
{
    struct word y = word_filled(words, a.width, LITERAL_ZERO);
    y.bits[0] = LITERAL_ONE;
    while (exponent.width && exponent.bits[exponent.width - 1] == LITERAL_ZERO)
        exponent.width--;
    for (size_t i = 0; i < exponent.width && !is_full(words); i++) {
        y = word_mux(words, exponent.bits[i], y, word_multiply(words, y, a));
        a = word_multiply(words, a, a);
    }
    return y;
}

struct word word_shift(struct words *words, struct word a, struct word distance, bool left,
                       literal fill)
{
    size_t stages = 0;
    while (stages < distance.width && (size_t)1 << stages < a.width)
        stages++;
    struct word beyond = {distance.bits + stages, distance.width - stages};
    /* The long steps come first, so that few gates are left if only the low bits are used. */
    while (stages-- && !is_full(words)) {
        size_t step = (size_t)1 << stages;
        struct word moved = word_filled(words, a.width, fill);
        for (size_t i = 0; i + step < a.width; i++)
            moved.bits[left ? i + step : i] = a.bits[left ? i : i + step];
        a = word_mux(words, distance.bits[stages], a, moved);
    }
    return word_mux(words, word_reduce(words, bit_or, beyond, LITERAL_ZERO), a,
                    word_filled(words, a.width, fill));
}
