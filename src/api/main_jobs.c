/* The usual jobs, each as one call with plain arguments. Two of them only start a flow. */
#include "api/file_access.h"
#include "base/str.h"
#include "gateway/method.h"
#include "report/report.h"
#include "runs/runner.h"

#include <fcntl.h>

static json_t *prepare_flow(const struct caller *caller, const json_t *given, const char *workdir,
                            struct error *err)
{
    AUTO_JSON json_t *params = json_deep_copy(json_get(given, "params")) ?: json_object();
    json_copy_members(params, given, "design_path", "filelist", "top", "sdc", "clock_period_ns",
                      "clock_port", "pdk", NULL);
    AUTO_JSON json_t *arguments =
        json_make("{ss sO}", "template", json_get_text_or(given, "template", "timing_closure"),
                  "params", params);
    json_copy_members(arguments, given, "workdir", NULL);
    return runner_prepare(caller, arguments, workdir, err);
}

static json_t *parse_report(const struct task *task, const json_t *context, struct error *err)
{
    const json_t *given = task->arguments;
    AUTO_OPEN_FILE(file);
    if (!file_access_open(&file, task, context, json_get_text(given, "path"), O_RDONLY, err))
        return NULL;
    struct report_options options = {.tool = json_get_text(given, "tool"),
                                     .time_unit = json_get_text(given, "time_unit"),
                                     .raw_log = file.path,
                                     .offset = (size_t)json_get_integer(given, "offset", 0),
                                     .limit = (size_t)json_get_integer(given, "limit", 0)};
    return report_parse_fd(file.fd, &options, err);
}

static void read_report(struct task *task)
{
    file_access_offload(task, file_access_searcher(), parse_report);
}

#define DESIGN                                                                               \
    "design_path: {type: [array, string], items: {type: string}}\n"                          \
    "filelist: {type: string}\n"                                                             \
    "top: {type: string, required: true}\n"                                                  \
    "sdc: {type: string}\n"                                                                  \
    "clock_period_ns: {type: number, description: In place of sdc}\n"                        \
    "clock_port: {type: string}\n"                                                           \
    "pdk: {type: string}\n"                                                                  \
    "params: {type: object, description: 'More, such as includes, defines or macro_libs'}\n" \
    "workdir: {type: string, description: For results; a new folder by default}\n"           \
    "brief: {type: boolean, default: true}\n"
#define LISTED "design_path filelist top sdc clock_period_ns clock_port pdk params workdir"
#define ANSWER "The brief manifest, as from `api_flow_start`."
#define VERDICT "verdict: {enum: [pass, fail, unknown]}, metrics: {type: object}"

static struct method methods[] = {
    {
        .name = "api_close_timing",
        .summary = "RTL to the smallest netlist that meets timing, signed off and proved equal",
        .details = "It runs the flow timing_closure.",
        .capability = CAN_WRITE,
        .params = DESIGN,
        .returns = ANSWER,
        .prepare = prepare_flow,
        .start = runner_start,
        .describe_pending = runner_add_run_id,
        .mcp = {"hacoo_close_timing", .may_wait = true, .is_main = true, .lists = LISTED,
                .explains = "clock_period_ns params",
                .output = "{" VERDICT ", next: {type: array}}"},
    },
    {
        .name = "api_sign_off",
        .summary = "Judge a netlist's timing (sta_only), RTL's (rtl_timing), or RTL through layout",
        .capability = CAN_WRITE,
        .params = "template: {type: string, enum: [sta_only, rtl_timing, block_signoff], required: "
                  "true}\n" DESIGN,
        .returns = ANSWER,
        .prepare = prepare_flow,
        .start = runner_start,
        .describe_pending = runner_add_run_id,
        .mcp = {"hacoo_sign_off", .may_wait = true, .is_main = true, .lists = "template " LISTED,
                .output = "{" VERDICT ", next: {type: array}}"},
    },
    {
        .name = "api_read_report",
        .summary = "The verdict, figures and worst violations in any tool's report or log",
        .capability = CAN_READ,
        .params =
            "path: " FILE_PATH "\n"
            "tool: {type: string, description: The one that wrote it if the content does not say}\n"
            "time_unit: {type: string, description: For times that are printed without one}\n"
            "offset: {type: integer, minimum: 0, maximum: 90000, default: 0}\n"
            "limit: {type: integer, minimum: 1, maximum: 1000, default: 5}",
        .returns = "A ToolResult, as from `hacoo report`.",
        .start = read_report,
        .mcp = {"hacoo_read_report", .is_main = true, .lists = "path offset limit",
                .output = "{" VERDICT "}"},
    },
};
REGISTER_METHODS(methods)
