#include "team/policy.h"

#include "base/config.h"
#include "base/fs.h"
#include "base/schema.h"
#include "base/str.h"
#include "base/yaml.h"
#include "store/db.h"
#include "team/roster.h"

SETTINGS("agents_file: {type: string, default: hacoo.agents.json}")

#define NAMES "{type: array, items: {type: string}}"

static const char site_schema[] = "type: object\n"
                                  "additionalProperties: true\n"
                                  "properties:\n"
                                  "  enabled: " NAMES "\n"
                                  "  allow: {type: object, additionalProperties: " NAMES "}";

static struct {
    char *path, *stamp;
    json_t *content; /* NULL while the file is faulty */
    struct error fault;
} site;

static bool check_names(const struct yaml *yaml, struct error *err)
{
    JSON_EACH(name, json_get(yaml->root, "enabled"))
        if (!roster_find(json_string_value(name), err))
            return yaml_locate(yaml, "enabled", err);
    return true;
}

/* The site's file, read again when it has changed. */
static json_t *site_now(void)
{
    if (!site.path)
        site.path = config_path("agents_file");
    AUTO_FREE char *stamp = fs_stamp(site.path);
    if (str_eq(stamp, site.stamp))
        return site.content;
    str_set(&site.stamp, stamp);
    json_decref(TAKE(site.content));
    AUTO_YAML(yaml);
    if (!fs_exists(site.path))
        site.content = json_object();
    else if (yaml_read_file(&yaml, site.path, &site.fault) &&
             schema_check_file(&yaml, site_schema, &site.fault) && check_names(&yaml, &site.fault))
        site.content = json_incref(yaml.root);
    return site.content;
}

bool policy_is_sound(struct error *err)
{
    return site_now() || FAIL(err, E_AGENT_DISABLED, "no agent works until an admin mends this: %s",
                              site.fault.message);
}

/* These two look at the site's file as it was last read. */
static bool is_enabled(const char *user, const char *agent)
{
    AUTO_JSON json_t *choice = db_row(
        "SELECT enabled FROM agent_choices WHERE user = ? AND agent = ?", "s?s", user, agent);
    const json_t *enabled = json_get(site.content, "enabled");
    return site.content && (choice ? json_get_integer(choice, "enabled", 0)
                                   : !enabled || json_has_text(enabled, agent));
}

static bool has_tool(const char *agent, const char *tool)
{
    return json_has_text(json_get(json_get(roster_agents(), agent), "tools"), tool) ||
           json_has_text(json_get(json_get(site.content, "allow"), agent), tool);
}

bool policy_is_enabled(const char *user, const char *agent)
{
    return site_now() && is_enabled(user, agent);
}

json_t *policy_tools(const char *agent)
{
    json_t *tools = json_copy(json_get(json_get(roster_agents(), agent), "tools"));
    JSON_EACH(tool, json_get(json_get(site_now(), "allow"), agent))
        if (!json_has_text(tools, json_string_value(tool)))
            json_array_append(tools, tool);
    return tools;
}

static json_t *with_member(const json_t *names, const char *name, bool wanted)
{
    json_t *changed = json_array();
    JSON_EACH(other, names)
        if (!str_eq(json_string_value(other), name))
            json_array_append(changed, other);
    if (wanted)
        json_array_append_new(changed, json_string(name));
    return changed;
}

/* Takes over `value`. */
static bool save_member(const char *key, json_t *value, struct error *err)
{
    AUTO_JSON json_t *content = json_copy(site.content);
    json_put(content, key, value);
    AUTO_FREE char *text = json_pretty(content), *lines = xasprintf("%s\n", text);
    return fs_replace(site.path, lines, strlen(lines), 0644, err);
}

bool policy_set_enabled(const char *user, const char *agent, bool enabled, struct error *err)
{
    if (!policy_is_sound(err))
        return false;
    if (user) {
        db_exec("REPLACE INTO agent_choices VALUES (?, ?, ?)", "ssb", user, agent, enabled);
        return true;
    }
    AUTO_JSON json_t *names = json_array();
    JSON_EACH_PAIR(name, other, roster_agents())
        if (is_enabled(NULL, name))
            json_array_append_new(names, json_string(name));
    return save_member("enabled", with_member(names, agent, enabled), err);
}

void policy_reset(const char *user)
{
    db_exec("DELETE FROM agent_choices WHERE user = ?", "s", user);
}

bool policy_set_allowed(const char *agent, const char *tool, bool allowed, struct error *err)
{
    if (!policy_is_sound(err))
        return false;
    if (!allowed && json_has_text(json_get(json_get(roster_agents(), agent), "tools"), tool))
        return FAIL(err, E_ARGUMENT_ERROR,
                    "%s has %s from its own file; put a %s.md without it in HACOO_AGENTS_PATH",
                    agent, tool, agent);
    json_t *allow = json_object();
    json_object_update(allow, json_get(site.content, "allow"));
    json_put(allow, agent, with_member(json_get(allow, agent), tool, allowed));
    return save_member("allow", allow, err);
}

bool policy_check_enabled(const char *user, const char *agent, struct error *err)
{
    return policy_is_sound(err) &&
           (is_enabled(user, agent) ||
            FAIL(err, E_AGENT_DISABLED,
                 "the agent %s is disabled; its user can run 'hacoo agents enable %s'", agent,
                 agent));
}

/* `agent` is not among those that have the tool and are enabled. */
static bool refuse_tool(const char *agent, const char *tool, struct error *err)
{
    AUTO_JSON json_t *holders = json_array(), *tools = *agent ? policy_tools(agent) : NULL;
    JSON_EACH_PAIR(name, other, roster_agents())
        if (has_tool(name, tool))
            json_array_append_new(holders, json_string(name));
    AUTO_FREE char *who = json_join(holders, ", "), *own = json_join(tools, ", ");
    if (*agent)
        return FAIL(err, E_AGENT_FORBIDDEN,
                    "the agent %s may not use %.80s; its tools are %s. %s%s%s admin can run 'hacoo "
                    "agents allow %s %.80s'",
                    agent, tool, own, *who ? "Hand the work to one of " : "", who,
                    *who ? ", or an" : "An", agent, tool);
    if (*who)
        return FAIL(err, E_AGENT_DISABLED,
                    "every agent that may use %s is disabled (%s); their user can run 'hacoo "
                    "agents enable NAME'",
                    tool, who);
    return FAIL(err, E_AGENT_FORBIDDEN,
                "no agent may use %.80s, so a model cannot; if it is the site's own tool, an admin "
                "can run 'hacoo agents allow AGENT %.80s'",
                tool, tool);
}

bool policy_check_tool(const struct caller *caller, const char *agent, const char *tool,
                       bool to_end_it, struct error *err)
{
    if (*agent)
        return policy_is_sound(err) && (has_tool(agent, tool) || refuse_tool(agent, tool, err));
    if (!caller->for_agent)
        return true;
    if (!policy_is_sound(err))
        return false;
    JSON_EACH_PAIR(name, other, roster_agents())
        if (has_tool(name, tool) && (to_end_it || is_enabled(caller->user, name)))
            return true;
    return refuse_tool(agent, tool, err);
}

bool policy_check_author(const struct caller *caller, const char *agent, const char *author,
                         struct error *err)
{
    if (!roster_find(author, err))
        return false;
    if (!str_empty(agent) && !str_eq(agent, author))
        return FAIL(err, E_AGENT_FORBIDDEN, "the agent %s writes only as itself, not as %s", agent,
                    author);
    return !caller->for_agent || policy_check_enabled(caller->user, author, err);
}

bool policy_check_person(const struct caller *caller, const char *what, struct error *err)
{
    return !caller->for_agent ||
           FAIL(err, E_AGENT_FORBIDDEN, "only a person may %s; ask your user to", what);
}
