#include "flow/flow.h"
#include "base/str.h"
#include "base/verdict.h"
#include "cli/flow_sweep.h"
#include "cli/flow_table.h"
#include "cli/output.h"
#include "cli/remote.h"
#include "runs/runs.h"

#include <unistd.h>

static json_t *brief_of(const json_t *metrics)
{
    AUTO_BUF(text);
    JSON_EACH_PAIR(name, value, metrics)
        if (json_is_number(value) && text.length < 50)
            buf_printf(&text, "%s%s %g", text.length ? ", " : "", name, json_number_value(value));
    return json_from_text(buf_text(&text));
}

char *flow_describe_coverage(const json_t *covered)
{
    AUTO_BUF(text);
    JSON_EACH_PAIR(kind, names, covered) {
        AUTO_FREE char *list = json_join(names, ", ");
        buf_printf(&text, "%s%s %s", text.length ? "; " : "", kind, list);
    }
    return buf_take(&text);
}

static void add_causes(struct buf *text, const json_t *stage)
{
    const char *key = json_get_text(stage, "key");
    if (*json_get_text_or(stage, "result_text", ""))
        buf_printf(text, "%s: %s\n", key, json_get_text(stage, "result_text"));
    if (json_get(stage, "unmet"))
        buf_printf(text, "%s: the flow requires %s\n", key, json_get_text(stage, "unmet"));
    JSON_EACH(violation, json_get(stage, "violations")) {
        buf_puts(text, "  ");
        json_write(text, violation);
        buf_putc(text, '\n');
    }
}

void flow_print_manifest(const json_t *manifest)
{
    if (json_get(manifest, "rows")) {
        flow_sweep_print(manifest);
        return;
    }
    AUTO_JSON json_t *rows = json_array();
    JSON_EACH(stage, json_get(manifest, "stages")) {
        json_t *row = json_make("{sO so}", "stage", json_get(stage, "key"), "metrics",
                                brief_of(json_get(stage, "metrics")));
        json_copy_members(row, stage, "agent", "tool", "status", "verdict", NULL);
        json_array_append_new(rows, row);
    }
    if (json_get(manifest, "table"))
        flow_table_print(json_get(manifest, "table"));
    else if (json_array_size(rows))
        output_table(rows, COLUMNS("stage", "agent", "tool", "status", "verdict", "metrics"));
    AUTO_BUF(text);
    JSON_EACH(stage, json_get(manifest, "stages"))
        if (!str_eq(json_get_text_or(stage, "verdict", "pass"), "pass"))
            add_causes(&text, stage);
    JSON_EACH_PAIR(name, finding, json_get(manifest, "findings")) {
        buf_printf(&text, "%s: ", name);
        json_write(&text, finding);
        buf_putc(&text, '\n');
    }
    JSON_EACH(advice, json_get(manifest, "next"))
        buf_printf(&text, "next: %s\n", json_string_value(advice) ?: "");
    JSON_EACH(artifact, json_get(manifest, "artifacts"))
        buf_printf(&text, "%s: %s\n", json_get_text(artifact, "name"),
                   json_get_text(artifact, "path"));
    if (json_get(manifest, "error"))
        buf_printf(&text, "%s: %s\n", json_get_text(manifest, "error_code"),
                   json_get_text(manifest, "error"));
    JSON_EACH_PAIR(key, covered, json_get(manifest, "covered")) {
        AUTO_FREE char *words = flow_describe_coverage(covered);
        buf_printf(&text, "covered by %s: %s\n", key, words);
    }
    AUTO_FREE char *summary = runs_summary(manifest);
    buf_printf(&text, "%s: %s\n", json_get_text(manifest, "run_id"), summary);
    output_text(stdout, text.data);
}

static void print_runs(const json_t *runs)
{
    output_table(runs, COLUMNS("run_id", "template", "user", "status", "verdict"));
}

static void print_templates(const json_t *templates)
{
    output_table(templates, COLUMNS("name", "description"));
}

static bool add_object(const struct invocation *invocation, const char *option, json_t *arguments)
{
    AUTO_ERROR(err);
    json_t *object = remote_json_object(json_get_text_or(invocation->options, option, "{}"), &err);
    if (!object)
        command_misuse(invocation, "--%s takes a JSON object: %s", option, err.message);
    return json_object_set_new(arguments, option, object) == 0;
}

static bool add_sweep_options(const struct invocation *invocation, json_t *arguments)
{
    json_copy_members(arguments, invocation->options, "best", NULL);
    json_put(arguments, "stop_early",
             json_boolean(!json_get_flag(invocation->options, "finish-all")));
    return add_object(invocation, "over", arguments) &&
           command_number_option(invocation, "parallel", arguments, "parallel");
}

static enum exit_status run_flow(const struct invocation *invocation, const char *template,
                                 bool sweeps)
{
    AUTO_ERROR(err);
    const json_t *options = invocation->options;
    if (sweeps != (json_get(options, "over") != NULL))
        return command_misuse(invocation, "sweep needs --over, and only sweep takes it");
    AUTO_CLIENT struct client *client = client_new("cli");
    AUTO_JSON json_t *arguments =
        json_make("{so so*}", "template", json_from_text(template), "folder",
                  client_is_local(client) ? remote_absolute(".") : NULL);
    json_copy_members(arguments, options, "workdir", "place", NULL);
    if (!add_object(invocation, "params", arguments) ||
        (sweeps && !add_sweep_options(invocation, arguments)))
        return EXIT_USAGE;
    bool async = json_get_flag(options, "async");
    AUTO_JSON json_t *request =
        json_make("{ss sO s{sb}}", "method", sweeps ? "api_flow_sweep" : "api_flow_start",
                  "arguments", arguments, "metadata", "async", async);
    AUTO_JSON json_t *data = client_data_of(async ? client_exchange(client, request, &err)
                                                  : remote_follow(client, request, &err),
                                            &err);
    if (!data)
        return command_fail(&err);
    (json_get_flag(options, "json")            ? output_json
     : async                                   ? output_record
     : sweeps && json_get_flag(options, "csv") ? flow_sweep_print_csv
                                               : flow_print_manifest)(data);
    bool had_nothing_to_judge = json_is_false(json_get(data, "judged"));
    return async || had_nothing_to_judge ||
                   verdict_of(sweeps ? json_get(data, "best") : data) == VERDICT_PASS
               ? EXIT_DONE
               : EXIT_FAILED;
}

static enum exit_status flow(const struct invocation *invocation)
{
    static const struct {
        const char *action, *method, *operand;
        void (*print)(const json_t *data);
    } actions[] = {
        {"list", "api_flow_list", NULL, print_runs},
        {"templates", "api_list_flow_templates", NULL, print_templates},
        {"status", "api_flow_status", "run_id", flow_print_manifest},
        {"cancel", "api_flow_cancel", "run_id", flow_print_manifest},
        {"trace", "api_flow_trace", "run_id", output_json},
    };
    const char *action = invocation->operands[0], *operand = invocation->operands[1];
    if (str_eq(action, "runner") && operand)
        return flow_runner_main(STDIN_FILENO);
    if ((str_eq(action, "run") || str_eq(action, "sweep")) && operand)
        return run_flow(invocation, operand, str_eq(action, "sweep"));
    for (size_t i = 0; i < COUNT(actions); i++)
        if (str_eq(action, actions[i].action) && !operand == !actions[i].operand)
            return remote_show(
                invocation, actions[i].method,
                operand ? json_make("{so}", "run_id", json_from_text(operand)) : NULL,
                actions[i].print == flow_print_manifest && json_get_flag(invocation->options, "csv")
                    ? flow_sweep_print_csv
                    : actions[i].print);
    return command_misuse(invocation, "expected %s", invocation->command->operands);
}

static struct command entry = {
    .name = "flow",
    .operands = "run|sweep TEMPLATE | status|trace|cancel RUN | list | templates",
    .summary = "Run a flow of tool calls to its verdict, and look at runs",
    .details =
        "TEMPLATE is a name from 'hacoo flow templates', or a YAML file. Ctrl-C cancels the "
        "run.\nThe exit status of run is 0 when the verdict is pass, or nothing was to be judged.\n"
        "That of sweep is 0 when a point has passed.",
    .options = OPTIONS({"params", "JSON", "the template's parameters; @FILE reads them", 'p'},
                       {"workdir", "FOLDER", "where results go (default: a new folder)"},
                       {"place", "PLACE", "where its tools run, such as slurm"},
                       {"over", "JSON", "for sweep: a list or a range for each parameter"},
                       {"best", "METRIC", "what a sweep ranks by; max: or min: may go before it"},
                       {"finish-all", NULL, "stop no point for being far behind"},
                       {"parallel", "N", "the most points at once (default: one for each core)"},
                       {"csv", NULL, "print a sweep's table as CSV"},
                       {"async", NULL, "print the run's id and do not wait"}, OPTION_JSON),
    .min_operands = 1,
    .max_operands = 2,
    .run = flow,
};
REGISTER_COMMAND(entry)
