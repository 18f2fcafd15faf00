/* A mount can make read-only only what exists. So while a sandbox may write to a user's folder, an
 * empty placeholder stands for each setting that git or an agent client would run from there. */
#pragma once

#include "sandbox/spec.h"

#include <sys/stat.h>

/* Whether the mount is a user's folder that the sandbox may write. */
bool placeholders_needed(const struct sandbox_spec *spec, const struct mount *mount);
/* Whether a file holds just what the placeholder of its name does, and so has no effect. */
bool placeholders_match(int folder, const char *name, const struct stat *status);

/* Puts them in each mount that needs them. placeholders_release() takes the result. */
json_t *placeholders_hold(const struct sandbox_spec *spec);
/* Once the tree is gone. The last sandbox to leave a folder removes those that nobody has changed,
 * whoever made them. */
void placeholders_release(json_t *held);
