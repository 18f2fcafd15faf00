/* Brings steps from before an upgrade into a form that this version replays exactly.
 *
 * A step that was stored without copies gets them, while its files are still as it read them. A
 * step whose method has since changed its `revision` would now make another design, so the old tool
 * is asked to write out the one that it holds. The history then says to take that over (see
 * `take_over` in docs/guides/adapters.md). Both end as ordinary steps with kept files. */
#include "adapter/adapter.h"
#include "base/digest.h"
#include "base/fs.h"
#include "base/str.h"
#include "keeper/call.h"
#include "keeper/history.h"
#include "keeper/inputs.h"
#include "keeper/kept.h"
#include "keeper/lookup.h"
#include "keeper/visibility.h"
#include "runtime/instance.h"
#include "runtime/instance_internal.h"
#include "runtime/kept_files.h"
#include "store/db.h"
#include "store/durable.h"
#include "wire/op.h"

#define WRITING_SECONDS 3600

/* Copies that a worker makes for one instance. */
struct keeping {
    struct task_waiter waiter; /* first, so that a waiter is its keeping */
    char *instance, *family;
    json_t *spec;
    json_t *steps; /* each gains `files` */
    char *folder;  /* where the old tool wrote its design, or NULL */
};

/* NULL where the server cannot see the instance's files. */
static struct keeping *new_keeping(const struct instance *instance)
{
    AUTO_JSON json_t *spec = instance_spec(instance, NULL);
    if (!json_get(spec, "sandbox"))
        return NULL;
    struct keeping *keeping = NEW(struct keeping);
    *keeping = (struct keeping){.instance = xstrdup(instance->id),
                                .family = xstrdup(instance->family),
                                .spec = json_deep_copy(spec),
                                .steps = json_array()};
    kept_files_hold(keeping->family, 1);
    return keeping;
}

static void free_keeping(struct keeping *keeping)
{
    kept_files_hold(keeping->family, -1);
    json_decref(keeping->spec);
    json_decref(keeping->steps);
    free(keeping->instance);
    free(keeping->family);
    free(keeping->folder);
    free(keeping);
}

/* The record of a step that read these paths, which are an object's keys, as they are now. */
static json_t *keep_paths(const json_t *spec, const json_t *paths)
{
    AUTO_JSON json_t *answer = json_make("{s[] s[]}", "reads", "searched");
    JSON_EACH_PAIR(path, unused, paths)
        json_array_append_new(json_get(answer, *basename(path) == '*' ? "searched" : "reads"),
                              json_string(path));
    struct watch watch = {.stop_fd = -1};
    AUTO_LOOKUP lookup = recording_new(spec, &watch);
    recording_prepare(&lookup, json_get(answer, "reads"));
    json_t *record = recording_finish(&lookup, answer, false);
    JSON_EACH_PAIR(path, node, record)
        json_object_del(node, "direct");
    return record;
}

static void keep_files(void *context)
{
    struct keeping *keeping = context;
    AUTO_SPEC(sandbox) = sandbox_spec_read(json_get(keeping->spec, "sandbox"));
    json_t *visibility = visibility_of(sandbox);
    json_put(keeping->spec, "visibility", visibility);
    kept_make_folder(json_get_text(keeping->spec, "kept_folder"), NULL);
    JSON_EACH(step, keeping->steps) {
        const json_t *inputs = json_get(step, "inputs");
        AUTO_JSON json_t *record = keep_paths(keeping->spec, inputs);
        if (keeping->folder || !inputs_changed(visibility, inputs))
            json_object_set(step, "files", record);
    }
    if (!keeping->folder)
        return;
    AUTO_CLOSE int workdir = visibility_reach(visibility, call_workdir(keeping->spec), false);
    AUTO_FREE char *folder = xasprintf("/proc/self/fd/%d/%s", workdir, basename(keeping->folder));
    fs_remove_tree(folder);
}

static void store_inputs(void *context)
{
    struct keeping *keeping = context;
    JSON_EACH(step, keeping->steps)
        if (json_get(step, "files"))
            db_exec(
                "UPDATE steps SET step = json_set(json_remove(step, '$.inputs'), '$.files',"
                " json(?)) WHERE family = ? AND id = ? AND json_type(step, '$.inputs') = 'object'",
                "OsO", json_get(step, "files"), keeping->family, json_get(step, "id"));
    free_keeping(keeping);
}

/* Of the step `id`, or with NULL of all. */
static void keep_old_inputs(const struct instance *instance, const char *id)
{
    AUTO_JSON json_t *rows =
        db_rows("SELECT step FROM steps WHERE family = ? AND id = ifnull(?, id)"
                " AND json_extract(step, '$.inputs') != '{}'",
                "ss?", instance->family, id);
    struct keeping *keeping = json_array_size(rows) ? new_keeping(instance) : NULL;
    if (!keeping)
        return;
    JSON_EACH(row, rows)
        json_array_append(keeping->steps, json_get(row, "step"));
    worker_run_for(worker_shared(), instance->owner, keep_files, store_inputs, keeping);
}

/* How to reach a state without its outdated steps: {base, calls}. `base` has the ids of the steps
 * that are still replayed, latest first, and `calls` the others that made the present design. NULL
 * if no step is outdated, or if raw script came after one, as that may have done anything. */
static json_t *plan_for(const struct instance *instance, const char *state)
{
    const json_t *adapter = adapter_find(instance->tool, NULL);
    const json_t *replayed = json_get(json_get(adapter, "take_over"), "after");
    struct history *history = history_new(adapter, instance_steps(instance));
    AUTO_JSON json_t *steps = history_steps_to(history, state);
    history_free(history);
    AUTO_JSON json_t *base = json_array(), *calls = json_array();
    bool is_outdated = false;
    for (size_t left = json_array_size(steps); left; left--) {
        const json_t *step = json_array_get(steps, left - 1);
        const char *method = json_get_text_or(step, "method", "api_eval");
        is_outdated |= history_is_outdated(adapter, step);
        if (is_outdated && str_eq(method, "api_eval"))
            return NULL;
        if (!is_outdated || json_has_text(replayed, method))
            json_array_insert(base, 0, json_get(step, "id"));
        else if (!json_get_flag(step, "failed"))
            json_array_append_new(calls, json_make("{ss sO?}", "method", method, "arguments",
                                                   json_get(step, "arguments")));
        if (str_eq(method, "api_load_design") && !json_get_flag(step, "failed"))
            json_array_clear(calls);
    }
    return is_outdated ? json_make("{sO sO}", "base", base, "calls", calls) : NULL;
}

/* The state keeps its id, so the old keeper, checkpoints and later steps all still know it. */
static void rewrite_history(const char *family, const char *state, json_t *base, json_t *take_over)
{
    bool is_replayed = str_eq(json_string_value(json_array_get(base, 0)), state);
    if (is_replayed)
        json_array_remove(base, 0);
    if (take_over) {
        AUTO_FREE char *id = is_replayed ? random_id("step-", 12) : xstrdup(state);
        json_put_text(take_over, "id", id);
        db_exec("REPLACE INTO steps VALUES (?, ?, ?)", "ssO", family, id, take_over);
        if (is_replayed)
            json_array_insert_new(base, 0, json_string(id));
    }
    db_exec("UPDATE steps SET step = json_set(step, '$.base', json(?)) WHERE family = ? AND id = ?",
            "Oss", base, family, state);
}

static void store_design(void *context)
{
    struct keeping *keeping = context;
    json_t *step = json_array_get(keeping->steps, 0), *arguments = json_get(step, "arguments");
    struct instance *instance = instance_find(keeping->instance, NULL);
    AUTO_FREE char *state = xstrdup(json_get_text(step, "id"));
    AUTO_JSON json_t *plan = instance ? plan_for(instance, state) : NULL;
    const json_t *design = json_get(
        json_get(step, "files"), json_object_iter_key(json_object_iter(json_get(step, "inputs"))));
    if (json_array_size(json_get(plan, "calls")) && json_get(design, "hash")) {
        /* They are gone from the workdir, which is nothing to warn of. */
        JSON_EACH_PAIR(path, node, json_get(step, "files"))
            json_object_del(node, "named");
        json_object_del(step, "inputs");
        json_copy_members(arguments, plan, "calls", NULL);
        rewrite_history(keeping->family, state, json_get(plan, "base"), step);
    }
    free_keeping(keeping);
    if (!instance)
        return;
    instance->is_carrying = false;
    if (!str_eq(instance->head, state))
        instance_carry_over(instance, instance->head);
}

static void design_written(struct task_waiter *waiter, const struct task *task,
                           UNUSED json_t *outcome)
{
    struct keeping *keeping = (struct keeping *)waiter;
    json_put_text(json_array_get(keeping->steps, 0), "id", task->op->head ?: "");
    worker_run_for(worker_shared(), task->owner, keep_files, store_design, keeping);
}

/* As trials, since those leave the tool as it is. A tool may write only in its workdir. */
static void ask_for_design(struct instance *instance, const json_t *files)
{
    struct keeping *keeping = new_keeping(instance);
    if (!keeping)
        return;
    AUTO_FREE char *name = random_id("hacoo-upgrade-", 12);
    keeping->folder = fs_join(call_workdir(keeping->spec), name);
    keeping->waiter.ended = design_written;
    json_t *candidates = json_array(), *paths = json_object();
    JSON_EACH_PAIR(file, method, files) {
        AUTO_FREE char *path = fs_join(keeping->folder, file);
        json_put(paths, path, json_true());
        json_array_append_new(candidates, json_make("{s[{sO s{ss}}]}", "calls", "method", method,
                                                    "arguments", "path", path));
    }
    json_array_append_new(keeping->steps,
                          json_make("{ss s{ss} sb so}", "method", CALL_TAKE_OVER, "arguments",
                                    "folder", keeping->folder, "replay", true, "inputs", paths));
    json_t *record = json_make("{ss ss ss ss}", "owner", instance->owner, "request_id", "",
                               "method", "save_after_upgrade", "instance_id", instance->id);
    struct task *task = task_new(record, NULL, NULL);
    task_wait(task, &keeping->waiter);
    instance->is_carrying = true;
    instance_submit(
        instance, task,
        op_new(OP_TRY, json_make("{so s{ss} si}", "candidates", candidates, "measure", "method",
                                 "api_get_design_state", "timeout_sec", WRITING_SECONDS)));
}

static void carry_design(void *context)
{
    AUTO_FREE char *id = context;
    struct instance *instance = instance_find(id, NULL);
    AUTO_JSON json_t *plan =
        instance && !instance->is_carrying ? plan_for(instance, instance->head) : NULL;
    if (!plan)
        return;
    const json_t *take_over = json_get(adapter_find(instance->tool, NULL), "take_over");
    if (!json_array_size(json_get(plan, "calls")))
        rewrite_history(instance->family, instance->head, json_get(plan, "base"), NULL);
    else if (instance->state == INSTANCE_READY)
        ask_for_design(instance, json_get(take_over, "files"));
}

void instance_carry_over(struct instance *instance, const char *step)
{
    if (!instance->predates_server)
        return;
    keep_old_inputs(instance, step);
    /* Later, as the caller may be in the middle of the instance's queue. */
    if (json_get(adapter_find(instance->tool, NULL), "take_over"))
        durable_then(carry_design, xstrdup(instance->id));
}
