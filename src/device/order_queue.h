/* The orders that are open on the device: each is stored, waits for its decision, runs at most once
 * and is reported. Nothing that arrives from the server can write a decision to run. For the main
 * thread only. */
#pragma once

#include "device/mailbox.h"

/* Takes up what an earlier run left. `ended` is where running orders post their results. */
void order_queue_open(const json_t *identity, struct mailbox *ended);

/* A `command` or `launch`, new or repeated. */
void order_queue_receive(json_t *message);
void order_queue_cancel(const char *task_id, const char *reason);
/* Cancels all but those in `kept`, which may be NULL. */
void order_queue_cancel_others(const json_t *kept, const char *reason);
void order_queue_take_result(json_t *result);

/* Acts on the decisions that have been made. Whether any order still waits for one. */
bool order_queue_tend(void);
bool order_queue_is_empty(void);
