/* The `inputs` of a step that was stored without copies, {absolute path: {hash, stamp}}: it can be
 * replayed while its files are as they were. One that is out of `visibility` counts as missing. */
#pragma once

#include "base/digest.h"
#include "base/json.h"

/* Changes whenever the file does, or one in the folder. */
struct digest inputs_stamp(const char *path);

/* The first file whose content is not as recorded, or NULL. */
const char *inputs_changed(const json_t *visibility, const json_t *record);
/* The same from sizes and times alone: quick, and wary. */
bool inputs_touched(const json_t *record);
