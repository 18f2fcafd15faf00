/* All that happened under one run_id, and which decisions made slack worse. */
#include "base/config.h"
#include "base/str.h"
#include "gateway/method.h"
#include "gateway/reach.h"
#include "runs/brief.h"
#include "runs/runs.h"
#include "server/audit.h"
#include "team/decision_log.h"
#include "team/index_job.h"

#define MAX_DECISIONS 500

/* The last `limit` records. Sets `*truncated` if there are more. */
static json_t *last_records(index_job_work_fn *query, const json_t *filter, json_int_t limit,
                            bool *truncated, struct error *err)
{
    AUTO_JSON json_t *wider = json_copy((json_t *)filter);
    json_put(wider, "limit", json_integer(limit + 1));
    json_t *records = query(wider, err);
    if ((json_int_t)json_array_size(records) > limit) {
        json_array_remove(records, 0);
        *truncated = true;
    }
    return records;
}

static int worst_first(const json_t *a, const json_t *b)
{
    double left = json_get_number(a, "wns_delta", 0), right = json_get_number(b, "wns_delta", 0);
    return (left > right) - (left < right);
}

static json_t *regressions_of(const json_t *decisions)
{
    json_t *all = json_array();
    JSON_EACH(decision, decisions) {
        JSON_EACH(regression, json_get(decision, "regressions")) {
            json_t *entry = json_object();
            json_copy_members(entry, decision, "decision_id", "agent", "action", NULL);
            json_object_update(entry, regression);
            json_put(entry, "made_good",
                     json_boolean(str_eq(json_get_text(decision, "effect"), "same") ||
                                  str_eq(json_get_text(decision, "effect"), "better")));
            json_array_append_new(all, entry);
        }
    }
    json_sort(all, worst_first);
    return all;
}

static json_t *gather(const json_t *filter, struct error *err)
{
    bool truncated = false;
    AUTO_JSON json_t *decisions =
        last_records(decision_log_query, filter, MAX_DECISIONS, &truncated, err);
    AUTO_JSON json_t *audit =
        str_eq(json_get_text(config(), "audit_log"), "off")
            ? json_array()
            : last_records(audit_query, filter, json_get_integer(filter, "audit_limit", 0),
                           &truncated, err);
    if (!decisions || !audit)
        return NULL;
    return json_make("{sn so sb sO sO}", "run", "regressions", regressions_of(decisions),
                     "truncated", truncated, "decisions", decisions, "audit", audit);
}

static void summarize(struct task *task, const json_t *trace)
{
    JSON_EACH(regression, json_get(trace, "regressions")) {
        if (json_get_flag(regression, "made_good"))
            continue;
        task_set_text(task,
                      "slack got worse under %s of the agent %s: wns %g to %g ns, after %s (%s)",
                      json_get_text(regression, "decision_id"), json_get_text(regression, "agent"),
                      json_get_number(regression, "wns_before", 0),
                      json_get_number(regression, "wns_after", 0),
                      json_get_text(regression, "method"), json_get_text(regression, "request_id"));
        return;
    }
}

/* A stage that the table stands for takes its decision with it; `regressions` stays whole. */
static void shorten(json_t *trace, const json_t *arguments)
{
    json_t *manifest = json_get(trace, "run");
    if (!json_get(manifest, "table"))
        return;
    AUTO_JSON json_t *omitted = json_object();
    JSON_EACH(record, json_get(manifest, "stages"))
        json_put(omitted, json_get_text_or(record, "decision_id", ""), json_true());
    runs_brief(manifest, arguments);
    JSON_EACH(record, json_get(manifest, "stages"))
        json_object_del(omitted, json_get_text_or(record, "decision_id", ""));
    json_t *kept = json_array();
    JSON_EACH(decision, json_get(trace, "decisions"))
        if (!json_get(omitted, json_get_text(decision, "decision_id")))
            json_array_append(kept, decision);
    json_put(trace, "decisions", kept);
}

static void answer(void *context, json_t *trace, const struct error *err)
{
    struct task *task = context;
    const char *run_id = json_get_text(task->arguments, "run_id");
    if (trace)
        json_put(trace, "run", runs_manifest(task->caller, run_id, NULL));
    if (trace && !json_get(trace, "run") && !json_array_size(json_get(trace, "decisions")) &&
        !json_array_size(json_get(trace, "audit"))) {
        task_fail(task, E_NOT_FOUND,
                  "nothing of yours has the run_id '%.80s'; api_decision_query shows your runs",
                  run_id);
        return;
    }
    reach_trim_audit(task->caller, json_get(trace, "audit"));
    shorten(trace, task->arguments);
    summarize(task, trace);
    task_finish(task, json_incref(trace), err);
}

static void trace_run(struct task *task)
{
    json_t *filter = json_deep_copy(task->arguments);
    if (!caller_can(task->caller, CAN_ADMIN))
        json_put_text(filter, "user", task->owner);
    index_job_run(gather, filter, answer, task);
}

static struct method methods[] = {
    {
        .name = "api_flow_trace",
        .summary = "A run's decisions and calls, and which made slack worse",
        .details = "Any run_id that decisions or calls were given will do, not only a flow's.",
        .capability = CAN_READ,
        .params = "run_id: {type: string, required: true}\n"
                  "brief: {type: boolean, description: Without the stages that a table passes}\n"
                  "audit_limit: {type: integer, minimum: 0, maximum: 5000, default: 500}",
        .returns = "`run` (a flow's manifest, or null), `regressions` (worst first), `decisions` "
                   "(the last 500), `audit`, and `truncated` if there are more of either.",
        .start = trace_run,
        .mcp = {"hacoo_flow_trace", .defaults = "brief: true", .lists = "run_id audit_limit"},
    },
};
REGISTER_METHODS(methods)
