/* What a device has been asked to do: run a command, or start a keeper. An order is stored before
 * it is sent, and stays in the device's history. The server only relays and records: the decision
 * is the device's. */
#pragma once

#include "place/device.h"
#include "runtime/task.h"

/* `message` is a `command` or a `launch` with its `id`, and is taken over. Its `secret` is never
 * stored. A `task`, which has the same id, ends with the order. */
bool device_order_submit(struct device *device, json_t *message, struct task *task,
                         struct error *err);
void device_order_cancel(const char *id);
/* queued, sent, pending or running; NULL once it has ended. */
const char *device_order_status(const char *id);
/* That status in words, or why the order ended. The caller frees it. */
char *device_order_explain(const char *id);
/* {status, result} as stored, or NULL. */
json_t *device_order_row(const char *id);
/* The latest orders, oldest first. */
json_t *device_order_history(const struct device *device, json_int_t limit);

/* Hangs up on the keeper of an order that has ended, whether or not its device obeys. */
void device_place_cut_off(const char *order_id);

/* Once, after device_load_all(). */
void device_orders_load(void);

/* For device_link.c. */
json_t *device_orders_open(const struct device *device);
void device_orders_send_all(struct device *device);
/* Takes a `confirm_request`, `started` or `result`. False when it is malformed. */
bool device_orders_hear(struct device *device, json_t *message, struct error *err);
void device_orders_end_all(struct device *device, const char *reason);
/* The device has come or gone. A cancel that it has not answered is waited for no longer. */
void device_orders_note_link(struct device *device);
