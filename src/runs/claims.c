#include "runs/claims.h"

#include "base/str.h"

#include <utlist.h>

/* Of those for one stage, the first in the list holds it. */
struct stage_claim {
    struct task_waiter waiter; /* first, so that a waiter is its claim */
    json_t *job;
    struct task *waiting; /* NULL once it holds */
    struct task *watched; /* whose end may end it, or NULL */
    void (*look_up)(struct task *task, json_t *job);
    struct stage_claim *prev, *next;
};

static struct stage_claim *claims;

static bool has_same(const json_t *a, const json_t *b, const char *key)
{
    return json_equal(json_get(a, key), json_get(b, key));
}

static struct stage_claim *holder_of(const json_t *job)
{
    struct stage_claim *claim = claims;
    while (claim && !(has_same(claim->job, job, "sweep_id") && has_same(claim->job, job, "key")))
        claim = claim->next;
    return claim;
}

static void grant(struct stage_claim *claim);

static void end(struct stage_claim *claim)
{
    AUTO_JSON json_t *job = claim->job;
    if (claim->watched)
        task_leave(claim->watched, &claim->waiter);
    if (claim->waiting)
        task_fail(claim->waiting, E_CANCELLED, "it had not begun");
    DL_DELETE(claims, claim);
    free(claim);
    struct stage_claim *next = holder_of(job);
    if (next && next->waiting)
        grant(next);
}

static void looked_up(struct task_waiter *waiter, UNUSED const struct task *task, json_t *outcome)
{
    struct stage_claim *claim = (struct stage_claim *)waiter;
    const json_t *data = json_get(outcome, "data");
    claim->watched = NULL;
    /* Without an `entry`, nothing will be kept for the others either. */
    if (json_get(data, "stages") || !json_get(data, "entry"))
        end(claim);
}

static void grant(struct stage_claim *claim)
{
    struct task *task = claim->watched = TAKE(claim->waiting);
    claim->waiter.ended = looked_up;
    task_wait(task, &claim->waiter);
    claim->look_up(task, json_deep_copy(claim->job));
}

static void stop_waiting(struct task *task)
{
    end(task->executor);
}

void claims_await_turn(struct task *task, json_t *job,
                       void (*look_up)(struct task *task, json_t *job))
{
    if (!json_get(job, "sweep_id")) {
        look_up(task, job);
        return;
    }
    struct stage_claim *claim = NEW(struct stage_claim);
    *claim = (struct stage_claim){.job = job, .waiting = task, .look_up = look_up};
    task->executor = claim;
    task->stop = stop_waiting;
    DL_APPEND(claims, claim);
    if (holder_of(job) == claim)
        grant(claim);
}

static void remembered(struct task_waiter *waiter, UNUSED const struct task *task,
                       UNUSED json_t *outcome)
{
    struct stage_claim *claim = (struct stage_claim *)waiter;
    claim->watched = NULL;
    end(claim);
}

void claims_end_with(struct task *task, const json_t *job)
{
    struct stage_claim *claim = holder_of(job);
    if (!claim || claim->watched || !has_same(claim->job, job, "run_id"))
        return;
    claim->watched = task;
    claim->waiter.ended = remembered;
    task_wait(task, &claim->waiter);
}

void claims_end_of_run(const char *run_id)
{
    struct stage_claim *claim, *next;
    DL_FOREACH_SAFE(claims, claim, next)
        if (str_eq(json_get_text(claim->job, "run_id"), run_id))
            end(claim);
}
