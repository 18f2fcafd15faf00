/* The expressions of a flow: conditions, and `${...}` in values. They only compute data.
 *
 * There are names with `.member`, `[index]` and `.*` (a map's values), numbers, 'text', true,
 * false, null, [lists],
 * + - * /, comparisons, `in`, `not`, `and` and `or`. What is missing is null, and so is a
 * comparison or sum with it, so that an unknown value never satisfies a condition. */
#pragma once

#include "base/json.h"

/* Fails on bad syntax, and on a name that is not a key of `names`. */
json_t *expression_value(const char *text, const json_t *names, struct error *err);

/* Whether the value rests on a member that is missing or null, as a misspelt one is. */
bool expression_has_gap(const char *text, const json_t *names);

/* A copy of `value` with each `${...}` replaced. A string that is one reference and nothing else
 * takes its type. What a reference gives is not searched again, and `$${` is a plain `${`. */
json_t *expression_fill(json_t *value, const json_t *names, struct error *err);

/* All but null, false, 0 and what is empty. */
bool expression_is_true(const json_t *value);
