/* Which file or folder each of a caller's mounts is: {path: identity}, with "" for one that is
 * missing or has become a link. Editors and version control replace them all the time. */
#pragma once

#include "sandbox/sandbox.h"

json_t *layout_of(const struct sandbox_spec *spec);
bool layout_lacks(const json_t *layout, const char *path);

/* sandbox_start() without the mounts that are missing. `*layout` is set to what it shows. */
struct sandbox *layout_start(const struct sandbox_spec *spec, const int streams[3], json_t **layout,
                             struct error *err);
/* Brings a sandbox that shows `layout` up to date, and that too. False if it cannot be done. */
bool layout_renew(struct sandbox *sandbox, const struct sandbox_spec *spec, json_t *layout);
