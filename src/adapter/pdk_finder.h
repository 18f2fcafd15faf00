/* Makes the description of a kit that is being added. */
#pragma once

#include "adapter/pdk.h"

/* Whether every user's tools may see a path, which is free of links. */
typedef bool pdk_may_show_fn(const char *real, void *context, struct error *err);

/* Adds to `pdk` what is found at `path`, which the reader sees, once all its corners have been read
 * and synthesis could use it. `options` are api_pdk_add's. It blocks, and may run on a worker. */
bool pdk_find(json_t *pdk, const struct pdk_reader *reader, const char *path, const json_t *options,
              pdk_may_show_fn *may_show, void *context, struct error *err);
