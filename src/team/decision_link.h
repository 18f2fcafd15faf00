/* Ties calls to the decision that they are made under, and journals what each measured. For the
 * loop's thread. */
#pragma once

#include "runtime/task.h"

/* The run of a decision that names none: one for each token, folder and day. */
json_t *decision_link_default_run(const struct caller *caller);
void decision_link_open(const struct caller *caller, const json_t *decision);
void decision_link_close(const char *decision_id);

/* Sets `*decision` to the {id, agent, run_id} that a call on a tool comes under, or NULL: the one
 * `named`, or else the newest open one of its agent and run. Each text may be "". False when the
 * named one is not open to the caller. */
bool decision_link_find(const struct caller *caller, const char *named, const char *agent,
                        const char *run_id, json_t **decision, struct error *err);
void decision_link_task(struct task *task, const char *decision_id);

/* From now on, each call that ends is journalled under its decision. */
void decision_link_start(void);
