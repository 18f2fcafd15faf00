/* Shared by the instance_*.c and license_*.c files alone. */
#pragma once

#include "runtime/instance.h"
#include "runtime/keeper.h"

extern const struct keeper_handlers instance_keeper_handlers;

/* A new instance, counted against its owner's quota. `parent` is NULL unless it is a branch. */
struct instance *instance_create(const char *owner, const char *tool, const json_t *setup,
                                 const struct instance *parent, struct error *err);
void instance_set_keeper(struct instance *instance, struct keeper *keeper);
void instance_set_head(struct instance *instance, const char *head);
void instance_mark_restarted(struct instance *instance);

/* What a keeper needs in order to be this instance. */
json_t *instance_spec(const struct instance *instance, struct error *err);
json_t *instance_work(void *instance, bool for_start); /* as keeper_handlers.describe */
char *instance_state_folder(const struct instance *instance);
json_t *instance_steps(const struct instance *instance); /* by id */

void instance_resume_task(struct task *task);
void instance_fail_queue(struct instance *instance, const char *reason);
struct task *instance_first_task(const struct instance *instance);
/* Whether its keeper has an op. If not, one of the server's own can be put first. */
bool instance_is_at_work(const struct instance *instance);
void instance_submit_first(struct instance *instance, struct task *task, json_t *op);
/* Goes on with its queue; or with none, starts its keeper if that is `wanted`. */
void instance_wake(struct instance *instance, bool wanted);
/* Ends its processes, calls `ended` once they are gone, and has it come back with a new lease. */
void instance_suspend(struct instance *instance, void (*ended)(void *context), void *context);

/* The server's part of an op: before it is first sent, and when it has ended. The second ends the
 * task, and may release the instance. */
bool instance_op_prepare(struct instance *instance, json_t *op, struct error *err);
void instance_op_conclude(struct instance *instance, struct task *task, json_t *result);

/* Refuses an op that a keeper from before an upgrade would carry out wrongly. */
bool instance_keeper_admits(const struct instance *instance, const json_t *op, struct error *err);
/* Whether the reason for a loss is only that the keeper cannot start today's adapters. */
bool instance_blames_old_keeper(const char *reason);
