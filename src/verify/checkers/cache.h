/* What is costly to make and depends only on its inputs, such as a compiled design or a proof. It
 * is kept in hacoo's home under a hash of those inputs, so it serves later runs too. */
#pragma once

#include "base/json.h"
#include "sandbox/spec.h"

/* Where the thing of that `kind` and `key` is or would be, for the caller to free. */
char *cache_place(const char *kind, const char *key) NONNULL_RESULT;
/* The same for what a tool makes of `inputs`. The tool's version and arguments count too. */
char *cache_place_of_tool(const char *kind, const struct sandbox_spec *spec,
                          const char *inputs) NONNULL_RESULT;

/* Moves a folder to its place, unless another run has just done so. */
bool cache_keep(const char *folder, const char *place, struct error *err);

/* A value is NULL until it is saved. cache_save() takes over `value`. */
json_t *cache_load(const char *place);
bool cache_save(const char *place, json_t *value, struct error *err);
