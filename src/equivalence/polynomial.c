#include "equivalence/polynomial.h"

struct number number_of(int value)
{
    struct number number = {{(uint32_t)value}};
    for (size_t i = 1; i < NUMBER_LIMBS && value < 0; i++)
        number.limbs[i] = UINT32_MAX;
    return number;
}

struct number number_power(size_t exponent)
{
    struct number number = {{0}};
    if (exponent < NUMBER_BITS)
        number.limbs[exponent / 32] = 1U << exponent % 32;
    return number;
}

struct number number_add(struct number a, struct number b)
{
    uint64_t carry = 0;
    for (size_t i = 0; i < NUMBER_LIMBS; i++, carry >>= 32) {
        carry += (uint64_t)a.limbs[i] + b.limbs[i];
        a.limbs[i] = (uint32_t)carry;
    }
    return a;
}

struct number number_negate(struct number a)
{
    for (size_t i = 0; i < NUMBER_LIMBS; i++)
        a.limbs[i] = ~a.limbs[i];
    return number_add(a, number_of(1));
}

struct number number_multiply(struct number a, struct number b)
{
    struct number product = {{0}};
    for (size_t i = 0; i < NUMBER_LIMBS; i++) {
        uint64_t carry = 0;
        for (size_t k = i; a.limbs[i] && k < NUMBER_LIMBS; k++, carry >>= 32) {
            carry += (uint64_t)a.limbs[i] * b.limbs[k - i] + product.limbs[k];
            product.limbs[k] = (uint32_t)carry;
        }
    }
    return product;
}

bool number_is_less(struct number a, struct number b)
{
    return number_add(a, number_negate(b)).limbs[NUMBER_LIMBS - 1] >> 31;
}

bool number_vanishes(struct number a, size_t width)
{
    for (size_t i = 0; i < NUMBER_LIMBS && 32 * i < width; i++)
        if (width - 32 * i < 32 ? a.limbs[i] << (32 - width % 32) : a.limbs[i])
            return false;
    return true;
}

void polynomial_add(struct polynomial *sum, struct number coefficient, uint32_t a, uint32_t b)
{
    uint32_t low = a < b ? a : b, high = a < b ? b : a;
    VECTOR_ADD(*sum, {low == high ? 0 : low, high, coefficient});
}

bool polynomial_add_product(struct polynomial *sum, struct number factor,
                            const struct polynomial *a, const struct polynomial *b)
{
    VECTOR_EACH(left, *a) {
        struct number scaled = number_multiply(left->coefficient, factor);
        VECTOR_EACH(right, *b) {
            if (left->low || right->low)
                return false;
            polynomial_add(sum, number_multiply(right->coefficient, scaled), left->high,
                           right->high);
        }
    }
    return true;
}

static int compare_terms(const void *first, const void *second)
{
    const struct term *a = first, *b = second;
    if (a->high != b->high)
        return a->high < b->high ? -1 : 1;
    return a->low < b->low ? -1 : a->low > b->low;
}

bool polynomial_vanishes(struct polynomial *polynomial, size_t width)
{
    if (!polynomial->count)
        return true;
    qsort(polynomial->items, polynomial->count, sizeof *polynomial->items, compare_terms);
    struct number sum = {{0}};
    VECTOR_EACH(term, *polynomial) {
        if (term > polynomial->items && compare_terms(term - 1, term) &&
            !number_vanishes(sum, width))
            return false;
        sum = number_add(sum, term->coefficient);
    }
    return number_vanishes(sum, width);
}

void polynomial_free(struct polynomial *polynomial)
{
    free(polynomial->items);
}
