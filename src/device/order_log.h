/* The device's log of orders. Each order has a folder of files that are written only once: `order`
 * is what was asked, and then come `decision`, `started` and `result`. The first writer of a file
 * wins, so an approval cannot race a refusal, and nothing can start twice. */
#pragma once

#include "base/json.h"

/* Takes over `fact`. Returns once it is on the disk; false if it was already there. */
bool order_log_add(const char *task_id, const char *name, json_t *fact, struct error *err);
json_t *order_log_fact(const char *task_id, const char *name);
/* Moves it to the history, once it has a result. */
void order_log_close(const char *task_id);
/* Keeps only the start of a result's output, once the server has it all. */
void order_log_trim(const char *task_id);

/* The task ids of the orders that are not closed. */
json_t *order_log_open_ids(void);
/* The orders that wait for the owner, oldest first, each with its `id`, `hash` and `shown`. */
json_t *order_log_pending(void);
/* The owner's word on the order with that `id`. `by` says where it was given. */
json_t *order_log_decide(const char *id, bool approve, const char *by, struct error *err);
/* The latest orders with their decisions and results, oldest first. */
json_t *order_log_history(size_t limit);
