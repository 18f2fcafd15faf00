/* A sweep runs one flow at many points. Each point is an ordinary run, started through the gateway
 * under a request id that comes from its place in the table. So a server that restarts only has to
 * ask for the running points again: it joins each, or gets its stored manifest.
 *
 * The sweep's own record is a manifest among the runs', with `rows` in place of stages. */
#pragma once

#include "runtime/task.h"

/* The id of the sweep that this task of api_flow_sweep makes. The caller frees it. */
char *sweep_id(const char *task_id);
/* The `prepare` and `start` of api_flow_sweep. The task ends with the table, however the points
 * end. */
json_t *sweep_prepare(const struct caller *caller, const json_t *arguments, const char *workdir,
                      struct error *err);
void sweep_start(struct task *task);
