#include "device/launch.h"

#include "adapter/adapter.h"
#include "adapter/site.h"
#include "adapter/spec.h"
#include "adapter/uses.h"
#include "adapter/version.h"
#include "base/config.h"
#include "base/fs.h"
#include "base/process.h"
#include "base/schema.h"
#include "base/str.h"
#include "base/yaml.h"
#include "device/identity.h"
#include "device/shares.h"
#include "keeper/job_paths.h"
#include "wire/device.h"
#include "wire/link.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define WORD "{type: string, required: true, pattern: '^\\w[\\w.-]{0,63}\\z'}"
#define PATHS "{type: array, maxItems: 256, items: {type: string, maxLength: 4096}}"
#define STATE_PLACEHOLDER "/state"
#define MAX_PAUSES 2000

static const char LAUNCH_SCHEMA[] =
    "type: object\n"
    "additionalProperties: true\n"
    "properties:\n"
    "  secret: " WORD "\n"
    "  tool: " WORD "\n"
    "  kind: {enum: [instance, job], required: true}\n"
    "  version: {type: string, maxLength: 200}\n"
    "  workdir: {type: string, maxLength: 4096}\n"
    "  inputs: " PATHS "\n"
    "  sandbox: " SANDBOX_LIMITS_SCHEMA "\n"
    "  job:\n"
    "    type: object\n"
    "    properties:\n"
    "      op: {enum: [run, version], required: true}\n"
    "      args: {type: array, maxItems: 256, items: {type: string, maxLength: 16384}}\n"
    "      outputs: " PATHS "\n"
    "      files: {type: object, additionalProperties: {type: string, maxLength: 64}}\n";

/* Adds the folders of the message to both the order and the sandbox. */
static bool add_folders(json_t *order, struct sandbox_spec *sandbox, const json_t *message,
                        const json_t *shares, struct error *err)
{
    const char *base = json_string_value(json_array_get(shares, 0));
    JSON_EACH(input, json_get(message, "inputs")) {
        AUTO_FREE char *real = shares_resolve(shares, json_string_value(input), err);
        if (!real)
            return false;
        sandbox_spec_mount(sandbox, real, MOUNT_GUARDED);
        site_link(sandbox->links, base, json_string_value(input), real);
        json_array_append_new(json_get(order, "readable"), json_from_text(real));
    }
    if (str_eq(json_get_text(message, "kind"), "job"))
        return true;
    AUTO_FREE char *workdir =
        shares_resolve(shares, json_get_text_or(message, "workdir", "."), err);
    if (!workdir)
        return false;
    sandbox_spec_mount(sandbox, workdir, MOUNT_GUARDED | MOUNT_WRITABLE);
    site_link(sandbox->links, base, json_get_text_or(message, "workdir", "."), workdir);
    str_set(&sandbox->cwd, workdir);
    json_put_text(order, "folder", workdir);
    json_put(order, "writable", json_make("[o]", json_from_text(workdir)));
    return true;
}

static json_t *instance_spec(json_t *order, const json_t *message, const json_t *site,
                             const json_t *shares, struct error *err)
{
    const char *tool = json_get_text(message, "tool");
    const json_t *adapter = adapter_find(tool, err);
    AUTO_SPEC(sandbox) = adapter ? site_sandbox(tool, json_get_text(adapter, "binary"), site,
                                                json_get(message, "sandbox"), err)
                                 : NULL;
    AUTO_JSON json_t *known = sandbox ? spec_of_known_answers(adapter, site, err) : NULL;
    if (!known || !add_folders(order, sandbox, message, shares, err))
        return NULL;
    json_put(order, "command", json_deep_copy(sandbox->argv));
    site_add_adapter(sandbox, adapter, STATE_PLACEHOLDER);
    uses_add(sandbox, adapter);
    json_t *spec = spec_of_instance(adapter, site);
    json_put(spec, "sandbox", sandbox_spec_write(sandbox));
    json_object_set(spec, "known_answers", known);
    json_put_text(spec, "state_folder", STATE_PLACEHOLDER);
    if (version_matters(adapter, NULL))
        json_put(spec, "probe", spec_of_probe(tool, adapter, site, NULL));
    return spec;
}

static json_t *job_spec(json_t *order, const json_t *message, const json_t *site,
                        const json_t *shares, struct error *err)
{
    const char *tool = json_get_text(message, "tool");
    const json_t *adapter = adapter_find(tool, NULL);
    json_t *outline = json_get(message, "job");
    AUTO_JSON json_t *program =
        json_make("{ss ss ss*}", "name", tool, "binary", json_get_text_or(adapter, "binary", tool),
                  "adapter", adapter ? tool : NULL);
    AUTO_JSON json_t *job = json_make("{sO*}", "input_files", json_get(outline, "files"));
    json_object_update(job, outline);
    json_copy_members(job, message, "sandbox", NULL);
    AUTO_JSON json_t *spec = spec_of_job(program, site, job, err);
    bool runs = json_get(spec, "sandbox");
    EDIT_SPEC(sandbox, json_get(runs ? spec : json_get(spec, "probe"), "sandbox"));
    if (!spec || (runs && (!add_folders(order, sandbox, message, shares, err) ||
                           !job_paths_check(job, sandbox, err))))
        return NULL;
    json_t *command = json_deep_copy(sandbox->argv);
    json_array_extend(command, json_get(json_get(spec, "script_data"), "HACOO_ARGS"));
    json_put(order, "command", command);
    json_copy_members(order, outline, "files", "outputs", NULL);
    json_put(spec, "approved", json_deep_copy(outline) ?: json_object());
    return TAKE(spec);
}

static bool protect(json_t *order, json_t *spec, const json_t *shares, struct error *err)
{
    EDIT_SPEC(tool, json_get(spec, "sandbox"));
    EDIT_SPEC(probe, json_get(json_get(spec, "probe"), "sandbox"));
    EDIT_SPEC(known, json_get(json_get(spec, "known_answers"), "sandbox"));
    const struct sandbox_spec *shown = json_get(spec, "sandbox") ? tool : probe;
    AUTO_JSON json_t *limits = limits_write(shown->limits, shown->image);
    if (tool->limits.isolation == ISOLATION_NONE || probe->limits.isolation == ISOLATION_NONE)
        return FAIL(err, E_SANDBOX_UNAVAILABLE,
                    "a device runs no tool without isolation; change that in its settings");
    shares_protect(tool, shares);
    shares_protect(probe, shares);
    shares_protect(known, shares);
    json_put_text(order, "network", json_get_text_or(limits, "network", "none"));
    json_object_del(limits, "network");
    json_object_set(order, "limits", limits);
    return true;
}

/* The keeper dials the server that this device trusts, whatever the message says. */
static json_t *keeper_address(const json_t *identity)
{
    const char *address = json_get_text(identity, "address");
    int length = (int)strcspn(address, "#");
    return json_format("%.*s" LINK_PATH "%s", length - (int)strlen(DEVICE_PATH), address,
                       address + length);
}

json_t *launch_order(json_t *message, const json_t *identity, json_t **launch_info,
                     struct error *err)
{
    const json_t *shares = json_get(identity, "shares");
    AUTO_JSON json_t *schema = yaml_literal(LAUNCH_SCHEMA);
    AUTO_JSON json_t *site =
        schema_check(schema, message, NULL, err)
            ? site_tool(json_get_text(message, "tool"), json_get_text(message, "version"), err)
            : NULL;
    if (!site)
        return NULL;
    AUTO_JSON json_t *order = json_make("{s[]}", "readable");
    json_copy_members(order, message, "kind", "tool", "version", NULL);
    AUTO_JSON json_t *spec = (str_eq(json_get_text(message, "kind"), "job")
                                  ? job_spec
                                  : instance_spec)(order, message, site, shares, err);
    if (!spec || !protect(order, spec, shares, err))
        return FAIL_NULL(err, err->code, "on the device: %s", err->message);
    *launch_info =
        json_make("{ss ss so sO so}", "id", json_get_text(message, "id"), "credential",
                  json_get_text(message, "secret"), "address", keeper_address(identity), "patience",
                  json_get(config(), "idle_timeout_s"), "spec", json_deep_copy(spec));
    json_copy_members(*launch_info, config(), "max_transfer_gb", NULL);
    return TAKE(order);
}

static void kill_tree(pid_t keeper)
{
    AUTO_JSON json_t *pids = process_descendants(keeper);
    AUTO_FREE struct process *tree = xcalloc(json_array_size(pids) + 1, sizeof *tree);
    JSON_EACH(pid, pids)
        tree[pid_index] = process_find((pid_t)json_integer_value(pid));
    kill(keeper, SIGKILL);
    /* The sandboxes end by themselves once their keeper is gone. */
    for (size_t i = 0, pauses = 0; i < json_array_size(pids); i++)
        while (process_alive(tree[i]) && pauses++ < MAX_PAUSES)
            usleep(1000);
}

/* The keeper's own files go where no sandbox can see them, and it inherits no token. */
static pid_t start_keeper(const json_t *launch_info, const char *folder, int alive_fd,
                          struct error *err)
{
    AUTO_FREE char *program = fs_installed("hacoo-keeper"), *text = json_text(launch_info);
    AUTO_FREE char *temporary = xasprintf("TMPDIR=%s", folder);
    AUTO_CLOSE int input = fs_memory_file(text, strlen(text));
    size_t count = 0;
    while (environ[count])
        count++;
    AUTO_FREE char **env = xcalloc(count + 2, sizeof *env);
    char **end = env;
    *end++ = temporary;
    for (char **variable = environ; *variable; variable++)
        if (!str_starts(*variable, "TMPDIR=") && !str_starts(*variable, "HACOO_TOKEN="))
            *end++ = *variable;
    return fs_make_folders(folder, 0700, err)
               ? process_spawn((const char *[]){program, NULL}, env,
                               (const int[]){input, alive_fd, STDERR_FILENO}, err)
               : -1;
}

json_t *launch_run(const json_t *order, const json_t *launch_info, int stop_fd, struct error *err)
{
    AUTO_FREE char *work = identity_path("work");
    AUTO_FREE char *folder = fs_join(work, json_get_text(order, "id"));
    /* Nothing is written to the keeper's output: it is there to hang up when the keeper ends. */
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return FAIL_NULL(err, E_BACKEND_ERROR, "cannot make a pipe: %m");
    AUTO_CLOSE int alive = ends[0];
    pid_t keeper = start_keeper(launch_info, folder, ends[1], err);
    close(ends[1]);
    if (keeper < 0)
        return NULL;
    struct pollfd fds[] = {{alive, 0}, {stop_fd, POLLIN}};
    TEMP_FAILURE_RETRY(poll(fds, COUNT(fds), -1));
    if (!fds[0].revents)
        kill_tree(keeper);
    int status = 0;
    waitpid(keeper, &status, 0);
    fs_remove_tree(folder);
    return json_make("{sb ss}", "ok", status == 0, "termination",
                     !fds[0].revents     ? "cancelled"
                     : WIFEXITED(status) ? "exited"
                                         : "signaled");
}
