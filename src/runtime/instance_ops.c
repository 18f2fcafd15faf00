/* What the server records about each kind of op. All of it is in the transaction that stores the
 * task's result, so the two are never apart. */
#include "base/clock.h"
#include "base/str.h"
#include "runtime/instance.h"
#include "runtime/instance_internal.h"
#include "runtime/keeper.h"
#include "runtime/kept_files.h"
#include "store/db.h"

#define MAX_CHECKPOINTS 256

static bool prepare_checkpoint(const struct instance *instance, struct op *op, struct error *err)
{
    AUTO_JSON json_t *rows =
        db_rows("SELECT id FROM checkpoints WHERE instance_id = ? AND id IS NOT ?", "ss?",
                instance->id, op->drop);
    json_decref(op->keep);
    op->keep = json_array();
    JSON_EACH(row, rows)
        json_array_append(op->keep, json_get(row, "id"));
    return json_array_size(rows) < MAX_CHECKPOINTS ||
           FAIL(err, E_QUOTA_EXCEEDED,
                "the instance has %d checkpoints; drop one with api_drop_checkpoint",
                MAX_CHECKPOINTS);
}

static bool prepare_branch(struct instance *parent, struct op *op, struct error *err)
{
    AUTO_JSON json_t *setup = json_copy((json_t *)parent->setup);
    json_put(setup, "license", instance_seats_terms(parent, op));
    struct instance *branch = instance_create(parent->owner, parent->tool, setup, parent, err);
    if (!branch)
        return false;
    branch->predates_server = parent->predates_server;
    instance_seats_branch(parent, branch);
    instance_set_keeper(branch, keeper_branch(parent->keeper, &instance_keeper_handlers, branch));
    str_set(&op->branch, branch->id);
    str_set(&op->branch_keeper, keeper_id(branch->keeper));
    return true;
}

bool instance_op_prepare(struct instance *instance, struct op *op, struct error *err)
{
    if (op->after && !str_eq(op->after, instance->head))
        return FAIL(err, E_DENIED,
                    "the call was to follow '%s', and the instance's last change is '%s'",
                    op->after, instance->head);
    /* Its sandbox shows the kept files, and there the pipes on which branches ask for them. */
    if (op->kind == OP_SCRIPT && instance_family_size(instance->family) > 1)
        return FAIL(err, E_DENIED, "a script cannot be tried beside branches; release them first");
    if (op->kind == OP_CHECKPOINT)
        return prepare_checkpoint(instance, op, err);
    return op->kind != OP_BRANCH || prepare_branch(instance, op, err);
}

static json_t *conclude_checkpoint(const struct instance *instance, const struct op *op)
{
    if (op->drop) {
        db_exec("DELETE FROM checkpoints WHERE id = ?", "s", op->drop);
        return json_make("{ss}", "dropped", op->drop);
    }
    db_exec("INSERT INTO checkpoints VALUES (?, ?, ?, ?, ?)", "ssss?f", op->checkpoint_id,
            instance->id, instance->head, op->label, clock_wall());
    return json_make("{ss ss?}", "checkpoint_id", op->checkpoint_id, "label", op->label);
}

static void conclude_branch(const struct op *op, json_t *result)
{
    struct instance *branch = instance_find(op->branch ?: "", NULL);
    if (branch && json_get(result, "error")) {
        instance_release(branch, "was never made", NULL, NULL);
    } else if (branch) {
        if (branch->state == INSTANCE_STARTING)
            instance_enter(branch, INSTANCE_READY, (int)json_get_integer(result, "pid", 0), NULL);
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

/* The server links the steps, so that no keeper can rewrite a history or tie it in a loop. */
static void record_state(struct instance *instance, const struct op *op, const json_t *result)
{
    json_t *step = json_get(result, "step");
    if (str_eq(json_get_text(step, "id"), op->id)) {
        json_put_text(step, "parent", instance->head);
        db_exec("REPLACE INTO steps VALUES (?, ?, ?)", "ssO", instance->family, op->id, step);
        instance_set_head(instance, op->id);
    } else if (json_get_text(step, "saved")) {
        db_exec("UPDATE steps SET step = json_set(step, '$.saved', ?) WHERE family = ? AND id = ?",
                "Oss", json_get(step, "saved"), instance->family, instance->head);
    } else if (op->kind == OP_ROLLBACK && json_get(result, "head")) {
        instance_set_head(instance, op->state);
    }
}

void instance_op_conclude(struct instance *instance, struct task *task, json_t *result)
{
    const struct op *op = task->op;
    AUTO_JSON json_t *outcome = json_object();
    record_state(instance, op, result);
    if (json_get(result, "head"))
        instance_carry_over(instance, instance->head);
    if (json_get_flag(result, "logged") || json_get(result, "files"))
        task_store(task);

    bool failed = json_get(result, "error");
    if (failed || op->kind == OP_ROLLBACK || op->drop || json_get(json_get(result, "step"), "base"))
        kept_files_review(instance->family);
    if (op->kind == OP_TRY)
        keep_partial_trials(task, result);
    else if (op->kind == OP_BRANCH)
        conclude_branch(op, result);
    else if (!failed && op->kind == OP_CHECKPOINT)
        json_put(result, "data", conclude_checkpoint(instance, op));
    else if (!failed && op->kind == OP_ROLLBACK)
        json_put(result, "data", json_make("{ss}", "checkpoint_id", op->checkpoint_id));
    else if (!failed && op->kind == OP_START)
        json_put(result, "data", instance_describe(instance));

    json_copy_members(outcome, result, json_get(result, "error") ? "error" : "data", "text",
                      "artifacts", "files", NULL);
    bool never_started = failed && op->kind == OP_START;
    task_end(task, outcome);
    if (never_started && instance_find(instance->id, NULL))
        instance_release(instance, "did not start", NULL, NULL);
}
