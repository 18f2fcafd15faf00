/* Starts an instance's keeper, follows what it says, and brings up another when it is gone. */
#include "base/str.h"
#include "license/license.h"
#include "runtime/instance.h"
#include "runtime/instance_internal.h"
#include "runtime/keeper.h"

#define MAX_KEEPERS_LOST 3

bool instance_start_keeper(struct instance *instance, struct error *err)
{
    if (instance_seats_awaited(instance))
        return instance_seats_may_start(instance, err);
    /* A missing program or a limit that is too wide shows here, before any process starts. */
    AUTO_JSON json_t *spec = instance_spec(instance, err);
    struct keeper *keeper = spec && instance_seats_may_start(instance, err)
                                ? keeper_start(json_get_text(instance->setup, "place"),
                                               &instance_keeper_handlers, instance, err)
                                : NULL;
    if (!keeper)
        return false;
    instance_set_keeper(instance, keeper);
    instance_enter(instance, instance->restarted ? INSTANCE_RESTORING : INSTANCE_STARTING, 0, NULL);
    return true;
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
    instance_wake(instance, false);
}

static void take_state(struct instance *instance, const json_t *message)
{
    bool was_ready = instance->state == INSTANCE_READY;
    instance_enter(instance,
                   instance_state_announced(json_get_text(message, "state"), instance->state),
                   (int)json_get_integer(message, "pid", 0), json_get_text(message, "reason"));
    if (json_get_flag(message, "restarted"))
        instance_mark_restarted(instance);
    if (!was_ready && instance->state == INSTANCE_READY)
        instance_carry_over(instance, "");
}

static void lose_keeper(struct instance *instance)
{
    instance_seats_keeper_gone(instance);
    instance_set_keeper(instance, NULL);
    instance_mark_restarted(instance);
    instance_enter(instance, INSTANCE_STOPPED, 0, NULL);
    instance->keepers_lost++;
}

/* Its tool is gone and it can start no other, so a new keeper rebuilds the state. */
static void replace_old_keeper(struct instance *instance)
{
    keeper_dismiss(instance->keeper, NULL, NULL);
    lose_keeper(instance);
    if (instance->queue && instance->queue->task->op->sent_to)
        instance_settle_orphan(instance, !instance->queue->task->op->branch);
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
        instance_conclude_first(instance, message);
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
        instance_conclude_first(instance, result);
}

static void keeper_gone(void *context, bool op_unseen)
{
    struct instance *instance = context;
    struct queued *first = instance->queue;
    /* One that was gone before this server began is brought back only when it is wanted. */
    bool was_in_use = instance->state != INSTANCE_RECONNECTING;
    const json_t *news = keeper_news(instance->keeper);
    lose_keeper(instance);
    bool keeps_dying = instance->keepers_lost > MAX_KEEPERS_LOST;
    if (json_get(news, "error")) {
        end_by_place(instance, news);
        return;
    }
    if (!first) {
        if (was_in_use && !keeps_dying)
            instance_start_keeper(instance, NULL);
        return;
    }
    struct task *task = first->task;
    bool unseen = !task->op->sent_to ||
                  (op_unseen && first->on_the_wire && !first->repeated && !task->op->branch);
    instance_settle_orphan(instance, !keeps_dying && (unseen || !task_is_write(task)));
}

const struct keeper_handlers instance_keeper_handlers = {
    keeper_spec, keeper_connected, keeper_message, keeper_gone, instance_work};
