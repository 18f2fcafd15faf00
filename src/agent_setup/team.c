#include "agent_setup/team.h"

#include "base/config.h"
#include "base/fs.h"
#include "base/str.h"
#include "client/client.h"

#define MAX_PROMPT_BYTES (256 << 10)

bool team_member_leads(const json_t *member)
{
    return str_eq(json_get_text(member, "name"), ORCHESTRATOR);
}

bool team_write_skills(struct team *team, const char *folder, struct error *err)
{
    JSON_EACH_PAIR(name, text, team->skills) {
        AUTO_FREE char *path = xasprintf("%s/%s/SKILL.md", folder, name);
        if (!project_write(&team->project, path, json_string_value(text), err))
            return false;
    }
    project_prune(&team->project, folder, "/SKILL.md", team->skills);
    return true;
}

bool team_write_members(struct team *team, const char *folder, const char *ending,
                        void (*render)(struct buf *out, const struct team *team,
                                       const json_t *member),
                        struct error *err)
{
    JSON_EACH_PAIR(name, member, team->members) {
        AUTO_FREE char *path = xasprintf("%s/%s%s", folder, name, ending);
        AUTO_BUF(text);
        render(&text, team, member);
        if (!project_write(&team->project, path, text.data, err))
            return false;
    }
    project_prune(&team->project, folder, ending, team->members);
    return true;
}

/* An entry under one of our names that starts `hacoo mcp --agent`, or sends that agent's token. */
static bool is_agents_server(const char *key, const json_t *entry)
{
    if (!str_starts(key, SERVER_PREFIX "-"))
        return false;
    const char *agent = key + strlen(SERVER_PREFIX "-");
    AUTO_FREE char *text = json_text(entry), *option = xasprintf("\"--agent\",\"%s\"", agent);
    AUTO_FREE char *variable = config_variable("token_", agent);
    return strstr(text, option) || strstr(text, variable);
}

void team_merge_servers(const struct team *team, json_t *servers,
                        json_t *(*describe)(const json_t *member))
{
    static const char *const transport[] = {"command", "args",    "env",  "environment",
                                            "url",     "headers", "oauth"};
    AUTO_JSON json_t *before = json_copy(servers);
    JSON_EACH_PAIR(key, entry, before)
        if (is_agents_server(key, entry) &&
            !json_get(team->members, key + strlen(SERVER_PREFIX "-")))
            json_object_del(servers, key);
    JSON_EACH_PAIR(name, member, team->members) {
        AUTO_JSON json_t *ours = describe(member);
        json_t *entry = project_section(servers, json_get_text(member, "server"));
        for (size_t i = 0; i < COUNT(transport); i++)
            if (!json_get(ours, transport[i]))
                json_object_del(entry, transport[i]);
        json_object_update_recursive(entry, ours);
    }
}

/* Its bare name where PATH finds this very program, so that the files suit other machines too. */
static json_t *own_program(void)
{
    AUTO_FREE char *self = fs_resolve("/proc/self/exe"), *found = fs_find_program("hacoo");
    AUTO_FREE char *real = found ? fs_resolve(found) : NULL;
    return json_from_text(str_eq(self, real) ? "hacoo" : self);
}

static json_t *way_to_this_server(void)
{
    static const char *const remote[] = {"HACOO_SERVER", "HACOO_SERVER_PIN", "HACOO_SERVER_CA"};
    json_t *environment = json_object();
    if (!str_empty(getenv("HACOO_SERVER"))) {
        for (size_t i = 0; i < COUNT(remote); i++)
            if (!str_empty(getenv(remote[i])))
                json_put_text(environment, remote[i], getenv(remote[i]));
    } else if (!str_empty(getenv("HACOO_HOME"))) {
        json_put_text(environment, "HACOO_HOME", config_home());
    }
    return environment;
}

static void add_member(struct team *team, json_t *member, const char *url)
{
    const char *name = json_get_text(member, "name");
    bool leads = team_member_leads(member);
    json_object_set(team->members, name, member);
    json_put(member, "server", json_format(SERVER_PREFIX "-%s", name));
    if (!url) {
        json_put(member, "command",
                 leads ? json_make("[os]", own_program(), "mcp")
                       : json_make("[osss]", own_program(), "mcp", "--agent", name));
        json_put(member, "environment", way_to_this_server());
        return;
    }
    AUTO_FREE char *variable = config_variable("token_", name);
    json_put_text(member, "url", url);
    json_put_text(member, "token_variable", variable);
    json_array_append_new(team->project.notes,
                          json_format("there, set %s to the output of: hacoo token create %s%s",
                                      variable, leads ? "--for-agent" : "--agent ",
                                      leads ? "" : name));
}

static json_t *orchestrator(const json_t *agents, struct error *err)
{
    AUTO_FREE char *path = fs_installed("agents/_" ORCHESTRATOR ".md");
    AUTO_BUF(prompt);
    if (!fs_read(path, MAX_PROMPT_BYTES, &prompt, err))
        return NULL;
    JSON_EACH(agent, agents)
        if (json_get_flag(agent, "enabled"))
            buf_printf(&prompt, "- `%s`: %s\n", json_get_text(agent, "name"),
                       json_get_text(agent, "description"));
    return json_make("{ss ss so}", "name", ORCHESTRATOR, "description",
                     "Leads hacoo's chip-design team: plans, delegates and checks the verdicts",
                     "prompt", json_from_text(prompt.data));
}

bool team_assemble(struct team *team, const char *url, struct error *err)
{
    AUTO_CLIENT struct client *client = client_new("cli");
    AUTO_JSON json_t *agents =
        client_call(client, "api_list_agents", NULL, json_make("{sb}", "prompts", true), err);
    AUTO_JSON json_t *skills =
        agents ? client_call(client, "api_list_skills", NULL, json_make("{sb}", "texts", true), err)
               : NULL;
    AUTO_JSON json_t *lead = skills ? orchestrator(agents, err) : NULL;
    if (!lead)
        return false;
    add_member(team, lead, url);
    JSON_EACH(agent, agents)
        if (json_get_flag(agent, "enabled") && str_is_name(json_get_text_or(agent, "name", "")))
            add_member(team, agent, url);
    JSON_EACH(skill, skills)
        if (str_is_name(json_get_text_or(skill, "name", "")))
            json_object_set(team->skills, json_get_text(skill, "name"), json_get(skill, "text"));
    return true;
}
