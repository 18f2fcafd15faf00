#include "agent_setup/team.h"
#include "base/str.h"
#include "cli/output.h"
#include "cli/remote.h"

static const struct {
    const char *name;
    bool (*write)(struct team *team, struct error *err);
} clients[] = {{"opencode", agents_write_opencode},
               {"claude", agents_write_claude},
               {"codex", agents_write_codex}};

/* NULL unless it is a web address that holds no secret. The caller frees it. */
static char *mcp_url(const char *given)
{
    int length = (int)strlen(given);
    while (length && given[length - 1] == '/')
        length--;
    AUTO_FREE char *base = xstrndup(given, (size_t)length);
    if ((!str_starts(base, "https://") && !str_starts(base, "http://")) || strpbrk(base, "@?#{} "))
        return NULL;
    return xasprintf("%s%s", base, str_ends(base, "/mcp") ? "" : "/mcp");
}

static void print_changes(const struct project *project)
{
    AUTO_BUF(text);
    size_t unchanged = 0;
    JSON_EACH(file, project->files) {
        if (str_eq(json_get_text(file, "action"), "unchanged"))
            unchanged++;
        else
            buf_printf(&text, "%-8s %s\n", json_get_text(file, "action"),
                       json_get_text(file, "path"));
    }
    if (unchanged)
        buf_printf(&text, "%zu files were up to date\n", unchanged);
    JSON_EACH(note, project->notes)
        buf_printf(&text, "%s\n", json_string_value(note));
    output_text(stdout, buf_text(&text));
}

static enum exit_status agents_sync(const struct invocation *invocation, const char *folder)
{
    const char *wanted = json_get_text_or(invocation->options, "client", clients[0].name);
    const char *remote = json_get_text(invocation->options, "remote");
    size_t chosen = 0;
    while (chosen < COUNT(clients) && !str_eq(clients[chosen].name, wanted))
        chosen++;
    if (chosen == COUNT(clients))
        return command_misuse(invocation, "--client is opencode, claude or codex");
    AUTO_FREE char *url = remote ? mcp_url(remote) : NULL;
    if (remote && !url)
        return command_misuse(invocation, "--remote takes the server's web address, such as "
                                          "https://host:3912, with no token or password in it");

    AUTO_JSON json_t *result = json_make("{s[] s[]}", "files", "notes");
    AUTO_JSON json_t *members = json_object(), *skills = json_object();
    AUTO_JSON json_t *lead_tools =
        json_make("[ssssssssss]", "hacoo_close_timing", "hacoo_sign_off", "hacoo_flow_sweep",
                  "hacoo_read_report", "hacoo_list_agents", "hacoo_list_tools", "hacoo_flow_start",
                  "hacoo_flow_status", "hacoo_flow_trace", "hacoo_task_status");
    AUTO_JSON json_t *place = remote_absolute(folder);
    struct team team = {
        {json_string_value(place), json_get(result, "files"), json_get(result, "notes")},
        members,
        skills,
        lead_tools};
    AUTO_ERROR(err);
    if (!team_assemble(&team, url, &err) || !clients[chosen].write(&team, &err))
        return command_fail(&err);
    if (json_get(invocation->options, "json"))
        output_json(result);
    else
        print_changes(&team.project);
    return EXIT_DONE;
}

static void print_agents(const json_t *agents)
{
    AUTO_JSON json_t *rows = json_deep_copy(agents);
    JSON_EACH(row, rows) {
        AUTO_FREE char *tools = json_join(json_get(row, "tools"), " ");
        json_put_text(row, "tools", tools);
    }
    output_table(rows, COLUMNS("name", "stage", "enabled", "tools"));
}

static void print_state(const json_t *agent)
{
    printf("%s is %s for you, and %s for users who have not chosen (an admin's --default)\n",
           json_get_text(agent, "name"), json_get_flag(agent, "enabled") ? "enabled" : "disabled",
           json_get_flag(agent, "enabled_by_default") ? "enabled" : "disabled");
}

static void print_tools(const json_t *agent)
{
    AUTO_JSON json_t *agents = json_make("[O]", agent);
    print_agents(agents);
}

static enum exit_status agents(const struct invocation *invocation)
{
    char *const *operands = invocation->operands;
    const char *action = operands[0] ? operands[0] : "list";
    int count = operands[0] ? invocation->operand_count - 1 : 0;
    if (str_eq(action, "list") && count == 0)
        return remote_show(invocation, "api_list_agents", NULL, print_agents);
    if (str_eq(action, "sync") && count <= 1)
        return agents_sync(invocation, count ? operands[1] : ".");
    if (str_eq(action, "reset") && count == 0)
        return remote_show(invocation, "api_agents_reset", NULL, print_agents);
    if ((str_eq(action, "enable") || str_eq(action, "disable")) && count == 1)
        return remote_show(invocation,
                           str_eq(action, "enable") ? "api_agent_enable" : "api_agent_disable",
                           json_make("{so sO*}", "agent", json_from_text(operands[1]), "default",
                                     json_get(invocation->options, "default")),
                           print_state);
    if ((str_eq(action, "allow") || str_eq(action, "disallow")) && count == 2)
        return remote_show(invocation, "api_agent_allow",
                           json_make("{so so sb}", "agent", json_from_text(operands[1]), "tool",
                                     json_from_text(operands[2]), "allowed",
                                     str_eq(action, "allow")),
                           print_tools);
    return command_misuse(invocation, "expected %s", invocation->command->operands);
}

static struct command entry = {
    .name = "agents",
    .operands = "list | enable|disable NAME | reset | allow|disallow NAME TOOL | sync [FOLDER]",
    .summary = "Choose the design team's agents, and set an agent client up for them",
    .details = "enable and disable hold for your own work, at once; reset returns to the default.\n"
               "allow gives an agent a site's own adapter or registered program (admin).\n"
               "sync writes the enabled agents and the skills into a project, and keeps your own\n"
               "settings. For OpenCode, VLLM_BASE_URL and VLLM_MODEL add a provider.",
    .options = OPTIONS(
        {"default", NULL, "enable or disable for all users (admin)"},
        {"client", "NAME", "sync for opencode (default), claude or codex"},
        {"remote", "URL", "sync for a machine without hacoo, which reaches the server there"},
        OPTION_JSON),
    .max_operands = 3,
    .run = agents,
};
REGISTER_COMMAND(entry)
