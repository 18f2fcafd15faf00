#include "server/audit.h"

#include "gateway/method.h"
#include "gateway/reach.h"
#include "team/index_job.h"

static void answer_query(void *context, json_t *lines, const struct error *err)
{
    struct task *task = context;
    reach_trim_audit(task->caller, lines);
    task_finish(task, json_incref(lines), err);
}

static void query(struct task *task)
{
    const char *user = json_get_text(task->arguments, "user");
    if (user && !caller_owns(task->caller, user)) {
        task_fail(task, E_UNAUTHORIZED, "only an admin reads other users' audit lines");
        return;
    }
    json_t *filter = json_deep_copy(task->arguments);
    if (!caller_can(task->caller, CAN_ADMIN))
        json_put_text(filter, "user", task->owner);
    index_job_run(audit_query, filter, answer_query, task);
}

static json_t *verify_chain(UNUSED const struct task *task, const json_t *anchor, struct error *err)
{
    return audit_verify(anchor, err);
}

static void verify(struct task *task)
{
    task_offload(task, worker_shared(), verify_chain, audit_latest());
}

static struct method methods[] = {
    {
        .name = "api_audit_query",
        .summary = "The latest audit lines that match: your own, or for an admin anyone's",
        .capability = CAN_READ,
        .params = "user: {type: string}\n"
                  "agent: {type: string}\n"
                  "run_id: {type: string}\n"
                  "method: {type: string}\n"
                  "instance_id: {type: string}\n"
                  "request_id: {type: string}\n"
                  "task_id: {type: string}\n"
                  "status: {type: string, enum: [ok, error]}\n"
                  "since: {type: number, description: Seconds since 1970}\n"
                  "until: {type: number}\n"
                  "before_seq: {type: integer, description: For paging back}\n"
                  "limit: {type: integer, minimum: 1, maximum: 5000, default: 50}",
        .returns = "A list of lines, oldest first.",
        .start = query,
        .instance_may_have_ended = true,
    },
    {
        .name = "api_audit_verify",
        .summary = "Check the audit log's hash chain",
        .capability = CAN_ADMIN,
        .returns = "`ok, lines, first_seq, hash` (of the last good line), and `problem`.",
        .start = verify,
        .only_reads = true,
    },
};
REGISTER_METHODS(methods)
