/* Checks by doing: it starts each tool for real, in its sandbox, through the server. */
#include "base/fetch.h"
#include "base/str.h"
#include "cli/doctor_adapter.h"
#include "cli/doctor_transcript.h"
#include "cli/output.h"
#include "cli/remote.h"

#define MODEL_SECONDS 10

void doctor_note(json_t *checks, const char *name, const char *status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *detail = xvasprintf(format, arguments);
    va_end(arguments);
    json_array_append_new(checks, json_make("{ss ss so}", "check", name, "status", status, "detail",
                                            json_from_text(detail)));
}

static bool check_server(struct client *client, json_t *checks)
{
    AUTO_ERROR(err);
    AUTO_JSON json_t *pong = client_call(client, "api_ping", NULL, NULL, &err);
    if (!pong && err.code != E_UNAUTHORIZED) {
        doctor_note(checks, "server", "failed", "%s", err.message);
        return false;
    }
    doctor_note(checks, "server", "ok", "version %s",
                json_get_text_or(pong, "version", "not shown"));
    AUTO_JSON json_t *me = pong ? client_call(client, "api_whoami", NULL, NULL, &err) : NULL;
    if (me)
        doctor_note(checks, "token", "ok", "%s, role %s", json_get_text(me, "user"),
                    json_get_text(me, "role"));
    else
        doctor_note(checks, "token", "failed", "%s", err.message);
    return me != NULL;
}

/* "version X: ", for a tool whose version is checked. */
static char *version_of(struct client *client, const json_t *tool)
{
    AUTO_JSON json_t *version =
        json_get_flag(tool, "known_answers")
            ? client_call(client, "api_bridge_version", NULL,
                          json_make("{sO}", "tool", json_get(tool, "name")), NULL)
            : NULL;
    return version ? xasprintf("version %s: ", json_get_text(version, "raw")) : xstrdup("");
}

static void leave_transcript(const struct buf *transcript, const char *tool, json_t *checks)
{
    AUTO_ERROR(err);
    AUTO_FREE char *path = doctor_transcript_write(transcript, tool, checks, &err);
    if (path)
        doctor_note(checks, "transcript", "ok",
                    "%s has all that the tool printed; read it before you pass it on", path);
    else
        doctor_note(checks, "transcript", "warning", "%s", err.message);
}

/* Leaves in `sandbox` why the sandbox refused, and in `*started` whether it ever worked. */
static void check_tool(struct client *client, const json_t *tool, bool was_named, json_t *checks,
                       struct error *sandbox, bool *started)
{
    const char *name = json_get_text(tool, "name");
    bool is_basic = str_eq(name, "yosys") || str_eq(name, "opensta") || str_eq(name, "tclsh");
    if (!json_get_flag(tool, "installed")) {
        doctor_note(checks, name,
                    was_named || is_basic || json_get_flag(tool, "configured") ? "failed"
                                                                               : "absent",
                    "%s", json_get_text(tool, "problem"));
        return;
    }
    bool is_untried = str_eq(json_get_text(tool, "tested"), "stand-in");
    if (!was_named && is_untried) {
        doctor_note(checks, name, "skipped",
                    "found; 'hacoo doctor --tool %s' starts it, which may take a licence", name);
        return;
    }
    AUTO_ERROR(err);
    AUTO_BUF(transcript);
    AUTO_JSON json_t *instance = doctor_transcript_call(
        client, &transcript, "api_spawn_instance", NULL, json_make("{ss}", "tool", name), &err);
    if (err.code == E_SANDBOX_UNAVAILABLE) {
        error_set(sandbox, err.code, "%s", err.message);
        doctor_note(checks, name, "skipped", "found, but it cannot start without the sandbox");
    } else if (!instance) {
        *started = *started || err.code == E_VERSION_UNSUPPORTED;
        AUTO_FREE char *version = version_of(client, tool);
        doctor_note(checks, name, err.code == E_UNAUTHORIZED ? "skipped" : "failed", "%s%s",
                    version, err.message);
    } else {
        *started = true;
        AUTO_FREE char *version = version_of(client, tool);
        doctor_note(checks, name, "ok", "%s%s", version,
                    json_get_flag(tool, "known_answers") ? "gives the known answers"
                                                         : "starts and answers");
        doctor_check_adapter(client, name, json_get_text(instance, "instance_id"), checks,
                             &transcript);
    }
    if (is_untried)
        leave_transcript(&transcript, name, checks);
}

static void check_tools(struct client *client, const char *only, json_t *checks)
{
    AUTO_ERROR(err);
    AUTO_ERROR(sandbox);
    AUTO_JSON json_t *site = client_call(client, "api_describe_tools", NULL, NULL, &err);
    AUTO_JSON json_t *tools = json_array();
    bool started = false;
    JSON_EACH(tool, json_get(site, "tools"))
        if (!only || str_eq(only, json_get_text(tool, "name")))
            check_tool(client, tool, only != NULL, tools, &sandbox, &started);
    if (!json_array_size(tools))
        doctor_note(tools, only ? only : "tools", "failed", "%s",
                    site ? "there is no such tool; 'hacoo doctor' lists them" : err.message);

    if (sandbox.code)
        doctor_note(checks, "sandbox", "failed", "%s", sandbox.message);
    else if (str_eq(json_get_text(site, "isolation"), "none"))
        doctor_note(checks, "sandbox", "warning",
                    "isolation is set to none: tools can reach all that their account can");
    else
        doctor_note(checks, "sandbox", started ? "ok" : "skipped",
                    started ? "tools start in it" : "no tool was started");
    json_array_extend(checks, tools);
    JSON_EACH(fault, json_get(site, "faults"))
        doctor_note(checks, "adapters", "failed", "%s", json_string_value(fault));
}

static void check_model(json_t *checks)
{
    const char *base = getenv("VLLM_BASE_URL"), *key = getenv("VLLM_API_KEY");
    if (str_empty(base))
        return;
    AUTO_ERROR(err);
    AUTO_FREE char *url = xasprintf("%s%smodels", base, str_ends(base, "/") ? "" : "/");
    AUTO_JSON json_t *headers =
        str_empty(key) ? NULL : json_make("[o]", json_format("Authorization: Bearer %s", key));
    AUTO_FETCH(models, url, headers, .timeout_sec = MODEL_SECONDS);
    AUTO_JSON json_t *list = fetch_run(&models, &err)
                                 ? json_parse(models.response.data, models.response.length, NULL)
                                 : NULL;
    if (err.code)
        doctor_note(checks, "model", "failed",
                    "%s; start the model's server, or mend VLLM_BASE_URL", err.message);
    else if (models.status != 200 || !json_is_array(json_get(list, "data")))
        doctor_note(checks, "model", "failed", "%s answered %ld with no list of models; %s", url,
                    models.status,
                    models.status == 401 || models.status == 403
                        ? "set VLLM_API_KEY"
                        : "VLLM_BASE_URL usually ends in /v1");
    else
        doctor_note(checks, "model", "ok", "%s lists %zu", url,
                    json_array_size(json_get(list, "data")));
}

enum exit_status doctor_conclude(const struct invocation *invocation, json_t *checks)
{
    bool ok = true;
    JSON_EACH(check, checks)
        ok = ok && !str_eq(json_get_text(check, "status"), "failed");
    AUTO_JSON json_t *summary = json_make("{sb sO}", "ok", ok, "checks", checks);
    if (json_get_flag(invocation->options, "json"))
        output_json(summary);
    else
        output_table(checks, COLUMNS("check", "status", "detail"));
    return ok ? EXIT_DONE : EXIT_FAILED;
}

static enum exit_status doctor(const struct invocation *invocation)
{
    AUTO_CLIENT struct client *client = client_new("doctor");
    AUTO_JSON json_t *checks = json_array();
    if (check_server(client, checks))
        check_tools(client, json_get_text(invocation->options, "tool"), checks);
    check_model(checks);
    return doctor_conclude(invocation, checks);
}

static struct command entry = {
    .name = "doctor",
    .summary = "Check the server, token, sandbox, tools and model endpoint",
    .options =
        OPTIONS({"tool", "TOOL", "check this tool alone; for a commercial one, write a transcript"},
                OPTION_JSON),
    .run = doctor,
};
REGISTER_COMMAND(entry)
