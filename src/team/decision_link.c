#include "team/decision_link.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/str.h"
#include "runtime/instance.h"
#include "store/db.h"
#include "team/attribution.h"
#include "team/decision_log.h"

#include <time.h>

#define MAX_METRICS 40
#define DEFAULT_RUN "work-"
#define OPEN_DECISIONS "SELECT id, agent, run_id FROM open_decisions WHERE "
#define NEWEST_OF_AGENT " AND ?2 IN ('', agent) ORDER BY rowid DESC LIMIT 1"

/* Tells two projects of one user apart when their calls name no run. */
static json_t *seat_of(const struct caller *caller)
{
    return json_format("%s %s", caller->token_id, caller->workdir ? caller->workdir : "");
}

json_t *decision_link_default_run(const struct caller *caller)
{
    AUTO_JSON json_t *seat = seat_of(caller);
    char day[sizeof "yyyymmdd"];
    strftime(day, sizeof day, "%Y%m%d", localtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    return json_format(DEFAULT_RUN "%s-%.6s", day, digest_of_text(json_string_value(seat)).hex);
}

void decision_link_open(const struct caller *caller, const json_t *decision)
{
    db_exec("INSERT INTO open_decisions VALUES (?, ?, ?, ?, ?)", "OsOO?o",
            json_get(decision, "decision_id"), caller->user, json_get(decision, "agent"),
            json_get(decision, "run_id"), seat_of(caller));
}

void decision_link_close(const char *decision_id)
{
    db_exec("DELETE FROM open_decisions WHERE id = ?", "s", decision_id);
}

bool decision_link_find(const struct caller *caller, const char *named, const char *agent,
                        const char *run_id, json_t **decision, struct error *err)
{
    *decision = NULL;
    if (*named) {
        *decision = db_row(OPEN_DECISIONS "user = ?1 AND id = ?3" NEWEST_OF_AGENT, "sss",
                           caller->user, agent, named);
        return *decision ||
               FAIL(err, E_NOT_FOUND,
                    "%s is not an open decision of yours; api_decision_record opens one", named);
    }
    if (*run_id)
        *decision = db_row(OPEN_DECISIONS "user = ?1 AND run_id = ?3" NEWEST_OF_AGENT, "sss",
                           caller->user, agent, run_id);
    if (!*decision && (*agent || caller->for_agent))
        *decision = db_row(OPEN_DECISIONS "seat = ?1 AND (?3 = '' OR ifnull(run_id, '" DEFAULT_RUN
                                          "') LIKE '" DEFAULT_RUN "%')" NEWEST_OF_AGENT,
                           "oss", seat_of(caller), agent, run_id);
    return true;
}

void decision_link_task(struct task *task, const char *decision_id)
{
    json_put_text(task->record, "decision_id", decision_id);
    db_exec("INSERT INTO decision_calls VALUES (?, ?, ?, ?, NULL)", "sssO?", task->id, decision_id,
            task->owner, json_get(task->record, "run_id"));
}

/* The numbers and the verdict in a tool's answer or a job's result. */
static json_t *metrics_of(const json_t *result)
{
    json_t *metrics = json_object();
    const json_t *parts[] = {result, json_get(result, "metrics")};
    json_copy_members(metrics, result, "verdict", NULL);
    for (size_t i = 0; i < COUNT(parts); i++)
        JSON_EACH_PAIR(name, value, parts[i])
            if ((json_is_number(value) || json_is_null(value)) &&
                json_object_size(metrics) < MAX_METRICS)
                json_object_set(metrics, name, value);
    return metrics;
}

static json_t *call_arguments(const struct task *task)
{
    return task->op ? json_get(task->op->request, "arguments") : NULL;
}

/* Sets `view`, `hold` and `filtered`. Slack is compared only within one view. */
static void describe_view(json_t *line, const struct task *task, const char *tool,
                          const json_t *result)
{
    static const char *const filters[] = {"corner", "scenario", "mode", "from", "through", "to"};
    const json_t *arguments = call_arguments(task);
    const char *type = json_get_text_or(result, "path_type", json_get_text(arguments, "path_type"));
    bool hold = str_eq(type, "min") || str_eq(type, "hold");
    AUTO_BUF(view);
    buf_printf(&view, "%s %s%s", tool, json_get_text(task->record, "method"), hold ? " hold" : "");
    size_t unfiltered = view.length;
    for (size_t i = 0; i < COUNT(filters); i++) {
        if (!json_get(arguments, filters[i]))
            continue;
        buf_printf(&view, " %s=", filters[i]);
        json_write(&view, json_get(arguments, filters[i]));
    }
    json_put_text(line, "view", view.data);
    if (hold)
        json_put(line, "hold", json_true());
    if (view.length > unfiltered)
        json_put(line, "filtered", json_true());
}

/* Equal for two calls that check the same thing, so that only a repeat replaces a verdict. */
static json_t *subject_of(const struct task *task, const json_t *line)
{
    static const char *const paging[] = {"max_paths", "max_violations", "offset",
                                         "limit",     "detail",         "path_type"};
    AUTO_JSON json_t *subject = json_object();
    json_object_update(subject, call_arguments(task));
    for (size_t i = 0; i < COUNT(paging); i++)
        json_object_del(subject, paging[i]);
    json_copy_members(subject, task->plan, "args", NULL);
    if (task->op)
        json_put_text(subject, "instance", task->op->instance);
    json_copy_members(subject, line, "view", NULL);
    AUTO_FREE char *text = json_dumps(subject, JSON_COMPACT | JSON_SORT_KEYS);
    return json_format("%.12s", digest_of_text(text).hex);
}

static json_t *slack_sample(const struct task *task, const json_t *line, const json_t *result)
{
    const json_t *numbers = json_get(result, "wns") ? result : json_get(result, "metrics");
    json_t *reading =
        json_make("{sO sf sO*}", "request_id", json_get(task->record, "request_id"), "ts",
                  clock_wall(), "constraints", json_get(json_get(result, "constraints"), "hash"));
    json_copy_members(reading, numbers, "wns", "tns", "unconstrained_endpoints", NULL);
    return json_make("{sO ss? so}", "view", json_get(line, "view"), "instance_id",
                     task->instance_id, "after", reading);
}

static void journal_call(const struct task *task, const char *decision_id, json_t *line,
                         const json_t *error, bool changed)
{
    json_object_update_new(line, json_make("{ss ss ss sb}", "decision_id", decision_id, "task_id",
                                           task->id, "status", error ? "error" : "ok", "changed",
                                           changed));
    json_copy_members(line, task->record, "request_id", "method", "instance_id", NULL);
    if (error)
        json_object_set(line, "error_code", json_get(error, "code"));
    decision_log_append("call", line);
    if (changed || (!error && task_is_write(task) && json_get(line, "view")))
        db_exec("UPDATE decision_calls SET changed_at = ? WHERE task_id = ?", "fs", clock_wall(),
                task->id);
    else
        db_exec("DELETE FROM decision_calls WHERE task_id = ?", "s", task->id);
}

/* Whether it asked just what the call before did, of the same state. That keeps polling quick. */
static bool repeats_last_report(const struct task *task)
{
    static json_t *last;
    AUTO_JSON json_t *before = TAKE(last);
    if (!task_is_write(task) && task->op && !str_empty(task->op->head))
        last = json_make("[sO]", task->op->head, task->op->request);
    return json_equal(last, before);
}

/* Every call's slack is kept, since a decision is judged against what came before and after it. */
static void task_ended(const struct task *task, const json_t *outcome)
{
    AUTO_JSON json_t *resumed =
        task->caller
            ? NULL
            : db_row("SELECT decision_id FROM decision_calls WHERE task_id = ?", "s", task->id);
    const char *decision_id = json_get_text(resumed ? resumed : task->record, "decision_id");
    const json_t *data = json_get(outcome, "data");
    bool is_job = !task->instance_id && json_get(data, "termination");
    bool is_call = task->op && task->op->kind == OP_CALL;
    const json_t *result = is_job ? json_get(data, "result") : is_call ? data : NULL;
    /* Only a report measures. A search for fixes also quotes the slack, now and then, and to
     * compare those quotes would blame every decision between them. */
    bool has_slack = json_get(result, "verdict") &&
                     (json_is_number(json_get(result, "wns")) ||
                      json_is_number(json_get(json_get(result, "metrics"), "wns")));
    if (!decision_id && (!has_slack || repeats_last_report(task)))
        return;

    const struct instance *instance =
        task->instance_id ? instance_find(task->instance_id, NULL) : NULL;
    AUTO_JSON json_t *line = json_object();
    if (result)
        describe_view(line, task, instance ? instance->tool : json_get_text_or(result, "tool", ""),
                      result);
    if (has_slack)
        json_put(line, "slack", slack_sample(task, line, result));
    if (decision_id) {
        const char *head_before = task->op ? task->op->head : NULL;
        if (result) {
            json_put(line, "measured", metrics_of(result));
            json_put(line, "subject", subject_of(task, line));
        }
        journal_call(task, decision_id, line, json_get(outcome, "error"),
                     is_job || (instance && head_before && !str_eq(head_before, instance->head)));
    }
    if (has_slack)
        attribution_sample(task, instance, json_get(line, "slack"));
}

void decision_link_start(void)
{
    task_observe_ends(task_ended);
}
