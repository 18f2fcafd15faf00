/* Flows that are submitted and then asked after: on hacoo's engine, or on the site's service. */
#include "api/isf.h"
#include "base/clock.h"
#include "base/digest.h"
#include "base/str.h"
#include "base/verdict.h"
#include "gateway/gateway.h"
#include "gateway/method.h"
#include "runs/runs.h"
#include "runtime/instance.h"
#include "store/db.h"

#define SERVICE "flow_service"
#define MAX_SERVICE_ID 200

static json_t *store_flow(const struct task *task, const char *run_id, const char *service_id)
{
    AUTO_FREE char *id = random_id("isf-", 10);
    json_t *record =
        json_make("{ss sf so}", "flow_id", id, "submitted_at", clock_wall(), "dag_id",
                  json_format("hacoo_%s", json_get_text(task->arguments, "flow_name")));
    json_copy_members(record, task->arguments, "flow_name", "stages", "description", NULL);
    db_exec("INSERT INTO isf_flows VALUES (?,?,?,?,?)", "ssOs?s?", id, task->owner, record, run_id,
            service_id);
    return record;
}

static json_t *with_run(json_t *record, const char *run_id)
{
    AUTO_JSON json_t *manifest = runs_manifest(NULL, run_id, NULL);
    json_copy_members(record, manifest, "run_id", "status", "verdict", "workdir", "finished_at",
                      "error", "not_run", "not_covered", NULL);
    return record;
}

/* Only a finished flow's own word makes a pass. */
static json_t *with_answer(json_t *record, const json_t *answer)
{
    const char *status = json_get_text_or(answer, "status", "submitted");
    enum verdict at_best = str_eq(status, "success") ? VERDICT_PASS : VERDICT_UNKNOWN;
    json_put_text(record, "status", str_is_name(status) ? status : "unknown");
    verdict_put(record, verdict_worse(verdict_of(answer), at_best));
    return record;
}

static json_t *start_arguments(const json_t *given, const char *workdir, struct error *err)
{
    json_t *stages = json_get(given, "stages");
    JSON_EACH(stage, stages)
        if (!json_is_object(stage))
            return FAIL_NULL(err, E_ARGUMENT_ERROR,
                             "a name alone is no stage that hacoo can run. Give stages such as "
                             "{name, agent, instance, call, args}; or none, and a template as "
                             "flow_name; or have an admin set isf.flow_service");
    json_t *arguments =
        json_make("{sO ss*}", "template", json_get(given, "flow_name"), "folder", workdir);
    json_copy_members(arguments, given, "params", NULL);
    if (!json_array_size(stages))
        return arguments;
    json_t *definition = json_make("{sO}", "stage", stages);
    json_copy_members(definition, given, "description", "instances", NULL);
    JSON_EACH_PAIR(name, value, json_get(given, "params")) {
        if (!json_get(definition, "params"))
            json_put(definition, "params", json_object());
        json_put(json_get(definition, "params"), name, json_object());
    }
    json_put(arguments, "definition", definition);
    return arguments;
}

static void flow_started(void *context, json_t *response)
{
    struct task *task = context;
    AUTO_ERROR(err);
    const char *run_id = json_get_text(json_get(response, "data"), "run_id");
    if (!run_id)
        json_to_error(json_get(response, "error"), &err);
    task_finish(task, run_id ? with_run(store_flow(task, run_id, NULL), run_id) : NULL, &err);
}

/* A wait of 0 gives the run's id at once, or else the refusal. */
static void submit_to_engine(struct task *task, const char *workdir)
{
    AUTO_ERROR(err);
    AUTO_JSON json_t *given = json_deep_copy(task->arguments);
    json_t *arguments = start_arguments(given, workdir, &err);
    if (!arguments) {
        task_finish(task, NULL, &err);
        return;
    }
    AUTO_JSON json_t *call =
        json_make("{ss so ss s{si ss*}}", "method", "api_flow_start", "arguments", arguments,
                  "request_id", task->id, "metadata", "wait_sec", 0, "agent", task->agent);
    gateway_call(
        &(struct origin){"server", .reply = flow_started, .context = task, .caller = task->caller},
        call);
}

struct submission {
    struct task *task;
    json_t *answer;
    char *service_id;
    struct error err;
};

static void post_flow(void *context)
{
    struct submission *submission = context;
    AUTO_ISF_SESSION(session, SERVICE);
    AUTO_JSON json_t *body = json_deep_copy(submission->task->arguments);
    json_put_text(body, "user", submission->task->owner);
    isf_authenticate(&session);
    submission->answer =
        isf_ask(&session, json_get_text(session.settings, "submit_path"), body, &submission->err);
    const json_t *id = json_get(submission->answer, "flow_id");
    if (json_is_integer(id))
        submission->service_id = json_text(id);
    else if (json_string_length(id) && json_string_length(id) <= MAX_SERVICE_ID)
        submission->service_id = xstrdup(json_string_value(id));
    else if (submission->answer)
        isf_unexpected(&session, "a flow_id", &submission->err);
}

static void flow_posted(void *context)
{
    AUTO_FREE struct submission *submission = context;
    AUTO_JSON json_t *answer = submission->answer;
    AUTO_FREE char *id = submission->service_id;
    task_finish(submission->task,
                id ? with_answer(store_flow(submission->task, NULL, id), answer) : NULL,
                &submission->err);
    error_clear(&submission->err);
}

static void submit(struct task *task)
{
    const struct instance *instance = isf_use_instance(task);
    if (!isf_settings(SERVICE)) {
        submit_to_engine(task, json_get_text(instance->setup, "workdir"));
        return;
    }
    struct submission *submission = NEW(struct submission);
    submission->task = task;
    task_run_job(task, isf_worker(), post_flow, flow_posted, submission, &submission->err);
}

static json_t *ask_service(UNUSED const struct task *task, const json_t *row, struct error *err)
{
    AUTO_ISF_SESSION(session, SERVICE);
    const char *pattern = json_get_text(session.settings, "status_path"),
               *hole = strstr(pattern, "{id}");
    AUTO_FREE char *id = isf_escape(json_get_text(row, "service_id"));
    AUTO_FREE char *path =
        xasprintf("%.*s%s%s", (int)(hole - pattern), pattern, id, hole + strlen("{id}"));
    isf_authenticate(&session);
    AUTO_JSON json_t *answer = isf_ask(&session, path, NULL, err);
    if (answer && !json_get_text(answer, "status"))
        return isf_unexpected(&session, "a status", err);
    return answer ? with_answer(json_deep_copy(json_get(row, "record")), answer) : NULL;
}

static void status(struct task *task)
{
    isf_use_instance(task);
    const char *id = json_get_text(task->arguments, "flow_id");
    AUTO_JSON json_t *row = db_row("SELECT * FROM isf_flows WHERE id = ?", "s", id);
    const char *run_id = json_get_text(row, "run_id");
    if (!row)
        task_fail(task, E_NOT_FOUND, "there is no flow '%.80s'; api_isf_submit_flow gives one", id);
    else if (!caller_owns(task->caller, json_get_text(row, "owner")))
        task_fail(task, E_UNAUTHORIZED, "the flow %s belongs to another user", id);
    else if (run_id)
        task_finish(task, with_run(json_incref(json_get(row, "record")), run_id), NULL);
    else if (!isf_settings(SERVICE))
        task_fail(task, E_BACKEND_ERROR, "%s went to a flow service; set isf.flow_service", id);
    else
        task_offload(task, isf_worker(), ask_service, TAKE(row));
}

#define FLOW "`flow_id, flow_name, stages, description, status, verdict, submitted_at, dag_id`"

static struct method methods[] = {
    {
        .name = "api_isf_submit_flow",
        .tool = ISF_TOOL,
        .summary = "Start a flow, on the site's flow service if one is set, and else on hacoo",
        .details = "On hacoo, `stages` and `instances` are those of a flow template. With no "
                   "stages, `flow_name` names the template to run.",
        .capability = CAN_WRITE,
        .params = "flow_name: {type: string, required: true, minLength: 1, maxLength: 200}\n"
                  "stages: {type: array, default: [], maxItems: 1000}\n"
                  "description: {type: string, default: '', maxLength: 4000}\n"
                  "instances: {type: object}\n"
                  "params: {type: object}",
        .returns = FLOW ". On hacoo also `run_id` and `workdir`.",
        .start = submit,
    },
    {
        .name = "api_isf_flow_status",
        .tool = ISF_TOOL,
        .summary = "How far one of your flows has got",
        .capability = CAN_READ,
        .params = "flow_id: {type: string, required: true}",
        .returns = FLOW ". On hacoo also `run_id, workdir, finished_at` and any `error`.",
        .start = status,
    },
};
REGISTER_METHODS(methods)
