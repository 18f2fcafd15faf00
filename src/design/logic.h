/* Boolean functions, as Liberty writes them. They live in an arena, and none changes once made. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "design/arena.h"

/* The most names for which a function is tabulated. */
#define LOGIC_MAX_INPUTS 8

enum logic_op {
    LOGIC_ZERO,
    LOGIC_ONE,
    LOGIC_NAME,
    LOGIC_NOT,
    LOGIC_XOR,
    LOGIC_AND,
    LOGIC_OR
};

struct logic {
    enum logic_op op;
    const char *name;
    const struct logic *left, *right;
};

struct logic_inputs {
    const char *names[LOGIC_MAX_INPUTS];
    unsigned count;
};

/* A name or its negation. */
struct literal {
    const char *name;
    bool inverted;
};

const struct logic *logic_parse(struct arena *arena, const char *text, struct error *err);
/* With every operation in parentheses, so that no reader's precedence matters. */
void logic_write(struct buf *out, const struct logic *logic);

const struct logic *logic_name(struct arena *arena, const char *name);
const struct logic *logic_not(struct arena *arena, const struct logic *logic);
/* Where one side is NULL, the result is the other. */
const struct logic *logic_join(struct arena *arena, enum logic_op op, const struct logic *left,
                               const struct logic *right);
/* A copy in which each name is what `rename` makes of it. NULL gives NULL. */
const struct logic *logic_rename(struct arena *arena, const struct logic *logic,
                                 const char *(*rename)(const char *name, void *context),
                                 void *context);

/* Whether `test` holds for every name in the function, as it does for NULL. */
bool logic_all_names(const struct logic *logic, bool (*test)(const char *name, void *context),
                     void *context);
/* Adds the function's names to `inputs`. False when they are too many. */
bool logic_collect(const struct logic *logic, struct logic_inputs *inputs);
/* The value when input i is bit i of `row`. Any other name is 0. */
bool logic_value(const struct logic *logic, const struct logic_inputs *inputs, unsigned row);
/* The literal that the function equals, however it is written. Its name is NULL if there is none.
 */
struct literal logic_literal(const struct logic *logic);
