/* Open addressing: one cache miss for a look-up, where a chained table takes several. */
#include "design/name_table.h"

#include <string.h>

static unsigned hash_of(const char *name, size_t length)
{
    unsigned hash = 2166136261U;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)name[i]) * 16777619U;
    return hash ^ hash >> 15;
}

static struct name_entry *slot_of(const struct name_table *table, const char *name, size_t length,
                                  unsigned hash)
{
    for (size_t at = hash;; at++) {
        struct name_entry *entry = &table->entries[at & (table->capacity - 1)];
        if (!entry->name || (entry->hash == hash && strncmp(entry->name, name, length) == 0 &&
                             !entry->name[length]))
            return entry;
    }
}

static void grow(struct name_table *table)
{
    size_t capacity = table->capacity ? 2 * table->capacity : 16;
    struct name_entry *entries = xcalloc(capacity, sizeof *entries);
    for (size_t i = 0; i < table->capacity; i++) {
        if (!table->entries[i].name)
            continue;
        size_t at = table->entries[i].hash & (capacity - 1);
        while (entries[at].name)
            at = (at + 1) & (capacity - 1);
        entries[at] = table->entries[i];
    }
    free(table->entries);
    *table = (struct name_table){entries, table->count, capacity};
}

struct name_entry *name_table_add(struct name_table *table, struct arena *arena, const char *name,
                                  size_t length)
{
    if (3 * table->count >= 2 * table->capacity)
        grow(table);
    unsigned hash = hash_of(name, length);
    struct name_entry *entry = slot_of(table, name, length, hash);
    if (!entry->name) {
        *entry = (struct name_entry){arena_text(arena, name, length), hash, -1};
        table->count++;
    }
    return entry;
}

int name_table_find(const struct name_table *table, const char *name)
{
    if (!table->count)
        return -1;
    size_t length = strlen(name);
    const struct name_entry *entry = slot_of(table, name, length, hash_of(name, length));
    return entry->name ? entry->value : -1;
}

void name_table_free(struct name_table *table)
{
    free(table->entries);
    *table = (struct name_table){0};
}
