#include "ask/prompt.h"

#include "base/str.h"

static const char batch_note[] =
    "Nobody can answer questions during this run. Do the whole task with the tools, and then "
    "answer briefly with what they reported. Calls wait until they end. Relative paths start in "
    "the user's folder.";

static char *agent_prompt(struct client *client, const char *name, struct error *err)
{
    AUTO_JSON json_t *agents =
        client_call(client, "api_list_agents", NULL, json_make("{sb}", "prompts", true), err);
    AUTO_JSON json_t *names = json_array();
    JSON_EACH(agent, agents) {
        json_array_append(names, json_get(agent, "name"));
        if (!str_eq(json_get_text(agent, "name"), name))
            continue;
        if (json_get_flag(agent, "enabled"))
            return xasprintf("%s\n", json_get_text_or(agent, "prompt", ""));
        return FAIL_NULL(err, E_AGENT_DISABLED, "%s is disabled; run 'hacoo agents enable %s'",
                         name, name);
    }
    AUTO_FREE char *known = json_join(names, ", ");
    return agents ? FAIL_NULL(err, E_NOT_FOUND, "there is no agent '%s'; there are %s", name, known)
                  : NULL;
}

char *ask_prompt(struct ask_tools *tools, const char *agent, struct error *err)
{
    /* MCP's introduction needs no token, and a bad one should show before the model is paid. */
    AUTO_JSON json_t *caller = client_call(tools->client, "api_whoami", NULL, NULL, err);
    AUTO_FREE char *own = !caller ? NULL
                          : agent ? agent_prompt(tools->client, agent, err)
                                  : xstrdup("");
    AUTO_JSON json_t *introduction =
        own ? ask_tools_request(tools, "initialize",
                                json_make("{ss}", "protocolVersion", "2025-06-18"), err)
            : NULL;
    return introduction ? xasprintf("%s%s\n\n%s", own,
                                    json_get_text_or(introduction, "instructions", ""), batch_note)
                        : NULL;
}
