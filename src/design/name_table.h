/* A number for each name, for the millions of names of a netlist. A zeroed table is empty. */
#pragma once

#include "design/arena.h"

struct name_entry {
    const char *name;
    unsigned hash;
    int value;
};

struct name_table {
    struct name_entry *entries;
    size_t count, capacity;
};

#define AUTO_NAME_TABLE(name) CLEANUP(name_table_free) struct name_table name = {0}

/* The entry of a name, valid until the next is added. A new one has the value -1, and its name is a
 * copy in `arena`. */
struct name_entry *name_table_add(struct name_table *table, struct arena *arena, const char *name,
                                  size_t length);
/* The name's value, or -1. */
int name_table_find(const struct name_table *table, const char *name);
void name_table_free(struct name_table *table);
