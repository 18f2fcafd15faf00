/* Where this process may make cgroups: always beneath its own. */
#pragma once

#include "base/json.h"

/* For memory, cpu and pids, where mounted: {controller: {path, unified}}. */
json_t *hierarchy_find(void);

/* Under cgroup v2, does what it takes for our children to get controllers. This may move us, so it
 * comes before hierarchy_find() and before anything is started. */
void hierarchy_claim(void);
/* Whether a scheduler started us, so that our cgroup is its job's. */
bool hierarchy_is_batch_job(void);
