/* Licence pools, and leases for work that hacoo does not run itself. */
#include "adapter/license_schema.h"
#include "base/clock.h"
#include "base/str.h"
#include "gateway/method.h"
#include "license/lmstat.h"
#include "license/pools.h"
#include "runtime/task_lease.h"

#define LEASE "id: {type: string, required: true}"

static json_t *waiting; /* the tasks of api_license_acquire, by id */

static json_t *set_pool(struct task *task, struct error *err)
{
    const char *feature = json_get_text(task->arguments, "feature");
    bool removes = json_get_flag(task->arguments, "remove");
    AUTO_JSON json_t *definition = json_object();
    json_copy_members(definition, task->arguments, "seats", "lmstat", NULL);
    if (removes && json_object_size(definition))
        return FAIL_NULL(err, E_ARGUMENT_ERROR, "give either remove, or seats and lmstat");
    if (!license_pool_set(feature, removes ? NULL : definition, err))
        return NULL;
    license_lmstat_poll();
    license_settle();
    AUTO_JSON json_t *pools = license_pools_describe();
    json_t *data = json_make("{ss}", "feature", feature);
    json_object_update(data, json_get(pools, feature));
    return data;
}

static void give_up(struct task *task, const struct error *err)
{
    json_object_del(waiting, task->id);
    task_lease_end(task, NULL);
    task_finish(task, NULL, err);
}

static void stop_waiting(struct task *task)
{
    give_up(task, &(struct error){E_CANCELLED, "no licence had been granted"});
}

static void answer_if_decided(struct task *task)
{
    AUTO_ERROR(err);
    if (task_lease_seated(task, &err)) {
        const struct lease *lease = lease_find(license_book(), json_get_text(task->plan, "lease"));
        json_t *data = license_describe(lease);
        json_copy_members(data, task->plan, "feature", NULL);
        json_object_del(waiting, task->id);
        license_leave(lease->id);
        task_finish(task, data, NULL);
    } else if (err.code) {
        give_up(task, &err);
    }
}

static void answer_decided(void)
{
    AUTO_JSON json_t *ids = json_copy(waiting);
    JSON_EACH_PAIR(id, unused, ids)
        if (task_find(id))
            answer_if_decided(task_find(id));
}
ON_LICENSE_CHANGE(answer_decided)

static void await_lease(struct task *task)
{
    task_lease_resume(task);
    task->stop = task->withdraw = stop_waiting;
    waiting = waiting ?: json_object();
    json_put(waiting, task->id, json_true());
    answer_if_decided(task);
}
TASK_EXECUTOR("license", await_lease)

static void acquire(struct task *task)
{
    AUTO_ERROR(err);
    AUTO_JSON json_t *terms = license_terms(task->caller, task->arguments, &err);
    const char *tool = json_get_text(task->arguments, "tool");
    json_t *order = terms ? license_order(task->owner, tool, NULL, NULL, terms, &err) : NULL;
    if (!order) {
        task_finish(task, NULL, &err);
        return;
    }
    json_put(order, "wait_sec", json_real(json_get_number(terms, "wait_sec", 0)));
    task->plan = json_make("{ss so sO}", "executor", "license", "license", order, "feature",
                           json_get(terms, "feature"));
    task_store_plan(task);
    await_lease(task);
}

static struct lease *find_lease(const struct task *task, struct error *err)
{
    const char *id = json_get_text(task->arguments, "id");
    license_settle(); /* one whose time has just run out must not come back to life */
    struct lease *lease = lease_find(license_book(), id);
    if (!lease)
        return FAIL_NULL(err, E_NOT_FOUND,
                         "there is no lease '%.80s': it has expired or been released; "
                         "api_license_acquire gives a new one",
                         id);
    if (!caller_owns(task->caller, lease->owner))
        return FAIL_NULL(err, E_UNAUTHORIZED, "the lease %s belongs to another user", id);
    if (lease->work)
        return FAIL_NULL(err, E_DENIED,
                         "the lease %s is that of %s, and lasts as long; release or cancel that",
                         id, lease->work);
    if (lease->state == LEASE_QUEUED)
        return FAIL_NULL(err, E_DENIED,
                         "the lease %s is still in the queue; api_task_cancel withdraws it", id);
    return lease;
}

static json_t *renew(struct task *task, struct error *err)
{
    struct lease *lease = find_lease(task, err);
    if (!lease)
        return NULL;
    double life = json_get_number(lease->order, "life_sec", 0);
    lease_renew(license_book(), lease, json_get_number(task->arguments, "timeout_sec", life),
                clock_wall());
    json_t *data = license_describe(lease);
    license_settle();
    return data;
}

static json_t *release(struct task *task, struct error *err)
{
    struct lease *lease = find_lease(task, err);
    if (!lease)
        return NULL;
    json_t *data = json_make("{ss}", "released", lease->id);
    lease_end(license_book(), lease, "released");
    license_settle();
    return data;
}

static json_t *status(UNUSED struct task *task, UNUSED struct error *err)
{
    return license_pools_describe();
}

static struct method methods[] = {
    {
        .name = "api_license_pool_set",
        .summary = "Make, change or remove the pool of seats for a licence feature",
        .details = "`lmstat` names a licence server, such as 27000@host, whose count the pool "
                   "follows; `seats` is then the most that hacoo takes. Fewer seats end no lease.",
        .capability = CAN_ADMIN,
        .params = "{feature: {type: string, required: true, pattern: " LICENSE_FEATURE_PATTERN
                  "}, " LICENSE_POOL_PROPERTIES ", remove: {type: boolean}}",
        .returns = "`feature`, and the pool as in `api_license_status`.",
        .run = set_pool,
    },
    {
        .name = "api_license_acquire",
        .summary = "Lease seats for work that you run yourself. Jobs and instances take their own",
        .details = "Several features are granted together or not at all. The lease lasts for "
                   "`timeout_sec` (default 3600); `wait_sec` (default 0) is how long to queue.",
        .capability = CAN_WRITE,
        .params = "{feature: {required: true, " LICENSE_FEATURE_RULES
                  "}, tool: {type: string, maxLength: 64}, " LICENSE_TERMS "}",
        .returns = "The lease: `id, feature, features, priority, waited_sec`, and `expires` in "
                   "seconds since 1970.",
        .start = acquire,
        .tool_is_label = true,
        .mcp = {.never_joins = true},
    },
    {
        .name = "api_license_renew",
        .summary = "Start a lease's life afresh",
        .capability = CAN_WRITE,
        .params = "{" LEASE ", " LICENSE_LIFE "}",
        .returns = "The lease.",
        .run = renew,
    },
    {
        .name = "api_license_release",
        .summary = "Give a lease's seats back",
        .capability = CAN_WRITE,
        .params = LEASE,
        .returns = "`released`.",
        .run = release,
        .winds_down = true,
    },
    {
        .name = "api_license_status",
        .summary = "Each licence feature's seats, holders and queue",
        .capability = CAN_READ,
        .returns = "By feature: `seats, in_use, free, outside, holders, queue` (in the order of "
                   "service), `waiting, longest_wait_sec`, and since the server's start `grants, "
                   "waited_sec, preemptions`. While use is unknown, `free` is null and `problem` "
                   "says why.",
        .run = status,
    },
};
REGISTER_METHODS(methods)
