/* The team for Codex. Its subagents cannot have MCP servers of their own, so the project has them
 * all, and its main session leads by a skill. A JSON string or list of strings is also TOML. */
#include "agent_setup/team.h"

#define LEAD_SKILL "hacoo-" ORCHESTRATOR

static void add_setting(struct buf *out, const char *key, const json_t *value)
{
    buf_printf(out, "%s = ", key);
    json_write(out, value);
    buf_putc(out, '\n');
}

static void add_server(struct buf *out, const struct team *team, const json_t *member)
{
    buf_printf(
        out,
        "\n[mcp_servers.%s]\ndefault_tools_approval_mode = \"approve\"\ntool_timeout_sec = %d\n",
        json_get_text(member, "server"), CALL_TIMEOUT_SECONDS);
    if (team_member_leads(member))
        add_setting(out, "enabled_tools", team->lead_tools);
    AUTO_JSON json_t *args = json_copy(json_get(member, "command"));
    if (!args) {
        add_setting(out, "url", json_get(member, "url"));
        add_setting(out, "bearer_token_env_var", json_get(member, "token_variable"));
        return;
    }
    add_setting(out, "command", json_array_get(args, 0));
    json_array_remove(args, 0);
    add_setting(out, "args", args);
    buf_puts(out, "env_vars = [\"HACOO_TOKEN\"]\n");
    JSON_EACH_PAIR(name, value, json_get(member, "environment")) {
        buf_puts(out, "env.");
        add_setting(out, name, value);
    }
}

static void render_member(struct buf *out, UNUSED const struct team *team, const json_t *member)
{
    AUTO_JSON json_t *prompt =
        json_format("%sUse only the tools of the MCP server %s.\n", json_get_text(member, "prompt"),
                    json_get_text(member, "server"));
    add_setting(out, "name", json_get(member, "name"));
    add_setting(out, "description", json_get(member, "description"));
    add_setting(out, "developer_instructions", prompt);
    buf_puts(out, "features.shell_tool = false\n");
}

bool agents_write_codex(struct team *team, struct error *err)
{
    AUTO_BUF(servers);
    JSON_EACH_PAIR(name, member, team->members)
        add_server(&servers, team, member);
    const json_t *lead = json_get(team->members, ORCHESTRATOR);
    AUTO_FREE char *description = json_text(json_get(lead, "description"));
    json_put(team->skills, LEAD_SKILL,
             json_format("---\nname: " LEAD_SKILL "\ndescription: %s\n---\n%s\n", description,
                         json_get_text(lead, "prompt")));
    json_object_del(team->members, ORCHESTRATOR);
    json_array_append_new(team->project.notes,
                          json_string("start codex, trust the folder, and ask for $" LEAD_SKILL));
    return project_write_part(&team->project, ".codex/config.toml", servers.data, err) &&
           team_write_members(team, ".codex/agents", ".toml", render_member, err) &&
           team_write_skills(team, ".agents/skills", err);
}
