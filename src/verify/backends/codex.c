/* Codex, through its app-server: one thread for the run, and a turn for each round. */
#include "verify/backends/backend.h"

#include "base/clock.h"
#include "base/config.h"
#include "base/fs.h"
#include "base/str.h"
#include "verify/backends/codex_events.h"
#include "verify/backends/codex_link.h"

#define PROFILE "hacoo_verify"
#define REPLY_SECONDS 120
#define INTERRUPT_SECONDS 5
#define METHOD_NOT_FOUND (-32601)
#define TOOL_TIMEOUT_SECONDS 86400

struct agent {
    const struct backend_setup *setup;
    struct record *record;
    struct codex_link link;
    char *scratch, *log, *thread;
    json_int_t last_id;
    json_t *overrides, *ended_turn;
};

/* Nobody is there to grant what Codex asks for. Each kind of request has its own way to say no. */
static json_t *refusal_of(const char *method, json_t *id)
{
    AUTO_JSON json_t *known =
        yaml_literal("item/commandExecution/requestApproval: {decision: decline}\n"
                     "item/fileChange/requestApproval: {decision: decline}\n"
                     "item/permissions/requestApproval: {permissions: {}}\n"
                     "item/tool/requestUserInput: {answers: {}}\n"
                     "mcpServer/elicitation/request: {action: decline}");
    return json_get(known, method)
               ? json_make("{sO sO}", "id", id, "result", json_get(known, method))
               : json_make("{sO s{si ss}}", "id", id, "error", "code", METHOD_NOT_FOUND, "message",
                           "hacoo does not offer this");
}

/* Gives the message if it is a reply, and deals with any other. */
static json_t *receive_reply(struct agent *agent)
{
    AUTO_JSON json_t *message = codex_link_receive(&agent->link);
    const char *method = json_get_text(message, "method");
    json_t *params = json_get(message, "params");
    if (!method)
        return TAKE(message);
    if (json_get(message, "id"))
        codex_link_send(&agent->link, refusal_of(method, json_get(message, "id")));
    codex_events_note(agent->record, method, params);
    if (str_eq(method, "turn/completed") && !agent->ended_turn &&
        str_eq(json_get_text_or(params, "threadId", agent->thread), agent->thread))
        agent->ended_turn = json_incref(json_get(params, "turn"));
    return NULL;
}

static bool explain_silence(const struct agent *agent, struct error *err)
{
    AUTO_BUF(log);
    fs_read(agent->log, 1 << 20, &log, NULL);
    return FAIL(err, E_BACKEND_ERROR, "Codex %s: %s",
                agent->link.closed ? "has ended" : "is silent",
                buf_text(&log) + (log.length > 1000 ? log.length - 1000 : 0));
}

/* Takes over `params`. */
static void send_request(struct agent *agent, const char *method, json_t *params)
{
    codex_link_send(&agent->link, json_make("{sI ss so}", "id", ++agent->last_id, "method", method,
                                            "params", params));
}

static json_t *request(struct agent *agent, const char *method, json_t *params, struct error *err)
{
    send_request(agent, method, params);
    for (double began = clock_steady(); !agent->link.closed &&
                                        clock_steady() - began < REPLY_SECONDS &&
                                        !agent->setup->must_stop(agent->setup->context);) {
        AUTO_JSON json_t *reply = receive_reply(agent);
        if (json_get_integer(reply, "id", -1) != agent->last_id)
            continue;
        return json_incref(json_get(reply, "result"))
                   ?: FAIL_NULL(err, E_BACKEND_ERROR, "Codex refused %s: %s", method,
                                json_get_text_or(json_get(reply, "error"), "message", ""));
    }
    explain_silence(agent, err);
    return NULL;
}

static bool wants_network(const json_t *args)
{
    const json_t *wish = json_get(args, "codex_network_access");
    return json_is_true(wish) || str_eq(json_string_value(wish), "enabled");
}

static void grant(json_t *rights, const json_t *paths, const char *right)
{
    JSON_EACH(path, paths)
        if (fs_exists(json_string_value(path)))
            json_put_text(rights, json_string_value(path), right);
}

/* The user's overrides come first, so that they cannot undo the profile. */
static json_t *thread_config(const struct agent *agent)
{
    const struct backend_setup *setup = agent->setup;
    const struct mission *mission = setup->supervisor->mission;
    json_t *rights = json_make("{ss ss}", ":root", "read", agent->scratch, "write");
    grant(rights, mission->writable, "write");
    grant(rights, mission->read_only, "read");
    grant(rights, mission->hidden, "deny");
    AUTO_FREE char *usual_home = fs_join(getenv("HOME") ?: "/", ".codex");
    AUTO_FREE char *home = fs_resolve(getenv("CODEX_HOME") ?: usual_home);
    AUTO_JSON json_t *login = json_make("[o]", json_format("%s/auth.json", home));
    grant(rights, login, "deny");
    /* Unless told so, Codex passes variables named like *KEY*, *SECRET* and *TOKEN* to commands. */
    json_t *config =
        json_make("{s{sb}}", "shell_environment_policy", "ignore_default_excludes", false);
    AUTO_JSON json_t *overrides = json_deep_copy(agent->overrides);
    json_object_update_recursive(config, overrides);
    AUTO_JSON json_t *ours = json_make(
        "{s{s{ss sb ss si}} ss s{s{so s{sb}}} s{s{ss}}}", "mcp_servers", "verify", "url",
        setup->url, "required", true, "default_tools_approval_mode", "approve", "tool_timeout_sec",
        TOOL_TIMEOUT_SECONDS, "default_permissions", PROFILE, "permissions", PROFILE, "filesystem",
        rights, "network", "enabled", wants_network(setup->args), "shell_environment_policy", "set",
        "TMPDIR", agent->scratch);
    json_object_del(config, "permissions");
    json_object_update_recursive(config, ours);
    if (!wants_network(setup->args))
        json_put_text(config, "web_search", "disabled");
    return config;
}

static json_t *thread_params(const struct agent *agent)
{
    static const char *const passed_on[][2] = {{"model", "model"},
                                               {"model_provider", "modelProvider"},
                                               {"personality", "personality"},
                                               {"service_tier", "serviceTier"},
                                               {"base_instructions", "baseInstructions"}};
    const struct backend_setup *setup = agent->setup;
    AUTO_FREE char *role = tips_role(setup->supervisor);
    json_t *params = json_make(
        "{so ss so so}", "cwd", json_from_text(setup->supervisor->mission->workspace),
        "approvalPolicy", "never", "config", thread_config(agent), "developerInstructions",
        json_format("%s\n%s", role, json_get_text_or(setup->args, "developer_instructions", "")));
    for (size_t i = 0; i < COUNT(passed_on); i++)
        if (!str_empty(json_get_text(setup->args, passed_on[i][0])))
            json_object_set(params, passed_on[i][1], json_get(setup->args, passed_on[i][0]));
    return params;
}

/* A thread that Codex no longer has is no loss, for each prompt says where the run stands. */
static json_t *open_thread(struct agent *agent, struct error *err)
{
    AUTO_JSON json_t *manifest = record_manifest(agent->record);
    json_t *earlier = json_get(manifest, "codex_thread_id"), *reply = NULL;
    if (earlier && !json_is_false(json_get(agent->setup->args, "resume_codex_thread"))) {
        json_t *params = thread_params(agent);
        json_object_set(params, "threadId", earlier);
        json_put(params, "excludeTurns", json_true());
        reply = request(agent, "thread/resume", params, err);
        error_clear(err);
    }
    return reply ? reply : request(agent, "thread/start", thread_params(agent), err);
}

static bool connect_to(struct agent *agent, const char *program, struct error *err)
{
    const struct backend_setup *setup = agent->setup;
    bool confined = !str_eq(json_get_text(config(), "isolation"), "none");
    if (!codex_link_start(&agent->link, program, setup->supervisor->mission, confined,
                          agent->scratch, agent->log, err))
        return false;
    AUTO_JSON json_t *hello = request(
        agent, "initialize",
        json_make("{s{ss ss}}", "clientInfo", "name", "hacoo", "version", HACOO_VERSION), err);
    if (!hello)
        return false;
    codex_link_send(&agent->link, json_make("{ss}", "method", "initialized"));
    AUTO_JSON json_t *reply = open_thread(agent, err);
    if (!reply)
        return false;
    agent->thread = xstrdup(json_get_text_or(json_get(reply, "thread"), "id", ""));
    if (!str_eq(json_get_text(json_get(reply, "activePermissionProfile"), "id"), PROFILE))
        return FAIL(err, E_SANDBOX_UNAVAILABLE,
                    "Codex did not take hacoo's permission profile; update Codex, and take "
                    "sandbox_mode out of config_overrides");
    record_set(agent->record,
               json_make("{ss so ss ss ss}", "codex_thread_id", agent->thread, "codex_bin",
                         json_from_text(program), "sandbox_mode", "permission_profile",
                         "network_access", wants_network(setup->args) ? "enabled" : "disabled",
                         "policy_enforcement", "codex_sandbox_os_permissions"));
    return true;
}

static void close_agent(void *context)
{
    AUTO_FREE struct agent *agent = context;
    codex_link_stop(&agent->link);
    fs_remove_tree(agent->scratch);
    json_decref(agent->overrides);
    json_decref(agent->ended_turn);
    free(agent->scratch);
    free(agent->log);
    free(agent->thread);
}

/* A map, or a list of KEY=VALUE as on Codex's command line. */
static json_t *overrides_of(const json_t *args, struct error *err)
{
    json_t *given = json_get(args, "config_overrides");
    if (json_is_object(given))
        return json_incref(given);
    AUTO_JSON json_t *map = json_object(), *places = json_object();
    bool is_sound = !given || json_is_array(given);
    JSON_EACH(entry, given) {
        AUTO_FREE char *key = xstrdup(json_string_value(entry) ?: "");
        char *text = strchr(key, '=');
        if (text)
            *text++ = '\0';
        AUTO_JSON json_t *value =
            text ? json_parse(text, strlen(text), NULL) ?: json_from_text(str_trim(text)) : NULL;
        is_sound = is_sound && value &&
                   settings_edit(&(struct settings){map, places}, str_trim(key), value, NULL, NULL);
    }
    return is_sound ? TAKE(map)
                    : FAIL_NULL(err, E_ARGUMENT_ERROR,
                                "config_overrides is a map, or a list of KEY=VALUE");
}

static void *open_agent(const struct backend_setup *setup, struct error *err)
{
    const char *named = json_get_text(setup->args, "codex_bin");
    named = !str_empty(named)                 ? named
            : !str_empty(getenv("CODEX_BIN")) ? getenv("CODEX_BIN")
                                              : "codex";
    AUTO_FREE char *program = fs_find_program(named);
    AUTO_FREE char *scratch = xasprintf("%s/hacoo-codex-XXXXXX", getenv("TMPDIR") ?: "/tmp");
    if (!program)
        return FAIL_NULL(err, E_NOT_FOUND,
                         "there is no program %s; install Codex, set CODEX_BIN, or choose another "
                         "--backend",
                         named);
    AUTO_JSON json_t *overrides = overrides_of(setup->args, err);
    if (!overrides)
        return NULL;
    if (!mkdtemp(scratch))
        return FAIL_NULL(err, E_GATEWAY_ERROR, "cannot make a folder in TMPDIR: %m");
    struct agent *agent = NEW(struct agent);
    *agent = (struct agent){setup, setup->supervisor->record, .scratch = fs_resolve(scratch),
                            .log = fs_join(setup->supervisor->folder, "codex.log"),
                            .overrides = TAKE(overrides)};
    setup->supervisor->logs_tool_calls = false;
    if (connect_to(agent, program, err))
        return agent;
    close_agent(agent);
    return NULL;
}

static void await_turn(struct agent *agent, const json_t *turn_id)
{
    double deadline = 0;
    while (!agent->ended_turn && !agent->link.closed && (!deadline || clock_steady() < deadline)) {
        json_decref(receive_reply(agent));
        if (deadline || !agent->setup->must_stop(agent->setup->context))
            continue;
        send_request(agent, "turn/interrupt",
                     json_make("{ss sO?}", "threadId", agent->thread, "turnId", turn_id));
        deadline = clock_steady() + INTERRUPT_SECONDS;
    }
}

static bool take_turn(void *context, const char *prompt, struct error *err)
{
    struct agent *agent = context;
    json_decref(TAKE(agent->ended_turn));
    AUTO_JSON json_t *started =
        request(agent, "turn/start",
                json_make("{ss s[{ss ss}] sO*}", "threadId", agent->thread, "input", "type", "text",
                          "text", prompt, "effort", json_get(agent->setup->args, "effort")),
                err);
    if (!started)
        return false;
    const json_t *id = json_get(json_get(started, "turn"), "id");
    record_set(agent->record,
               json_make("{sO? ss}", "codex_turn_id", id, "codex_turn_status", "inProgress"));
    await_turn(agent, id);
    const char *status = json_get_text_or(agent->ended_turn, "status", "failed");
    if (!agent->ended_turn)
        explain_silence(agent, err);
    else if (str_eq(status, "failed"))
        error_set(err, E_BACKEND_ERROR, "Codex's turn failed: %s",
                  json_get_text_or(json_get(agent->ended_turn, "error"), "message", ""));
    record_set(agent->record, json_make("{ss so}", "codex_turn_status", status,
                                        "codex_failure_reason", json_from_text(err->message)));
    record_event(agent->record, "turn_completed", json_make("{ss}", "status", status));
    return !err->code;
}

const struct backend codex_backend = {"codex_app_server", open_agent, take_turn, close_agent};
