/* Trying a change and taking it back exactly. */
#include "base/config.h"
#include "base/digest.h"
#include "base/str.h"
#include "gateway/gate.h"
#include "license/license.h"
#include "store/db.h"

SETTINGS("try_script: {type: boolean}")

#define INSTANCE "instance_id: {type: string, required: true}\n"
#define CALL                                                                                \
    "type: object, properties: {method: {type: string, required: true}, arguments: {type: " \
    "object, default: {}}}"

static void submit(struct task *task, struct op *op)
{
    op->max_priority = xstrdup(license_highest_priority(task->caller));
    instance_submit(instance_find(task->instance_id, NULL), task, op);
}

static void checkpoint(struct task *task)
{
    struct op *op = op_new(OP_CHECKPOINT, NULL);
    op->checkpoint_id = random_id("ckpt-", 12);
    op->label = xstrdup(json_get_text(task->arguments, "label"));
    submit(task, op);
}

/* Fails the task when there is none. */
static json_t *find_checkpoint(struct task *task)
{
    const char *id = json_get_text(task->arguments, "checkpoint_id");
    json_t *row = db_row("SELECT * FROM checkpoints WHERE id = ? AND instance_id = ?", "ss", id,
                         task->instance_id);
    if (!row)
        task_fail(task, E_NOT_FOUND,
                  "this instance has no checkpoint with the id '%.80s'; api_list_checkpoints gives "
                  "the id for each label",
                  id);
    return row;
}

static void rollback(struct task *task)
{
    AUTO_JSON json_t *row = find_checkpoint(task);
    if (!row)
        return;
    struct op *op = op_new(OP_ROLLBACK, NULL);
    op->checkpoint_id = xstrdup(json_get_text(row, "id"));
    op->state = xstrdup(json_get_text(row, "step"));
    submit(task, op);
}

static void drop_checkpoint(struct task *task)
{
    AUTO_JSON json_t *row = find_checkpoint(task);
    if (!row)
        return;
    struct op *op = op_new(OP_CHECKPOINT, NULL);
    op->drop = xstrdup(json_get_text(row, "id"));
    submit(task, op);
}

static json_t *list_checkpoints(struct task *task, UNUSED struct error *err)
{
    return db_rows("SELECT id AS checkpoint_id, label, created_at FROM checkpoints"
                   " WHERE instance_id = ? ORDER BY rowid",
                   "s", task->instance_id);
}

static void branch(struct task *task)
{
    submit(task, op_new(OP_BRANCH, NULL));
}

static bool check_trial_call(const struct task *task, const json_t *call, struct error *err)
{
    const char *tool = instance_find(task->instance_id, NULL)->tool,
               *name = json_get_text(call, "method");
    const struct method *method = method_find(tool, name);
    if (!method) {
        method_explain_unknown(tool, name, err);
        return false;
    }
    if (!method->definition)
        return FAIL(err, E_ARGUMENT_ERROR, "%s acts outside the tool, so it cannot be tried", name);
    if (str_eq(json_get_text(method->definition, "effect"), "files"))
        return FAIL(err, E_ARGUMENT_ERROR,
                    "%s writes files, which a trial cannot take back; call it on a branch", name);
    return gate_check_call(task->caller, method, json_get(call, "arguments"), err);
}

static bool check_trials(const struct task *task, struct error *err)
{
    JSON_EACH(candidate, json_get(task->arguments, "candidates"))
        JSON_EACH(call, json_get(candidate, "calls"))
            if (!check_trial_call(task, call, err))
                return FAIL(err, err->code, "candidates[%zu]: %s", candidate_index, err->message);
    return check_trial_call(task, json_get(task->arguments, "measure"), err);
}

static void try_candidates(struct task *task)
{
    AUTO_ERROR(err);
    if (!check_trials(task, &err)) {
        task_finish(task, NULL, &err);
        return;
    }
    struct op *op = op_new(OP_TRY, json_object());
    json_copy_members(op->request, task->arguments, "candidates", "measure", "timeout_sec",
                      "baseline", NULL);
    submit(task, op);
}

static void try_script(struct task *task)
{
    const char *tool = instance_find(task->instance_id, NULL)->tool;
    if (!caller_can(task->caller, CAN_SCRIPT) && !json_get_flag(config(), "try_script"))
        task_fail(task, E_DENIED,
                  "this site allows no raw script; use the typed methods, or ask an admin to set "
                  "HACOO_TRY_SCRIPT");
    else if (!method_find(tool, "api_eval"))
        task_fail(task, E_ARGUMENT_ERROR, "%s takes no Tcl script", tool);
    else
        submit(task, op_new(OP_SCRIPT, json_make("{ss s{sO}}", "method", "api_eval", "arguments",
                                                 "script", json_get(task->arguments, "script"))));
}

static struct method methods[] = {
    {
        .name = "api_checkpoint",
        .summary = "Mark the instance's present state, to roll back to",
        .capability = CAN_WRITE,
        .params = INSTANCE "label: {type: string, maxLength: 200}",
        .returns = "`checkpoint_id, label`.",
        .start = checkpoint,
        .resumable = true,
        .mcp = {"hacoo_checkpoint", .never_joins = true},
    },
    {
        .name = "api_rollback",
        .summary = "Return exactly to a checkpoint. Files already written stay",
        .details = "Later checkpoints remain usable.",
        .capability = CAN_WRITE,
        .params = INSTANCE "checkpoint_id: {type: string, required: true}",
        .returns = "`checkpoint_id`.",
        .start = rollback,
        .resumable = true,
        .mcp = {"hacoo_rollback", .destroys = true},
    },
    {
        .name = "api_list_checkpoints",
        .summary = "An instance's checkpoints, oldest first",
        .capability = CAN_READ,
        .params = INSTANCE,
        .returns = "A list of `checkpoint_id, label, created_at`.",
        .run = list_checkpoints,
    },
    {
        .name = "api_drop_checkpoint",
        .summary = "Forget a checkpoint and free its memory",
        .capability = CAN_WRITE,
        .params = INSTANCE "checkpoint_id: {type: string, required: true}",
        .returns = "`dropped`.",
        .start = drop_checkpoint,
        .resumable = true,
    },
    {
        .name = "api_branch",
        .summary = "Make a second instance in the same state",
        .details = "The two share their workdir, and where the tool forks, their sandbox's limits.",
        .capability = CAN_WRITE,
        .params = INSTANCE,
        .returns = "The new instance.",
        .start = branch,
        .resumable = true,
        .mcp = {"hacoo_branch", .never_joins = true},
    },
    {
        .name = "api_try",
        .summary = "Measure candidate changes, each on a throw-away copy",
        .capability = CAN_WRITE,
        .params = INSTANCE
        "candidates: {type: array, required: true, minItems: 1, maxItems: 1000,\n"
        "  description: 'Each is {label, calls: [{method, arguments}]}', items: {\n"
        "  type: object, properties: {label: {type: string},\n"
        "    calls: {type: array, required: true, items: {" CALL "}}}}}\n"
        "measure: {required: true, description: '{method, arguments}', " CALL "}\n"
        "baseline: {type: boolean, default: true, description: Also measure with no change}\n"
        "timeout_sec: {type: number, minimum: 0.01, default: 300, description: For each candidate}",
        .returns = "`results`, in order: `label`, `status` (ok or error), and the measure's `data` "
                   "or an `error`. `baseline` is the measure with no change.",
        .start = try_candidates,
        .resumable = true,
        .mcp = {"hacoo_try", .may_wait = true, .defaults = "baseline: false",
                .lists = "instance_id candidates measure baseline",
                .explains = "candidates measure"},
    },
    {
        .name = "api_try_script",
        .summary = "Run raw Tcl on a throw-away copy of the instance, for what no method does",
        .details =
            "The copy has a sandbox of its own, and only the files that it writes in the workdir "
            "remain. It gives no verdict. Without the capability script, the site must allow it.",
        .capability = CAN_WRITE,
        .params = INSTANCE "script: {type: string, required: true}",
        .returns = "`result, output`.",
        .start = try_script,
        .resumable = true,
    },
};
REGISTER_METHODS(methods)
