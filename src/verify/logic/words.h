/* Operators on vectors, as gates. Operands have equal widths unless it is said otherwise. */
#pragma once

#include "verify/logic/logic.h"

/* Bit 0 is the least significant. */
struct word {
    literal *bits;
    size_t width;
};

/* It owns the bits of every word that it has made, until words_release(). */
struct words {
    struct logic *circuit;
    literal **made;
    size_t count;
};

/* Memory is bounded by refusing a circuit that has passed this. Operators stop growing it there. */
#define WORDS_MAX_GATES (1 << 24)

void words_release(struct words *words);

literal bit_and(struct words *words, literal a, literal b);
literal bit_or(struct words *words, literal a, literal b);
literal bit_xor(struct words *words, literal a, literal b);
literal bit_mux(struct words *words, literal select, literal if_0, literal if_1);
literal bit_is_one(struct words *words, literal a);

typedef literal bit_operator(struct words *words, literal a, literal b);

struct word word_filled(struct words *words, size_t width, literal fill);
struct word word_part(struct word a, size_t index, size_t width);
struct word word_resized(struct words *words, struct word a, size_t width, bool is_signed);
struct word word_not(struct words *words, struct word a);
struct word word_bitwise(struct words *words, bit_operator *apply, struct word a, struct word b);
struct word word_mux(struct words *words, literal select, struct word if_0, struct word if_1);
literal word_reduce(struct words *words, bit_operator *apply, struct word a, literal if_empty);
literal word_equals(struct words *words, struct word a, uint64_t number);

struct word word_add(struct words *words, struct word a, struct word b, literal carry);
struct word word_negate_if(struct words *words, literal condition, struct word a);
literal word_less(struct words *words, struct word a, struct word b, bool is_signed);
struct word word_multiply(struct words *words, struct word a, struct word b);
struct word word_divide(struct words *words, struct word a, struct word b, bool is_signed,
                        bool gives_remainder);

/* `exponent` and `distance` are unsigned, and of any width. */
struct word word_power(struct words *words, struct word a, struct word exponent);
struct word word_shift(struct words *words, struct word a, struct word distance, bool left,
                       literal fill);
