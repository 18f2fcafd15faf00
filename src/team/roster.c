#include "team/roster.h"

#include "base/config.h"
#include "base/fs.h"
#include "base/schema.h"
#include "base/str.h"
#include "base/text_file.h"
#include "base/yaml.h"
#include "server/folders.h"

SETTINGS("agents_path: {type: string}\n"
         "skills_path: {type: string}")

#define MAX_FILE_BYTES (256 << 10)
#define FENCE "---"
/* Every agent's prompt ends with this file. */
#define METHOD_FILE "_method.md"
#define WORDS "type: array, items: {type: string, minLength: 1}"

static const char agent_schema[] = "type: object\n"
                                   "properties:\n"
                                   "  title: {type: string, required: true}\n"
                                   "  stage: {type: string, required: true}\n"
                                   "  description: {type: string, required: true}\n"
                                   "  tools: {" WORDS ", required: true}\n"
                                   "  focus: {" WORDS ", default: []}";
static const char skill_schema[] = "type: object\n"
                                   "additionalProperties: true\n"
                                   "properties:\n"
                                   "  description: {type: string, required: true}";

static struct {
    json_t *agents, *skills;
    char *method;
} roster;

/* What follows the line at `line` if that is a fence, else NULL. */
static const char *past_fence(const char *line)
{
    if (!str_starts(line, FENCE))
        return NULL;
    const char *end = line + strlen(FENCE) + strspn(line + strlen(FENCE), " \t");
    return *end == '\n' ? end + 1 : *end ? NULL : end;
}

/* Gives the front matter, and points `*body` at what follows it. */
static json_t *front_matter(const char *path, const char *text, const char *schema,
                            const char **body, struct error *err)
{
    const char *end = past_fence(text) ? strchr(text, '\n') : NULL;
    while (end && !(*body = past_fence(end + 1)))
        end = strchr(end + 1, '\n');
    if (!end)
        return FAIL_NULL(err, E_ARGUMENT_ERROR, "%s must begin with YAML between two lines of ---",
                         path);
    AUTO_YAML(yaml);
    bool ok = yaml_read_text(&yaml, path, text, (size_t)(end - text), err) &&
              schema_check_file(&yaml, schema, err);
    return ok ? json_incref(yaml.root) : NULL;
}

/* It goes into the names of files, tables, variables and MCP tools. */
static bool is_agent_name(const char *name)
{
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_");
    return *name >= 'a' && length <= 24 && !name[length];
}

static bool load_agent(const char *folder, const char *file, struct error *err)
{
    if (!str_ends(file, ".md") || str_eq(file, "README.md") ||
        (*file == '_' && !str_eq(file, METHOD_FILE)))
        return true;
    AUTO_FREE char *path = fs_join(folder, file), *name = xstrndup(file, strlen(file) - 3);
    AUTO_FREE char *text = text_file_read(path, MAX_FILE_BYTES, err);
    if (!text)
        return false;
    if (str_eq(file, METHOD_FILE)) {
        str_set(&roster.method, text);
        return true;
    }
    if (str_eq(name, "orchestrator"))
        return FAIL(err, E_ARGUMENT_ERROR, "%s: that name is the team leader's; choose another",
                    path);
    if (!is_agent_name(name))
        return FAIL(err, E_ARGUMENT_ERROR,
                    "%s: an agent's name is a small letter and up to 23 more, digits or _", path);
    const char *body;
    json_t *agent = front_matter(path, text, agent_schema, &body, err);
    if (!agent)
        return false;
    json_put_text(agent, "name", name);
    json_put_text(agent, "prompt", body + strspn(body, "\n"));
    json_put(roster.agents, name, agent);
    return true;
}

static bool load_skill(const char *folder, const char *name, struct error *err)
{
    AUTO_FREE char *path = xasprintf("%s/%s/SKILL.md", folder, name);
    if (!fs_exists(path))
        return true;
    if (!str_is_name(name))
        return FAIL(err, E_ARGUMENT_ERROR, "%s: name the folder with letters, digits and -", path);
    const char *body;
    AUTO_FREE char *text = text_file_read(path, MAX_FILE_BYTES, err);
    AUTO_JSON json_t *front = text ? front_matter(path, text, skill_schema, &body, err) : NULL;
    if (front)
        json_put(roster.skills, name,
                 json_make("{ss sO so}", "name", name, "description",
                           json_get(front, "description"), "text", json_from_text(text)));
    return front != NULL;
}

/* hacoo's own, then the site's, which replace those of the same name. A fault stops the start:
 * going on without a site's file could leave an agent with more tools than the site gave it. */
static bool load_all(const char *built_in, const char *setting,
                     bool (*load)(const char *folder, const char *name, struct error *err),
                     struct error *err)
{
    AUTO_FREE char *own = fs_installed(built_in);
    AUTO_FREE char *list = xasprintf("%s:%s", own, json_get_text_or(config(), setting, ""));
    char *rest = list;
    for (char *entry; (entry = strsep(&rest, ":"));) {
        AUTO_FREE char *folder = config_in_home(entry);
        if (!fs_is_folder(folder))
            return FAIL(err, E_NOT_FOUND, "%s is no folder; correct %s", folder, setting);
        AUTO_JSON json_t *names = *entry ? fs_list(folder) : NULL;
        /* It may lie in a project, where an agent could otherwise rewrite its own whitelist. */
        folders_hide(*entry ? folder : NULL);
        JSON_EACH(name, names)
            if (!load(folder, json_string_value(name), err))
                return false;
    }
    return true;
}

static int by_stage_and_name(const json_t *a, const json_t *b)
{
    int by_stage = json_compare_text(json_get(a, "stage"), json_get(b, "stage"));
    return by_stage ? by_stage : json_compare_text(json_get(a, "name"), json_get(b, "name"));
}

static void complete_agents(void)
{
    AUTO_JSON json_t *agents = json_array();
    JSON_EACH_PAIR(name, agent, roster.agents)
        json_array_append(agents, agent);
    json_sort(agents, by_stage_and_name);
    json_object_clear(roster.agents);
    JSON_EACH(agent, agents) {
        const char *name = json_get_text(agent, "name");
        json_put(agent, "prompt",
                 json_format("%s\n%s\nYour agent name is `%s`.\n", json_get_text(agent, "prompt"),
                             roster.method ? roster.method : "", name));
        json_object_set(roster.agents, name, agent);
    }
}

bool roster_load(struct error *err)
{
    roster.agents = json_object();
    roster.skills = json_object();
    if (!load_all("agents", "agents_path", load_agent, err))
        return false;
    complete_agents();
    return load_all("skills", "skills_path", load_skill, err);
}

json_t *roster_agents(void)
{
    return roster.agents;
}

json_t *roster_find(const char *name, struct error *err)
{
    json_t *agent = json_get(roster.agents, name);
    if (agent)
        return agent;
    AUTO_FREE char *names = json_join(roster.agents, ", ");
    return FAIL_NULL(err, E_ARGUMENT_ERROR, "there is no agent '%.80s'; the agents are %s", name,
                     names);
}

json_t *roster_skills(void)
{
    return roster.skills;
}
