/* Memory for many small things that are all freed together. A zeroed arena is empty. */
#pragma once

#include "base/mem.h"

struct arena {
    struct arena_block *blocks;
    char *room;
    size_t left;
};

/* `count` zeroed objects of that type. */
#define ARENA_NEW(arena, type, count) ((type *)arena_alloc(arena, (count) * sizeof(type)))

void *arena_alloc(struct arena *arena, size_t size) NONNULL_RESULT;
char *arena_text(struct arena *arena, const char *text, size_t length) NONNULL_RESULT;
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF(2, 3) NONNULL_RESULT;
/* Makes the arena free `memory`, which came from malloc. */
void arena_adopt(struct arena *arena, void *memory);
void arena_free(struct arena *arena);
