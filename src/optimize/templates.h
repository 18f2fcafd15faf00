/* The ways to build each function of up to four signals from one, two or three of a library's
 * gates.
 */
#pragma once

#include "optimize/models.h"

#define TEMPLATE_LEAVES 4
#define TEMPLATE_GATES 3
/* A gate's input is 2 * LEAF, or one more for its complement, or this plus an earlier gate's place.
 */
#define TEMPLATE_INNER (2 * TEMPLATE_LEAVES)

struct template
{
    float area;
    uint8_t gate_count;
    uint8_t inverted; /* a bit for each leaf whose complement it reads */
    uint8_t inputs[TEMPLATE_GATES][TEMPLATE_LEAVES];
    const struct model *gates[TEMPLATE_GATES]; /* each the smallest of its family; the root last */
};

struct template_list {
    struct template *items;
    int count;
};

struct templates *templates_make(const struct models *models);
void templates_free(struct templates *templates);
/* The smallest templates for a truth table, smallest first. They last as long as `templates`. */
const struct template_list *templates_find(struct templates *templates, uint16_t function);
