/* A mount can make read-only only what exists. So while a sandbox may write to a user's folder, an
 * empty placeholder stands for each setting that git or an agent client would run from there. */
#pragma once

#include "sandbox/spec.h"

/* Puts them in the spec's guarded, writable mounts. placeholders_release() takes the result. */
json_t *placeholders_hold(const struct sandbox_spec *spec);
/* Once the tree is gone. The last sandbox to leave a folder removes those that nobody has changed,
 * whoever made them. */
void placeholders_release(json_t *held);
