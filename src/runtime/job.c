/* A job waits in start_waiting_jobs() until may_start() lets it go, and every job, however it ends,
 * passes through conclude() once its process tree is gone. */
#include "runtime/job.h"

#include "base/config.h"
#include "base/fs.h"
#include "base/str.h"
#include "runtime/job_spec.h"
#include "runtime/keeper.h"
#include "runtime/task_lease.h"
#include "server/audit.h"
#include "server/metrics.h"
#include "store/durable.h"

#include <utlist.h>

SETTINGS("max_jobs_per_user: {type: integer, minimum: 1, default: 32}")

#define MAX_WAITING_PER_USER 256

struct job {
    struct task *task; /* NULL once it has ended */
    struct keeper *keeper;
    json_t *spec;
    char *folder;
    bool started; /* it has, or had, a keeper */
    bool sent;    /* that keeper may have its op */
    struct job *prev, *next;
};

static struct job *jobs;
static struct timer *admission;

static json_int_t count_of(const char *owner, bool started)
{
    json_int_t count = 0;
    for (const struct job *job = jobs; job; job = job->next)
        count +=
            job->task && job->started == started && (!owner || str_eq(job->task->owner, owner));
    return count;
}

static void remove_folder(void *context)
{
    fs_remove_tree(((struct job *)context)->folder);
}

static void forget(void *context)
{
    AUTO_FREE struct job *job = context;
    DL_DELETE(jobs, job);
    json_decref(job->spec);
    free(job->folder);
}

/* A keeper removes the folder itself, unless it died. */
static void keeper_ended(void *job)
{
    worker_run(worker_shared(), remove_folder, forget, job);
}

static void let_keeper_go(void *context)
{
    struct job *job = context;
    if (job->keeper)
        keeper_dismiss(TAKE(job->keeper), keeper_ended, job);
    else
        keeper_ended(job);
}

static void give_notice(struct task *task, json_t *data)
{
    const json_t *result = json_get(data, "result");
    json_t *notice = json_make("{ss sO sO?}", "task_id", task->id, "tool",
                               json_get(json_get(task->plan, "program"), "name"), "callback",
                               json_get(task->plan, "callback"));
    json_copy_members(notice, data, "termination", "exit_code", NULL);
    json_copy_members(notice, result, "verdict", NULL);
    json_put(data, "notice", json_copy(notice));
    json_copy_members(data, task->plan, "callback", NULL);
    json_copy_members(notice, task->record, "agent", "run_id", NULL);
    json_copy_members(notice, data, "sandbox_stats", NULL);
    audit_event("job_completed", task->owner, notice);
}

static void summarise(struct task *task, json_t *data)
{
    const char *tool = json_get_text(json_get(task->plan, "program"), "name");
    const json_t *result = json_get(data, "result");
    if (!result) {
        task_set_text(task, "%s %s", tool, json_get_text(data, "raw"));
        return;
    }
    if (task->stopping == E_TIMEOUT && str_eq(json_get_text(data, "termination"), "cancelled"))
        json_put_text(data, "termination", "timeout");
    give_notice(task, data);
    task_set_text(task, "%s: status %s, verdict %s: %s", tool, json_get_text(result, "status"),
                  json_get_text(result, "verdict"), json_get_text_or(result, "reason", ""));
}

/* `answer` is {data} or {error}. The keeper stays until that is safely stored. */
static void conclude(struct job *job, const json_t *answer)
{
    struct task *task = TAKE(job->task);
    AUTO_JSON json_t *outcome = json_object();
    json_copy_members(outcome, answer, "data", "error", NULL);
    task_lease_end(task, json_get(answer, "data"));
    if (json_get(answer, "data"))
        summarise(task, json_get(answer, "data"));
    task_end(task, outcome);
    durable_then(let_keeper_go, job);
    timer_start(admission, 0);
}

static void fail(struct job *job, const struct error *err)
{
    AUTO_JSON json_t *answer = json_make("{so}", "error", json_from_error(err));
    conclude(job, answer);
}

static json_t *keeper_spec(void *context)
{
    struct job *job = context;
    AUTO_ERROR(err);
    json_t *spec = job->spec ? TAKE(job->spec) : job->task ? job_spec(job->task, &err) : NULL;
    return spec || !job->task ? spec
                              : json_make("{ss so}", "kind", "job", "error", json_from_error(&err));
}

static void keeper_connected(void *context)
{
    struct job *job = context;
    if (!job->task)
        return;
    job->sent = true;
    AUTO_OP struct op *op = op_from_json(job->task->plan);
    str_set(&op->id, job->task->id);
    keeper_send_op(job->keeper, op);
    if (job->task->stopping || task_lease_evicted(job->task))
        keeper_send_cancel(job->keeper, job->task->id);
}

static void keeper_message(void *context, json_t *message)
{
    struct job *job = context;
    const char *type = json_get_text(message, "type");
    bool from_place = str_eq(type, "place");
    if (job->task && (str_eq(type, "result") || (from_place && json_get(message, "error"))))
        conclude(job, message);
    else if (job->task && from_place && job->task->stopping && keeper_is_out_of_reach(job->keeper))
        fail(job, &(struct error){E_CANCELLED, "it was stopped"});
    else if (job->task && (str_eq(type, "progress") || from_place) &&
             !task_lease_is_noticed(job->task))
        str_set(&job->task->progress, json_get_text(message, "text"));
}

static void keeper_gone(void *context, UNUSED bool op_unseen)
{
    struct job *job = context;
    job->keeper = NULL;
    if (job->task)
        fail(job, &(struct error){E_BACKEND_ERROR,
                                  "the job's keeper died, and the job with it. It was not run "
                                  "again; api_task_log has its output so far"});
}

static json_t *describe(void *context, bool for_start)
{
    const struct job *job = context;
    if (!job->task)
        return NULL;
    json_t *work = json_make("{ss so sO}", "owner", job->task->owner, "folder",
                             json_from_text(job->folder), "request", job->task->plan);
    if (for_start)
        json_put(work, "spec", job->spec ? json_incref(job->spec) : job_spec(job->task, NULL));
    return work;
}

static const struct keeper_handlers handlers = {keeper_spec, keeper_connected, keeper_message,
                                                keeper_gone, describe};

static void start(struct job *job)
{
    AUTO_ERROR(err);
    json_t *plan = job->task->plan;
    job->started = true;
    if (!(job->keeper = keeper_start(json_get_text(plan, "place"), &handlers, job, &err))) {
        fail(job, &err);
        return;
    }
    str_set(&job->task->progress, NULL);
    json_put_text(plan, "keeper", keeper_id(job->keeper));
    task_store_plan(job->task);
}

static bool may_start(struct job *job)
{
    AUTO_ERROR(err);
    if (count_of(job->task->owner, true) >= json_get_integer(config(), "max_jobs_per_user", 0))
        str_set(&job->task->progress, "waiting for one of the user's other jobs to end");
    else if (task_lease_seated(job->task, &err))
        return true;
    if (err.code)
        fail(job, &err);
    return false;
}

static void start_waiting_jobs(UNUSED void *context)
{
    for (struct job *job = jobs; job; job = job->next)
        if (job->task && !job->started && may_start(job))
            start(job);
}

static void follow_leases(void)
{
    for (struct job *job = jobs; job; job = job->next) {
        if (!job->task || !task_lease_evicted(job->task))
            continue;
        if (job->sent)
            keeper_send_cancel(job->keeper, job->task->id);
        else if (!job->started)
            fail(job, &(struct error){E_LICENSE_UNAVAILABLE,
                                      "it was preempted before it began; run it again"});
    }
    start_waiting_jobs(NULL);
}
ON_LICENSE_CHANGE(follow_leases)

static void stop_task(struct task *task)
{
    struct job *job = task->executor;
    if (job->sent && !keeper_is_out_of_reach(job->keeper))
        keeper_send_cancel(job->keeper, task->id);
    else
        fail(job, &(struct error){E_CANCELLED, job->sent ? "it was stopped" : "it had not begun"});
}

static void withdraw_task(struct task *task)
{
    if (!((const struct job *)task->executor)->sent)
        task_stop(task, E_CANCELLED);
}

static struct job *add(struct task *task)
{
    struct job *job = NEW(struct job);
    *job = (struct job){task, .folder = job_folder(task->id)};
    task->executor = job;
    task->stop = stop_task;
    task->withdraw = withdraw_task;
    DL_APPEND(jobs, job);
    return job;
}

void job_submit(struct task *task, json_t *order)
{
    AUTO_ERROR(err);
    json_put_text(order, "executor", "job");
    task->plan = order;
    /* A missing program, a bad path or a limit that is too wide shows here, before any waiting. */
    json_t *spec = NULL;
    if (count_of(task->owner, false) >= MAX_WAITING_PER_USER)
        error_set(&err, E_QUOTA_EXCEEDED, "%d of your jobs are waiting; let some end first",
                  MAX_WAITING_PER_USER);
    else
        spec = job_spec(task, &err);
    if (!spec) {
        task_finish(task, NULL, &err);
        return;
    }
    struct job *job = add(task);
    job->spec = spec;
    start_waiting_jobs(NULL);
    if (job->task && !job->started)
        task_store_plan(task);
}

static void resume(struct task *task)
{
    struct job *job = add(task);
    const char *keeper = json_get_text(task->plan, "keeper");
    task_lease_resume(task);
    job->started = job->sent = keeper != NULL;
    if (keeper && !(job->keeper = keeper_resume(keeper, &handlers, job)))
        keeper_gone(job, false);
    else if (!keeper && task->stopping)
        stop_task(task);
    timer_start(admission, 0);
}
TASK_EXECUTOR("job", resume)

void job_open_queue(void)
{
    admission = timer_new(start_waiting_jobs, NULL);
}

static void write_job_counts(struct buf *out)
{
    metrics_declare(out, "hacoo_jobs", "gauge", "Bridge jobs, by state.");
    metrics_sample(out, "hacoo_jobs", "state", "running", (double)count_of(NULL, true));
    metrics_sample(out, "hacoo_jobs", "state", "waiting", (double)count_of(NULL, false));
}
METRICS(write_job_counts)
