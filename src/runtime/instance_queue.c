/* Gets each op to an instance's keeper exactly once, whichever of the two dies.
 *
 * An instance has one op in flight at most. Three rules keep it from running twice or being lost:
 *
 * 1. Before an op is first sent, the id of the keeper that it goes to is committed with it. So a
 *    server that restarts knows which keeper, if any, may have begun it.
 * 2. While that keeper lives, the op is sent again on each new connection. The keeper knows the op
 *    that it is running and remembers its last result, so it answers a repeat without running it.
 *    One result is enough, because it is committed here before the next op is sent.
 * 3. An op never goes to a second keeper if the first may have begun it and it is a write, since it
 *    may have written files. It fails, and the next keeper rebuilds the state from before it. */
#include "base/clock.h"
#include "base/str.h"
#include "runtime/instance.h"
#include "runtime/instance_internal.h"
#include "runtime/keeper.h"
#include "store/db.h"
#include "store/durable.h"

#include <utlist.h>

#define MAX_QUEUED 1000

static void advance(struct instance *instance);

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
    return !task_is_write(task) && task->op->kind == OP_CALL;
}

/* The instance may be gone when this returns. */
static void conclude(struct instance *instance, struct queued *queued, json_t *result)
{
    AUTO_FREE char *id = xstrdup(instance->id);
    instance_seats_op_ended(instance, queued->task);
    struct task *task = dequeue(instance, queued);
    /* Between two reads there is nothing to store, so the tool need not wait while we answer. */
    if (instance->queue && is_plain_read(task) && is_plain_read(instance->queue->task) &&
        json_get(result, "data"))
        advance(instance);
    instance_op_conclude(instance, task, result);
    if (instance_find(id, NULL))
        advance(instance);
}

void instance_conclude_first(struct instance *instance, json_t *result)
{
    conclude(instance, instance->queue, result);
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

static void advance_by_id(void *id)
{
    struct instance *instance = instance_find(id, NULL);
    if (instance)
        advance(instance);
    free(id);
}

static void forget_sending(struct task *task)
{
    str_set(&task->op->sent_to, NULL);
    task_store_plan(task);
}

void instance_settle_orphan(struct instance *instance, bool may_repeat)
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
    struct op *op = task->op;
    /* The last server ended between storing the loss of a keeper and dealing with its op. */
    if (op->sent_to && !(instance->keeper && str_eq(op->sent_to, keeper_id(instance->keeper)))) {
        instance_settle_orphan(instance, !task_is_write(task));
        return;
    }
    if ((!instance->keeper && !instance_start_keeper(instance, &err)) ||
        (!op->sent_to && !instance_seats_may_send(instance, task, &err))) {
        if (err.code)
            fail(instance, first, &err);
        return;
    }
    if (!keeper_is_connected(instance->keeper))
        return;
    first->repeated = op->sent_to != NULL;
    if (!first->repeated) {
        if (!instance_keeper_admits(instance, op, &err) ||
            !instance_op_prepare(instance, op, &err)) {
            fail(instance, first, &err);
            return;
        }
        str_set(&op->sent_to, keeper_id(instance->keeper));
        str_set(&op->head, instance->head);
        task_store_plan(task);
    }
    if (!db_commit()) {
        durable_then(advance_by_id, xstrdup(instance->id));
        return;
    }
    first->on_the_wire = true;
    keeper_send_op(instance->keeper, op);
    if (task->stopping)
        keeper_send_cancel(instance->keeper, task->id);
}

static void stop_task(struct task *task)
{
    struct instance *instance = task->executor;
    struct queued *queued;
    DL_SEARCH_SCALAR(instance->queue, queued, task, task);
    if (queued->task->op->sent_to)
        keeper_send_cancel(instance->keeper, task->id);
    else
        fail(instance, queued, &(struct error){E_CANCELLED, "it had not begun"});
}

static void withdraw_task(struct task *task)
{
    if (!task->op->sent_to)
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

static void submit(struct instance *instance, struct task *task, struct op *op, bool first)
{
    task->op = op;
    int waiting;
    struct queued *queued;
    DL_COUNT(instance->queue, queued, waiting);
    if (!first && waiting >= MAX_QUEUED) {
        task_fail(task, E_QUOTA_EXCEEDED, "%d calls wait on this instance; let some end first",
                  waiting);
        return;
    }
    op->id = xstrdup(task->id);
    op->instance = xstrdup(instance->id);
    op->after = xstrdup(json_get_text(task->record, "after"));
    op->stored = task->stored;
    task_store_plan(task);
    enqueue(instance, task, first);
}

void instance_submit(struct instance *instance, struct task *task, struct op *op)
{
    submit(instance, task, op, false);
}

void instance_submit_first(struct instance *instance, struct task *task, struct op *op)
{
    submit(instance, task, op, true);
}

static void resume_task(struct task *task)
{
    AUTO_ERROR(err);
    AUTO_JSON json_t *plan = TAKE(task->plan);
    task->op = op_from_json(plan);
    struct instance *instance = instance_find(task->op->instance, &err);
    if (instance)
        enqueue(instance, task, false);
    else
        task_finish(task, NULL, &err);
}
TASK_EXECUTOR("instance", resume_task)

struct task *instance_first_task(const struct instance *instance)
{
    return instance->queue ? instance->queue->task : NULL;
}

bool instance_is_at_work(const struct instance *instance)
{
    const struct task *first = instance_first_task(instance);
    return first && (first->op->sent_to || first->op->kind == OP_SAVE);
}

void instance_wake(struct instance *instance, bool wanted)
{
    if (instance->queue)
        advance(instance);
    else if (wanted && !instance->keeper)
        instance_start_keeper(instance, NULL);
}

void instance_suspend(struct instance *instance, void (*ended)(void *context), void *context)
{
    struct keeper *keeper = instance->keeper;
    instance_set_keeper(instance, NULL);
    instance_enter(instance, INSTANCE_STOPPED, 0, NULL);
    instance->last_used = clock_steady();
    db_commit();
    if (keeper)
        keeper_dismiss(keeper, ended, context);
    else
        ended(context);

    AUTO_FREE char *id = xstrdup(instance->id);
    struct queued *first = instance_is_at_work(instance) ? instance->queue : NULL;
    enum op_kind kind = first ? first->task->op->kind : OP_UNKNOWN;
    if (first && first->task->stopping) {
        fail(instance, first, &(struct error){E_CANCELLED, "the command was stopped"});
    } else if (first && kind != OP_START && (task_is_write(first->task) || kind == OP_SAVE)) {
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
