/* Tasks as callers look them up, running or ended. */
#include "base/config.h"
#include "base/str.h"
#include "runtime/task.h"
#include "store/db.h"

#define ROW "SELECT * FROM tasks WHERE id = ?"
/* One call parses no more than this on the loop. */
#define INLINE_BYTES (64 << 10)

struct description {
    struct task *asker;
    json_t *records; /* with a task's id in the place of each that is left to a worker */
    bool brief;
    task_described_fn *then;
    struct error err;
};

json_t *task_row_of_request(const char *owner, const char *request_id)
{
    return db_row("SELECT id, fingerprint, method, outcome FROM tasks"
                  " WHERE owner = ?1 AND request_id = ?2 AND fingerprint IS NOT NULL UNION ALL"
                  " SELECT id, fingerprint, method, outcome FROM tasks WHERE id ="
                  " (SELECT task_id FROM joined_requests WHERE owner = ?1 AND request_id = ?2)",
                  "ss", owner, request_id);
}

static const char *status_of(const json_t *row)
{
    const json_t *outcome = json_get(row, "outcome"), *data = json_get(outcome, "data");
    const char *code = json_get_text(json_get(outcome, "error"), "code");
    /* A job or a flow that ran has data however it ended. */
    if (str_eq(json_get_text(data, "termination"), "cancelled") ||
        (json_get(row, "stopping") && str_eq(json_get_text(data, "status"), "cancelled")))
        return "cancelled";
    return !outcome                    ? "running"
           : !code                     ? "done"
           : str_eq(code, "CANCELLED") ? "cancelled"
                                       : "failed";
}

/* Any thread may describe a task that has ended. */
static json_t *describe(const json_t *row, bool brief)
{
    const json_t *outcome = json_get(row, "outcome"), *error = json_get(outcome, "error");
    json_t *record = json_make("{sO ss}", "task_id", json_get(row, "id"), "status", status_of(row));
    json_copy_members(record, row, "method", "instance_id", "owner", "request_id", "submitted_at",
                      NULL);
    const struct task *task = outcome ? NULL : task_find(json_get_text(row, "id"));
    if (task)
        json_put_text(record, "progress", task->progress);
    if (outcome)
        json_copy_members(record, row, "finished_at", NULL);
    if (error) {
        json_object_set(record, "error", json_get(error, "message"));
        json_object_set(record, "error_code", json_get(error, "code"));
        json_copy_members(record, brief ? NULL : outcome, "artifacts", NULL);
    } else if (outcome && !brief) {
        json_t *result = json_make("{sn ss s[]}", "data", "text", "", "artifacts");
        json_object_update_existing(result, (json_t *)outcome);
        json_put(record, "result", result);
    }
    return record;
}

static void describe_large(void *context)
{
    struct description *description = context;
    JSON_EACH(id, description->records) {
        if (!json_is_string(id))
            continue;
        AUTO_JSON json_t *parameters = json_make("[O]", id);
        AUTO_JSON json_t *row = db_committed_row(ROW, parameters, &description->err);
        if (!row) {
            error_set(&description->err, E_GATEWAY_ERROR, "the record of %s cannot be read: %s",
                      json_string_value(id), description->err.message ?: "it is gone");
            return;
        }
        json_array_set_new(description->records, id_index, describe(row, description->brief));
    }
}

static void hand_on(void *context)
{
    AUTO_FREE struct description *description = context;
    AUTO_JSON json_t *records = description->records;
    if (description->err.code)
        task_finish(description->asker, NULL, &description->err);
    else
        description->then(description->asker, records);
    error_clear(&description->err);
}

void task_describe(struct task *asker, const json_t *rows, bool brief, task_described_fn *then)
{
    /* An end that is reported must not be undone by a crash. */
    bool is_committed = db_commit(), needs_worker = false;
    struct description *description = NEW(struct description);
    *description = (struct description){asker, json_array(), brief, then};
    size_t parsed = 0;
    JSON_EACH(named, rows) {
        size_t bytes = db_text_bytes("tasks", "outcome", json_get_integer(named, "rowid", 0));
        if (is_committed && parsed + bytes > INLINE_BYTES) {
            json_array_append(description->records, json_get(named, "id"));
            needs_worker = true;
            continue;
        }
        parsed += bytes;
        AUTO_JSON json_t *row = db_row(ROW, "O", json_get(named, "id"));
        json_array_append_new(description->records, describe(row, brief));
    }
    if (needs_worker)
        worker_run_for(worker_shared(), asker->owner, describe_large, hand_on, description);
    else
        hand_on(description);
}

char *task_log_path(const char *id)
{
    return xasprintf("%s/logs/tasks/%s.log", config_home(), id);
}
