#include "device/order_queue.h"

#include "base/clock.h"
#include "base/config.h"
#include "base/digest.h"
#include "base/str.h"
#include "device/ask.h"
#include "device/command.h"
#include "device/launch.h"
#include "device/notice.h"
#include "device/order_log.h"
#include "device/server_link.h"
#include "wire/device.h"

#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>
#include <utlist.h>

SETTINGS("device_approval_s: {type: number, minimum: 0.01, maximum: 604800, default: 300}")

#define MAX_UNASKED_AT_ONCE 4

struct entry {
    json_t *order;       /* as notice_of() gives it */
    json_t *launch_info; /* a keeper's, which is never stored */
    const char *task_id;
    bool running;
    pthread_t thread;
    int stop_fd;
    char *stop_reason;
    struct entry *prev, *next;
};

static struct {
    json_t *identity;
    struct mailbox *ended;
    struct entry *entries;
} order_queue;

static struct entry *find(const char *task_id)
{
    struct entry *entry = order_queue.entries;
    while (entry && !str_eq(entry->task_id, task_id))
        entry = entry->next;
    return entry;
}

static struct entry *add(const json_t *order)
{
    struct entry *entry = NEW(struct entry);
    *entry = (struct entry){notice_of(order), .stop_fd = -1};
    entry->task_id = json_get_text(entry->order, "task_id");
    DL_APPEND(order_queue.entries, entry);
    return entry;
}

static json_t *failure(const char *status, enum error_code code, const char *reason)
{
    return json_make("{ss sb ss so}", "status", status, "ok", false, "code", error_code_name(code),
                     "reason", json_from_text(reason));
}

/* Takes over `message`. */
static void tell(const char *type, const char *task_id, json_t *message)
{
    AUTO_JSON json_t *order = order_log_fact(task_id, "order");
    AUTO_JSON json_t *decision = order_log_fact(task_id, "decision");
    json_put_text(message, "type", type);
    json_put_text(message, "id", task_id);
    json_copy_members(message, order, "command", NULL);
    json_copy_members(message, decision, "decision", NULL);
    server_link_send(message);
}

static void tell_state(const struct entry *entry)
{
    if (entry->running)
        tell("started", entry->task_id, json_object());
    else if (!json_get_flag(entry->order, "read_only"))
        tell("confirm_request", entry->task_id,
             json_make("{ss}", "operation", json_get_text(entry->order, "shown")));
}

static bool decide(const char *task_id, const char *decision)
{
    return order_log_add(task_id, "decision",
                         json_make("{ss sf}", "decision", decision, "decided_at", clock_wall()),
                         NULL);
}

/* Takes over `result`. */
static void finish(struct entry *entry, json_t *result)
{
    AUTO_ERROR(err);
    json_put(result, "finished_at", json_real(clock_wall()));
    if (order_log_add(entry->task_id, "result", json_incref(result), &err))
        order_log_close(entry->task_id);
    else
        ask_mention("%s", err.message);
    ask_mention("%s %s: %s", json_get_text(entry->order, "id"), json_get_text(result, "status"),
                json_get_text(entry->order, "summary"));
    tell("result", entry->task_id, result);
    DL_DELETE(order_queue.entries, entry);
    mem_cleanup_close(&entry->stop_fd);
    json_decref(entry->order);
    json_decref(entry->launch_info);
    free(entry->stop_reason);
    free(entry);
}

static void *run(void *context)
{
    const struct entry *entry = context;
    AUTO_ERROR(err);
    json_t *result = entry->launch_info
                         ? launch_run(entry->order, entry->launch_info, entry->stop_fd, &err)
                         : command_run(entry->order, json_get(order_queue.identity, "shares"),
                                       entry->stop_fd, &err);
    if (result)
        json_put_text(result, "status", "done");
    else
        result = failure("failed", err.code, err.message);
    json_put_text(result, "task_id", entry->task_id);
    mailbox_post(order_queue.ended, result);
    return NULL;
}

static void start(struct entry *entry)
{
    AUTO_ERROR(err);
    if (!order_log_add(entry->task_id, "started", json_make("{sf}", "started_at", clock_wall()),
                       &err))
        finish(entry, failure("failed", err.code, err.message));
    else if ((entry->stop_fd = eventfd(0, EFD_CLOEXEC)) < 0 ||
             !(entry->running = pthread_create(&entry->thread, NULL, run, entry) == 0))
        finish(entry, failure("failed", E_BACKEND_ERROR, "the device has no room for a thread"));
    else
        tell_state(entry);
}

void order_queue_take_result(json_t *result)
{
    struct entry *entry = find(json_get_text(result, "task_id"));
    pthread_join(entry->thread, NULL);
    json_t *outcome = json_deep_copy(result);
    if (entry->stop_reason && str_eq(json_get_text(result, "termination"), "cancelled"))
        json_object_update_new(outcome, failure("cancelled", E_CANCELLED, entry->stop_reason));
    finish(entry, outcome);
}

static int unasked_running(void)
{
    int count = 0;
    for (const struct entry *entry = order_queue.entries; entry; entry = entry->next)
        count += entry->running && json_get_flag(entry->order, "read_only");
    return count;
}

/* Whether it goes on waiting. */
static bool tend(struct entry *entry)
{
    bool read_only = json_get_flag(entry->order, "read_only");
    bool overdue = clock_wall() >= json_get_number(entry->order, "expires_at", 0);
    if (overdue)
        decide(entry->task_id, "expired");
    else if (read_only && unasked_running() < MAX_UNASKED_AT_ONCE)
        decide(entry->task_id, "read_only");
    AUTO_JSON json_t *decision = order_log_fact(entry->task_id, "decision");
    const char *word = json_get_text(decision, "decision");
    bool approved = str_eq(word, "approved") &&
                    json_equal(json_get(decision, "hash"), json_get(entry->order, "hash"));
    /* A decision made at the last moment is only seen a little later. */
    bool stale = clock_wall() > json_get_number(entry->order, "expires_at", 0) + 1;
    if (!word && !overdue)
        return true;
    if (!stale && (approved || (read_only && str_eq(word, "read_only"))))
        start(entry);
    else if (overdue)
        finish(entry, failure("expired", E_DENIED,
                              read_only ? "the device was too busy to start it in time"
                                        : "the device's owner did not answer in time, so nothing "
                                          "was run; ask them before you send it again"));
    else
        finish(entry, failure("denied", E_DENIED, "the device's owner refused; nothing was run"));
    return false;
}

bool order_queue_tend(void)
{
    bool waiting = false;
    struct entry *entry, *next;
    DL_FOREACH_SAFE(order_queue.entries, entry, next) {
        if (!entry->running && tend(entry))
            waiting = true;
    }
    return waiting;
}

static json_t *make_order(json_t *message, json_t **launch_info, struct error *err)
{
    const char *requester = json_get_text(message, "requester");
    const char *agent = json_get_text(message, "agent");
    int open;
    const struct entry *entry;
    DL_COUNT(order_queue.entries, entry, open);
    if (!requester || !str_is_name(requester) || (agent && !str_is_name(agent)))
        return FAIL_NULL(err, E_PROTOCOL_ERROR, "the order does not say plainly who asks");
    if (open >= DEVICE_MAX_OPEN_ORDERS)
        return FAIL_NULL(err, E_QUOTA_EXCEEDED, "too many orders are open on the device");
    json_t *order = str_eq(json_get_text(message, "type"), "launch")
                        ? launch_order(message, order_queue.identity, launch_info, err)
                        : command_order(message, json_get(order_queue.identity, "shares"), err);
    if (!order)
        return NULL;
    /* With chance in the text, the server cannot make two orders have one id. */
    AUTO_FREE char *chance = random_id("", 8);
    const char *task_id = json_get_text(message, "id");
    double now = clock_wall();
    json_copy_members(order, message, "requester", "agent", NULL);
    json_object_update_new(
        order, json_make("{ss so sf sf}", "task_id", task_id, "reference",
                         json_format("%s/%s", task_id, chance), "received_at", now, "expires_at",
                         now + json_get_number(config(), "device_approval_s", 0)));
    return order;
}

static json_t *interruption(void)
{
    return failure("interrupted", E_BACKEND_ERROR,
                   "the device ended while this was under way, and did not run it again; look at "
                   "what it left before you send it again");
}

void order_queue_receive(json_t *message)
{
    const char *task_id = json_get_text_or(message, "id", "");
    if (!str_is_name(task_id))
        return;
    if (find(task_id)) {
        tell_state(find(task_id));
        return;
    }
    AUTO_JSON json_t *earlier = order_log_fact(task_id, "order"), *launch_info = NULL;
    if (earlier) {
        tell("result", task_id, order_log_fact(task_id, "result") ?: interruption());
        return;
    }
    AUTO_ERROR(err);
    AUTO_JSON json_t *order = make_order(message, &launch_info, &err);
    if (!order || !order_log_add(task_id, "order", json_incref(order), &err)) {
        tell("result", task_id, failure("failed", err.code, err.message));
        return;
    }
    struct entry *entry = add(order);
    entry->launch_info = TAKE(launch_info);
    if (json_get_flag(order, "read_only"))
        return;
    ask_mention("%s waits for you; 'hacoo device pending' shows it",
                json_get_text(entry->order, "id"));
    tell_state(entry);
    ask_on_desktop(entry->order);
}

void order_queue_cancel(const char *task_id, const char *reason)
{
    struct entry *entry = find(task_id);
    if (entry && entry->running) {
        str_set(&entry->stop_reason, reason);
        eventfd_write(entry->stop_fd, 1);
    } else if (entry) {
        AUTO_FREE char *whole = xasprintf("%s before it had begun", reason);
        decide(task_id, "withdrawn");
        finish(entry, failure("cancelled", E_CANCELLED, whole));
    }
}

void order_queue_cancel_others(const json_t *kept, const char *reason)
{
    struct entry *entry, *next;
    DL_FOREACH_SAFE(order_queue.entries, entry, next) {
        if (!json_has_text(kept, entry->task_id))
            order_queue_cancel(entry->task_id, reason);
    }
}

bool order_queue_is_empty(void)
{
    return !order_queue.entries;
}

void order_queue_open(const json_t *identity, struct mailbox *ended)
{
    order_queue.identity = json_deep_copy(identity);
    order_queue.ended = ended;
    AUTO_JSON json_t *ids = order_log_open_ids();
    JSON_EACH(id, ids) {
        const char *task_id = json_string_value(id);
        AUTO_JSON json_t *order = order_log_fact(task_id, "order");
        AUTO_JSON json_t *started = order_log_fact(task_id, "started");
        AUTO_JSON json_t *result = order_log_fact(task_id, "result");
        struct entry *entry = order && !result ? add(order) : NULL;
        if (result)
            order_log_close(task_id);
        else if (entry && (started || !str_eq(json_get_text(order, "kind"), "command")))
            finish(entry, interruption());
    }
}
