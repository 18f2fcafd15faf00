/* How an instance makes way: its running call gets the grace time, a tool that can save does so,
 * and then the tool is ended, but only if a new one could be brought to the very same state. */
#include "adapter/adapter.h"
#include "base/str.h"
#include "keeper/history.h"
#include "license/license.h"
#include "runtime/instance.h"
#include "runtime/instance_internal.h"
#include "server/audit.h"
#include "store/db.h"

/* Reads the inputs of every step again, so it is for a worker. */
struct review {
    char *lease;
    json_t *states;
    struct history *history;
    struct error loss;
};

static json_t *under_review; /* by lease */

static json_t *holders_of(const char *lease)
{
    json_t *ids = json_array();
    for (const struct instance *at = instance_all(); at; at = at->hh.next)
        if (str_eq(at->seat.lease, lease))
            json_array_append_new(ids, json_string(at->id));
    return ids;
}

/* The states that live only in the processes which the lease covers. */
static json_t *states_at_stake(const char *lease)
{
    json_t *states = json_array();
    for (const struct instance *at = instance_all(); at; at = at->hh.next) {
        if (!str_eq(at->seat.lease, lease) || !at->keeper)
            continue;
        if (at->state != INSTANCE_LOST)
            json_array_append_new(states, json_string(at->head));
        AUTO_JSON json_t *forks =
            instance_checkpoints_by(at, "fork")
                ? db_rows("SELECT step FROM checkpoints WHERE instance_id = ?", "s", at->id)
                : NULL;
        JSON_EACH(row, forks)
            json_array_append(states, json_get(row, "step"));
    }
    return states;
}

static bool is_ready(const char *lease)
{
    enum lease_state state = license_state(lease);
    for (const struct instance *at = instance_all(); state == LEASE_NOTICED && at; at = at->hh.next)
        if (str_eq(at->seat.lease, lease) && instance_is_at_work(at))
            return false;
    return state >= LEASE_NOTICED;
}

static void park_holders(const char *lease)
{
    AUTO_JSON json_t *ids = holders_of(lease);
    license_hold(lease);
    JSON_EACH(id, ids) {
        struct instance *instance = instance_find(json_string_value(id), NULL);
        if (!instance)
            continue;
        license_give_way(lease, instance->id);
        audit_event("instance_preempted", instance->owner,
                    json_make("{ss ss}", "instance_id", instance->id, "lease_id", lease));
        instance_suspend(instance, instance_seats_let_go, instance_seats_detach(instance));
    }
    license_let_go(lease);
}

static void review_states(void *context)
{
    struct review *review = context;
    JSON_EACH(state, review->states)
        if (!history_can_replay(review->history, json_string_value(state), &review->loss))
            return;
}

static void act_on_review(void *context)
{
    AUTO_FREE struct review *review = context;
    AUTO_JSON json_t *states = states_at_stake(review->lease);
    json_object_del(under_review, review->lease);
    if (!json_equal(states, review->states) || !is_ready(review->lease))
        license_tell_watchers();
    else if (review->loss.code)
        license_stay(review->lease, review->loss.message);
    else
        park_holders(review->lease);
    history_free(review->history);
    json_decref(review->states);
    error_clear(&review->loss);
    free(review->lease);
}

static void save(struct instance *instance)
{
    json_t *record = json_make("{ss ss ss ss}", "owner", instance->owner, "request_id", "",
                               "method", "save_before_preemption", "instance_id", instance->id);
    str_set(&instance->seat.saved_head, instance->head);
    instance_submit_first(instance, task_new(record, NULL, NULL), op_new(OP_SAVE, NULL));
}

void instance_yield(struct instance *instance)
{
    const char *lease = instance->seat.lease;
    if (!is_ready(lease) || json_get(under_review, lease))
        return;
    if (license_state(lease) == LEASE_NOTICED && instance->keeper &&
        instance_checkpoints_by(instance, "save") &&
        !str_eq(instance->seat.saved_head, instance->head)) {
        save(instance);
        return;
    }
    if (!under_review)
        under_review = json_object();
    json_put(under_review, lease, json_true());
    struct review *review = NEW(struct review);
    *review =
        (struct review){xstrdup(lease), states_at_stake(lease),
                        history_new(adapter_find(instance->tool, NULL), instance_steps(instance))};
    worker_run(worker_shared(), review_states, act_on_review, review);
}
