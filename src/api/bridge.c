/* Running a program once, as a job. */
#include "adapter/license_schema.h"
#include "base/str.h"
#include "gateway/method.h"
#include "runtime/job.h"
#include "runtime/place.h"
#include "runtime/program.h"
#include "runtime/task_lease.h"
#include "sandbox/limits.h"
#include "server/folders.h"

#define TOOL "tool: {type: string, required: true}\n"
#define WHERE                                 \
    "place: {type: string, default: local}\n" \
    "version: {type: string, description: One of the site's side-by-side versions}\n"

static json_t *register_program(struct task *task, struct error *err)
{
    if (!program_register(task->arguments, task->owner, err))
        return NULL;
    return program_find(json_get_text(task->arguments, "name"), err);
}

static json_t *unregister_program(struct task *task, struct error *err)
{
    const char *name = json_get_text(task->arguments, "name");
    return program_unregister(name, err) ? json_make("{ss}", "unregistered", name) : NULL;
}

static json_t *list_programs(UNUSED struct task *task, UNUSED struct error *err)
{
    AUTO_JSON json_t *programs = program_all();
    json_t *records = json_array();
    JSON_EACH_PAIR(name, program, programs) {
        json_t *commands = json_object();
        JSON_EACH_PAIR(word, command, json_get(program_adapter(program), "commands"))
            json_object_set(commands, word, json_get(command, "summary"));
        json_put(program, "commands", commands);
        json_array_append(records, program);
    }
    return records;
}

static json_t *make_order(const struct task *task, const char *op, struct error *err)
{
    json_t *program = program_find(json_get_text(task->arguments, "tool"), err);
    if (!program)
        return NULL;
    json_t *order = json_copy(task->arguments);
    json_put_text(order, "op", op);
    json_put(order, "program", program);
    return order;
}

static void submit(struct task *task, json_t *order, const struct error *err)
{
    if (order)
        job_submit(task, order);
    else
        task_finish(task, NULL, err);
}

static void ask_version(struct task *task)
{
    AUTO_ERROR(err);
    submit(task, make_order(task, "version", &err), &err);
}

/* A tool's own command line can run any script. Registering it is the admin's consent to that. */
static bool may_choose_args(const struct caller *caller, const json_t *order, struct error *err)
{
    const json_t *program = json_get(order, "program");
    if (json_get_flag(program, "registered") || caller_can(caller, CAN_SCRIPT) ||
        program_command(program, json_get(order, "args")))
        return true;
    AUTO_FREE char *commands = json_join(json_get(program_adapter(program), "commands"), ", ");
    return FAIL(err, E_UNAUTHORIZED,
                "%s is not registered for jobs, so choosing its arguments needs the capability "
                "script. Use one of its commands (%s), or ask an admin to register it",
                json_get_text(program, "name"), *commands ? commands : "it has none");
}

/* What takes the place of the arguments of the same names. */
static json_t *resolve_inputs(const struct caller *caller, const json_t *arguments,
                              UNUSED const char *workdir, struct error *err)
{
    AUTO_FREE char *base = folders_base(caller, err);
    if (base && place_has_own_tools(arguments))
        return json_object();
    json_t *inputs =
        base ? folders_resolve_inputs(caller, base, json_get(arguments, "inputs"), err) : NULL;
    return inputs ? json_make("{so}", "inputs", inputs) : NULL;
}

static void execute(struct task *task)
{
    AUTO_ERROR(err);
    AUTO_JSON json_t *order = make_order(task, "run", &err);
    json_object_update(order, (json_t *)task->prepared);
    bool allowed = order && may_choose_args(task->caller, order, &err) &&
                   task_lease_order_for_job(task, order, &err);
    submit(task, allowed ? TAKE(order) : NULL, &err);
}

static struct method methods[] = {
    {
        .name = "api_bridge_register",
        .summary = "Let engineers run a program as a job, with any arguments",
        .capability = CAN_ADMIN,
        .params = "name: {type: string, required: true, pattern: '^[A-Za-z0-9][\\w.-]{0,63}$'}\n"
                  "binary: {type: string, required: true, minLength: 1, maxLength: 4096}\n"
                  "adapter: {type: string, description: Knows its versions and its signs of "
                  "failure; by default the one of the same name}\n"
                  "sandbox: " SANDBOX_LIMITS_SCHEMA,
        .returns = "`name, binary, adapter, sandbox, registered`.",
        .run = register_program,
    },
    {
        .name = "api_bridge_unregister",
        .summary = "Withdraw a registered program. Its jobs go on",
        .capability = CAN_ADMIN,
        .params = "name: {type: string, required: true}",
        .returns = "`unregistered`.",
        .run = unregister_program,
    },
    {
        .name = "api_bridge_list",
        .summary = "The programs that jobs can run",
        .capability = CAN_READ,
        .returns = "A list of `name, binary, adapter, sandbox, registered, commands`.",
        .run = list_programs,
    },
    {
        .name = "api_bridge_version",
        .summary = "A program's version, and what that version can do",
        .details = "The answer is kept until the program's file changes.",
        .capability = CAN_READ,
        .params = TOOL WHERE "refresh: {type: boolean, description: Ask the program again}",
        .returns = "`major, minor, patch, raw, capabilities`.",
        .start = ask_version,
    },
    {
        .name = "api_bridge_execute",
        .summary = "Run a program once in a sandbox: files in, files and a verdict out",
        .details = "api_bridge_list shows the programs and their commands. A job that ran answers "
                   "ok however it ended; `result.status` and `result.verdict` tell the rest.",
        .capability = CAN_WRITE,
        .params = TOOL
        "args: {type: array, default: [], maxItems: 4096, items: {type: string, maxLength: "
        "100000},\n"
        "       description: 'Its arguments, never a shell line'}\n"
        "input_files: {type: object, additionalProperties: {type: string},\n"
        "              description: Path to base64}\n"
        "inputs: {type: array, items: {type: string}, maxItems: 256,\n"
        "         description: Files and folders on the server that it may read}\n"
        "outputs: {type: array, items: {type: string}, maxItems: 64,\n"
        "          description: Patterns of the files to return; by default all new ones}\n"
        "sandbox: " SANDBOX_LIMITS_SCHEMA "\n" WHERE "license: " LICENSE_ARGUMENT_SCHEMA "\n"
        "callback: {type: string, pattern: '^(?!.*://)[^\\x00-\\x1f]{1,200}$',\n"
        "           description: 'A name, never a URL, for the completion notice'}",
        .returns = "`result` (a ToolResult), `output` (its last lines), `output_files, left_out, "
                   "sandbox_stats, exit_code, signal, termination, warnings, notice`.",
        .prepare = resolve_inputs,
        .start = execute,
        .resumable = true,
        .mcp = {"bridge_execute", .may_wait = true, .alias = "command", .alias_for = "args",
                .also_named = "bridge.execute", .reaches_out = true,
                .lists = "tool args input_files inputs outputs sandbox license callback",
                .explains = "input_files"},
    },
};
REGISTER_METHODS(methods)
