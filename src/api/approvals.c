/* Asking a person, and their answer. */
#include "team/approvals.h"
#include "gateway/method.h"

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

static json_t *decide(struct task *task, struct error *err)
{
    return approvals_decide(task->caller, task->arguments, err);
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
        .capability = CAN_WRITE,
        .is_for_people = true,
        .params = APPROVAL "hash: {type: string, required: true, description: Of what you saw}\n"
                           "approve: {type: boolean, required: true}\n"
                           "message: {type: string, maxLength: 10000}",
        .returns = "The approval.",
        .run = decide,
    },
};
REGISTER_METHODS(methods)
