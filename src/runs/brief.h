/* A manifest as a model should read it: what was found, what that means, and what to try next. */
#pragma once

#include "base/json.h"

/* With `brief` among the arguments, cuts the manifest down in place. */
void runs_brief(json_t *manifest, const json_t *arguments);
