#include "base/str.h"
#include "base/verdict.h"
#include "cli/bridge_files.h"
#include "cli/output.h"
#include "cli/remote.h"
#include "cli/report_print.h"

#include <ctype.h>
#include <math.h>

/* "8G" or "512MB" in GB, which is also what a bare number means. */
static bool put_size(const struct invocation *invocation, const char *option, json_t *limits,
                     const char *key)
{
    static const char units[] = "KMGT";
    const char *text = json_get_text(invocation->options, option);
    if (!text)
        return true;
    char *unit;
    double number = strtod(text, &unit);
    const char *known = strchr(units, *unit ? toupper((unsigned char)*unit) : 'G');
    bool ends = !*unit || !unit[1] || !strcasecmp(unit + 1, "B") || !strcasecmp(unit + 1, "iB");
    if (unit == text || !known || !ends || !isfinite(number)) {
        command_misuse(invocation, "--%s takes a size such as 512M or 8G", option);
        return false;
    }
    json_put(limits, key, json_real(number * pow(1024, (double)(known - strchr(units, 'G')))));
    return true;
}

static bool put_limits(const struct invocation *invocation, json_t *arguments)
{
    json_t *limits = json_object();
    json_put(arguments, "sandbox", limits);
    json_copy_members(limits, invocation->options, "network", "isolation", "image", NULL);
    return put_size(invocation, "mem", limits, "memory_gb") &&
           put_size(invocation, "disk", limits, "disk_gb") &&
           command_number_option(invocation, "cpu", limits, "cpu_cores") &&
           command_number_option(invocation, "io-mbps", limits, "io_mbps") &&
           command_number_option(invocation, "processes", limits, "max_processes") &&
           command_number_option(invocation, "timeout", limits, "timeout_sec");
}

static enum exit_status register_program(const struct invocation *invocation)
{
    char **operand = invocation->operands + 1;
    const char *name = json_get_text(invocation->options, "name") ?: *operand ? *operand++ : NULL;
    const char *binary = json_get_text(invocation->options, "bin") ?: *operand ? *operand++ : NULL;
    if (!name || !binary || *operand)
        return command_misuse(invocation, "expected register NAME BINARY");
    bool is_relative = strchr(binary, '/') && *binary != '/';
    AUTO_JSON json_t *arguments =
        json_make("{so so}", "name", json_from_text(name), "binary",
                  is_relative ? remote_absolute(binary) : json_from_text(binary));
    json_copy_members(arguments, invocation->options, "adapter", NULL);
    if (!put_limits(invocation, arguments))
        return EXIT_USAGE;
    return remote_show(invocation, "api_bridge_register", TAKE(arguments), output_record);
}

static void print_programs(const json_t *programs)
{
    output_table(programs, COLUMNS("name", "registered", "binary", "adapter"));
}

static void print_job(const json_t *response)
{
    const json_t *data = json_get(response, "data"), *stats = json_get(data, "sandbox_stats");
    const char *output = json_get_text_or(data, "output", "");
    output_text(stdout, output);
    printf("%s\n", *output && !str_ends(output, "\n") ? "\n" : "");
    report_print(json_get(data, "result"));
    AUTO_BUF(notes);
    buf_printf(&notes, "%s: %s after %.2f s, with %.2f s of CPU and %.0f MB\n",
               json_get_text_or(response, "task_id", "job"), json_get_text(data, "termination"),
               json_get_number(stats, "wall_sec", 0), json_get_number(stats, "cpu_sec", 0),
               json_get_number(stats, "peak_memory_mb", 0));
    JSON_EACH(warning, json_get(data, "warnings"))
        buf_printf(&notes, "warning: %s\n", json_string_value(warning));
    JSON_EACH(file, json_get(data, "left_out"))
        buf_printf(&notes, "left out %s: %s\n", json_get_text(file, "path"),
                   json_get_text(file, "reason"));
    fflush(stdout);
    output_text(stderr, notes.data);
}

static enum exit_status show_job(const struct invocation *invocation, const json_t *response)
{
    AUTO_ERROR(err);
    const json_t *options = invocation->options, *data = json_get(response, "data");
    if (json_get(response, "error")) {
        remote_print_failure(response);
        return EXIT_FAILED;
    }
    if (json_get_flag(options, "json") || json_get_flag(options, "async"))
        output_json(data);
    else
        print_job(response);
    const char *folder =
        json_get_text_or(options, "save", json_get(options, "output") ? "." : NULL);
    if (folder && !bridge_files_save(json_get(data, "output_files"), folder, &err))
        return command_fail(&err);
    const json_t *result = json_get(data, "result");
    return str_eq(json_get_text(result, "status"), "error") || verdict_of(result) == VERDICT_FAIL
               ? EXIT_FAILED
               : EXIT_DONE;
}

static enum exit_status call(const struct invocation *invocation, json_t *arguments)
{
    AUTO_ERROR(err);
    const json_t *options = invocation->options;
    json_t *args = json_array(), *inputs = json_array(), *files = json_object();
    json_object_update_new(arguments,
                           json_make("{so so so sO*}", "args", args, "inputs", inputs,
                                     "input_files", files, "outputs", json_get(options, "output")));
    json_copy_members(arguments, options, "callback", NULL);
    for (char **word = invocation->operands + 2; *word; word++)
        json_array_append_new(args, json_from_text(*word));
    JSON_EACH(path, json_get(options, "share"))
        json_array_append_new(inputs, remote_absolute(json_string_value(path)));
    if (!put_limits(invocation, arguments))
        return EXIT_USAGE;
    JSON_EACH(input, json_get(options, "input"))
        if (!bridge_files_add(files, json_string_value(input), &err))
            return command_fail(&err);

    bool async = json_get_flag(options, "async");
    AUTO_JSON json_t *request = json_make("{ss sO s{sb}}", "method", "api_bridge_execute",
                                          "arguments", arguments, "metadata", "async", async);
    AUTO_CLIENT struct client *client = client_new("cli");
    AUTO_JSON json_t *response = (async ? client_exchange : remote_follow)(client, request, &err);
    return response ? show_job(invocation, response) : command_fail(&err);
}

static enum exit_status bridge(const struct invocation *invocation)
{
    const char *action = invocation->operands[0], *tool = invocation->operands[1];
    if (str_eq(action, "register"))
        return register_program(invocation);
    if (str_eq(action, "list") && !tool)
        return remote_show(invocation, "api_bridge_list", NULL, print_programs);
    if (str_eq(action, "unregister") && invocation->operand_count == 2)
        return remote_show(invocation, "api_bridge_unregister",
                           json_make("{so}", "name", json_from_text(tool)), output_record);

    AUTO_JSON json_t *arguments = json_make("{so}", "tool", json_from_text(tool));
    json_copy_members(arguments, invocation->options, "place", "version", NULL);
    if (str_eq(action, "call") && tool)
        return call(invocation, arguments);
    json_copy_members(arguments, invocation->options, "refresh", NULL);
    if (str_eq(action, "version") && invocation->operand_count == 2)
        return remote_show(invocation, "api_bridge_version", TAKE(arguments), output_record);
    return command_misuse(invocation, "expected %s", invocation->command->operands);
}

static struct command entry = {
    .name = "bridge",
    .operands =
        "register NAME BINARY | unregister NAME | list | version TOOL | call TOOL -- ARG...",
    .summary = "Run a program once, in a sandbox with limits",
    .details = "Limits given to 'register' are the most that a call may use. 'call' exits 1 if the "
               "tool failed or the verdict is fail.",
    .options = OPTIONS(
        {"name", "NAME", "register: in place of the operand"},
        {"bin", "BINARY", "register: in place of the operand"},
        {"adapter", "NAME", "register: the adapter that knows the program"},
        {"refresh", NULL, "version: ask the program again"},
        {"input", "[PATH=]FILE", "send a file; may be repeated", 'i', .repeats = true},
        {"share", "PATH", "let it read a path on the server; may be repeated", .repeats = true},
        {"output", "PATTERN", "fetch these files; may be repeated", 'o', .repeats = true},
        {"save", "FOLDER", "where fetched files go (default: here); alone, it fetches all"},
        {"version", "NAME", "one of the site's side-by-side versions"},
        {"place", "NAME", "where it runs: local, slurm[:cores=N,...] or device:ID"},
        {"callback", "NAME", "a name for the completion notice"},
        {"async", NULL, "print the task's id and do not wait"}, {"cpu", "CORES", "limit the cores"},
        {"mem", "SIZE", "limit the memory, such as 8G"}, {"disk", "SIZE", "limit what it writes"},
        {"io-mbps", "RATE", "limit the disk's rate"}, {"processes", "COUNT", "limit the processes"},
        {"timeout", "SECONDS", "limit the wall time"}, {"network", "MODE", "none, license or host"},
        {"isolation", "KIND", "native, podman, docker or none"},
        {"image", "NAME", "the container's image"}, OPTION_JSON),
    .min_operands = 1,
    .max_operands = -1,
    .run = bridge,
};
REGISTER_COMMAND(entry)
