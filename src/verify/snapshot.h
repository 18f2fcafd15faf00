/* The hashes of a set of files, by path relative to the workspace where they lie in it. */
#pragma once

#include "verify/mission.h"

/* All that the agent must not change. Links count as what they lead to. */
json_t *snapshot_inputs(const struct mission *mission);
/* All that the agent may change, without .git and Python's caches. No link is followed. */
json_t *snapshot_outputs(const struct mission *mission);
/* The same with the hash of each plain file's content, however large, which the server can check.
 * Anything else, such as a link, has {stamp}. */
json_t *snapshot_for_approval(const struct mission *mission, const json_t *outputs);

/* The paths that are in only one of the two, or differ. */
json_t *snapshot_changes(const json_t *before, const json_t *after);
/* One hash for any JSON value, as a string. */
json_t *snapshot_digest(const json_t *value);
