/* The server's side of a flow: it starts the runner, stores what that reports, and starts another
 * when it or the server was killed. */
#pragma once

#include "runtime/task.h"

/* The id of the run that this task of api_flow_start makes. The caller frees it. */
char *runner_run_id(const char *task_id);
/* With `brief` among the arguments, cuts the manifest's stages down to what decides the run. */
void runner_shorten(json_t *manifest, const json_t *arguments);
/* The `prepare` of api_flow_start. */
json_t *runner_prepare(const struct caller *caller, const json_t *arguments, const char *workdir,
                       struct error *err);
/* Runs the flow of the task's arguments. The task ends with the manifest, however the run ends. */
void runner_start(struct task *task);
