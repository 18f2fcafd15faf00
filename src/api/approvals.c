/* Asking a person, and their answer. */
#include "team/approvals.h"
#include "api/file_access.h"
#include "base/digest.h"
#include "base/fs.h"
#include "base/str.h"
#include "gateway/method.h"

#include <fcntl.h>

#define APPROVAL "approval_id: {type: string, required: true}\n"

static json_t *request(struct task *task, struct error *err)
{
    return approvals_request(task->owner, task->arguments, err);
}

static json_t *status(struct task *task, struct error *err)
{
    return approvals_get(task->caller, json_get_text(task->arguments, "approval_id"), err);
}

static json_t *list(struct task *task, UNUSED struct error *err)
{
    return approvals_list(task->caller, task->arguments);
}

struct decision {
    struct task *task;
    json_t *approval, *access;
    struct error err;
};

static bool check_file(struct decision *decision, const char *path, const char *hash)
{
    AUTO_ERROR(why);
    AUTO_OPEN_FILE(file);
    struct digest digest;
    if (!file_access_open(&file, decision->task, decision->access, path, O_RDONLY, &why))
        return FAIL(&decision->err, why.code, "you cannot approve a file that you cannot read: %s",
                    why.message);
    return (digest_of_fd(file.fd, &digest) && str_eq(digest.hex, hash)) ||
           FAIL(&decision->err, E_ARGUMENT_ERROR,
                "%s has changed since the request; reject it, or wait for a new request", path);
}

static void check_files(void *context)
{
    struct decision *decision = context;
    const json_t *shown = json_get(decision->approval, "shown");
    JSON_EACH_PAIR(name, hash, json_get(shown, "files")) {
        AUTO_FREE char *path =
            *name == '/' ? xstrdup(name) : fs_join(json_get_text(shown, "workspace"), name);
        if (json_is_string(hash) && !check_file(decision, path, json_string_value(hash)))
            return;
    }
}

/* Somebody else may have decided meanwhile, which approvals_decide() sees. */
static void conclude(void *context)
{
    AUTO_FREE struct decision *decision = context;
    struct task *task = decision->task;
    struct error *err = &decision->err;
    task_finish(task, err->code ? NULL : approvals_decide(task->caller, task->arguments, err), err);
    json_decref(decision->approval);
    json_decref(decision->access);
    error_clear(err);
}

static void decide(struct task *task)
{
    struct decision *decision = NEW(struct decision);
    decision->task = task;
    decision->approval = approvals_get_open(task->caller, task->arguments, &decision->err);
    if (json_get_flag(task->arguments, "approve") &&
        json_get_text(json_get(decision->approval, "shown"), "workspace"))
        decision->access = file_access_context(task, &decision->err);
    if (decision->access)
        task_run_job(task, file_access_searcher(), check_files, conclude, decision, &decision->err);
    else
        conclude(decision);
}

static struct method methods[] = {
    {
        .name = "api_approval_request",
        .summary = "Ask a person to approve exactly what is shown",
        .details = "The same question gives the same record, with any decision on it. A changed "
                   "one voids those of its kind and subject that still wait.",
        .capability = CAN_WRITE,
        .params = "kind: {type: string, required: true, minLength: 1, maxLength: 64}\n"
                  "subject: {type: string, required: true, maxLength: 8192,\n"
                  "          description: What stays the same when the content changes}\n"
                  "title: {type: string, required: true, maxLength: 1000}\n"
                  "shown: {type: object, required: true}",
        .returns = "The approval: `approval_id, owner, kind, subject, title, shown, hash, status` "
                   "(pending, approved, rejected or void), `requested_at, decided_by, decided_at, "
                   "message`.",
        .run = request,
    },
    {
        .name = "api_approval_status",
        .summary = "An approval, with what it shows",
        .capability = CAN_READ,
        .params = APPROVAL,
        .returns = "The approval.",
        .run = status,
    },
    {
        .name = "api_approval_list",
        .summary = "Your latest approvals, newest first; an admin sees all",
        .capability = CAN_READ,
        .params = "status: {type: string, enum: [pending, approved, rejected, void]}\n"
                  "kind: {type: string}\n"
                  "limit: {type: integer, minimum: 1, maximum: 1000, default: 50}",
        .returns = "A list of approvals without `shown`.",
        .run = list,
    },
    {
        .name = "api_approval_decide",
        .summary = "Approve or reject what you were shown. No agent's token can",
        .details =
            "A decision is made once. If `shown` has a `workspace`, you can approve only while "
            "you can read each of its `files`, and each still has the SHA-256 that is shown.",
        .capability = CAN_WRITE,
        .is_for_people = true,
        .params = APPROVAL "hash: {type: string, required: true, description: Of what you saw}\n"
                           "approve: {type: boolean, required: true}\n"
                           "message: {type: string, maxLength: 10000}",
        .returns = "The approval.",
        .start = decide,
    },
};
REGISTER_METHODS(methods)
