/* The lease of a task: a job's, or one that api_license_acquire awaits. The order and the lease's
 * id are kept in the task's plan, as `license` and `lease`. A task without an order needs none. */
#pragma once

#include "license/license.h"
#include "runtime/task.h"

/* Makes the plan of a job lease what its program takes and its `license` argument asks for. */
bool task_lease_order_for_job(const struct task *task, json_t *plan, struct error *err);

/* Whether the task has its seats, which the first call asks for. While it waits, `err` stays empty.
 */
bool task_lease_seated(struct task *task, struct error *err);
void task_lease_resume(const struct task *task);
/* Whether it has been told to make way. That stays its progress, whatever the program prints. */
bool task_lease_is_noticed(const struct task *task);
/* Shows any notice as the task's progress. True, from then on, once the task must end. */
bool task_lease_evicted(struct task *task);
/* Once no process of it is left. A job's `data`, if any, is told of a preemption. */
void task_lease_end(const struct task *task, json_t *data);
