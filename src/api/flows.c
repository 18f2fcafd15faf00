/* Starting, following and stopping flows. */
#include "base/str.h"
#include "gateway/method.h"
#include "runs/brief.h"
#include "runs/runner.h"
#include "runs/runs.h"
#include "runs/sweep.h"
#include "runs/sweep_plan.h"
#include "runs/template.h"

#define RUN "run_id: {type: string, required: true}\n"
#define BRIEF "brief: {type: boolean, description: Only what decides the run}\n"
#define START                                                                      \
    "template: {type: string, required: true, minLength: 1, maxLength: 4096,\n"    \
    "           description: A name from api_list_flow_templates or a file}\n"     \
    "params: {type: object, default: {}}\n"                                        \
    "workdir: {type: string, description: For results; a new folder by default}\n" \
    "folder: {type: string, description: Where relative paths start}\n" BRIEF      \
    "place: {type: string, description: 'Of its instances, such as slurm'}\n"      \
    "definition: {type: object, description: The template itself}\n"

static void add_sweep_id(json_t *data)
{
    AUTO_FREE char *id = sweep_id(json_get_text(data, "task_id"));
    json_put_text(data, "run_id", id);
}

static json_t *named_run(const struct task *task, struct error *err)
{
    return runs_manifest(task->caller, json_get_text(task->arguments, "run_id"), err);
}

static json_t *flow_status(struct task *task, struct error *err)
{
    json_t *manifest = named_run(task, err);
    AUTO_JSON json_t *stages = manifest && json_get_flag(task->arguments, "results")
                                   ? runs_stages(json_get_text(manifest, "run_id"))
                                   : NULL;
    JSON_EACH(record, json_get(manifest, "stages"))
        json_copy_members(record, json_get(stages, json_get_text(record, "key")), "result", NULL);
    runs_brief(manifest, task->arguments);
    return manifest;
}

struct cancel {
    struct task_waiter waiter; /* first, so that a waiter is its cancel */
    struct task *asker;
};

static void answer_cancel(struct task_waiter *waiter, UNUSED const struct task *task,
                          UNUSED json_t *outcome)
{
    AUTO_FREE struct cancel *cancel = (struct cancel *)waiter;
    task_finish(cancel->asker, named_run(cancel->asker, NULL), NULL);
}

static void flow_cancel(struct task *task)
{
    AUTO_ERROR(err);
    AUTO_JSON json_t *manifest = named_run(task, &err);
    struct task *target = manifest ? task_find(json_get_text(manifest, "task_id")) : NULL;
    if (!target) {
        task_finish(task, TAKE(manifest), &err);
        return;
    }
    struct cancel *cancel = NEW(struct cancel);
    *cancel = (struct cancel){{answer_cancel}, task};
    task_wait(target, &cancel->waiter);
    task_stop(target, E_CANCELLED);
}

static json_t *flow_list(struct task *task, UNUSED struct error *err)
{
    return runs_list(task->caller, task->arguments);
}

static json_t *read_templates(const struct task *task, UNUSED const json_t *context,
                              UNUSED struct error *err)
{
    AUTO_JSON json_t *all = runs_template_list();
    const char *name = json_get_text(task->arguments, "template");
    json_t *shown = json_array();
    JSON_EACH(template, all) {
        if (name ? str_eq(name, json_get_text(template, "name"))
                 : !json_get_flag(task->arguments, "brief"))
            json_array_append(shown, template);
        else if (!name)
            json_array_append_new(shown,
                                  json_make("{sO sO}", "name", json_get(template, "name"),
                                            "description", json_get(template, "description")));
    }
    return shown;
}

static void list_templates(struct task *task)
{
    task_offload(task, worker_shared(), read_templates, NULL);
}

static struct method methods[] = {
    {
        .name = "api_flow_start",
        .summary = "Run a flow template, such as sta_only, to its verdict",
        .details = "The answer is `ok` however the run ends; read `status` and `verdict`. A call "
                   "that does not wait gives `run_id` beside `task_id`.",
        .capability = CAN_WRITE,
        .params = START,
        .returns = "The manifest: `run_id, template, params, user, status, verdict, started_at, "
                   "finished_at, enabled_agents, workdir, stages, not_run, covered, not_covered, "
                   "metrics, artifacts`, "
                   "and after a failure `error` and `error_code`.",
        .prepare = runner_prepare,
        .start = runner_start,
        .describe_pending = runner_add_run_id,
        .mcp = {"hacoo_flow_start", .may_wait = true, .defaults = "brief: true", .destroys = true,
                .reaches_out = true, .lists = "template params workdir"},
    },
    {
        .name = "api_flow_sweep",
        .summary = "Run a flow at many values, and find the best that passes",
        .details = "Each point is a run of its own, and what points have in common runs once. "
                   "api_flow_status and api_flow_cancel take the sweep's `run_id`.",
        .capability = CAN_WRITE,
        .params =
            START "over: " SWEEP_OVER_SCHEMA "\n"
                  "best: {type: string, description: 'A metric or swept parameter, perhaps after "
                  "max: or min:'}\n"
                  "stop_early: {type: boolean, default: true, description: Stop points that are "
                  "far behind in best}\n"
                  "parallel: {type: integer, minimum: 1}",
        .returns =
            "`run_id, status, rows, best, best_by, unbeaten`. A row is `params, run_id, status, "
            "verdict, metrics`, with any `error`, `not_covered` or `stopped_by`. `best` is a row, "
            "or "
            "null if none passed.",
        .prepare = sweep_prepare,
        .start = sweep_start,
        .describe_pending = add_sweep_id,
        .mcp = {"hacoo_flow_sweep", .may_wait = true, .defaults = "brief: true", .is_main = true,
                .destroys = true, .reaches_out = true, .lists = "template params over best",
                .explains = "over", .output = "{rows: {type: array}}"},
    },
    {
        .name = "api_flow_status",
        .summary = "A run's manifest so far",
        .capability = CAN_READ,
        .params = RUN BRIEF "results: {type: boolean, description: Add each stage's whole result}",
        .returns = "The manifest, as from `api_flow_start`.",
        .run = flow_status,
        .mcp = {"hacoo_flow_status", .defaults = "brief: true", .lists = "run_id"},
    },
    {
        .name = "api_flow_cancel",
        .summary = "Stop a run or a sweep, with its calls and instances",
        .capability = CAN_WRITE,
        .params = RUN,
        .returns = "The manifest, once the run has ended.",
        .start = flow_cancel,
        .winds_down = true,
        .cancels = true,
    },
    {
        .name = "api_flow_list",
        .summary = "Your latest runs, newest first; an admin sees all",
        .capability = CAN_READ,
        .params = "template: {type: string}\n"
                  "limit: {type: integer, minimum: 1, maximum: 1000, default: 20}",
        .returns = "A list of manifests without `stages` and `artifacts`.",
        .run = flow_list,
    },
    {
        .name = "api_list_flow_templates",
        .summary = "The flow templates, with their parameters and stages",
        .capability = CAN_READ,
        .params = "template: {type: string, description: 'Only this one, in full'}\n"
                  "brief: {type: boolean, description: Only names and descriptions; the default "
                  "over MCP}",
        .returns = "A list of `name, description, params` (the defaults), `param_schemas, stages`.",
        .start = list_templates,
        .mcp = {.defaults = "brief: true"},
    },
};
REGISTER_METHODS(methods)
