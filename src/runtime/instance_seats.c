/* An instance's seats. Its lease covers one copy of the tool with all its forks, so a forked branch
 * shares its parent's. An op that starts another copy waits for an extra lease. */
#include "adapter/adapter.h"
#include "adapter/site.h"
#include "base/str.h"
#include "license/license.h"
#include "runtime/instance.h"
#include "runtime/instance_internal.h"
#include "store/db.h"

/* Two instances that each held a seat and waited for ever for another would never get one. */
#define EXTRA_WAIT_SECONDS 60

bool instance_checkpoints_by(const struct instance *instance, const char *way)
{
    return str_eq(json_get_text(adapter_find(instance->tool, NULL), "checkpoint"), way);
}

static void store(const struct instance *instance)
{
    db_exec("UPDATE instances SET lease = ?, extra_lease = ? WHERE id = ?", "s?s?s",
            instance->seat.lease, instance->seat.extra, instance->id);
}

static void drop(struct instance *instance, char **slot)
{
    AUTO_FREE char *id = TAKE(*slot);
    store(instance);
    license_let_go(id);
}

void instance_seats_resume(struct instance *instance)
{
    license_hold(instance->seat.lease = xstrdup(json_get_text(instance->row, "lease")));
    license_hold(instance->seat.extra = xstrdup(json_get_text(instance->row, "extra_lease")));
}

json_t *instance_seats_terms(const struct instance *instance, const struct op *op)
{
    json_t *terms = json_copy(json_get(instance->setup, "license"));
    const char *most = op ? op->max_priority : NULL;
    if (most && lease_priority_parse(most) <
                    lease_priority_parse(json_get_text_or(terms, "priority", "normal")))
        json_put_text(terms, "priority", most);
    return terms;
}

static json_t *order_of(const struct instance *instance, const struct op *op, struct error *err)
{
    AUTO_JSON json_t *terms = instance_seats_terms(instance, op);
    AUTO_JSON json_t *site =
        site_tool(instance->tool, json_get_text(instance->setup, "version"), err);
    return site ? license_order(instance->owner, instance->tool, adapter_find(instance->tool, NULL),
                                site, terms, err)
                : NULL;
}

/* Asks for the lease if the slot is empty, and says whether it is held. */
static bool obtain(struct instance *instance, char **slot, const json_t *order, struct error *err)
{
    if (!*slot) {
        if (!(*slot = license_request(order, err)))
            return false;
        store(instance);
    }
    enum lease_state state = license_state(*slot);
    if (state == LEASE_ENDED) {
        drop(instance, slot);
        license_explain_refusal(order, err);
    }
    return state == LEASE_HELD;
}

static void show_progress(const struct instance *instance, const char *lease)
{
    struct task *task = instance_first_task(instance);
    if (task) {
        free(task->progress);
        task->progress = license_progress(lease);
    }
}

bool instance_seats_may_start(struct instance *instance, struct error *err)
{
    struct instance_seat *seat = &instance->seat;
    const struct task *first = instance_first_task(instance);
    bool is_spawn = first && first->op->kind == OP_START;
    AUTO_JSON json_t *order = seat->lease && license_state(seat->lease) != LEASE_ENDED
                                  ? json_object()
                                  : order_of(instance, NULL, err);
    if (!seat->lease && !json_object_size(json_get(order, "features")))
        return order != NULL;
    json_put_text(order, "work", instance->id);
    json_put_text(order, "subject", instance->id);
    /* One that has work to keep waits for as long as it takes. */
    if (!is_spawn)
        json_object_del(order, "wait_sec");
    bool held = obtain(instance, &seat->lease, order, err);
    show_progress(instance, seat->lease);
    if ((seat->awaited = instance_seats_awaited(instance))) {
        const json_t *granted = lease_find(license_book(), seat->lease)->order;
        bool was_preempted = json_get_integer(granted, "preemptions", 0);
        instance_enter(instance, was_preempted ? INSTANCE_PREEMPTED : INSTANCE_WAITING, 0, NULL);
    }
    return held;
}

bool instance_seats_awaited(const struct instance *instance)
{
    return license_state(instance->seat.lease) == LEASE_QUEUED;
}

static bool obtain_extra(struct instance *instance, const struct task *task, struct error *err)
{
    AUTO_JSON json_t *order = order_of(instance, task->op, err);
    if (!order)
        return false;
    if (!license_order_fits(order, 2, err))
        return FAIL(err, err->code, "this needs a second copy of %s, not a fork: %s",
                    instance->tool, err->message);
    json_put_text(order, "work", task->id);
    json_put(order, "wait_sec", json_real(json_get_number(order, "wait_sec", EXTRA_WAIT_SECONDS)));
    bool held = obtain(instance, &instance->seat.extra, order, err);
    show_progress(instance, instance->seat.extra);
    return held;
}

bool instance_seats_may_send(struct instance *instance, struct task *task, struct error *err)
{
    enum op_kind kind = task->op->kind;
    if (!instance->seat.lease || kind == OP_SAVE)
        return true;
    show_progress(instance, instance->seat.lease);
    if (license_state(instance->seat.lease) >= LEASE_NOTICED)
        return false;
    bool copies = kind == OP_BRANCH || kind == OP_TRY;
    return !(kind == OP_SCRIPT || (copies && !instance_checkpoints_by(instance, "fork"))) ||
           obtain_extra(instance, task, err);
}

void instance_seats_op_ended(struct instance *instance, const struct task *task)
{
    const struct lease *extra = lease_find(license_book(), instance->seat.extra);
    if (instance->seat.extra && (!extra || str_eq(extra->work, task->id)))
        drop(instance, &instance->seat.extra);
    if (license_state(instance->seat.lease) >= LEASE_NOTICED)
        license_tell_watchers();
}

/* The forks died with their keeper, and each comes back as a copy of its own. */
void instance_seats_keeper_gone(struct instance *instance)
{
    for (const struct instance *other = instance_all(); other; other = other->hh.next)
        if (other != instance && str_eq(other->seat.lease, instance->seat.lease))
            drop(instance, &instance->seat.lease);
    if (instance->seat.lease)
        license_tell_watchers();
}

void instance_seats_branch(struct instance *parent, struct instance *branch)
{
    if (parent->seat.extra) {
        branch->seat.lease = TAKE(parent->seat.extra);
        license_hand_over(branch->seat.lease, branch->id);
    } else {
        license_hold(branch->seat.lease = xstrdup(parent->seat.lease));
    }
    store(parent);
    store(branch);
}

json_t *instance_seats_detach(struct instance *instance)
{
    AUTO_FREE char *lease = instance->seat.lease, *extra = instance->seat.extra;
    free(instance->seat.saved_head);
    instance->seat = (struct instance_seat){0};
    if (lease || extra)
        store(instance);
    return json_make("[s* s*]", lease, extra);
}

void instance_seats_let_go(void *detached)
{
    AUTO_JSON json_t *ids = detached;
    JSON_EACH(id, ids)
        license_let_go(json_string_value(id));
}

static void follow_leases(void)
{
    /* By id, since one instance's step may end another. */
    AUTO_JSON json_t *ids = json_array();
    for (const struct instance *at = instance_all(); at; at = at->hh.next)
        if (at->seat.lease)
            json_array_append_new(ids, json_string(at->id));
    JSON_EACH(id, ids) {
        struct instance *instance = instance_find(json_string_value(id), NULL);
        if (instance && license_state(instance->seat.lease) >= LEASE_NOTICED) {
            show_progress(instance, instance->seat.lease);
            instance_yield(instance);
        } else if (instance) {
            instance_wake(instance, instance->seat.awaited || instance_seats_awaited(instance));
        }
    }
}
ON_LICENSE_CHANGE(follow_leases)
