#include "base/config.h"
#include "base/str.h"
#include "base/verdict.h"
#include "cli/command.h"
#include "cli/output.h"
#include "verify/drive.h"

static void print_stages(const json_t *description)
{
    output_table(json_get(description, "stages"), COLUMNS("index", "section", "name", "skipped"));
    JSON_EACH_PAIR(clss, advice, json_get(description, "advice")) {
        output_text(stdout, json_string_value(advice));
        putchar('\n');
    }
}

static void print_checks(const json_t *report)
{
    AUTO_BUF(text);
    JSON_EACH(stage, json_get(report, "stages")) {
        buf_printf(&text, "%-8s %s%s\n", json_get_text_or(stage, "verdict", "skipped"),
                   json_get_text(stage, "name"),
                   json_get_flag(stage, "needs_human_check") ? " (a run also asks a person)" : "");
        const json_t *infos = json_get(stage, "check_info");
        JSON_EACH(info, infos)
            buf_printf(&text, "  %s: %s\n", json_get_text(info, "name"),
                       json_get_text(info, "last_msg"));
        if (json_is_false(json_get(stage, "check_pass")) &&
            str_eq(json_get_text_or(json_array_get(infos, json_array_size(infos) - 1), "verdict",
                                    "pass"),
                   "pass"))
            buf_printf(&text, "  %s\n", json_get_text(stage, "message"));
    }
    output_text(stdout, buf_text(&text));
}

static void print_ending(const json_t *manifest)
{
    AUTO_BUF(text);
    JSON_EACH(bug, json_get(manifest, "bugs"))
        buf_printf(&text, "Bug %s, reproduced by %s: %s\n", json_get_text_or(bug, "id", ""),
                   json_get_text_or(bug, "test", ""), json_get_text_or(bug, "title", ""));
    if (json_get(manifest, "stop_detail"))
        buf_printf(&text, "%s\n", json_get_text(manifest, "stop_detail"));
    buf_printf(&text, "%s: %lld of %lld stages passed, %lld skipped; verdict %s. See %s/%s\n",
               json_get_text(manifest, "stop_reason"),
               json_get_integer(manifest, "stages_passed", 0),
               json_get_integer(manifest, "stages_total", 0),
               json_get_integer(manifest, "stages_skipped", 0), json_get_text(manifest, "verdict"),
               json_get_text(manifest, "workspace"), RECORD_MANIFEST);
    output_text(stdout, text.data);
}

static enum exit_status verify(const struct invocation *invocation)
{
    static const char *const numbers[] = {"max-turns", "max-tokens", "max-seconds",
                                          "mcp-server-port"};
    json_t *options = invocation->options;
    if (!json_get(options, "config"))
        return command_misuse(invocation, "--config names the workflow, such as unit_test");
    for (size_t i = 0; i < COUNT(numbers); i++)
        if (!command_number_option(invocation, numbers[i], options, numbers[i]))
            return EXIT_USAGE;
    AUTO_JSON json_t *dut = json_from_text(invocation->operands[1]);
    bool as_json = json_get_flag(options, "json"), only_checks = json_get(options, "check-only");

    AUTO_ERROR(err);
    AUTO_MISSION(mission);
    if (!config_load(&err) ||
        !mission_load(&mission, invocation->operands[0], json_string_value(dut), options, &err))
        return command_fail(&err);
    if (json_get_flag(options, "emulate-config")) {
        AUTO_JSON json_t *description = mission_describe(&mission);
        (as_json ? output_json : print_stages)(description);
        return EXIT_DONE;
    }
    AUTO_SUPERVISOR(supervisor);
    if (!mission_find_paths(&mission, &err) ||
        !supervisor_open(&supervisor, &mission, only_checks, &err))
        return command_fail(&err);
    AUTO_JSON json_t *result =
        only_checks ? stage_check_all(&supervisor) : drive_run(&supervisor, &err);
    if (!result)
        return command_fail(&err);
    (as_json ? output_json : only_checks ? print_checks : print_ending)(result);
    return json_get_flag(result, "pass") || verdict_of(result) == VERDICT_PASS ? EXIT_DONE
                                                                               : EXIT_FAILED;
}

static struct command entry = {
    .name = "verify",
    .operands = "WORKSPACE DUT",
    .summary = "Supervise an agent that verifies a design, stage by stage",
    .details =
        "The design is the folder WORKSPACE/DUT. Without --loop it prints an MCP address for "
        "your own agent.\nThe exit status is 0 only when all stages pass and no bug was found.",
    .options = OPTIONS(
        {"config", "FILE", "the workflow: a file, or a built-in one's name"},
        {"override", "KEY=VALUE", "change a setting, such as stage[1].skip=true", .repeats = true},
        {"output", "FOLDER", "where the agent writes (default unity_test)"},
        {"emulate-config", NULL, "only show the stages"},
        {"check-only", NULL, "run every stage's checks, with no model"},
        {"loop", NULL, "start the agent and drive it", 'l'},
        {"backend", "NAME", "codex_app_server (default), openai, mcp, or one with a command"},
        {"stream-output", NULL, "print what the agent does", 's'},
        {"max-turns", "N", "stop after this many turns (default 100)"},
        {"max-tokens", "N", "stop after this many tokens"},
        {"max-seconds", "N", "stop after this long"},
        {"no-history", NULL, "start at the first stage, and do not resume"},
        {"skip", "INDEX", "skip a stage", .repeats = true},
        {"unskip", "INDEX", "run a stage that the workflow skips", .repeats = true},
        {"use-skill", NULL, "offer skills, and require those that stages list"},
        {"extra-skill-path", "FOLDER", "more skills"},
        {"template-dir", "FOLDER", "where the workflow's `template` is"},
        {"append-py-path", "FOLDER", "where your Python checkers are", .repeats = true},
        {"mcp-server-no-file-tools", NULL, "offer no tools that write files"},
        {"mcp-server-port", "PORT", "default: a free one"},
        {"mcp-server", NULL, "accepted; the tools are always served"},
        {"exit-on-completion", NULL, "accepted; a run always ends when it is complete"},
        OPTION_JSON),
    .min_operands = 2,
    .max_operands = 2,
    .run = verify,
};
REGISTER_COMMAND(entry)
