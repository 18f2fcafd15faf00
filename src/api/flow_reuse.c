/* The two ends of a stage with `reuse`. Only the run's own runner knows the salt that they ask for,
 * and what is remembered comes from the server's records, so no caller can put anything in. */
#include "base/digest.h"
#include "base/str.h"
#include "gateway/method.h"
#include "runs/claims.h"
#include "runs/reuse.h"
#include "runs/runs.h"
#include "server/folders.h"
#include "store/db.h"

#define STAGE                                              \
    "run_id: {type: string, required: true}\n"             \
    "salt: {type: string, required: true, secret: true}\n" \
    "key: {type: string, required: true}\n"                \
    "tool: {type: string, required: true}\n"               \
    "version: {type: string}\n"

static json_t *job_of(const struct task *task, struct error *err)
{
    const json_t *wish = task->arguments;
    AUTO_JSON json_t *manifest = runs_manifest(task->caller, json_get_text(wish, "run_id"), err);
    if (!manifest)
        return NULL;
    const struct task *run = task_find(json_get_text(manifest, "task_id"));
    const char *salt = run ? json_get_text(json_get(run->plan, "run_spec"), "salt") : NULL;
    if (!salt || !str_eq(digest_of_text(salt).hex, digest_of_text(json_get_text(wish, "salt")).hex))
        return FAIL_NULL(err, E_UNAUTHORIZED, "this method is for a running flow's own runner");
    json_t *job = json_make(
        "{ss so so*}", "owner", task->owner, "account", folders_account(task->owner, NULL), "tool",
        reuse_describe_tool(json_get_text(wish, "tool"), json_get_text(wish, "version")));
    json_copy_members(job, wish, "key", "run_id", NULL);
    json_copy_members(job, manifest, "workdir", "sweep_id", NULL);
    return job;
}

static json_t *declined(const char *reason)
{
    return json_make("{so}", "reason", json_from_text(reason));
}

static json_t *find_entry(const struct task *task, const json_t *job, UNUSED struct error *err)
{
    if (!json_get(job, "tool"))
        return declined("the tool's adapter is not marked reusable");
    AUTO_ERROR(why_not);
    AUTO_FREE char *name = reuse_entry_name(job);
    AUTO_JSON json_t *entry = reuse_recall(task->caller, job, name, &why_not);
    json_t *answer = entry ? json_object() : declined(why_not.message);
    json_copy_members(answer, entry, "run_id", "workdir", "stages", NULL);
    json_put_text(answer, "entry", name);
    return answer;
}

static void look_up(struct task *task, json_t *job)
{
    task_offload(task, worker_shared(), find_entry, job);
}

static void recall(struct task *task)
{
    AUTO_ERROR(err);
    json_t *job = job_of(task, &err);
    if (job)
        claims_await_turn(task, job, look_up);
    else
        task_finish(task, NULL, &err);
}

static json_t *store_entry(const struct task *task, const json_t *job, UNUSED struct error *err)
{
    AUTO_ERROR(why_not);
    AUTO_FREE char *name = json_get(job, "tool") ? reuse_entry_name(job) : NULL;
    if (json_get_flag(job, "is_unsure") || !str_eq(name, json_get_text(task->arguments, "entry")))
        return declined("nothing shows that it would answer the same again");
    return reuse_remember(task->caller, job, name, &why_not) ? json_object()
                                                             : declined(why_not.message);
}

/* Adds the group's `stages` to the job, and gives their records by request id. */
static json_t *gather_stages(json_t *job, const char *group)
{
    AUTO_JSON json_t *all = runs_stages(json_get_text(job, "run_id"));
    json_t *by_request = json_object();
    json_put(job, "stages", json_object());
    JSON_EACH_PAIR(key, stage, all) {
        json_t *record = json_get(stage, "record");
        if (!str_eq(json_get_text(record, "group"), group) || !json_get(record, "request_id"))
            continue;
        json_object_set(json_get(job, "stages"), key, stage);
        json_object_set(by_request, json_get_text(record, "request_id"), record);
        /* A script may read anything, and `unknown` may only mean that time ran out. */
        if (str_eq(json_get_text(record, "method"), "api_eval") ||
            str_eq(json_get_text(record, "verdict"), "unknown"))
            json_put(job, "is_unsure", json_true());
    }
    return by_request;
}

static bool gather_calls(json_t *job, const json_t *wish, struct error *err)
{
    AUTO_JSON json_t *own = gather_stages(job, json_get_text(wish, "group"));
    AUTO_JSON json_t *rows =
        db_rows("SELECT * FROM tasks WHERE instance_id = ? AND method NOT IN"
                " ('api_spawn_instance', 'api_release_instance') ORDER BY rowid",
                "O", json_get(wish, "instance"));
    json_put(job, "calls", json_array());
    JSON_EACH(row, rows) {
        bool is_own = json_get(own, json_get_text(row, "request_id"));
        json_t *files = json_get(json_get(row, "outcome"), "files");
        if (!is_own && json_get(row, "fingerprint"))
            return FAIL(err, E_DENIED,
                        "%s called %s on this stage's instance, so its results do not count; run "
                        "the flow again",
                        json_get_text(row, "owner"), json_get_text(row, "method"));
        if (is_own && files) {
            json_copy_members(files, row, "submitted_at", "finished_at", NULL);
            json_array_append(json_get(job, "calls"), files);
        }
    }
    if (json_array_size(json_get(job, "calls")) != json_object_size(own))
        json_put(job, "is_unsure", json_true());
    return true;
}

static void remember(struct task *task)
{
    AUTO_ERROR(err);
    AUTO_JSON json_t *job = job_of(task, &err);
    if (job)
        claims_end_with(task, job);
    if (job && !json_get(task->arguments, "instance"))
        task_finish(task, declined("the stage did not get through"), NULL);
    else if (job && gather_calls(job, task->arguments, &err))
        task_offload(task, worker_shared(), store_entry, TAKE(job));
    else
        task_finish(task, NULL, &err);
}

static struct method methods[] = {
    {
        .name = "api_flow_recall",
        .summary = "For a flow's runner: an earlier run's stage that is provably the same",
        .capability = CAN_WRITE,
        .is_internal = true,
        .params = STAGE,
        .returns = "`entry`, and `run_id, workdir, stages` or else `reason`.",
        .start = recall,
    },
    {
        .name = "api_flow_remember",
        .summary = "For a flow's runner: check that nobody edited a stage's instance, and keep it",
        .capability = CAN_WRITE,
        .is_internal = true,
        .params = STAGE "group: {type: string, required: true}\n"
                        "instance: {type: string}\n"
                        "entry: {type: string}",
        .returns = "`reason` if it was not kept.",
        .start = remember,
    },
};
REGISTER_METHODS(methods)
