/* The files that a flow's parameters name, and the folders that its tools must see for them. */
#pragma once

#include "runtime/caller.h"

/* `value` with each path in it resolved from `base`: one path, or lists and maps of them. Adds to
 * `inputs`. Fails if a file does not exist or is not the caller's to read. */
json_t *runs_inputs_add(json_t *inputs, const struct caller *caller, const char *base,
                        json_t *value, struct error *err);

/* The same for a Verilog file list, and for what it names as far as the caller may read that. Gives
 * {path, folder}, where `folder` is `base`. */
json_t *runs_inputs_add_list(json_t *inputs, const struct caller *caller, const char *base,
                             json_t *value, struct error *err);

/* Reads a plain file of at most `limit` bytes as the caller could. */
bool runs_inputs_read(const struct caller *caller, const char *real_path, size_t limit,
                      struct buf *out, struct error *err);
