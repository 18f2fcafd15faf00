/* A job is a task with a keeper of its own, which ends with it.
 *
 * The keeper is stored in the task's plan before it hears of the job, and a job is never given to a
 * second one. So it survives a restart of the server and cannot run twice. */
#pragma once

#include "runtime/task.h"

/* Takes over `order`: {op: "run" or "version", program, place}, with the arguments of
 * api_bridge_execute or api_bridge_version. The paths in `inputs` must have been resolved. */
void job_submit(struct task *task, json_t *order);

/* Once, as the server starts. */
void job_open_queue(void);
