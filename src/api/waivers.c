/* The violations of a run, and asking a person to waive one. */
#include "runs/waivers.h"
#include "base/str.h"
#include "base/verdict.h"
#include "gateway/method.h"
#include "runs/runs.h"

#define RUN "run_id: {type: string, required: true}\n"

/* Each {number, stage, violation} that the run's failed stages list. */
static json_t *violations_of(const json_t *stages)
{
    json_t *all = json_array();
    JSON_EACH_PAIR(key, stage, stages) {
        if (verdict_of(json_get(stage, "record")) != VERDICT_FAIL)
            continue;
        AUTO_JSON json_t *found = waivers_violations(json_get(stage, "result"));
        JSON_EACH(violation, json_get(found, "violations"))
            json_array_append_new(all, json_make("{sI ss sO}", "number",
                                                 (json_int_t)json_array_size(all) + 1, "stage", key,
                                                 "violation", violation));
    }
    return all;
}

/* Until the run has ended, the numbers could move. */
static json_t *ended_run(const struct task *task, struct error *err)
{
    AUTO_JSON json_t *manifest =
        runs_manifest(task->caller, json_get_text(task->arguments, "run_id"), err);
    if (str_eq(json_get_text(manifest, "status"), "running"))
        return FAIL_NULL(err, E_ARGUMENT_ERROR, "the run has not ended; wait for it");
    return TAKE(manifest);
}

static json_t *list(struct task *task, struct error *err)
{
    AUTO_JSON json_t *manifest = ended_run(task, err);
    AUTO_JSON json_t *stages = manifest ? runs_stages(json_get_text(manifest, "run_id")) : NULL;
    return stages ? violations_of(stages) : NULL;
}

static json_t *request(struct task *task, struct error *err)
{
    AUTO_JSON json_t *manifest = ended_run(task, err);
    if (!manifest)
        return NULL;
    AUTO_JSON json_t *stages = runs_stages(json_get_text(manifest, "run_id"));
    AUTO_JSON json_t *all = violations_of(stages);
    json_int_t number = json_get_integer(task->arguments, "number", 0);
    const json_t *chosen = json_array_get(all, (size_t)number - 1);
    if (!chosen)
        return FAIL_NULL(err, E_NOT_FOUND,
                         "the run lists %zu violations; api_flow_violations numbers them",
                         json_array_size(all));
    const json_t *record = json_get(json_get(stages, json_get_text(chosen, "stage")), "record");
    return waivers_request(manifest, record, json_get(chosen, "violation"),
                           json_get_text(task->arguments, "reason"), err);
}

static struct method methods[] = {
    {
        .name = "api_flow_violations",
        .summary = "The violations that a run's failed stages list, numbered",
        .capability = CAN_READ,
        .params = RUN,
        .returns = "A list of `number, stage, violation`.",
        .run = list,
    },
    {
        .name = "api_waiver_request",
        .summary = "Ask a person to waive one of a run's violations",
        .details = "Once approved, it shows beside the verdict in every run of that design that "
                   "reports exactly that violation. The verdict stays `fail`.",
        .capability = CAN_WRITE,
        .params = RUN "number: {type: integer, minimum: 1, required: true,\n"
                      "         description: From api_flow_violations}\n"
                      "reason: {type: string, required: true, pattern: '\\S', maxLength: 2000}",
        .returns = "The approval, as from `api_approval_request`.",
        .run = request,
    },
};
REGISTER_METHODS(methods)
