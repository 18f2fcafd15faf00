/* The team for Claude Code. An agent there has only the tools that its file lists. The
 * skills that its prompt names are loaded for it, since the Skill tool also offers others, which
 * run commands. */
#include "agent_setup/team.h"
#include "base/str.h"

#define SERVERS_FILE ".mcp.json"

static void render_member(struct buf *out, const struct team *team, const json_t *member)
{
    const char *server = json_get_text(member, "server");
    buf_printf(out, "---\nname: \"%s\"\ndescription: ", json_get_text(member, "name"));
    json_write(out, json_get(member, "description"));
    AUTO_JSON json_t *named = json_array();
    JSON_EACH_PAIR(name, text, team->skills)
        if (strstr(json_get_text(member, "prompt"), name))
            json_array_append_new(named, json_string(name));
    AUTO_FREE char *skills = json_join(named, ", ");
    buf_printf(out, "\nskills: [%s]\ntools: ", skills);
    if (team_member_leads(member)) {
        AUTO_JSON json_t *others = json_copy(team->members);
        json_object_del(others, ORCHESTRATOR);
        AUTO_FREE char *names = json_join(others, ", ");
        JSON_EACH(tool, team->lead_tools)
            buf_printf(out, "%smcp__%s__%s", tool_index ? ", " : "", server,
                       json_string_value(tool));
        if (*names)
            buf_printf(out, ", Agent(%s)", names);
    } else {
        buf_printf(out, "mcp__%s__*", server);
    }
    buf_printf(out, "\n---\n%s\n", json_get_text(member, "prompt"));
}

static json_t *describe_server(const json_t *member)
{
    json_t *command = json_get(member, "command");
    if (!command)
        return json_make("{ss sO s{so}}", "type", "http", "url", json_get(member, "url"), "headers",
                         "Authorization",
                         json_format("Bearer ${%s}", json_get_text(member, "token_variable")));
    json_t *args = json_copy(command);
    json_array_remove(args, 0);
    return json_make("{ss sO so sO}", "type", "stdio", "command", json_array_get(command, 0),
                     "args", args, "env", json_get(member, "environment"));
}

bool agents_write_claude(struct team *team, struct error *err)
{
    AUTO_JSON json_t *settings = project_read_json(&team->project, SERVERS_FILE, err);
    if (!settings)
        return FAIL(err, err->code, "%s; mend it and sync again", err->message);
    team_merge_servers(team, project_section(settings, "mcpServers"), describe_server);
    json_array_append_new(team->project.notes,
                          json_string("start it with: claude --agent " ORCHESTRATOR));
    return project_write_json(&team->project, SERVERS_FILE, settings, err) &&
           team_write_members(team, ".claude/agents", ".md", render_member, err) &&
           team_write_skills(team, ".claude/skills", err);
}
