/* The files that a flow's parameters name, and the folders that its tools must see for them. */
#pragma once

#include "server/caller.h"

/* `value` with each path in it resolved from `base`: one path, or lists and maps of them. Adds to
 * `inputs`. Fails if a file does not exist or is not the caller's to read. */
json_t *runs_inputs_add(json_t *inputs, const struct caller *caller, const char *base,
                        json_t *value, struct error *err);

/* The same for one Verilog file list. Gives {path, folder}, where `folder` is `base`. */
json_t *runs_inputs_add_list(json_t *inputs, const struct caller *caller, const char *base,
                             json_t *value, struct error *err);

/* Adds what such a list names, as far as the caller may read that. Each of its words costs several
 * looks at the disk, so this belongs on a worker. */
bool runs_inputs_add_listed(json_t *inputs, const struct caller *caller, const json_t *account,
                            const json_t *list, struct error *err);

/* Reads a plain file of at most `limit` bytes as the caller, who works as `account`, could. */
bool runs_inputs_read(const struct caller *caller, const json_t *account, const char *real_path,
                      size_t limit, struct buf *out, struct error *err);
