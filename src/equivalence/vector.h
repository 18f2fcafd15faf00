/* A growing array of any type. A zeroed one is empty, and free() releases its `items`. */
#pragma once

#include "design/array.h"

#define VECTOR(type)  \
    struct {          \
        type *items;  \
        size_t count; \
    }

/* Appends the value, which may be read from the vector itself. The items may move. */
#define VECTOR_ADD(vector, ...)                           \
    do {                                                  \
        __typeof__(*(vector).items) added_ = __VA_ARGS__; \
        APPEND((vector).items, (vector).count) = added_;  \
    } while (0)

/* Declares `item` as a pointer to each item in turn. */
#define VECTOR_EACH(item, vector)                            \
    for (__typeof__(*(vector).items) *item = (vector).items; \
         (item) && (item) < (vector).items + (vector).count; (item)++)
