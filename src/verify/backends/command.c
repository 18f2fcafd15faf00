/* Any command-line agent, started once for each turn in hacoo's sandbox. It keeps the host's
 * network, which it needs for its model and for the supervisor's tools. */
#include "verify/backends/backend.h"

#include "adapter/site.h"
#include "base/config.h"
#include "base/fs.h"
#include "base/schema.h"
#include "base/str.h"
#include "sandbox/sandbox.h"
#include "verify/settings.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#define POLL_MILLISECONDS 50
#define MAX_KEPT_BYTES 4000

static const char params[] =
    "command: {type: [array, string], items: {type: string}, minItems: 1}\n"
    "env: {type: array, items: {type: string}}\n"
    "mounts: {type: array, items: {type: string}}";

struct agent {
    const struct backend_setup *setup;
    json_t *spec;
    char *home; /* the agent's own, which lasts as long as the run */
};

static void mount_for_writing(json_t *spec, const char *path)
{
    json_t *mount = site_mount(spec, path);
    json_put(mount, "writable", json_true());
    json_put(mount, "guarded", json_true());
}

static json_t *make_spec(const struct backend_setup *setup, const char *home)
{
    const struct mission *mission = setup->supervisor->mission;
    json_t *spec = json_make("{so s{so} s[] sO s{ss}}", "cwd", json_from_text(mission->workspace),
                             "env", "HOME", json_from_text(home), "mounts", "hidden",
                             mission->hidden, "limits", "network", "host");
    if (str_eq(json_get_text(config(), "isolation"), "none"))
        json_put_text(json_get(spec, "limits"), "isolation", "none");
    site_mount(spec, mission->workspace);
    mount_for_writing(spec, home);
    JSON_EACH(path, mission->writable)
        mount_for_writing(spec, json_string_value(path));
    JSON_EACH(path, mission->read_only)
        json_put(site_mount(spec, json_string_value(path)), "optional", json_true());
    JSON_EACH(path, json_get(setup->args, "mounts"))
        site_mount(spec, json_string_value(path));
    JSON_EACH(name, json_get(setup->args, "env")) {
        const char *variable = json_string_value(name);
        if (getenv(variable) && !str_starts(variable, "HACOO_"))
            json_put_text(json_get(spec, "env"), variable, getenv(variable));
    }
    return spec;
}

static void *open_agent(const struct backend_setup *setup, struct error *err)
{
    AUTO_JSON json_t *rules = yaml_literal(params), *schema = schema_of_params(rules);
    AUTO_FREE char *home = fs_join(setup->supervisor->folder, "agent");
    if (!schema_check(schema, (json_t *)setup->args, NULL, err))
        return FAIL_NULL(err, E_ARGUMENT_ERROR, "the back end's args: %s", err->message);
    if (!fs_make_folders(home, 0700, err))
        return NULL;
    struct agent *agent = NEW(struct agent);
    *agent = (struct agent){setup, make_spec(setup, home)};
    agent->home = TAKE(home);
    if (!json_get(json_get(agent->spec, "limits"), "isolation"))
        record_set(setup->supervisor->record,
                   json_make("{ss ss ss}", "sandbox_mode", "native", "network_access", "enabled",
                             "policy_enforcement", "hacoo_sandbox"));
    return agent;
}

/* In a shell line each value is a quoted variable, so a prompt is never read as shell. */
static bool set_command(json_t *spec, json_t *command, json_t *values, struct error *err)
{
    if (json_is_string(command)) {
        AUTO_JSON json_t *references = json_object();
        JSON_EACH_PAIR(name, value, values)
            json_put(references, name, json_format("\"$%s\"", name));
        json_put(spec, "argv",
                 json_make("[sso]", "/bin/sh", "-c", settings_fill(command, references)));
        return true;
    }
    json_t *argv = settings_fill(command, values);
    json_put(spec, "argv", argv);
    const char *named = json_string_value(json_array_get(argv, 0));
    AUTO_FREE char *found = fs_find_program(named);
    if (!found)
        return FAIL(err, E_NOT_FOUND, "the agent's program %s is not on PATH", named);
    AUTO_FREE char *program = fs_resolve(found);
    json_array_set_new(argv, 0, json_from_text(program));
    site_mount(spec, program);
    return true;
}

/* Keeps the end of what the agent prints. */
static void follow(const struct backend_setup *setup, struct sandbox *sandbox, int output,
                   struct buf *tail)
{
    struct pollfd watched[] = {{output, POLLIN}, {sandbox_exit_fd(sandbox), POLLIN}};
    while (!setup->must_stop(setup->context)) {
        if (poll(watched, COUNT(watched), POLL_MILLISECONDS) <= 0)
            continue;
        ssize_t got = watched[0].revents ? read(output, buf_room(tail, 65536), 65536) : 0;
        if (got > 0)
            buf_grew(tail, (size_t)got);
        else if (watched[0].revents)
            watched[0].fd = -1;
        if (tail->length > MAX_KEPT_BYTES)
            buf_drop_front(tail, tail->length - MAX_KEPT_BYTES);
        if (watched[1].revents)
            return;
    }
}

static bool take_turn(void *context, const char *prompt, struct error *err)
{
    const struct agent *agent = context;
    const struct backend_setup *setup = agent->setup;
    AUTO_FREE char *role = tips_role(setup->supervisor);
    AUTO_JSON json_t *servers =
        json_make("{s{s{ss ss}}}", "mcpServers", "verify", "type", "http", "url", setup->url);
    AUTO_FREE char *servers_text = json_text(servers);
    AUTO_JSON json_t *values =
        json_make("{so ss ss}", "PROMPT", json_format("%s\n\n%s", role, prompt), "MCP_URL",
                  setup->url, "MCP_CONFIG", servers_text);
    AUTO_JSON json_t *spec = json_deep_copy(agent->spec);
    json_object_update(json_get(spec, "env"), values);
    int ends[2] = {-1, -1};
    if (!set_command(spec, json_get(setup->args, "command"), values, err))
        return false;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return FAIL(err, E_GATEWAY_ERROR, "cannot start the agent: %m");
    AUTO_CLOSE int output = ends[0];
    struct sandbox *sandbox = sandbox_start(spec, (const int[]){-1, ends[1], ends[1]}, err);
    close(ends[1]);
    if (!sandbox)
        return false;
    AUTO_BUF(tail);
    follow(setup, sandbox, output, &tail);
    AUTO_JSON json_t *end = sandbox_end(sandbox);
    bool worked = json_get_integer(end, "exit_code", -1) == 0;
    record_event(setup->supervisor->record, "turn_completed",
                 json_make("{ss so}", "status", worked ? "completed" : "failed", "text",
                           json_from_bytes(buf_text(&tail), tail.length)));
    return worked || FAIL(err, E_BACKEND_ERROR, "the agent's command %s with status %lld: %s",
                          json_get_text(end, "termination"), json_get_integer(end, "exit_code", -1),
                          buf_text(&tail));
}

static void close_agent(void *context)
{
    AUTO_FREE struct agent *agent = context;
    json_decref(agent->spec);
    free(agent->home);
}

const struct backend command_backend = {"command", open_agent, take_turn, close_agent};
