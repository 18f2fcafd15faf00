/* Why an agent acts, recorded before, and what came of it, recorded after. */
#include "base/clock.h"
#include "base/digest.h"
#include "base/str.h"
#include "gateway/method.h"
#include "store/index.h"
#include "team/decision_link.h"
#include "team/decision_log.h"
#include "team/index_job.h"
#include "team/policy.h"

#define MAX_DECISION_BYTES (64 << 10)
#define REQUIRED_TEXT "{type: string, required: true, minLength: 1}"

/* The ids of the decisions whose outcome is on its way to the journal. */
static json_t *closing;

static bool check_room(const struct task *task, struct error *err)
{
    size_t length = json_dumpb(task->arguments, NULL, 0, JSON_COMPACT);
    return length > MAX_DECISION_BYTES
               ? FAIL(err, E_ARGUMENT_ERROR, "a decision holds 64 KB; name a file for the rest")
               : decision_log_has_room(err);
}

static json_t *record(struct task *task, struct error *err)
{
    const char *agent = json_get_text(task->arguments, "agent");
    if (!policy_check_author(task->caller, task->agent, agent, err) || !check_room(task, err))
        return NULL;
    AUTO_FREE char *id = random_id("dec-", 10);
    json_t *decision =
        json_make("{ss sf ss sO? s{} ss s{} ss sn}", "decision_id", id, "ts", clock_wall(), "user",
                  task->owner, "run_id", json_get(task->record, "run_id"), "params", "status",
                  "pending", "metrics", "note", "", "finished_ts");
    json_copy_members(decision, task->arguments, "agent", "stage", "action", "rationale", "params",
                      NULL);
    if (!str_empty(json_get_text(task->arguments, "run_id")))
        json_copy_members(decision, task->arguments, "run_id", NULL);
    if (!json_get(decision, "run_id"))
        json_put(decision, "run_id", decision_link_default_run(task->caller));
    json_copy_members(decision, task->record, "request_id", NULL);
    decision_log_append("decision", decision);
    decision_link_open(task->caller, decision);
    return decision;
}

static const char *named_id(const struct task *task)
{
    return json_get_text(task->arguments, "decision_id");
}

static void look_up(struct task *task, index_job_done_fn *done)
{
    index_job_run(decision_log_query, json_make("{ss}", "decision_id", named_id(task)), done, task);
}

static bool check_may_close(const struct task *task, const json_t *decision, struct error *err)
{
    const char *agent = json_get_text_or(decision, "agent", "");
    if (!decision)
        return FAIL(err, E_NOT_FOUND,
                    "there is no decision '%.80s'; api_decision_query lists yours", named_id(task));
    if (!str_eq(json_get_text(decision, "user"), task->owner))
        return FAIL(err, E_UNAUTHORIZED, "the decision %s belongs to another user", named_id(task));
    if (task->agent && !str_eq(task->agent, agent))
        return FAIL(err, E_AGENT_FORBIDDEN, "the agent %s closes only its own decisions, not %s's",
                    task->agent, agent);
    if (json_get(closing, named_id(task)) || !str_eq(json_get_text(decision, "status"), "pending"))
        return FAIL(err, E_ARGUMENT_ERROR,
                    "%s has its outcome, which is never rewritten; record a new decision",
                    named_id(task));
    return check_room(task, err);
}

static void answer_closed(void *context, json_t *found, const struct error *err)
{
    struct task *task = context;
    json_object_del(closing, named_id(task));
    if (found && !json_array_size(found))
        task_fail(task, E_GATEWAY_ERROR, "the journal of decisions was replaced meanwhile");
    else
        task_finish(task, json_incref(json_array_get(found, 0)), err);
}

static void close_found(void *context, json_t *found, const struct error *failure)
{
    struct task *task = context;
    const json_t *decision = json_array_get(found, 0);
    AUTO_ERROR(err);
    if (!found || !check_may_close(task, decision, &err)) {
        task_finish(task, NULL, found ? &err : failure);
        return;
    }
    AUTO_JSON json_t *line =
        json_make("{sf s{} ss}", "finished_ts", clock_wall(), "metrics", "note", "");
    json_object_update(line, task->arguments);
    json_copy_members(line, decision, "user", "agent", "run_id", "measured", "effect", NULL);
    json_copy_members(line, task->record, "request_id", NULL);
    decision_log_append("outcome", line);
    decision_link_close(named_id(task));
    if (!closing)
        closing = json_object();
    json_put(closing, named_id(task), json_true());
    look_up(task, answer_closed);
}

static void outcome(struct task *task)
{
    look_up(task, close_found);
}

static json_t *query_log(UNUSED const struct task *task, const json_t *filter, struct error *err)
{
    return decision_log_query(filter, err);
}

static void query(struct task *task)
{
    const char *user = json_get_text(task->arguments, "user");
    if (user && !caller_owns(task->caller, user)) {
        task_fail(task, E_UNAUTHORIZED, "only an admin reads other users' decisions");
        return;
    }
    json_t *filter = json_deep_copy(task->arguments);
    if (!caller_can(task->caller, CAN_ADMIN))
        json_put_text(filter, "user", task->owner);
    task_offload(task, index_worker(), query_log, filter);
}

static struct method methods[] = {
    {
        .name = "api_decision_record",
        .summary = "Record what you will do and why, before you act",
        .details = "Until its outcome, the agent's calls on tools are linked to it: those with its "
                   "run_id, and those with none from the same token and folder. A call may also "
                   "name it in `metadata.decision_id`.",
        .capability = CAN_WRITE,
        .params = "agent: {type: string, required: true}\n"
                  "stage: " REQUIRED_TEXT "\n"
                  "action: " REQUIRED_TEXT "\n"
                  "rationale: " REQUIRED_TEXT "\n"
                  "run_id: {type: string, maxLength: 200}\n"
                  "params: {type: object}",
        .returns = "The decision: `decision_id, ts, user, agent, run_id, stage, action, rationale, "
                   "params, status, metrics, note, finished_ts`.",
        .run = record,
        .mcp = {"hacoo_decision_record"},
    },
    {
        .name = "api_decision_outcome",
        .summary = "Close a decision, once; hacoo adds what it measured",
        .capability = CAN_WRITE,
        .params = "decision_id: {type: string, required: true}\n"
                  "status: {type: string, required: true, enum: [ok, failed, skipped]}\n"
                  "metrics: {type: object}\n"
                  "note: {type: string}",
        .returns = "The decision, with `measured` (from its calls), `disputed` (your metrics that "
                   "differ from those), `effect` and `slack` (its net change of slack), "
                   "`regressions`, `calls` (the last 50) and `calls_total`.",
        .start = outcome,
        .winds_down = true,
        .mcp = {"hacoo_decision_outcome"},
    },
    {
        .name = "api_decision_query",
        .summary = "The latest decisions that match: your own, or for an admin anyone's",
        .capability = CAN_READ,
        .params = "agent: {type: string}\n"
                  "run_id: {type: string}\n"
                  "status: {type: string, enum: [pending, ok, failed, skipped]}\n"
                  "effect: {type: string, enum: [worse, better, same, not_comparable],\n"
                  "         description: What it did to slack}\n"
                  "decision_id: {type: string}\n"
                  "user: {type: string}\n"
                  "limit: {type: integer, minimum: 1, maximum: 5000, default: 100}",
        .returns = "A list as from `api_decision_outcome`, oldest first.",
        .start = query,
    },
};
REGISTER_METHODS(methods)
