#include "cli/output.h"
#include "cli/remote.h"

#define MAX_LISTED 1000

static void print_pending(const json_t *approvals)
{
    if (json_array_size(approvals))
        output_table(approvals, COLUMNS("approval_id", "kind", "owner", "title"));
    else
        puts("Nothing waits for approval.");
}

static void print_approval(const json_t *approval)
{
    AUTO_FREE char *shown = json_pretty(json_get(approval, "shown"));
    AUTO_FREE char *text =
        xasprintf("%s\n%s\n%s: %s\n", json_get_text(approval, "title"), shown,
                  json_get_text(approval, "approval_id"), json_get_text(approval, "status"));
    output_text(stdout, text);
    if (!json_get_text(approval, "decided_by"))
        return;
    const char *message = json_get_text_or(approval, "message", "");
    AUTO_FREE char *decision =
        xasprintf("decided by %s%s%s\n", json_get_text(approval, "decided_by"),
                  *message ? ": " : "", message);
    output_text(stdout, decision);
}

static enum exit_status approve(const struct invocation *invocation)
{
    const json_t *options = invocation->options;
    if (!invocation->operand_count)
        return remote_show(invocation, "api_approval_list",
                           json_make("{ss si}", "status", "pending", "limit", MAX_LISTED),
                           print_pending);
    json_t *answer = json_make("{so}", "approval_id", json_from_text(invocation->operands[0]));
    if (json_get_flag(options, "show"))
        return remote_show(invocation, "api_approval_status", answer, print_approval);

    /* An id stands for one content for good, so its hash is that of what --show printed. */
    AUTO_ERROR(err);
    AUTO_CLIENT struct client *client = client_new("cli");
    AUTO_JSON json_t *question = answer;
    AUTO_JSON json_t *approval =
        client_call(client, "api_approval_status", NULL, json_incref(question), &err);
    if (!approval)
        return command_fail(&err);
    json_copy_members(answer, approval, "hash", NULL);
    json_copy_members(answer, options, "message", NULL);
    json_put(answer, "approve", json_boolean(!json_get_flag(options, "reject")));
    return remote_show(invocation, "api_approval_decide", TAKE(question), print_approval);
}

static struct command entry = {
    .name = "approve",
    .operands = "[ID]",
    .summary = "List what waits for a person, and approve or reject it",
    .details = "A decision holds for exactly what was shown, and lapses when that changes.",
    .options =
        OPTIONS({"show", NULL, "only print what is to be approved"}, {"reject", NULL, "refuse it"},
                {"message", "TEXT", "your reason, or your answer to the agent", 'm'}, OPTION_JSON),
    .max_operands = 1,
    .run = approve,
};
REGISTER_COMMAND(entry)
