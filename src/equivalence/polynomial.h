/* Polynomials in variables that are 0 or 1, with coefficients modulo a power of two. Two of them
 * are the same function exactly when they have the same terms. */
#pragma once

#include "equivalence/vector.h"

#include <stdint.h>

#define NUMBER_BITS 576
#define NUMBER_LIMBS (NUMBER_BITS / 32)

/* An integer in two's complement, which wraps. */
struct number {
    uint32_t limbs[NUMBER_LIMBS];
};

struct number number_of(int value);
struct number number_power(size_t exponent); /* of two */
struct number number_add(struct number a, struct number b);
struct number number_negate(struct number a);
struct number number_multiply(struct number a, struct number b);
bool number_is_less(struct number a, struct number b);
/* Whether its lowest `width` bits are all 0. */
bool number_vanishes(struct number a, size_t width);

/* A coefficient times up to two variables. A variable is a positive number, and 0 is none. */
struct term {
    uint32_t low, high;
    struct number coefficient;
};

/* A sum of terms, in any order and with repeats. */
struct polynomial {
    struct term *items;
    size_t count;
};

#define AUTO_POLYNOMIAL(name) CLEANUP(polynomial_free) struct polynomial name = {0}
void polynomial_add(struct polynomial *sum, struct number coefficient, uint32_t a, uint32_t b);
/* Adds `factor` times the product. False if a term would have more than two variables. */
bool polynomial_add_product(struct polynomial *sum, struct number factor,
                            const struct polynomial *a, const struct polynomial *b);
/* Whether it is 0 modulo two to the `width`. This sorts it. */
bool polynomial_vanishes(struct polynomial *polynomial, size_t width);
void polynomial_free(struct polynomial *polynomial);
