/* What the server records about each kind of op. All of it is in the transaction that stores the
 * task's result, so the two are never apart. */
#include "base/clock.h"
#include "base/str.h"
#include "runtime/instance_internal.h"
#include "runtime/instance_seats.h"
#include "runtime/kept_files.h"
#include "store/db.h"

#define MAX_CHECKPOINTS 256

static bool is(const json_t *op, const char *kind)
{
    return str_eq(json_get_text(op, "op"), kind);
}

static bool prepare_checkpoint(const struct instance *instance, json_t *op, struct error *err)
{
    AUTO_JSON json_t *rows =
        db_rows("SELECT id FROM checkpoints WHERE instance_id = ? AND id IS NOT ?", "sO?",
                instance->id, json_get(op, "drop"));
    json_t *keep = json_array();
    JSON_EACH(row, rows)
        json_array_append(keep, json_get(row, "id"));
    json_put(op, "keep", keep);
    return json_array_size(rows) < MAX_CHECKPOINTS ||
           FAIL(err, E_QUOTA_EXCEEDED,
                "the instance has %d checkpoints; drop one with api_drop_checkpoint",
                MAX_CHECKPOINTS);
}

static bool prepare_branch(struct instance *parent, json_t *op, struct error *err)
{
    AUTO_JSON json_t *setup = json_copy((json_t *)parent->setup);
    json_put(setup, "license", license_instance_terms(parent, op));
    struct instance *branch = instance_create(parent->owner, parent->tool, setup, parent, err);
    if (!branch)
        return false;
    license_instance_branch(parent, branch);
    instance_set_keeper(branch, keeper_branch(parent->keeper, &instance_keeper_handlers, branch));
    json_put_text(op, "branch", branch->id);
    json_put(op, "ticket", json_make("{ss}", "id", keeper_id(branch->keeper)));
    return true;
}

bool instance_op_prepare(struct instance *instance, json_t *op, struct error *err)
{
    if (is(op, "checkpoint"))
        return prepare_checkpoint(instance, op, err);
    return !is(op, "branch") || prepare_branch(instance, op, err);
}

static json_t *conclude_checkpoint(const struct instance *instance, const json_t *op)
{
    if (json_get(op, "drop")) {
        db_exec("DELETE FROM checkpoints WHERE id = ?", "O", json_get(op, "drop"));
        return json_make("{sO}", "dropped", json_get(op, "drop"));
    }
    db_exec("INSERT INTO checkpoints VALUES (?, ?, ?, ?, ?)", "OssO?f",
            json_get(op, "checkpoint_id"), instance->id, instance->head, json_get(op, "label"),
            clock_wall());
    return json_make("{sO sO?}", "checkpoint_id", json_get(op, "checkpoint_id"), "label",
                     json_get(op, "label"));
}

static void conclude_branch(const json_t *op, json_t *result)
{
    struct instance *branch = instance_find(json_get_text_or(op, "branch", ""), NULL);
    if (branch && json_get(result, "error")) {
        instance_release(branch, "was never made", NULL, NULL);
    } else if (branch) {
        if (str_eq(branch->state, "starting")) {
            branch->state = "ready";
            branch->pid = (int)json_get_integer(result, "pid", 0);
        }
        json_put(result, "data", instance_describe(branch));
    }
}

/* Trials that the call's timeout cut short are still worth what they measured. */
static void keep_partial_trials(const struct task *task, json_t *result)
{
    if (task->stopping == E_TIMEOUT && json_get(result, "data")) {
        json_object_del(result, "error");
        json_put_text(result, "text", "the call's timeout ran out before all trials had ended");
    }
}

/* The server says how steps link up, so that no keeper can rewrite a history or tie it in a loop.
 */
static void record_state(struct instance *instance, const json_t *op, const json_t *result)
{
    json_t *step = json_get(result, "step");
    if (json_equal(json_get(step, "id"), json_get(op, "id"))) {
        json_put_text(step, "parent", instance->head);
        db_exec("REPLACE INTO steps VALUES (?, ?, ?)", "sOO", instance->family, json_get(op, "id"),
                step);
        instance_set_head(instance, json_get_text(op, "id"));
    } else if (json_get_text(step, "saved")) {
        db_exec("UPDATE steps SET step = json_set(step, '$.saved', ?) WHERE family = ? AND id = ?",
                "Oss", json_get(step, "saved"), instance->family, instance->head);
    } else if (is(op, "rollback") && json_get(result, "head")) {
        instance_set_head(instance, json_get_text(op, "state"));
    }
}

void instance_op_conclude(struct instance *instance, struct task *task, json_t *result)
{
    AUTO_JSON json_t *op = json_incref(task->plan), *outcome = json_object();
    record_state(instance, op, result);
    if (json_get_flag(result, "logged") || json_get(result, "files"))
        task_store(task);

    bool failed = json_get(result, "error");
    if (failed || is(op, "rollback") || json_get(op, "drop") ||
        json_get(json_get(result, "step"), "base"))
        kept_files_review(instance->family);
    if (is(op, "try"))
        keep_partial_trials(task, result);
    else if (is(op, "branch"))
        conclude_branch(op, result);
    else if (!failed && is(op, "checkpoint"))
        json_put(result, "data", conclude_checkpoint(instance, op));
    else if (!failed && is(op, "rollback"))
        json_put(result, "data", json_make("{sO}", "checkpoint_id", json_get(op, "checkpoint_id")));
    else if (!failed && is(op, "start"))
        json_put(result, "data", instance_describe(instance));

    json_copy_members(outcome, result, json_get(result, "error") ? "error" : "data", "text",
                      "artifacts", "files", NULL);
    task_end(task, outcome);
    if (failed && is(op, "start") && instance_find(instance->id, NULL))
        instance_release(instance, "did not start", NULL, NULL);
}
