/* Keeps files out of `git status` and `git add`, by lines in their repository's info/exclude. */
#pragma once

#include "base/json.h"

/* Makes `names`, which may be NULL, the files of the open `folder` that hacoo keeps out. */
void git_exclude_set(int folder, const json_t *names);
