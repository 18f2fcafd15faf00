/* The files that a call read, so that a replay can tell whether it would read the same. One that
 * is out of `sight` (see sight.h) counts as missing. */
#pragma once

#include "base/digest.h"
#include "base/json.h"

/* {absolute path: {hash, stamp}} for a call that began at `began` on clock_wall(). Relative paths
 * start at `folder`. */
json_t *inputs_record(const json_t *sight, const json_t *paths, const char *folder, double began);

/* Changes whenever the file does, or one in the folder. */
struct digest inputs_stamp(const char *path);

/* The first file whose content is not as recorded, or NULL. */
const char *inputs_changed(const json_t *sight, const json_t *record);
/* The same from sizes and times alone: quick, and wary. */
bool inputs_touched(const json_t *record);
