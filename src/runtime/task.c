#include "runtime/task.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/str.h"
#include "server/audit.h"
#include "server/news.h"
#include "store/db.h"

#include <utlist.h>

struct executor {
    const char *name;
    void (*resume)(struct task *task);
    struct executor *next;
};

struct observer {
    void (*ended)(const struct task *task, const json_t *outcome);
    struct observer *next;
};

static struct task *running, *duplicates;
static struct executor *executors;
static struct observer *observers;

static struct task *make(char *id, json_t *record)
{
    struct task *task = NEW(struct task);
    task->id = id;
    task->record = record;
    task->owner = json_get_text(record, "owner");
    task->instance_id = json_get_text(record, "instance_id");
    task->agent = json_get_text(record, "agent");
    HASH_ADD_KEYPTR(by_id, running, id, strlen(id), task);
    if (!(task->duplicate_key = json_get_text(record, "duplicate_key")))
        return task;
    struct task *earlier;
    HASH_REPLACE(by_duplicate, duplicates, duplicate_key[0], strlen(task->duplicate_key), task,
                 earlier);
    if (earlier)
        earlier->duplicate_key = NULL;
    return task;
}

char *task_new_id(void)
{
    return random_id("task-", 12);
}

struct task *task_new(json_t *record, struct caller *caller, json_t *arguments)
{
    struct task *task = make(xstrdup(json_get_text(record, "id")) ?: task_new_id(), record);
    json_put(record, "submitted_at", json_real(clock_wall()));
    task->caller = caller_hold(caller);
    task->arguments = json_incref(arguments);
    return task;
}

bool task_is_write(const struct task *task)
{
    return json_get(task->record, "fingerprint") != NULL;
}

static const char *token_of(const struct task *task)
{
    return task->caller ? task->caller->token_id : json_get_text(task->record, "token_id");
}

/* The token's id is stored with the plan, so that it can still be revoked after a restart. */
static json_t *stored_plan(const struct task *task)
{
    json_t *plan = task->op ? op_to_plan(task->op) : json_copy(task->plan);
    if (plan)
        json_put_text(plan, "asked_with", token_of(task));
    return plan;
}

void task_store(struct task *task)
{
    const json_t *record = task->record;
    AUTO_JSON json_t *plan = task->stored ? NULL : stored_plan(task);
    if (!task->stored)
        db_exec("INSERT INTO tasks (id, owner, request_id, fingerprint, method, instance_id, agent,"
                " run_id, submitted_at, deadline, plan, duplicate_key) VALUES "
                "(?,?,?,?,?,?,?,?,?,?,?,?)",
                "ssOO?Os?s?O?OO?O?s?", task->id, task->owner, json_get(record, "request_id"),
                json_get(record, "fingerprint"), json_get(record, "method"), task->instance_id,
                task->agent, json_get(record, "run_id"), json_get(record, "submitted_at"),
                json_get(record, "deadline"), plan, task->duplicate_key);
    task->stored = true;
    news_tell(task->owner, "task_began");
}

static void time_out(void *task)
{
    task_stop(task, E_TIMEOUT);
}

static void arm_deadline(struct task *task)
{
    task->deadline = timer_new(time_out, task);
    timer_start(task->deadline, json_get_number(task->record, "deadline", 0) - clock_wall());
}

void task_set_timeout(struct task *task, double seconds, double spent)
{
    json_put(task->record, "timeout", json_real(seconds));
    json_put(task->record, "deadline", json_real(clock_wall() + seconds - spent));
    arm_deadline(task);
}

void task_store_plan(const struct task *task)
{
    AUTO_JSON json_t *stored = task->stored ? stored_plan(task) : NULL;
    if (stored)
        db_exec("UPDATE tasks SET plan = ? WHERE id = ?", "Os", stored, task->id);
}

void task_set_text(struct task *task, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    free(task->text);
    task->text = xvasprintf(format, arguments);
    va_end(arguments);
}

static void store_outcome(const struct task *task, const json_t *outcome)
{
    AUTO_JSON json_t *kept =
        task->secret_key ? json_deep_copy(outcome) : json_incref((json_t *)outcome);
    if (task->secret_key && json_get(kept, "data")) {
        json_put(json_get(kept, "data"), task->secret_key, NULL);
        json_put(kept, "text", json_format("the %s is shown only once", task->secret_key));
    }
    db_exec("UPDATE tasks SET finished_at = ?, outcome = ?, plan = NULL WHERE id = ?", "fOs",
            clock_wall(), kept, task->id);
}

static void audit_end(const struct task *task, const json_t *outcome)
{
    const json_t *error = json_get(outcome, "error");
    json_t *details =
        json_make("{ss sO sO ss ss ss ss}", "task_id", task->id, "call_request_id",
                  json_get(task->record, "request_id"), "call_method",
                  json_get(task->record, "method"), "agent", task->agent ? task->agent : "",
                  "run_id", json_get_text_or(task->record, "run_id", ""), "status",
                  error ? "error" : "ok", "error_code", json_get_text_or(error, "code", ""));
    json_copy_members(details, task->record, "instance_id", NULL);
    audit_event("task_ended", task->owner, details);
    audit_anchor();
}

static void explain_stop(const struct task *task, json_t *error)
{
    if (task->stopping != E_TIMEOUT || !str_eq(json_get_text(error, "code"), "CANCELLED"))
        return;
    double allowed = json_get_number(task->record, "timeout",
                                     json_get_number(task->record, "deadline", 0) -
                                         json_get_number(task->record, "submitted_at", 0));
    json_put_text(error, "code", error_code_name(E_TIMEOUT));
    json_put(error, "message",
             json_format("the call's timeout of %.3g s ran out and %s; call again with a longer "
                         "timeout, or none",
                         allowed, json_get_text(error, "message")));
}

void task_end(struct task *task, json_t *outcome)
{
    explain_stop(task, json_get(outcome, "error"));
    if (task->text && !json_get(outcome, "text"))
        json_put_text(outcome, "text", task->text);
    HASH_DELETE(by_id, running, task);
    if (task->duplicate_key)
        HASH_DELETE(by_duplicate, duplicates, task);
    if (task->stored)
        store_outcome(task, outcome);
    if (task->unattended)
        audit_end(task, outcome);
    if (task->stored || json_get(task->record, "run_id"))
        news_tell(task->owner, json_get_text(task->record, "method"));
    for (const struct observer *observer = observers; observer; observer = observer->next)
        observer->ended(task, outcome);
    while (task->waiters) {
        struct task_waiter *waiter = task->waiters;
        task_leave(task, waiter);
        waiter->ended(waiter, task, outcome);
    }
    timer_free(task->deadline);
    caller_release(task->caller);
    json_decref(task->record);
    json_decref(task->arguments);
    json_decref(task->bytes);
    json_decref(task->plan);
    op_free(task->op);
    free(task->progress);
    free(task->text);
    free(task->id);
    free(task);
}

void task_finish(struct task *task, json_t *data, const struct error *err)
{
    AUTO_JSON json_t *outcome = json_object();
    json_put(outcome, data ? "data" : "error", data ? data : json_from_error(err));
    task_end(task, outcome);
}

void task_fail(struct task *task, enum error_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *message = xvasprintf(format, arguments);
    va_end(arguments);
    task_finish(task, NULL, &(struct error){code, message});
}

struct task_job {
    void (*work)(void *context);
    void (*done)(void *context);
    void *context;
    struct error *err;
    struct worker_job *queued;
};

static void job_work(void *context)
{
    const struct task_job *job = context;
    job->work(job->context);
}

static void job_done(void *context)
{
    AUTO_FREE struct task_job *job = context;
    job->done(job->context);
}

static void withdraw_job(struct task *task)
{
    struct task_job *job = task->executor;
    if (!worker_withdraw(job->queued))
        return;
    error_set(job->err, E_CANCELLED, "it had not begun");
    job_done(job);
}

void task_run_job(struct task *task, struct worker *worker, void (*work)(void *context),
                  void (*done)(void *context), void *context, struct error *err)
{
    struct task_job *job = NEW(struct task_job);
    *job = (struct task_job){work, done, context, err};
    task->executor = job;
    task->stop = task->withdraw = task->plan ? NULL : withdraw_job;
    job->queued = worker_run_for(worker, task->owner, job_work, job_done, job);
}

struct offload {
    struct task *task;
    task_work_fn *work;
    json_t *context, *data;
    struct error err;
};

static void offload_work(void *context)
{
    struct offload *offload = context;
    offload->data = offload->work(offload->task, offload->context, &offload->err);
}

static void offload_done(void *context)
{
    AUTO_FREE struct offload *offload = context;
    task_finish(offload->task, offload->data, &offload->err);
    json_decref(offload->context);
    error_clear(&offload->err);
}

void task_offload(struct task *task, struct worker *worker, task_work_fn *work, json_t *context)
{
    struct offload *offload = NEW(struct offload);
    *offload = (struct offload){task, work, context};
    task_run_job(task, worker, offload_work, offload_done, offload, &offload->err);
}

bool task_stop(struct task *task, enum error_code reason)
{
    if (!task->stop || task->stopping)
        return task->stop != NULL;
    task->stopping = reason;
    if (task->stored)
        db_exec("UPDATE tasks SET stopping = ? WHERE id = ?", "ss", error_code_name(reason),
                task->id);
    task->stop(task);
    return true;
}

void task_stop_all(void)
{
    /* By id, since one task's end may bring about another's. */
    AUTO_JSON json_t *ids = json_array();
    for (const struct task *task = running; task; task = task->by_id.next)
        json_array_append_new(ids, json_string(task->id));
    JSON_EACH(id, ids)
        if (task_find(json_string_value(id)))
            task_stop(task_find(json_string_value(id)), E_CANCELLED);
}

void task_withdraw_of(const json_t *token_ids)
{
    AUTO_JSON json_t *ids = json_array();
    for (const struct task *task = running; task; task = task->by_id.next)
        if (token_of(task) && json_get(token_ids, token_of(task)))
            json_array_append_new(ids, json_string(task->id));
    /* The latest first, since the end of a task lets the one behind it begin. */
    for (size_t i = json_array_size(ids); i--;) {
        struct task *task = task_find(json_string_value(json_array_get(ids, i)));
        if (task && task->withdraw)
            task->withdraw(task);
    }
}

void task_observe_ends(void (*observe)(const struct task *task, const json_t *outcome))
{
    struct observer *observer = NEW(struct observer);
    observer->ended = observe;
    LL_APPEND(observers, observer);
}

void task_wait(struct task *task, struct task_waiter *waiter)
{
    DL_APPEND(task->waiters, waiter);
}

void task_leave(struct task *task, struct task_waiter *waiter)
{
    DL_DELETE(task->waiters, waiter);
}

struct task *task_find(const char *id)
{
    struct task *task;
    HASH_FIND(by_id, running, id, strlen(id), task);
    return task;
}

struct task *task_find_duplicate(const char *key)
{
    struct task *task;
    HASH_FIND(by_duplicate, duplicates, key, strlen(key), task);
    return task;
}

void task_join(const struct task *task, const char *request_id)
{
    db_exec("INSERT INTO joined_requests VALUES (?, ?, ?)", "sss", task->owner, request_id,
            task->id);
}

size_t task_count(void)
{
    return HASH_CNT(by_id, running);
}

void task_register_executor(const char *name, void (*resume)(struct task *task))
{
    struct executor *executor = NEW(struct executor);
    *executor = (struct executor){name, resume};
    LL_PREPEND(executors, executor);
}

static void resume(json_t *row)
{
    struct task *task = make(xstrdup(json_get_text(row, "id")), json_incref(row));
    task->stored = task->unattended = true;
    task->plan = json_incref(json_get(row, "plan"));
    json_object_set(row, "token_id", json_get(task->plan, "asked_with"));
    json_object_del(task->plan, "asked_with");
    if (json_get(row, "stopping"))
        task->stopping = error_code_parse(json_get_text(row, "stopping"));
    if (json_get(row, "deadline"))
        arm_deadline(task);
    struct executor *executor;
    LL_FOREACH(executors, executor) {
        if (str_eq(executor->name, json_get_text(task->plan, "executor"))) {
            executor->resume(task);
            return;
        }
    }
    task_fail(task, E_GATEWAY_ERROR,
              "the server stopped during this call, which may or may not have taken effect; check, "
              "and send it again under a new request_id if need be");
}

void task_resume_all(void)
{
    AUTO_JSON json_t *rows =
        db_rows("SELECT * FROM tasks WHERE finished_at IS NULL ORDER BY rowid", "");
    JSON_EACH(row, rows)
        resume(row);
}
