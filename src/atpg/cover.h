/* A gate's function as two sums of products: of where it is 0, and of where it is 1. The one form
 * serves to simulate it, to write its clauses, and to tell which inputs decide its value. */
#pragma once

#include "design/logic.h"

#include <stdint.h>

/* Input i is in the product if bit i of `care` is set, and must then equal bit i of `value`. */
struct product {
    uint8_t care, value;
};

struct cover {
    int input_count;
    const struct product *products[2];
    int counts[2];
};

/* It lives in the arena. */
struct cover cover_make(struct arena *arena, const struct logic *logic,
                        const struct logic_inputs *inputs);

static inline bool product_holds(struct product product, unsigned row)
{
    return (row & product.care) == product.value;
}

/* The value when input i is bit i of `row`. */
bool cover_value(const struct cover *cover, unsigned row);

/* The values in 64 patterns at once. */
static inline uint64_t cover_simulate(const struct cover *cover, const uint64_t *inputs)
{
    bool side = cover->counts[true] <= cover->counts[false];
    uint64_t sum = 0;
    for (int i = 0; i < cover->counts[side]; i++) {
        struct product product = cover->products[side][i];
        uint64_t all = UINT64_MAX;
        for (unsigned left = product.care; left; left &= left - 1) {
            int input = __builtin_ctz(left);
            all &= inputs[input] ^ ((uint64_t)(product.value >> input & 1) - 1);
        }
        sum |= all;
    }
    return side ? sum : ~sum;
}
