/* The lease of a task: a job's, or one that api_license_acquire awaits. The order and the lease's
 * id are kept in the task's plan, as `license` and `lease`. A task without an order needs none. */
#pragma once

#include "license/license.h"
#include "runtime/task.h"

/* Makes the plan of a job lease what its program takes and its `license` argument asks for. */
bool license_task_order_for_job(const struct task *task, json_t *plan, struct error *err);

/* Whether the task has its seats, which the first call asks for. While it waits, `err` stays empty.
 */
bool license_task_seated(struct task *task, struct error *err);
void license_task_resume(const struct task *task);
/* Whether it has been told to make way. That stays its progress, whatever the program prints. */
bool license_task_is_noticed(const struct task *task);
/* Shows any notice as the task's progress. True, from then on, once the task must end. */
bool license_task_evicted(struct task *task);
/* Once no process of it is left. A job's `data`, if any, is told of a preemption. */
void license_task_end(const struct task *task, json_t *data);
