/* One adapter's description, checked and completed. docs/guides/adapters.md has the format. */
#pragma once

#include "base/yaml.h"

/* The result is the folder's adapter.yaml, with defaults, `folder` and api_eval added. */
json_t *description_read(const char *folder, struct error *err);
/* The same for a description that came from elsewhere, such as a plug-in. */
json_t *description_check(struct yaml *file, const char *folder, struct error *err);
