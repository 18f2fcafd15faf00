/* Of the points of a sweep that reach the same reusable stage together, one runs it and the others
 * wait, and then reuse it. A point holds the stage's claim from its lookup until it has either
 * reused the stage or told the server how it ended. While it holds a claim it waits for no other in
 * that branch of its flow, so points cannot wait for each other in a ring.
 *
 * Claims are not stored: after a restart, a stage may at worst run twice. */
#pragma once

#include "runtime/task.h"

/* `job` has `run_id`, `key` and, in a sweep, `sweep_id`. Calls `look_up` with it once the stage is
 * this run's. The claim is kept if the task's data then has no `stages`. */
void claims_await_turn(struct task *task, json_t *job,
                       void (*look_up)(struct task *task, json_t *job));
/* Gives up the run's claim when `task` ends. */
void claims_end_with(struct task *task, const json_t *job);
/* Gives up all claims of a run whose runner has gone. */
void claims_end_of_run(const char *run_id);
