/* The server's side of a flow: it starts the runner, stores what that reports, and starts another
 * when it or the server was killed. */
#pragma once

#include "runtime/task.h"

/* The id of the run that this task of api_flow_start makes. The caller frees it. */
char *runner_run_id(const char *task_id);
/* The `describe_pending` of api_flow_start. */
void runner_add_run_id(json_t *data);
/* The `prepare` of api_flow_start. */
json_t *runner_prepare(const struct caller *caller, const json_t *arguments, const char *workdir,
                       struct error *err);
/* Runs the flow of the task's arguments. The task ends with the manifest, however the run ends. */
void runner_start(struct task *task);
/* Writes the finished manifest to the runs' folder, and then ends the task with it. */
void runner_answer(struct task *task, const char *run_id);

/* How many runs the user has going, and whether another may start. */
json_int_t runner_count(const char *user);
bool runner_has_room(const char *user, struct error *err);

/* Hears of each run that is a point of a sweep: with no `message` as it starts, and then all that
 * its runner says. `point` is what the sweep gave as `from_server`. It must not stop the run at
 * once. */
typedef void runner_listener(const json_t *point, const char *run_id, const json_t *message);
void runner_listen_to_points(runner_listener *listener);
