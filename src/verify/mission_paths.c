/* Which files the agent may change, which it must not, and which it must not see. */
#include "verify/mission.h"

#include "base/config.h"
#include "base/fs.h"
#include "base/str.h"
#include "sandbox/view.h"

static char *real_path_of(const char *folder, const char *named)
{
    AUTO_FREE char *joined = fs_join(folder, named);
    return fs_resolve(joined);
}

static void add_path(json_t *list, const char *folder, const char *named)
{
    AUTO_FREE char *path = str_empty(named) ? NULL : real_path_of(folder, named);
    if (path && !json_has_text(list, path))
        json_array_append_new(list, json_from_text(path));
}

static void add_beside_workflows(json_t *list, const struct mission *mission, const char *named)
{
    JSON_EACH(workflow, mission->settings.workflows) {
        AUTO_FREE char *folder = fs_parent(json_string_value(workflow));
        add_path(list, folder, named);
    }
}

static bool is_hidden(const struct mission *mission, const char *path)
{
    /* A workspace may itself lie in the home, as a user's private one does. */
    JSON_EACH(secret, mission->hidden)
        if (fs_is_within(path, json_string_value(secret)) &&
            !(fs_is_within(path, mission->workspace) &&
              fs_is_within(mission->workspace, json_string_value(secret))))
            return true;
    return false;
}

bool mission_may_write(const struct mission *mission, const char *real_path)
{
    AUTO_FREE char *records = fs_join(mission->workspace, ".veriagent");
    return fs_is_within_any(real_path, mission->writable) &&
           !fs_is_within_any(real_path, mission->read_only) && !is_hidden(mission, real_path) &&
           !fs_is_within(real_path, records) &&
           !view_lies_in_settings(real_path + strlen(mission->workspace));
}

/* A file that a checker's arguments name, such as its script, is not the agent's to change. */
static void protect_named(struct mission *mission, const json_t *value)
{
    JSON_EACH(item, value)
        protect_named(mission, item);
    JSON_EACH_PAIR(key, member, value)
        protect_named(mission, member);
    AUTO_FREE char *path =
        json_is_string(value) ? real_path_of(mission->workspace, json_string_value(value)) : NULL;
    if (path && fs_exists(path) && !fs_is_folder(path) && fs_is_within(path, mission->workspace) &&
        !fs_is_within_any(path, mission->writable))
        add_path(mission->read_only, "/", path);
}

static void protect_module(struct mission *mission, const json_t *folders, const char *clss)
{
    AUTO_FREE char *package = xstrndup(clss, strcspn(clss, "."));
    AUTO_FREE char *file = xasprintf("%s.py", package);
    JSON_EACH(candidate, strchr(clss, '.') ? folders : NULL) {
        const char *folder = json_string_value(candidate);
        AUTO_FREE char *as_package = fs_join(folder, package), *as_file = fs_join(folder, file);
        if (fs_is_within_any(folder, mission->writable) ||
            fs_is_within_any(as_package, mission->writable) ||
            !(fs_is_folder(as_package) || fs_exists(as_file)))
            continue;
        add_path(mission->python_path, "/", folder);
        add_path(mission->read_only, folder, package);
        AUTO_JSON json_t *siblings = fs_list(folder);
        JSON_EACH(sibling, siblings)
            if (str_ends(json_string_value(sibling), ".py"))
                add_path(mission->read_only, folder, json_string_value(sibling));
        return;
    }
}

static void protect_checkers(struct mission *mission)
{
    AUTO_JSON json_t *folders = json_array();
    JSON_EACH(named, json_get(mission->options, "append-py-path")) {
        add_path(folders, ".", json_string_value(named));
        add_path(mission->python_path, ".", json_string_value(named));
    }
    AUTO_FREE char *inherited = xstrdup(getenv("PYTHONPATH"));
    for (char *rest = inherited, *named; (named = strsep(&rest, ":"));)
        add_path(folders, ".", named);
    add_beside_workflows(folders, mission, ".");
    add_path(folders, "/", mission->workspace);
    add_path(folders, ".", ".");
    MISSION_EACH(stage, mission) {
        JSON_EACH(entry, json_get(stage->spec, "checker")) {
            protect_named(mission, json_get(entry, "args"));
            protect_module(mission, folders, json_get_text(entry, "clss"));
        }
    }
    JSON_EACH(clss, json_get(mission->settings.root, "ex_tools"))
        protect_module(mission, folders, json_string_value(clss));
}

/* A skill is a folder with a SKILL.md, at the top or one level down. */
static void find_skills(struct mission *mission, const char *top, const char *group)
{
    AUTO_FREE char *folder = fs_join(top, group);
    AUTO_JSON json_t *entries = fs_list(folder);
    const json_t *enabled = mission_setting(mission, "skill", "enable_skill_list");
    JSON_EACH(entry, entries) {
        AUTO_FREE char *name =
            xasprintf("%s%s%s", group, *group ? "/" : "", json_string_value(entry));
        AUTO_FREE char *own = real_path_of(top, name), *file = fs_join(own, "SKILL.md");
        if (!fs_exists(file) && !*group)
            find_skills(mission, top, name);
        if (!fs_exists(file) || json_get(mission->skills, name) ||
            (json_array_size(enabled) && !json_has_text(enabled, name)) ||
            json_has_text(mission_setting(mission, "skill", "disable_skill_list"), name))
            continue;
        json_put_text(mission->skills, name, file);
        add_path(mission->read_only, "/", own);
    }
}

static void offer_skills(struct mission *mission)
{
    AUTO_JSON json_t *folders = json_array();
    AUTO_FREE char *installed = fs_installed("skills");
    add_path(folders, ".", json_get_text(mission->options, "extra-skill-path"));
    add_path(folders, ".",
             json_string_value(mission_setting(mission, "skill", "extra_skill_path")));
    add_path(folders, mission->workspace, "skills");
    add_beside_workflows(folders, mission, "skills");
    add_path(folders, "/", installed);
    JSON_EACH(folder, folders)
        find_skills(mission, json_string_value(folder), "");
}

bool mission_find_paths(struct mission *mission, struct error *err)
{
    const char *workspace = mission->workspace;
    AUTO_FREE char *design = real_path_of(workspace, mission->dut);
    AUTO_FREE char *out = real_path_of(workspace, mission->out);
    AUTO_FREE char *auth = config_path("auth_file");
    if (!fs_is_folder(design))
        return FAIL(err, E_NOT_FOUND, "there is no folder %s; the design goes there", design);
    mission->writable = json_make("[o]", json_from_text(out));
    mission->hidden = json_make("[o]", json_from_text(config_home()));
    mission->python_path = json_array();
    mission->skills = json_object();
    add_path(mission->hidden, getenv("HOME") ?: "/", ".local/state/hacoo");
    add_path(mission->hidden, ".", auth);
    add_path(mission->hidden, ".", getenv("HACOO_CONFIG"));
    JSON_EACH(path, mission->settings.personal)
        add_path(mission->hidden, ".", json_string_value(path));
    mission->read_only = json_copy(mission->settings.workflows);
    add_path(mission->read_only, "/", design);
    JSON_EACH(named, json_get(mission->settings.root, "un_write_dirs"))
        add_path(mission->read_only, workspace, json_string_value(named));
    JSON_EACH(named, json_get(mission->settings.root, "write_dirs"))
        add_path(mission->writable, workspace, json_string_value(named));
    JSON_EACH(folder, mission->writable) {
        const char *path = json_string_value(folder);
        if (!fs_is_within(path, workspace) || str_eq(path, workspace) ||
            !mission_may_write(mission, path))
            return FAIL(err, E_ARGUMENT_ERROR,
                        "the agent cannot work in %s; --output and write_dirs name folders inside "
                        "the workspace and outside the design and un_write_dirs",
                        path);
    }
    protect_checkers(mission);
    if (mission_uses_skills(mission))
        offer_skills(mission);
    AUTO_JSON json_t *folders = json_array();
    add_path(folders, ".", json_get_text(mission->options, "template-dir"));
    add_beside_workflows(folders, mission, "templates");
    add_path(folders, workspace, "templates");
    return scaffold_read(mission, folders, err);
}
