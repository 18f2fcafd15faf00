/* The syntax of Liberty: a tree of groups and attributes. design/library.h gives it meaning. */
#pragma once

#include "base/json.h"
#include "design/arena.h"

enum liberty_form {
    LIBERTY_SIMPLE,  /* name : value; */
    LIBERTY_COMPLEX, /* name (value, ...); */
    LIBERTY_GROUP,   /* name (value, ...) { ... } */
};

struct liberty {
    const char *name;
    const char **values; /* without their quotes; values[0] is "" when there are none */
    struct liberty *children, *next;
    const char *file;
    unsigned line, count;
    enum liberty_form form;
};

/* Loops over the children of `group` that are groups of that name. */
#define LIBERTY_EACH(child, group, name)                                               \
    for (const struct liberty *child = liberty_next((group)->children, name); (child); \
         (child) = liberty_next((child)->next, name))

/* Reads a file, which may be gzipped. The children of the result are its `library` groups, of which
 * there is at least one. The paths of the files that it includes are added to `included`. */
const struct liberty *liberty_read(struct arena *arena, const char *path, json_t *included,
                                   struct error *err);
/* The same for text, which may include no file. */
const struct liberty *liberty_parse(struct arena *arena, const char *name, const char *text,
                                    size_t length, struct error *err);

/* The first group of that name among `node` and those after it. */
const struct liberty *liberty_next(const struct liberty *node, const char *name);
/* The last attribute of that name, or NULL. `group` may be NULL. */
const struct liberty *liberty_find(const struct liberty *group, const char *name);
const char *liberty_text(const struct liberty *group, const char *name);
bool liberty_flag(const struct liberty *group, const char *name);

/* Sets an error that begins with the node's file and line. */
#define LIBERTY_FAIL(...) (liberty_error(__VA_ARGS__), false)
void liberty_error(const struct liberty *node, struct error *err, const char *format, ...)
    PRINTF(3, 4);

/* Writes a node back as text, without the groups inside it that `keep` turns down. */
void liberty_write(struct buf *out, const struct liberty *node,
                   bool (*keep)(const struct liberty *group));
