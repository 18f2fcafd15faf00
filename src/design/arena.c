#include "design/arena.h"

#include <string.h>

#define BLOCK_BYTES 65536

struct arena_block {
    struct arena_block *next;
    void *memory;
};

void arena_adopt(struct arena *arena, void *memory)
{
    struct arena_block *block = NEW(struct arena_block);
    *block = (struct arena_block){arena->blocks, memory};
    arena->blocks = block;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    size = (size + sizeof(double) - 1) / sizeof(double) * sizeof(double);
    if (size >= arena->left) {
        arena->left = size + BLOCK_BYTES;
        arena->room = xcalloc(1, arena->left);
        arena_adopt(arena, arena->room);
    }
    arena->room += size;
    arena->left -= size;
    return arena->room - size;
}

char *arena_text(struct arena *arena, const char *text, size_t length)
{
    return memcpy(arena_alloc(arena, length + 1), text, length);
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = xvasprintf(format, arguments);
    va_end(arguments);
    return arena_text(arena, text, strlen(text));
}

void arena_free(struct arena *arena)
{
    for (struct arena_block *block; (block = arena->blocks); free(block)) {
        arena->blocks = block->next;
        free(block->memory);
    }
    *arena = (struct arena){0};
}
