#include "base/clock.h"
#include "base/str.h"
#include "cli/output.h"
#include "cli/remote.h"
#include "server/audit_chain.h"

#include <time.h>

static void print_lines(const json_t *lines)
{
    JSON_EACH(line, lines) {
        time_t seconds = (time_t)json_get_number(line, "ts", 0);
        char date[32];
        strftime(date, sizeof date, "%F %T", localtime(&seconds));
        json_put_text(line, "time", date);
        if (json_get(line, "event"))
            json_put(line, "method", json_format("(%s)", json_get_text(line, "event")));
        if (!str_empty(json_get_text(line, "error_code")))
            json_object_set(line, "status", json_get(line, "error_code"));
    }
    output_table(lines,
                 COLUMNS("time", "user", "agent", "method", "instance_id", "status", "request_id"));
}

static enum exit_status query(const struct invocation *invocation)
{
    static const char *const filters[][2] = {{"user", "user"},
                                             {"agent", "agent"},
                                             {"method", "method"},
                                             {"status", "status"},
                                             {"run-id", "run_id"},
                                             {"instance", "instance_id"},
                                             {"request-id", "request_id"}};
    AUTO_JSON json_t *arguments = json_object();
    for (size_t i = 0; i < COUNT(filters); i++)
        json_object_set(arguments, filters[i][1], json_get(invocation->options, filters[i][0]));
    if (!command_number_option(invocation, "limit", arguments, "limit") ||
        !command_number_option(invocation, "hours", arguments, "since"))
        return EXIT_USAGE;
    if (json_get(arguments, "since"))
        json_put(arguments, "since",
                 json_real(clock_wall() - 3600 * json_get_number(arguments, "since", 0)));
    return remote_show(invocation, "api_audit_query", TAKE(arguments), print_lines);
}

static enum exit_status verify(const struct invocation *invocation, const char *file)
{
    AUTO_ERROR(err);
    AUTO_CLIENT struct client *client = client_new("cli");
    AUTO_JSON json_t *verdict = file ? chain_verify(file, NULL, &err)
                                     : client_call(client, "api_audit_verify", NULL, NULL, &err);
    if (!verdict)
        return command_fail(&err);
    if (json_get_flag(invocation->options, "json"))
        output_json(verdict);
    else if (json_get_flag(verdict, "ok"))
        printf("The chain is whole: %lld lines from line %lld on, ending in %s.\n",
               json_get_integer(verdict, "lines", 0), json_get_integer(verdict, "first_seq", 0),
               json_get_text(verdict, "hash"));
    else
        printf("The chain is broken: %s.\n", json_get_text(verdict, "problem"));
    return json_get_flag(verdict, "ok") ? EXIT_DONE : EXIT_FAILED;
}

static enum exit_status audit(const struct invocation *invocation)
{
    const char *action = invocation->operands[0];
    if (str_eq(action, "verify") || json_get_flag(invocation->options, "verify"))
        return verify(invocation, action ? invocation->operands[1] : NULL);
    if (action && (!str_eq(action, "query") || invocation->operands[1]))
        return command_misuse(invocation, "expected %s", invocation->command->operands);
    return query(invocation);
}

static struct command entry = {
    .name = "audit",
    .operands = "[query | verify [FILE]]",
    .summary = "Search the audit log, or check its hash chain",
    .details = "'verify FILE' checks a copy, with no server.",
    .options = OPTIONS(
        {"user", "USER", "only this user's lines"}, {"agent", "NAME", "only this agent's"},
        {"method", "METHOD", "only calls of this method"},
        {"instance", "ID", "only calls on this instance"}, {"run-id", "ID", "only this run's"},
        {"request-id", "ID", "only this request"}, {"status", "STATUS", "ok or error"},
        {"hours", "N", "only the last N hours"}, {"limit", "N", "the last N matches (default 50)"},
        {"verify", NULL, "the same as the action verify"}, OPTION_JSON),
    .max_operands = 2,
    .run = audit,
};
REGISTER_COMMAND(entry)
