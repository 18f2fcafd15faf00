#include "place/device_order.h"

#include "base/clock.h"
#include "base/config.h"
#include "base/schema.h"
#include "base/str.h"
#include "base/yaml.h"
#include "server/audit.h"
#include "store/db.h"
#include "wire/device.h"

#include <utlist.h>

SETTINGS("device_wait_s: {type: number, minimum: 0, default: 120}")

#define HISTORY_OUTPUT_BYTES 500

static const char report_schema[] =
    "type: object\n"
    "additionalProperties: true\n"
    "properties:\n"
    "  id: {type: string, required: true, maxLength: 64}\n"
    "  status: {enum: [done, denied, expired, cancelled, interrupted, failed], default: done}\n"
    "  decision: {enum: [read_only, approved, denied, expired, withdrawn]}\n"
    "  reason: {type: string, maxLength: 8192}\n"
    "  code: {type: string, maxLength: 64}\n"
    "  ok: {type: boolean, default: false}\n"
    "  exit_code: {type: integer}\n"
    "  termination: {type: string, maxLength: 64}\n"
    "  truncated: {type: boolean}\n"
    "  stdout: &output {type: string, maxLength: 1048576, default: ''}\n"
    "  stderr: *output\n";

struct order {
    json_t *message;
    const char *id;
    char *status;
    struct device *device;
    struct task *task;
    struct timer *patience; /* with a device that is offline, until the order is first sent */
    struct order *prev, *next;
    UT_hash_handle hh;
};

static struct order *orders;

static struct order *find(const char *id)
{
    struct order *order;
    HASH_FIND_STR(orders, id, order);
    return order;
}

static const char *in_words(const struct order *order)
{
    if (!order->device->peer)
        return "waiting for the device, which is offline";
    return str_eq(order->status, "pending")   ? "waiting for the device's owner to approve it"
           : str_eq(order->status, "running") ? "running on the device"
                                              : "sent to the device";
}

static void show_progress(const struct order *order)
{
    if (order->task)
        str_set(&order->task->progress, in_words(order));
}

static void set_status(struct order *order, const char *status, const json_t *decision)
{
    if (!str_eq(order->status, status))
        db_exec("UPDATE device_orders SET status = ?, decision = ? WHERE id = ?", "sO?s", status,
                decision, order->id);
    str_set(&order->status, status);
    show_progress(order);
}

static void store_end(const struct device *device, const char *id, const json_t *result)
{
    AUTO_JSON json_t *brief = json_object();
    json_copy_members(brief, result, "ok", "exit_code", "termination", "code", "reason", NULL);
    json_t *details = json_copy(brief);
    for (const char *const *key = (const char *[]){"stdout", "stderr", NULL}; *key; key++) {
        const char *text = json_get_text_or(result, *key, "");
        if (*text)
            json_put(brief, *key, json_from_bytes(text, strnlen(text, HISTORY_OUTPUT_BYTES)));
    }
    db_exec("UPDATE device_orders SET status = ?, decision = ifnull(?, decision), finished_at = ?,"
            " result = ? WHERE id = ?",
            "OO?fOs", json_get(result, "status"), json_get(result, "decision"), clock_wall(), brief,
            id);
    json_object_update_new(details, json_make("{ss ss}", "device", device->id, "task_id", id));
    json_copy_members(details, result, "decision", NULL);
    json_object_set(details, "outcome", json_get(result, "status"));
    audit_event("device_order_ended", device->user, details);
}

static void end_task(struct task *task, const json_t *result)
{
    const char *status = json_get_text(result, "status");
    if (!str_eq(status, "done")) {
        task_fail(task, error_code_parse(json_get_text_or(result, "code", "")), "%s",
                  json_get_text_or(result, "reason", status));
        return;
    }
    json_t *data = json_make("{ss ss sO?}", "task_id", task->id, "status", status, "exit_code",
                             json_get(result, "exit_code"));
    json_copy_members(data, result, "ok", "stdout", "stderr", "termination", "truncated", NULL);
    task_finish(task, data, NULL);
}

static void conclude(struct order *order, const json_t *result)
{
    HASH_DEL(orders, order);
    DL_DELETE(order->device->orders, order);
    store_end(order->device, order->id, result);
    if (order->task)
        end_task(order->task, result);
    else if (!str_eq(json_get_text(result, "status"), "done"))
        device_place_cut_off(order->id);
    timer_free(order->patience);
    json_decref(order->message);
    free(order->status);
    free(order);
}

static void give_up(struct order *order, enum error_code code, const char *reason)
{
    AUTO_JSON json_t *result = json_make(
        "{ss ss so}", "status", code == E_CANCELLED ? "cancelled" : "failed", "code",
        error_code_name(code), "reason",
        json_format("%s; %s", reason,
                    str_eq(order->status, "queued")
                        ? "nothing was run"
                        : "it may have run, and the device stops it as soon as it hears of this"));
    conclude(order, result);
}

static void patience_ended(void *order)
{
    give_up(order, E_TIMEOUT, "the device stayed offline ('hacoo device run' brings it online)");
}

static void send_order(struct order *order)
{
    bool is_new = str_eq(order->status, "queued");
    if (is_new)
        set_status(order, "sent", NULL);
    timer_free(TAKE(order->patience));
    if (is_new && !db_commit())
        give_up(order, E_GATEWAY_ERROR, "the server cannot write to its disk");
    else
        peer_send(order->device->peer, order->message);
}

static struct order *add(struct device *device, json_t *message, const char *status)
{
    struct order *order = NEW(struct order);
    *order = (struct order){message, json_get_text(message, "id"), xstrdup(status), device};
    HASH_ADD_KEYPTR(hh, orders, order->id, strlen(order->id), order);
    DL_APPEND(device->orders, order);
    if (str_eq(status, "queued")) {
        order->patience = timer_new(patience_ended, order);
        timer_start(order->patience, json_get_number(config(), "device_wait_s", 0));
    }
    return order;
}

void device_order_cancel(const char *id)
{
    struct order *order = find(id);
    AUTO_JSON json_t *cancel = json_make("{ss ss}", "type", "cancel", "id", id);
    if (order && order->device->peer)
        peer_send(order->device->peer, cancel);
    else if (order)
        give_up(order, E_CANCELLED, "it was cancelled while the device was offline");
}

static void stop_task(struct task *task)
{
    device_order_cancel(task->id);
}

static void withdraw_task(struct task *task)
{
    if (!str_eq(device_order_status(task->id), "running"))
        task_stop(task, E_CANCELLED);
}

static void attach_task(struct task *task)
{
    struct order *order = find(task->id);
    if (!order) {
        task_fail(task, E_GATEWAY_ERROR,
                  "the server has lost this order; see the device's history");
        return;
    }
    order->task = task;
    task->stop = stop_task;
    task->withdraw = withdraw_task;
    show_progress(order);
    if (task->stopping)
        stop_task(task);
}

bool device_order_submit(struct device *device, json_t *message, struct task *task,
                         struct error *err)
{
    AUTO_JSON json_t *owned = message, *kept = json_copy(message);
    AUTO_JSON json_t *open = device_orders_open(device);
    if (json_array_size(open) >= DEVICE_MAX_OPEN_ORDERS)
        return FAIL(err, E_QUOTA_EXCEEDED, "%d orders are open on this device; let some end first",
                    DEVICE_MAX_OPEN_ORDERS);
    struct order *order = add(device, TAKE(owned), "queued");
    json_object_del(kept, "secret");
    db_exec("INSERT INTO device_orders VALUES (?, ?, ?, 'queued', ?, NULL, NULL, NULL)", "ssOf",
            order->id, device->id, kept, clock_wall());
    if (task) {
        task->plan = json_make("{ss}", "executor", "device");
        task_store_plan(task);
        attach_task(task);
    }
    if (device->peer)
        send_order(order);
    return true;
}

const char *device_order_status(const char *id)
{
    const struct order *order = find(id);
    return order ? order->status : NULL;
}

json_t *device_order_row(const char *id)
{
    return db_row("SELECT status, result FROM device_orders WHERE id = ?", "s", id);
}

char *device_order_explain(const char *id)
{
    if (find(id))
        return xstrdup(in_words(find(id)));
    AUTO_JSON json_t *row = device_order_row(id);
    return xstrdup(json_get_text(json_get(row, "result"), "reason"));
}

json_t *device_order_history(const struct device *device, json_int_t limit)
{
    json_t *rows = db_rows("SELECT id, message, status, decision, submitted_at, finished_at, result"
                           " FROM (SELECT rowid AS n, * FROM device_orders WHERE device = ?"
                           " ORDER BY rowid DESC LIMIT ?) ORDER BY n",
                           "sI", device->id, limit);
    JSON_EACH(row, rows) {
        json_copy_members(row, json_get(row, "message"), "command", "read_only", "folder", "tool",
                          "kind", "requester", "agent", NULL);
        json_object_update(row, json_get(row, "result"));
        json_object_del(row, "message");
        json_object_del(row, "result");
    }
    return rows;
}

void device_orders_load(void)
{
    AUTO_JSON json_t *rows =
        db_rows("SELECT * FROM device_orders WHERE finished_at IS NULL ORDER BY rowid", "");
    JSON_EACH(row, rows)
        add(device_find(json_get_text(row, "device"), NULL), json_incref(json_get(row, "message")),
            json_get_text(row, "status"));
}
TASK_EXECUTOR("device", attach_task)

json_t *device_orders_open(const struct device *device)
{
    json_t *ids = json_array();
    for (const struct order *order = device->orders; order; order = order->next)
        json_array_append_new(ids, json_string(order->id));
    return ids;
}

void device_orders_send_all(struct device *device)
{
    AUTO_JSON json_t *ids = device_orders_open(device);
    JSON_EACH(id, ids)
        if (device->peer && find(json_string_value(id)))
            send_order(find(json_string_value(id)));
}

/* The device knows best what became of an order that the server had given up. */
static void take_late_result(const struct device *device, const json_t *result)
{
    AUTO_JSON json_t *row =
        db_row("SELECT id FROM device_orders WHERE id = ? AND device = ? AND status = 'cancelled'"
               " AND status != ?",
               "OsO", json_get(result, "id"), device->id, json_get(result, "status"));
    if (row)
        store_end(device, json_get_text(row, "id"), result);
}

bool device_orders_hear(struct device *device, json_t *message, struct error *err)
{
    static json_t *schema;
    if (!schema)
        schema = yaml_literal(report_schema);
    if (!schema_check(schema, message, NULL, err))
        return false;
    const char *type = json_get_text(message, "type");
    struct order *order = find(json_get_text(message, "id"));
    bool is_result = str_eq(type, "result"), is_open = order && order->device == device;
    if (is_open && is_result)
        conclude(order, message);
    else if (is_open)
        set_status(order, str_eq(type, "started") ? "running" : "pending",
                   json_get(message, "decision"));
    else if (is_result)
        take_late_result(device, message);
    return true;
}

void device_orders_end_all(struct device *device, const char *reason)
{
    AUTO_JSON json_t *ids = device_orders_open(device);
    JSON_EACH(id, ids)
        if (find(json_string_value(id)))
            give_up(find(json_string_value(id)), E_DENIED, reason);
}

void device_orders_note_link(struct device *device)
{
    AUTO_JSON json_t *ids = device_orders_open(device);
    JSON_EACH(id, ids) {
        const struct order *order = find(json_string_value(id));
        if (order && order->task && order->task->stopping)
            stop_task(order->task);
        else if (order)
            show_progress(order);
    }
}
