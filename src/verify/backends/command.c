/* Any command-line agent, started once for each turn in hacoo's sandbox. It keeps the host's
 * network, which it needs for its model and for the supervisor's tools. */
#include "verify/backends/backend.h"

#include "base/config.h"
#include "base/fs.h"
#include "base/schema.h"
#include "base/str.h"
#include "sandbox/sandbox.h"
#include "verify/settings.h"

#define MAX_KEPT_BYTES 4000

static const char params[] =
    "command: {type: [array, string], items: {type: string}, minItems: 1}\n"
    "env: {type: array, items: {type: string}}\n"
    "mounts: {type: array, items: {type: string}}";

struct agent {
    const struct backend_setup *setup;
    struct sandbox_spec *spec;
    char *home; /* the agent's own, which lasts as long as the run */
};

static struct sandbox_spec *make_spec(const struct backend_setup *setup, const char *home)
{
    const struct mission *mission = setup->supervisor->mission;
    struct sandbox_spec *spec = sandbox_spec_new();
    spec->cwd = xstrdup(mission->workspace);
    json_put_text(spec->env, "HOME", home);
    json_array_extend(spec->hidden, mission->hidden);
    spec->limits.network = NETWORK_HOST;
    if (limits_read(config()).isolation == ISOLATION_NONE)
        spec->limits.isolation = ISOLATION_NONE;
    sandbox_spec_mount(spec, mission->workspace, MOUNT_READ_ONLY);
    sandbox_spec_mount(spec, home, MOUNT_GUARDED | MOUNT_WRITABLE);
    JSON_EACH(path, mission->writable)
        sandbox_spec_mount(spec, json_string_value(path), MOUNT_GUARDED | MOUNT_WRITABLE);
    JSON_EACH(path, mission->read_only)
        sandbox_spec_mount(spec, json_string_value(path), MOUNT_OPTIONAL);
    JSON_EACH(path, json_get(setup->args, "mounts"))
        sandbox_spec_mount(spec, json_string_value(path), MOUNT_READ_ONLY);
    JSON_EACH(name, json_get(setup->args, "env")) {
        const char *variable = json_string_value(name);
        if (getenv(variable) && !str_starts(variable, "HACOO_"))
            json_put_text(spec->env, variable, getenv(variable));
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
    if (agent->spec->limits.isolation == ISOLATION_NATIVE)
        record_set(setup->supervisor->record,
                   json_make("{ss ss ss}", "sandbox_mode", "native", "network_access", "enabled",
                             "policy_enforcement", "hacoo_sandbox"));
    return agent;
}

/* In a shell line each value is a quoted variable, so a prompt is never read as shell. */
static bool set_command(struct sandbox_spec *spec, json_t *command, json_t *values,
                        struct error *err)
{
    if (json_is_string(command)) {
        AUTO_JSON json_t *references = json_object();
        JSON_EACH_PAIR(name, value, values)
            json_put(references, name, json_format("\"$%s\"", name));
        json_add_words(spec->argv, "/bin/sh", "-c", NULL);
        json_array_append_new(spec->argv, settings_fill(command, references));
        return true;
    }
    json_decref(spec->argv);
    json_t *argv = spec->argv = settings_fill(command, values);
    const char *named = json_string_value(json_array_get(argv, 0));
    AUTO_FREE char *found = fs_find_program(named);
    if (!found)
        return FAIL(err, E_NOT_FOUND, "the agent's program %s is not on PATH", named);
    AUTO_FREE char *program = fs_resolve(found);
    json_array_set_new(argv, 0, json_from_text(program));
    sandbox_spec_mount(spec, program, MOUNT_READ_ONLY);
    return true;
}

static bool goes_on(void *context, UNUSED bool woken)
{
    const struct agent *agent = context;
    return !agent->setup->must_stop(agent->setup->context);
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
    AUTO_SPEC(spec) = sandbox_spec_copy(agent->spec);
    json_object_update(spec->env, values);
    if (!set_command(spec, json_get(setup->args, "command"), values, err))
        return false;
    AUTO_CAPTURE(capture, .keep_last = MAX_KEPT_BYTES, .goes_on = goes_on, .context = context);
    AUTO_JSON json_t *end = sandbox_run(spec, &capture, err);
    if (!end)
        return false;
    const struct buf *tail = &capture.out.last;
    bool worked = json_get_integer(end, "exit_code", -1) == 0;
    record_event(setup->supervisor->record, "turn_completed",
                 json_make("{ss so}", "status", worked ? "completed" : "failed", "text",
                           json_from_bytes(buf_text(tail), tail->length)));
    return worked || FAIL(err, E_BACKEND_ERROR, "the agent's command %s with status %lld: %s",
                          json_get_text(end, "termination"), json_get_integer(end, "exit_code", -1),
                          buf_text(tail));
}

static void close_agent(void *context)
{
    AUTO_FREE struct agent *agent = context;
    sandbox_spec_cleanup(&agent->spec);
    free(agent->home);
}

const struct backend command_backend = {"command", open_agent, take_turn, close_agent};
