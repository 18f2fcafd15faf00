/* Liberty files that a command leaves in a tool's state folder. */
#pragma once

#include "base/json.h"

/* Writes `text`, empties it, and puts the file's path in `result` under `kind`. Forks and replays
 * of a tool share the folder, so a file is named by its content and appears in one step. */
bool store_library(json_t *result, const char *folder, const char *kind, struct buf *text,
                   struct error *err);
