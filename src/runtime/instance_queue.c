/* Gets each op to an instance's keeper exactly once, whichever of the two dies.
 *
 * An op's plan is stored with the keeper that it was sent to before it is sent. While that keeper
 * lives the op is sent again on each connection, and the keeper knows a repeat. If the keeper
 * dies, a write that it may have begun fails, and the next keeper rebuilds the state before it. */
#include "base/clock.h"
#include "base/config.h"
#include "base/str.h"
#include "license/license.h"
#include "runtime/instance_internal.h"
#include "runtime/instance_seats.h"
#include "server/audit.h"
#include "store/db.h"
#include "store/durable.h"

#include <utlist.h>

#define MAX_QUEUED 1000
#define MAX_KEEPERS_LOST 3

struct queued {
    struct task *task;
    bool on_the_wire; /* on the present connection */
    bool repeated;    /* on an earlier one too */
    struct queued *prev, *next;
};

static void advance(struct instance *instance);

static const char *sent_to(const struct queued *queued)
{
    return json_get_text(queued->task->plan, "sent_to");
}

static struct task *dequeue(struct instance *instance, struct queued *queued)
{
    struct task *task = queued->task;
    DL_DELETE(instance->queue, queued);
    free(queued);
    instance->last_used = clock_steady();
    return task;
}

static bool is_plain_read(const struct task *task)
{
    return !task_is_write(task) && str_eq(json_get_text(task->plan, "op"), "call");
}

/* The instance may be gone when this returns. */
static void conclude(struct instance *instance, struct queued *queued, json_t *result)
{
    AUTO_FREE char *id = xstrdup(instance->id);
    license_instance_op_ended(instance, queued->task);
    struct task *task = dequeue(instance, queued);
    /* Between two reads there is nothing to store, so the tool need not wait while we answer. */
    if (instance->queue && is_plain_read(task) && is_plain_read(instance->queue->task) &&
        json_get(result, "data"))
        advance(instance);
    instance_op_conclude(instance, task, result);
    if (instance_find(id, NULL))
        advance(instance);
}

static void fail(struct instance *instance, struct queued *queued, const struct error *err)
{
    AUTO_JSON json_t *result = json_make("{so}", "error", json_from_error(err));
    conclude(instance, queued, result);
}

void instance_fail_queue(struct instance *instance, const char *reason)
{
    AUTO_FREE char *message = xasprintf("the instance %s", reason);
    struct error err = {E_CANCELLED, message};
    while (instance->queue) {
        AUTO_JSON json_t *result = json_make("{so}", "error", json_from_error(&err));
        instance_op_conclude(instance, dequeue(instance, instance->queue), result);
    }
}

/* False with an empty `err` while it waits for a licence. */
static bool start_keeper(struct instance *instance, struct error *err)
{
    if (license_instance_waits(instance))
        return license_instance_may_start(instance, err);
    /* A missing program or a limit that is too wide shows here, before any process starts. */
    AUTO_JSON json_t *spec = instance_spec(instance, err);
    struct keeper *keeper = spec && license_instance_may_start(instance, err)
                                ? keeper_start(json_get_text(instance->setup, "place"),
                                               &instance_keeper_handlers, instance, err)
                                : NULL;
    if (!keeper)
        return false;
    instance_set_keeper(instance, keeper);
    instance->state = instance->restarted ? "restoring" : "starting";
    return true;
}

static void advance_by_id(void *id)
{
    struct instance *instance = instance_find(id, NULL);
    if (instance)
        advance(instance);
    free(id);
}

static void forget_sending(struct task *task)
{
    json_object_del(task->plan, "sent_to");
    task_set_plan(task, task->plan);
}

/* The first op has lost its keeper. It goes to the next one only if it `may_repeat`. */
static void settle_orphan(struct instance *instance, bool may_repeat)
{
    struct queued *first = instance->queue;
    first->on_the_wire = false;
    if (first->task->stopping) {
        fail(instance, first, &(struct error){E_CANCELLED, "the command was stopped"});
    } else if (!may_repeat) {
        fail(
            instance, first,
            &(struct error){E_BACKEND_ERROR,
                            "the tool's keeper died during the call. The instance goes back to its "
                            "state before it, so call again; files already written stay"});
    } else {
        forget_sending(first->task);
        advance(instance);
    }
}

static void advance(struct instance *instance)
{
    AUTO_ERROR(err);
    struct queued *first = instance->queue;
    if (!first || first->on_the_wire)
        return;
    struct task *task = first->task;
    /* The last server ended between storing the loss of a keeper and dealing with its op. */
    if (sent_to(first) &&
        !(instance->keeper && str_eq(sent_to(first), keeper_id(instance->keeper)))) {
        settle_orphan(instance, !task_is_write(task));
        return;
    }
    if ((!instance->keeper && !start_keeper(instance, &err)) ||
        (!sent_to(first) && !license_instance_may_send(instance, task, &err))) {
        if (err.code)
            fail(instance, first, &err);
        return;
    }
    if (!keeper_is_connected(instance->keeper))
        return;
    first->repeated = sent_to(first) != NULL;
    if (!first->repeated) {
        if (!instance_keeper_admits(instance, task->plan, &err) ||
            !instance_op_prepare(instance, task->plan, &err)) {
            fail(instance, first, &err);
            return;
        }
        json_put_text(task->plan, "sent_to", keeper_id(instance->keeper));
        json_put_text(task->plan, "head", instance->head);
        task_set_plan(task, task->plan);
    }
    if (!db_commit()) {
        durable_then(advance_by_id, xstrdup(instance->id));
        return;
    }
    first->on_the_wire = true;
    keeper_send(instance->keeper, task->plan);
    if (task->stopping)
        keeper_send_cancel(instance->keeper, task->id);
}

static void stop_task(struct task *task)
{
    struct instance *instance = task->executor;
    struct queued *queued;
    DL_SEARCH_SCALAR(instance->queue, queued, task, task);
    if (sent_to(queued))
        keeper_send_cancel(instance->keeper, task->id);
    else
        fail(instance, queued, &(struct error){E_CANCELLED, "it had not begun"});
}

static void withdraw_task(struct task *task)
{
    if (!json_get(task->plan, "sent_to"))
        task_stop(task, E_CANCELLED);
}

static void enqueue(struct instance *instance, struct task *task, bool first)
{
    struct queued *queued = NEW(struct queued);
    queued->task = task;
    task->executor = instance;
    task->stop = stop_task;
    task->withdraw = withdraw_task;
    if (instance->queue)
        str_set(&task->progress, "waiting for earlier calls on the instance");
    if (first)
        DL_PREPEND(instance->queue, queued);
    else
        DL_APPEND(instance->queue, queued);
    advance(instance);
}

static void submit(struct instance *instance, struct task *task, json_t *op, bool first)
{
    AUTO_JSON json_t *plan = op;
    int waiting;
    struct queued *queued;
    DL_COUNT(instance->queue, queued, waiting);
    if (!first && waiting >= MAX_QUEUED) {
        task_fail(task, E_QUOTA_EXCEEDED, "%d calls wait on this instance; let some end first",
                  waiting);
        return;
    }
    json_object_update_new(plan,
                           json_make("{ss ss ss ss sb}", "type", "op", "executor", "instance", "id",
                                     task->id, "instance", instance->id, "stored", task->stored));
    task_set_plan(task, plan);
    enqueue(instance, task, first);
}

void instance_submit(struct instance *instance, struct task *task, json_t *op)
{
    submit(instance, task, op, false);
}

void instance_submit_first(struct instance *instance, struct task *task, json_t *op)
{
    submit(instance, task, op, true);
}

void instance_resume_task(struct task *task)
{
    AUTO_ERROR(err);
    struct instance *instance = instance_find(json_get_text(task->plan, "instance"), &err);
    if (!instance) {
        task_finish(task, NULL, &err);
        return;
    }
    enqueue(instance, task, false);
}

struct task *instance_first_task(const struct instance *instance)
{
    return instance->queue ? instance->queue->task : NULL;
}

bool instance_is_at_work(const struct instance *instance)
{
    return instance->queue && (sent_to(instance->queue) ||
                               str_eq(json_get_text(instance->queue->task->plan, "op"), "save"));
}

void instance_wake(struct instance *instance, bool wanted)
{
    if (instance->queue)
        advance(instance);
    else if (wanted && !instance->keeper)
        start_keeper(instance, NULL);
}

void instance_suspend(struct instance *instance, void (*ended)(void *context), void *context)
{
    struct keeper *keeper = instance->keeper;
    instance_set_keeper(instance, NULL);
    instance->state = "stopped";
    instance->pid = 0;
    instance->last_used = clock_steady();
    db_commit();
    if (keeper)
        keeper_dismiss(keeper, ended, context);
    else
        ended(context);

    AUTO_FREE char *id = xstrdup(instance->id);
    struct queued *first = instance_is_at_work(instance) ? instance->queue : NULL;
    const char *op = first ? json_get_text(first->task->plan, "op") : NULL;
    if (first && first->task->stopping) {
        fail(instance, first, &(struct error){E_CANCELLED, "the command was stopped"});
    } else if (first && !str_eq(op, "start") &&
               (task_is_write(first->task) || str_eq(op, "save"))) {
        fail(instance, first,
             &(struct error){E_LICENSE_UNAVAILABLE,
                             "work of higher priority took the licence during the call. The "
                             "instance comes back in its state before it, so call again; files "
                             "already written stay"});
    } else if (first) {
        first->on_the_wire = false;
        forget_sending(first->task);
    }
    if (instance_find(id, NULL))
        instance_wake(instance, true);
}

static json_t *keeper_spec(void *instance)
{
    return instance_spec(instance, NULL);
}

static void keeper_connected(void *context)
{
    struct instance *instance = context;
    if (instance->queue)
        instance->queue->on_the_wire = false;
    advance(instance);
}

static void take_state(struct instance *instance, const json_t *message)
{
    static const char *const states[] = {"ready", "restoring", "stopped", "lost"};
    const char *before = instance->state;
    for (size_t i = 0; i < COUNT(states); i++)
        if (str_eq(json_get_text(message, "state"), states[i]))
            instance->state = states[i];
    instance->pid = (int)json_get_integer(message, "pid", 0);
    bool lost = str_eq(instance->state, "lost");
    str_set(&instance->reason, lost ? json_get_text(message, "reason") : NULL);
    if (json_get_flag(message, "restarted"))
        instance_mark_restarted(instance);
    if (!str_eq(before, "restoring") || before == instance->state)
        return;
    instance->last_used = clock_steady();
    if (lost && !instance_blames_old_keeper(instance->reason))
        audit_event("instance_lost", instance->owner,
                    json_make("{ss ss?}", "instance_id", instance->id, "reason", instance->reason));
}

/* Its tool is gone and it can start no other, so a new keeper rebuilds the state. */
static void replace_old_keeper(struct instance *instance)
{
    license_instance_keeper_gone(instance);
    keeper_dismiss(instance->keeper, NULL, NULL);
    instance_set_keeper(instance, NULL);
    instance_mark_restarted(instance);
    instance->state = "stopped";
    instance->keepers_lost++;
    str_set(&instance->reason, NULL);
    if (instance->queue && sent_to(instance->queue))
        settle_orphan(instance, !json_get(instance->queue->task->plan, "branch"));
    else
        instance_wake(instance, true);
}

static bool has_old_keeper(const struct instance *instance)
{
    return instance_blames_old_keeper(instance->reason) &&
           instance->keepers_lost < MAX_KEEPERS_LOST;
}

static void keeper_message(void *context, json_t *message)
{
    struct instance *instance = context;
    struct queued *first = instance->queue;
    const char *type = json_get_text(message, "type");
    bool is_ours = first && str_eq(json_get_text(message, "id"), first->task->id);
    const char *failure = json_get_text(json_get(message, "error"), "message");
    if (is_ours && has_old_keeper(instance) && instance_blames_old_keeper(failure)) {
        replace_old_keeper(instance);
    } else if (str_eq(type, "result") && is_ours) {
        instance->keepers_lost = 0;
        conclude(instance, first, message);
    } else if (first && (str_eq(type, "place") || (str_eq(type, "progress") && is_ours))) {
        /* A notice of preemption matters more than what the tool prints. */
        if (license_state(instance->seat.lease) < LEASE_NOTICED)
            str_set(&first->task->progress, json_get_text(message, "text"));
    } else if (str_eq(type, "state")) {
        take_state(instance, message);
        /* Of an op that it has, only the result can say whether it ran. */
        if (has_old_keeper(instance) && !instance_is_at_work(instance))
            replace_old_keeper(instance);
    }
}

static void end_by_place(struct instance *instance, const json_t *news)
{
    AUTO_JSON json_t *result = json_make("{sO}", "error", json_get(news, "error"));
    json_object_set(instance->row, "place_ending", (json_t *)news);
    instance->keepers_lost = 0;
    if (instance->queue)
        conclude(instance, instance->queue, result);
}

static void keeper_gone(void *context, bool op_unseen)
{
    struct instance *instance = context;
    license_instance_keeper_gone(instance);
    struct queued *first = instance->queue;
    /* One that was gone before this server began is brought back only when it is wanted. */
    bool was_in_use = !str_eq(instance->state, "reconnecting");
    bool keeps_dying = ++instance->keepers_lost > MAX_KEEPERS_LOST;
    const json_t *news = keeper_news(instance->keeper);
    instance_set_keeper(instance, NULL);
    instance_mark_restarted(instance);
    instance->state = "stopped";
    instance->pid = 0;
    if (json_get(news, "error")) {
        end_by_place(instance, news);
        return;
    }
    if (!first) {
        if (was_in_use && !keeps_dying)
            start_keeper(instance, NULL);
        return;
    }
    struct task *task = first->task;
    bool unseen = !sent_to(first) || (op_unseen && first->on_the_wire && !first->repeated &&
                                      !json_get(task->plan, "branch"));
    settle_orphan(instance, !keeps_dying && (unseen || !task_is_write(task)));
}

const struct keeper_handlers instance_keeper_handlers = {
    keeper_spec, keeper_connected, keeper_message, keeper_gone, instance_work};
