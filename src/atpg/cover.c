#include "atpg/cover.h"

#define MAX_ROWS (1U << LOGIC_MAX_INPUTS)

static bool is_uniform(const bool *table, unsigned rows, struct product product, bool value)
{
    for (unsigned row = 0; row < rows; row++)
        if (product_holds(product, row) && table[row] != value)
            return false;
    return true;
}

/* The largest product around a row in which the function does not change. */
static struct product widened(const bool *table, unsigned rows, unsigned row)
{
    struct product product = {(uint8_t)(rows - 1), (uint8_t)row};
    for (unsigned bit = 1; bit < rows; bit <<= 1) {
        struct product wider = {product.care & (uint8_t)~bit, product.value & (uint8_t)~bit};
        if (is_uniform(table, rows, wider, table[row]))
            product = wider;
    }
    return product;
}

struct cover cover_make(struct arena *arena, const struct logic *logic,
                        const struct logic_inputs *inputs)
{
    unsigned rows = 1U << inputs->count;
    bool table[MAX_ROWS], is_covered[MAX_ROWS] = {0};
    for (unsigned row = 0; row < rows; row++)
        table[row] = logic_value(logic, inputs, row);
    struct product *products[] = {ARENA_NEW(arena, struct product, rows),
                                  ARENA_NEW(arena, struct product, rows)};
    struct cover cover = {(int)inputs->count, {products[0], products[1]}};
    for (unsigned row = 0; row < rows; row++) {
        if (is_covered[row])
            continue;
        struct product product = widened(table, rows, row);
        products[table[row]][cover.counts[table[row]]++] = product;
        for (unsigned other = row; other < rows; other++)
            is_covered[other] |= product_holds(product, other);
    }
    return cover;
}

bool cover_value(const struct cover *cover, unsigned row)
{
    for (int i = 0; i < cover->counts[true]; i++)
        if (product_holds(cover->products[true][i], row))
            return true;
    return false;
}
