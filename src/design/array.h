/* Arrays that grow at their end, and are released with free(). */
#pragma once

#include "base/mem.h"

/* Makes room for one more element, counts it, and gives it to be assigned. Room doubles when the
 * count reaches a power of two, so no capacity is kept. */
#define APPEND(array, count) \
    (*((array) = array_grown(array, (size_t)(count), sizeof(*(array))), &(array)[(count)++]))

static inline void *array_grown(void *array, size_t count, size_t size)
{
    return count & (count - 1) ? array : xrealloc(array, (count ? 2 * count : 1) * size);
}
