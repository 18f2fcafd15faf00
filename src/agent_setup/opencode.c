/* The team for OpenCode. Its own file tools follow links out of the project, so the agents get
 * none: they reach files through hacoo, which holds them to their folders. */
#include "agent_setup/team.h"
#include "base/fetch.h"
#include "base/fs.h"
#include "base/str.h"

#define SETTINGS_FILE "opencode.json"
/* OpenCode reads this one too. It is ours when the user's has comments, which we would lose. */
#define SECOND_SETTINGS_FILE ".opencode/opencode.json"
#define PROVIDER "vllm"
#define PROBE_SECONDS 3

static const char guard_plugin[] =
    "// OpenCode attaches any file that a delegated prompt names as @path, whatever the agent may\n"
    "// read. A quoted @ is only text.\n"
    "const team = %s\n"
    "export const HacooGuard = async () => ({\n"
    "  \"tool.execute.before\": async ({ tool }, { args }) => {\n"
    "    if (tool === \"task\" && team.includes(args.subagent_type))\n"
    "      args.prompt = args.prompt.replace(/(?<![\\w`])@/g, \"`@`\")\n"
    "  },\n"
    "})\n";

static void render_member(struct buf *out, const struct team *team, const json_t *member)
{
    const char *server = json_get_text(member, "server");
    bool leads = team_member_leads(member);
    buf_puts(out, "---\ndescription: ");
    json_write(out, json_get(member, "description"));
    buf_printf(out,
               "\nmode: %s\npermission:\n  \"*\": deny\n  bash: deny\n"
               "  external_directory: deny\n  skill: allow\n  todowrite: allow\n",
               leads ? "primary" : "subagent");
    if (leads) {
        JSON_EACH(tool, team->lead_tools)
            buf_printf(out, "  %s_%s: allow\n", server, json_string_value(tool));
        buf_puts(out, "  question: allow\n  task:\n    \"*\": deny\n");
        JSON_EACH_PAIR(name, other, team->members)
            if (other != member)
                buf_printf(out, "    \"%s\": allow\n", name);
    } else {
        buf_printf(out, "  %s_hacoo_*: allow\n  %s_bridge_execute: allow\n", server, server);
    }
    buf_printf(out, "---\n%s\n", json_get_text(member, "prompt"));
}

static json_t *describe_server(const json_t *member)
{
    if (json_get(member, "command"))
        return json_make("{ss sO sO}", "type", "local", "command", json_get(member, "command"),
                         "environment", json_get(member, "environment"));
    return json_make("{ss sO sb s{so}}", "type", "remote", "url", json_get(member, "url"), "oauth",
                     false, "headers", "Authorization",
                     json_format("Bearer {env:%s}", json_get_text(member, "token_variable")));
}

static void fill_in(json_t *object, const char *key, json_t *value)
{
    AUTO_JSON json_t *owned = value;
    if (!json_get(object, key))
        json_object_set(object, key, owned);
}

/* VLLM_MODEL, or else the models that the endpoint lists, if it answers. */
static json_t *model_names(const char *base_url)
{
    if (!str_empty(getenv("VLLM_MODEL")))
        return json_make("[o]", json_from_text(getenv("VLLM_MODEL")));
    const char *key = getenv("VLLM_API_KEY");
    AUTO_FREE char *url = xasprintf("%s%smodels", base_url, str_ends(base_url, "/") ? "" : "/");
    AUTO_JSON json_t *headers =
        str_empty(key) ? NULL : json_make("[o]", json_format("Authorization: Bearer %s", key));
    AUTO_ERROR(silent);
    AUTO_FETCH(fetch, .url = url, .headers = headers, .timeout_sec = PROBE_SECONDS);
    AUTO_JSON json_t *listing =
        fetch_run(&fetch, &silent)
            ? json_parse(buf_text(&fetch.response), fetch.response.length, &silent)
            : NULL;
    json_t *names = json_array();
    JSON_EACH(model, json_get(listing, "data"))
        if (json_get_text(model, "id") && !strchr(json_get_text(model, "id"), '{'))
            json_array_append(names, json_get(model, "id"));
    return names;
}

/* Gives the model to use, or NULL. */
static json_t *add_provider(struct team *team, json_t *settings, const char *base_url)
{
    json_t *provider = project_section(project_section(settings, "provider"), PROVIDER);
    fill_in(provider, "npm", json_string("@ai-sdk/openai-compatible"));
    fill_in(provider, "name", json_string("vLLM"));
    json_t *options = project_section(provider, "options"),
           *models = project_section(provider, "models");
    bool may_hold_secret = strpbrk(base_url, "@?");
    json_put_text(options, "baseURL", may_hold_secret ? "{env:VLLM_BASE_URL}" : base_url);
    fill_in(options, "apiKey", json_string("{env:VLLM_API_KEY}"));
    AUTO_JSON json_t *names = model_names(base_url);
    JSON_EACH(name, names)
        fill_in(models, json_string_value(name),
                json_make("{sO sb}", "name", name, "tool_call", true));
    if (json_array_size(names))
        return json_format(PROVIDER "/%s", json_string_value(json_array_get(names, 0)));
    json_array_append_new(
        team->project.notes,
        json_string("VLLM_BASE_URL named no model; set VLLM_MODEL and sync again"));
    return NULL;
}

/* The user's other agents would otherwise be shown every tool once for each member. */
static void hide_servers(json_t *settings)
{
    json_t *given = json_get(settings, "permission");
    if (json_is_string(given))
        json_put(settings, "permission", json_make("{sO}", "*", given));
    fill_in(project_section(settings, "permission"), SERVER_PREFIX "-*", json_string("deny"));
}

static bool write_settings(struct team *team, struct error *err)
{
    struct project *project = &team->project;
    AUTO_FREE char *commented = fs_join(project->folder, SETTINGS_FILE "c");
    const char *path = SETTINGS_FILE, *base_url = getenv("VLLM_BASE_URL");
    AUTO_JSON json_t *settings = project_read_json(project, path, err);
    bool sees_all_choices = settings && !fs_exists(commented);
    if (!settings) {
        json_array_append_new(project->notes,
                              json_format("%s; so it was left alone", err->message));
        if (!(settings = project_read_json(project, path = SECOND_SETTINGS_FILE, err)))
            return false;
    }
    fill_in(settings, "$schema", json_string("https://opencode.ai/config.json"));
    json_t *servers = project_section(settings, "mcp");
    team_merge_servers(team, servers, describe_server);
    JSON_EACH_PAIR(name, member, team->members)
        fill_in(json_get(servers, json_get_text(member, "server")), "timeout",
                json_integer(CALL_TIMEOUT_SECONDS * 1000LL));
    hide_servers(settings);
    AUTO_JSON json_t *model = str_empty(base_url) ? NULL : add_provider(team, settings, base_url);
    if (sees_all_choices) {
        fill_in(settings, "default_agent", json_string(ORCHESTRATOR));
        fill_in(settings, "model", TAKE(model));
    }
    return project_write_json(project, path, settings, err);
}

static bool write_guard(struct team *team, struct error *err)
{
    AUTO_JSON json_t *names = json_array();
    JSON_EACH_PAIR(name, member, team->members)
        json_array_append_new(names, json_string(name));
    AUTO_FREE char *list = json_text(names), *text = xasprintf(guard_plugin, list);
    return project_write(&team->project, ".opencode/plugins/hacoo.js", text, err);
}

bool agents_write_opencode(struct team *team, struct error *err)
{
    json_array_append_new(team->project.notes,
                          json_string("start it with: opencode --agent " ORCHESTRATOR));
    return write_settings(team, err) && write_guard(team, err) &&
           team_write_members(team, ".opencode/agents", ".md", render_member, err) &&
           team_write_skills(team, ".opencode/skills", err);
}
