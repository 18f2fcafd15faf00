/* Which file or folder each of a caller's mounts is: {path: identity}, with "" for one that is
 * missing or has become a link. Editors and version control replace them all the time. A kit
 * that hangs is left out. */
#pragma once

#include "sandbox/sandbox.h"

json_t *layout_of(const struct sandbox_spec *spec);
bool layout_lacks(const json_t *layout, const char *path);
/* Whether a sandbox that shows `shown` has all of `layout`. */
bool layout_covers(const json_t *shown, const json_t *layout);

/* sandbox_start() without the mounts that are missing. `*layout` is set to what it shows. */
struct sandbox *layout_start(const struct sandbox_spec *spec, const int streams[3], json_t **layout,
                             struct error *err);
/* Brings a sandbox that shows `layout` up to date, and that too. False if it cannot be done. */
bool layout_renew(struct sandbox *sandbox, const struct sandbox_spec *spec, json_t *layout);
