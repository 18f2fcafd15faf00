/* An instance is one module in several files, and this is what they share. */
#pragma once

#include "base/json.h"
#include "wire/instance_state.h"

struct instance;
struct keeper;
struct op;
struct task;

/* instance.c */

/* A new instance, counted against its owner's quota. `parent` is NULL unless it is a branch. */
struct instance *instance_create(const char *owner, const char *tool, const json_t *setup,
                                 const struct instance *parent, struct error *err);
/* The only way to change its state. `pid` is the tool's, or 0; `reason` is kept only for a loss. */
void instance_enter(struct instance *instance, enum instance_state state, int pid,
                    const char *reason);
/* An instance and its branches are a family. */
json_int_t instance_family_size(const char *family);
void instance_set_keeper(struct instance *instance, struct keeper *keeper);
void instance_set_head(struct instance *instance, const char *head);
void instance_mark_restarted(struct instance *instance);

/* instance_spec.c */

/* What a keeper needs in order to be this instance. */
json_t *instance_spec(const struct instance *instance, struct error *err);
json_t *instance_work(void *instance, bool for_start); /* as keeper_handlers.describe */
char *instance_state_folder(const struct instance *instance);
json_t *instance_steps(const struct instance *instance); /* by id */

/* instance_queue.c. After any of these that can end an op, the instance may be gone. */

struct queued {
    struct task *task;
    bool on_the_wire; /* on the present connection */
    bool repeated;    /* on an earlier one too */
    struct queued *prev, *next;
};

struct task *instance_first_task(const struct instance *instance);
/* Whether its keeper has an op. If not, one of the server's own can be put first. */
bool instance_is_at_work(const struct instance *instance);
void instance_submit_first(struct instance *instance, struct task *task, struct op *op);
/* Goes on with its queue; or with none, starts its keeper if that is `wanted`. */
void instance_wake(struct instance *instance, bool wanted);
void instance_conclude_first(struct instance *instance, json_t *result);
/* The first op has lost its keeper. It goes to the next one only if it `may_repeat`. */
void instance_settle_orphan(struct instance *instance, bool may_repeat);
void instance_fail_queue(struct instance *instance, const char *reason);
/* Ends its processes, calls `ended` once they are gone, and has it come back with a new lease. */
void instance_suspend(struct instance *instance, void (*ended)(void *context), void *context);

/* instance_keeper.c */

extern const struct keeper_handlers instance_keeper_handlers;
/* False with an empty `err` while it waits for a licence. */
bool instance_start_keeper(struct instance *instance, struct error *err);

/* instance_ops.c */

/* The server's part of an op: before it is first sent, and when it has ended. The second ends the
 * task, and may release the instance. */
bool instance_op_prepare(struct instance *instance, struct op *op, struct error *err);
void instance_op_conclude(struct instance *instance, struct task *task, json_t *result);

/* instance_upgrade.c */

/* Refuses an op that a keeper from before an upgrade would carry out wrongly. */
bool instance_keeper_admits(const struct instance *instance, const struct op *op,
                            struct error *err);
/* Whether the reason for a loss is only that the keeper cannot start today's adapters. */
bool instance_blames_old_keeper(const char *reason);

/* instance_carry.c */

/* For an instance that may be older than this version: makes sure that a new keeper could rebuild
 * its present state. Only `step` is new since the last time; NULL stands for all. */
void instance_carry_over(struct instance *instance, const char *step);

/* instance_seats.c and instance_yield.c */

/* After a restart: takes hold of the leases that its row names. */
void instance_seats_resume(struct instance *instance);
/* Whether a keeper may start, and whether the first op in the queue may be sent. False with an
 * empty `err` means not yet: instance_wake() will be called. */
bool instance_seats_may_start(struct instance *instance, struct error *err);
bool instance_seats_may_send(struct instance *instance, struct task *task, struct error *err);
bool instance_seats_awaited(const struct instance *instance);
void instance_seats_op_ended(struct instance *instance, const struct task *task);
void instance_seats_keeper_gone(struct instance *instance);
void instance_seats_branch(struct instance *parent, struct instance *branch);
/* Parts the instance from its leases. Pass the result on once its processes are gone. */
json_t *instance_seats_detach(struct instance *instance);
void instance_seats_let_go(void *detached);
/* The terms for a copy that `op` makes: the instance's own, at no more than its `max_priority`. */
json_t *instance_seats_terms(const struct instance *instance, const struct op *op);
/* Takes the next step in making way, for an instance whose lease is under notice. */
void instance_yield(struct instance *instance);
bool instance_checkpoints_by(const struct instance *instance, const char *way);
