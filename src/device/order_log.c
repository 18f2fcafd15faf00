#include "device/order_log.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/fs.h"
#include "base/str.h"
#include "device/identity.h"
#include "device/notice.h"

#include <fcntl.h>
#include <unistd.h>

#define KEPT_OUTPUT_BYTES 2000

static char *folder_in(const char *lesson_file, const char *task_id)
{
    AUTO_FREE char *name = xasprintf("%s/%s", lesson_file, task_id);
    return identity_path(name);
}

static char *folder_of(const char *task_id)
{
    AUTO_FREE char *closed = folder_in("history", task_id);
    return fs_exists(closed) ? TAKE(closed) : folder_in("open", task_id);
}

static bool sync_folder(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd >= 0 && fsync(fd) == 0;
}

bool order_log_add(const char *task_id, const char *name, json_t *fact, struct error *err)
{
    AUTO_JSON json_t *owned = fact;
    AUTO_FREE char *folder = folder_of(task_id), *lesson_file = fs_parent(folder);
    AUTO_FREE char *path = fs_join(folder, name), *draft_name = random_id(".", 12);
    AUTO_FREE char *draft = fs_join(folder, draft_name), *text = json_text(owned);
    bool is_first = str_eq(name, "order");
    if ((is_first && !fs_make_folders(folder, 0700, err)) ||
        !fs_replace(draft, text, strlen(text), 0600, err))
        return false;
    bool added =
        link(draft, path) == 0 && sync_folder(folder) && (!is_first || sync_folder(lesson_file));
    if (!added)
        error_set(err, E_GATEWAY_ERROR, "cannot write %s: %m", path);
    unlink(draft);
    return added;
}

json_t *order_log_fact(const char *task_id, const char *name)
{
    AUTO_FREE char *folder = folder_of(task_id), *path = fs_join(folder, name);
    return json_load_file(path, 0, NULL);
}

void order_log_close(const char *task_id)
{
    AUTO_FREE char *from = folder_in("open", task_id), *to = folder_in("history", task_id);
    AUTO_FREE char *lesson_file = fs_parent(to);
    /* If this fails it stays among the open ones, where its result tells just as much. */
    if (fs_make_folders(lesson_file, 0700, NULL))
        (void)rename(from, to);
}

void order_log_trim(const char *task_id)
{
    AUTO_JSON json_t *result = str_is_name(task_id) ? order_log_fact(task_id, "result") : NULL;
    bool trimmed = false;
    for (const char *const *key = (const char *[]){"stdout", "stderr", NULL}; *key; key++) {
        if (json_string_length(json_get(result, *key)) > KEPT_OUTPUT_BYTES) {
            json_put(result, *key, json_from_bytes(json_get_text(result, *key), KEPT_OUTPUT_BYTES));
            json_put(result, "truncated", json_true());
            trimmed = true;
        }
    }
    AUTO_FREE char *folder = folder_of(task_id), *path = fs_join(folder, "result");
    AUTO_FREE char *text = trimmed ? json_text(result) : NULL;
    if (text)
        fs_replace(path, text, strlen(text), 0600, NULL);
}

static json_t *ids_in(const char *lesson_file)
{
    AUTO_FREE char *folder = identity_path(lesson_file);
    return fs_list(folder);
}

json_t *order_log_open_ids(void)
{
    return ids_in("open");
}

static int compare_arrival(const json_t *a, const json_t *b)
{
    double gap = json_get_number(a, "received_at", 0) - json_get_number(b, "received_at", 0);
    return (gap > 0) - (gap < 0);
}

static json_t *orders_of(const json_t *task_ids)
{
    json_t *orders = json_array();
    JSON_EACH(task_id, task_ids)
        json_array_append_new(orders, order_log_fact(json_string_value(task_id), "order"));
    json_sort(orders, compare_arrival);
    return orders;
}

json_t *order_log_pending(void)
{
    AUTO_JSON json_t *ids = order_log_open_ids(), *orders = orders_of(ids);
    json_t *pending = json_array();
    JSON_EACH(order, orders) {
        AUTO_JSON json_t *decision = order_log_fact(json_get_text(order, "task_id"), "decision");
        if (!decision && !json_get_flag(order, "read_only") &&
            clock_wall() < json_get_number(order, "expires_at", 0))
            json_array_append_new(pending, notice_of(order));
    }
    return pending;
}

json_t *order_log_decide(const char *id, bool approve, const char *by, struct error *err)
{
    AUTO_JSON json_t *pending = order_log_pending();
    JSON_EACH(notice, pending) {
        if (!str_eq(json_get_text(notice, "id"), id))
            continue;
        json_t *decision =
            json_make("{ss sO ss sf}", "decision", approve ? "approved" : "denied", "hash",
                      json_get(notice, "hash"), "decided_by", by, "decided_at", clock_wall());
        return order_log_add(json_get_text(notice, "task_id"), "decision", decision, err)
                   ? json_incref(notice)
                   : NULL;
    }
    return FAIL_NULL(err, E_NOT_FOUND,
                     "nothing waits under the id '%.80s'; it may have expired or been withdrawn. "
                     "'hacoo device pending' shows what does",
                     id);
}

json_t *order_log_history(size_t limit)
{
    AUTO_JSON json_t *ids = ids_in("history"), *open = order_log_open_ids();
    json_array_extend(ids, open);
    AUTO_JSON json_t *orders = orders_of(ids);
    json_t *history = json_array();
    JSON_EACH(order, orders) {
        if (order_index + limit < json_array_size(orders))
            continue;
        const char *task_id = json_get_text(order, "task_id");
        AUTO_JSON json_t *decision = order_log_fact(task_id, "decision");
        AUTO_JSON json_t *started = order_log_fact(task_id, "started");
        AUTO_JSON json_t *result = order_log_fact(task_id, "result");
        json_t *entry = notice_of(order);
        json_put_text(entry, "status", started ? "running" : "pending");
        json_object_update(entry, decision);
        json_object_update(entry, started);
        json_object_update(entry, result);
        json_array_append_new(history, entry);
    }
    return history;
}
