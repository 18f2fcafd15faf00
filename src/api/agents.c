/* The team: who is on it, who is enabled, and with which tools. */
#include "gateway/method.h"
#include "runtime/program.h"
#include "server/news.h"
#include "team/policy.h"
#include "team/roster.h"

#define AGENT "agent: {type: string, required: true}\n"
#define SCOPE "default: {type: boolean, description: 'For an admin: set the default of all users'}"

static json_t *describe(const struct task *task, const char *name)
{
    const json_t *agent = roster_find(name, NULL);
    json_t *record = json_object();
    json_copy_members(record, agent, "name", "title", "stage", "description", "focus", NULL);
    json_put(record, "tools", policy_tools(name));
    json_put(record, "enabled", json_boolean(policy_is_enabled(task->owner, name)));
    json_put(record, "enabled_by_default", json_boolean(policy_is_enabled(NULL, name)));
    if (json_get_flag(task->arguments, "prompts"))
        json_copy_members(record, agent, "prompt", NULL);
    return record;
}

static json_t *list_agents(struct task *task, struct error *err)
{
    json_t *records = policy_is_sound(err) ? json_array() : NULL;
    JSON_EACH_PAIR(name, agent, records ? roster_agents() : NULL)
        json_array_append_new(records, describe(task, name));
    return records;
}

static json_t *set_enabled(struct task *task, bool enabled, struct error *err)
{
    const char *name = json_get_text(task->arguments, "agent");
    bool for_all = json_get_flag(task->arguments, "default");
    if (!policy_check_person(task->caller, "choose the agents", err) || !roster_find(name, err))
        return NULL;
    if (for_all && !caller_can(task->caller, CAN_ADMIN))
        return FAIL_NULL(err, E_UNAUTHORIZED,
                         "only an admin sets the default; leave it out to choose for yourself");
    if (!policy_set_enabled(for_all ? NULL : task->owner, name, enabled, err))
        return NULL;
    if (for_all)
        news_tell(NULL, "api_agent_enable");
    return describe(task, name);
}

static json_t *enable(struct task *task, struct error *err)
{
    return set_enabled(task, true, err);
}

static json_t *disable(struct task *task, struct error *err)
{
    return set_enabled(task, false, err);
}

static json_t *reset(struct task *task, struct error *err)
{
    if (!policy_check_person(task->caller, "choose the agents", err))
        return NULL;
    policy_reset(task->owner);
    return list_agents(task, err);
}

static json_t *allow(struct task *task, struct error *err)
{
    const char *name = json_get_text(task->arguments, "agent");
    const char *tool = json_get_text(task->arguments, "tool");
    bool allowed = json_get_flag(task->arguments, "allowed");
    AUTO_JSON json_t *program = allowed ? program_find(tool, err) : json_null();
    bool ok = program && roster_find(name, err) && policy_set_allowed(name, tool, allowed, err);
    return ok ? describe(task, name) : NULL;
}

static json_t *list_skills(struct task *task, UNUSED struct error *err)
{
    json_t *records = json_array();
    JSON_EACH_PAIR(name, skill, roster_skills()) {
        json_t *record = json_copy(skill);
        if (!json_get_flag(task->arguments, "texts"))
            json_object_del(record, "text");
        json_array_append_new(records, record);
    }
    return records;
}

static struct method methods[] = {
    {
        .name = "api_list_agents",
        .summary = "The agents, their tools, and which are enabled",
        .capability = CAN_READ,
        .params = "prompts: {type: boolean}",
        .returns = "A list of `name, title, stage, description, focus, tools, enabled` (for you), "
                   "`enabled_by_default`, and if asked for `prompt`; by stage and name.",
        .run = list_agents,
        .mcp = {"hacoo_list_agents", .lists = ""},
    },
    {
        .name = "api_agent_enable",
        .summary = "Enable an agent for yourself, at once. Not for agents",
        .capability = CAN_WRITE,
        .is_for_people = true,
        .params = AGENT SCOPE,
        .returns = "The agent.",
        .run = enable,
    },
    {
        .name = "api_agent_disable",
        .summary = "Disable an agent for yourself, at once. Not for agents",
        .details = "It can still read, release its instances, cancel its tasks and close its "
                   "decisions.",
        .capability = CAN_WRITE,
        .is_for_people = true,
        .params = AGENT SCOPE,
        .returns = "The agent.",
        .run = disable,
    },
    {
        .name = "api_agents_reset",
        .summary = "Drop your own choice of agents, and follow the default. Not for agents",
        .capability = CAN_WRITE,
        .is_for_people = true,
        .returns = "The agents.",
        .run = reset,
    },
    {
        .name = "api_agent_allow",
        .summary = "Let an agent use one more adapter or registered program, or take that back",
        .capability = CAN_ADMIN,
        .params = AGENT "tool: {type: string, required: true}\n"
                        "allowed: {type: boolean, default: true}",
        .returns = "The agent.",
        .run = allow,
        .tool_is_label = true,
    },
    {
        .name = "api_list_skills",
        .summary = "The working procedures that agents follow",
        .capability = CAN_READ,
        .params = "texts: {type: boolean}",
        .returns = "A list of `name, description`, and if asked for `text`.",
        .run = list_skills,
    },
};
REGISTER_METHODS(methods)
