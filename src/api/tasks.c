/* Following and stopping calls that go on. */
#include "api/file_access.h"
#include "api/task_log.h"
#include "base/str.h"
#include "gateway/method.h"
#include "gateway/reach.h"
#include "runtime/instance.h"
#include "store/db.h"
#include "team/policy.h"

#define TASK "task_id: {type: string, required: true}\n"
#define CANCEL_PATIENCE_SECONDS 5

/* One task that waits, for a while, for the end of another. */
struct vigil {
    struct task_waiter waiter; /* first, so that a waiter is its vigil */
    struct task *watcher, *watched;
    struct timer *timer;
    void (*answer)(struct task *watcher);
};

static void end_vigil(struct vigil *vigil)
{
    timer_free(vigil->timer);
    vigil->answer(vigil->watcher);
    free(vigil);
}

static void watched_ended(struct task_waiter *waiter, UNUSED const struct task *task,
                          UNUSED json_t *outcome)
{
    end_vigil((struct vigil *)waiter);
}

static void patience_ended(void *context)
{
    struct vigil *vigil = context;
    task_leave(vigil->watched, &vigil->waiter);
    end_vigil(vigil);
}

static const char *named_id(const struct task *task)
{
    return json_get_text(task->arguments, "task_id");
}

static void answer_at_end(struct task *watcher, double seconds,
                          void (*answer)(struct task *watcher))
{
    struct task *watched = task_find(named_id(watcher));
    if (!watched || seconds <= 0) {
        answer(watcher);
        return;
    }
    struct vigil *vigil = NEW(struct vigil);
    *vigil =
        (struct vigil){{watched_ended}, watcher, watched, timer_new(patience_ended, vigil), answer};
    task_wait(watched, &vigil->waiter);
    timer_start(vigil->timer, seconds);
}

/* Fails the asking task unless the one that it names is the caller's. */
static bool check_owner(struct task *task)
{
    AUTO_JSON json_t *row = db_row("SELECT owner FROM tasks WHERE id = ?", "s", named_id(task));
    AUTO_ERROR(err);
    if (!row)
        error_set(&err, E_NOT_FOUND, "there is no task '%.80s'; api_list_tasks lists yours",
                  named_id(task));
    else if (!caller_owns(task->caller, json_get_text(row, "owner")))
        error_set(&err, E_UNAUTHORIZED, "the task %s belongs to another user", named_id(task));
    else if (reach_check_task(task->caller, named_id(task), &err))
        return true;
    task_finish(task, NULL, &err);
    return false;
}

static void describe_named(struct task *task, bool brief, task_described_fn *then)
{
    AUTO_JSON json_t *rows =
        db_rows("SELECT id, rowid FROM tasks WHERE id = ?", "s", named_id(task));
    task_describe(task, rows, brief, then);
}

static void send_status(struct task *task, json_t *records)
{
    task_finish(task, json_incref(json_array_get(records, 0)), NULL);
}

static void answer_status(struct task *task)
{
    describe_named(task, false, send_status);
}

static void task_status(struct task *task)
{
    if (check_owner(task))
        answer_at_end(task, json_get_number(task->arguments, "wait_sec", 0), answer_status);
}

static void send_cancel(struct task *task, json_t *records)
{
    const char *status = json_get_text(json_array_get(records, 0), "status");
    if (str_eq(status, "running"))
        task_set_text(task, "it has not stopped yet; api_task_status will show how it ends");
    task_finish(task,
                json_make("{ss sb ss}", "task_id", named_id(task), "cancelled",
                          task->executor && str_eq(status, "cancelled"), "status", status),
                NULL);
}

static void answer_cancel(struct task *task)
{
    describe_named(task, true, send_cancel);
}

static bool check_agent_may_stop(const struct task *task, const struct task *target,
                                 struct error *err)
{
    const struct instance *instance =
        target->instance_id ? instance_find(target->instance_id, NULL) : NULL;
    const char *tool =
        instance ? instance->tool : json_get_text(json_get(target->plan, "program"), "name");
    return !tool ||
           policy_check_tool(task->caller, task->agent ? task->agent : "", tool, true, err);
}

static void task_cancel(struct task *task)
{
    if (!check_owner(task))
        return;
    struct task *target = task_find(named_id(task));
    AUTO_ERROR(err);
    if (target && !check_agent_may_stop(task, target, &err)) {
        task_finish(task, NULL, &err);
        return;
    }
    task->executor = target; /* only to remember that it was still running */
    answer_at_end(task, target && task_stop(target, E_CANCELLED) ? CANCEL_PATIENCE_SECONDS : 0,
                  answer_cancel);
}

static json_t *read_log(const struct task *task, const json_t *context, struct error *err)
{
    json_t *page = task_log_page(json_get_text(context, "path"), task->arguments, err);
    if (page)
        json_copy_members(page, context, "running", NULL);
    return page;
}

static void task_log(struct task *task)
{
    if (!check_owner(task))
        return;
    AUTO_FREE char *path = task_log_path(named_id(task));
    task_offload(task, json_get(task->arguments, "grep") ? file_access_searcher() : worker_shared(),
                 read_log,
                 json_make("{so sb}", "path", json_from_text(path), "running",
                           task_find(named_id(task)) != NULL));
}

static void send_list(struct task *task, json_t *records)
{
    JSON_EACH(record, records) {
        if (!reach_check_task(task->caller, json_get_text(record, "task_id"), NULL)) {
            json_object_del(record, "progress");
            json_object_del(record, "error");
            json_put(record, "withheld", json_true());
        }
    }
    task_finish(task, json_incref(records), NULL);
}

static void list_tasks(struct task *task)
{
    const json_t *arguments = task->arguments;
    bool running = json_get_flag(arguments, "running");
    /* "+" leaves the choice of index to the most selective condition that is given. */
    AUTO_FREE char *query = xasprintf(
        "SELECT id, rowid FROM tasks WHERE %s AND %s AND %s ORDER BY rowid DESC LIMIT ?3",
        caller_can(task->caller, CAN_ADMIN) ? "1"
        : running || task->instance_id      ? "+owner = ?1"
                                            : "owner = ?1",
        task->instance_id ? "instance_id = ?2" : "1", running ? "finished_at IS NULL" : "1");
    AUTO_JSON json_t *rows =
        db_rows(query, "ss?O", task->owner, task->instance_id, json_get(arguments, "limit"));
    task_describe(task, rows, true, send_list);
}

static struct method methods[] = {
    {
        .name = "api_task_status",
        .summary = "A task's status, progress and result",
        .capability = CAN_READ,
        .params = TASK "wait_sec: {type: number, minimum: 0, maximum: 86400,\n"
                       "           description: Wait this long for it to end}",
        .returns = "`task_id, status` (running, done, failed or cancelled), `method, instance_id, "
                   "owner, submitted_at, progress`; at the end `finished_at`, and `result` or "
                   "`error` and `error_code`.",
        .start = task_status,
        .mcp = {"hacoo_task_status"},
    },
    {
        .name = "api_task_cancel",
        .summary = "Stop a task. Its instance returns to the state before the call",
        .capability = CAN_WRITE,
        .params = TASK,
        .returns = "`task_id, cancelled, status`, once it has stopped.",
        .start = task_cancel,
        .winds_down = true,
        .cancels = true,
        .mcp = {"hacoo_task_cancel", .envelope = true, .destroys = true},
    },
    {
        .name = "api_task_log",
        .summary = "A page of what the tool printed during a task",
        .capability = CAN_READ,
        .params = TASK
        "offset: {type: integer, default: 0, description: In bytes; negative counts from the end}\n"
        "limit: {type: integer, minimum: 1, maximum: 1048576, default: 8000, description: Bytes}\n"
        "grep: {type: string, maxLength: 1000, description: Only lines that match this regular "
        "expression}",
        .returns = "`text, offset, next_offset, size, eof, running`; with `grep` also `matches`, "
                   "the offset of each line.",
        .start = task_log,
        .limit_is_bytes = true,
        .mcp = {"hacoo_task_log"},
    },
    {
        .name = "api_list_tasks",
        .summary = "Your latest tasks, newest first; an admin sees all",
        .capability = CAN_READ,
        .params = "instance_id: {type: string}\n"
                  "running: {type: boolean, description: Only those that have not ended}\n"
                  "limit: {type: integer, minimum: 1, maximum: 1000, default: 20}",
        .returns = "A list as from `api_task_status`, without results.",
        .start = list_tasks,
        .instance_may_have_ended = true,
    },
};
REGISTER_METHODS(methods)
