#include "runtime/task_lease.h"

#include "base/str.h"
#include "base/verdict.h"
#include "runtime/program.h"

static const char *lease_of(const struct task *task)
{
    return json_get_text(task->plan, "lease");
}

bool task_lease_order_for_job(const struct task *task, json_t *plan, struct error *err)
{
    const json_t *program = json_get(plan, "program"), *adapter = program_adapter(program);
    AUTO_JSON json_t *site = program_site(program, json_get_text(plan, "version"), NULL);
    AUTO_JSON json_t *terms =
        license_terms(task->caller, json_get(task->arguments, "license"), err);
    AUTO_JSON json_t *order =
        terms ? license_order(task->owner, json_get_text(task->arguments, "tool"), adapter, site,
                              terms, err)
              : NULL;
    json_object_del(plan, "license");
    if (!json_object_size(json_get(order, "features")))
        return order != NULL;
    json_put_text(order, "work", task->id);
    /* A job is never run again by itself, so the same call sent again counts as the same job. */
    json_put(order, "subject",
             json_format("%s %s", task->owner, json_get_text(task->record, "fingerprint")));
    json_object_set(plan, "license", order);
    return true;
}

static void show_progress(struct task *task)
{
    AUTO_FREE char *progress = license_progress(lease_of(task));
    if (progress)
        str_set(&task->progress, progress);
}

bool task_lease_seated(struct task *task, struct error *err)
{
    const json_t *order = json_get(task->plan, "license");
    if (!order)
        return true;
    if (!lease_of(task)) {
        AUTO_FREE char *id = license_request(order, err);
        if (!id)
            return false;
        json_put_text(task->plan, "lease", id);
        task_store_plan(task);
    }
    show_progress(task);
    if (license_state(lease_of(task)) == LEASE_ENDED)
        license_explain_refusal(order, err);
    return license_state(lease_of(task)) >= LEASE_HELD;
}

void task_lease_resume(const struct task *task)
{
    license_hold(lease_of(task));
}

bool task_lease_is_noticed(const struct task *task)
{
    return license_state(lease_of(task)) >= LEASE_NOTICED;
}

bool task_lease_evicted(struct task *task)
{
    show_progress(task);
    return license_state(lease_of(task)) == LEASE_EVICTED;
}

void task_lease_end(const struct task *task, json_t *data)
{
    if (!lease_of(task))
        return;
    const char *subject = json_get_text(json_get(task->plan, "license"), "subject");
    if (license_state(lease_of(task)) == LEASE_EVICTED && !task->stopping &&
        str_eq(json_get_text(data, "termination"), "cancelled")) {
        json_put_text(data, "termination", "preempted");
        json_t *result = json_get(data, "result");
        if (verdict_of(result) != VERDICT_FAIL)
            json_put_text(result, "reason",
                          "work of higher priority took the job's licence; run it again");
        license_give_way(lease_of(task), subject);
    } else if (data) {
        license_forget_preemptions(subject);
    }
    license_let_go(lease_of(task));
}
