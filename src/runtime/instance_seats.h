/* An instance's seats. Its lease covers one copy of the tool with all its forks, so a forked branch
 * shares its parent's. An op that starts another copy waits for an extra lease. */
#pragma once

#include "runtime/instance.h"

/* After a restart: takes hold of the leases that its row names. */
void license_instance_resume(struct instance *instance);

/* Whether a keeper may start, and whether the first op in the queue may be sent. False with an
 * empty `err` means not yet: instance_wake() will be called. */
bool license_instance_may_start(struct instance *instance, struct error *err);
bool license_instance_may_send(struct instance *instance, struct task *task, struct error *err);
bool license_instance_waits(const struct instance *instance);

void license_instance_op_ended(struct instance *instance, const struct task *task);
void license_instance_keeper_gone(struct instance *instance);
void license_instance_branch(struct instance *parent, struct instance *branch);

/* Parts the instance from its leases. Pass the result on once its processes are gone. */
json_t *license_instance_detach(struct instance *instance);
void license_instance_let_go(void *detached);

/* Takes the next step in making way, for an instance whose lease is under notice. */
void license_instance_make_way(struct instance *instance);
bool license_instance_checkpoints_by(const struct instance *instance, const char *way);

/* The terms for a copy that `op` makes: the instance's own, at no more than its `max_priority`. */
json_t *license_instance_terms(const struct instance *instance, const json_t *op);
