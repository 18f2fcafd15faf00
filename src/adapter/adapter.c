#include "adapter/adapter.h"

#include "adapter/description.h"
#include "adapter/plugin.h"
#include "adapter/site.h"
#include "base/config.h"
#include "base/fs.h"
#include "base/home.h"
#include "base/schema.h"
#include "base/str.h"

SETTINGS("adapters_path: {type: string}\n"
         "pdks_path: {type: string}")

static const char pdk_schema[] = "type: object\n"
                                 "additionalProperties: true\n"
                                 "properties:\n"
                                 "  name: {type: string, required: true}\n"
                                 "  mounts: {type: array, required: true,\n"
                                 "           items: {type: string, pattern: '^/'}}\n";

static struct {
    json_t *adapters, *pdks, *faults, *folders;
    json_t *plugins; /* the files that were found */
} known;

static void note_fault(const struct error *err)
{
    if (!json_has_text(known.faults, err->message))
        json_array_append_new(known.faults, json_from_text(err->message));
}

static void note_adapter(json_t *adapter, const struct error *err)
{
    if (adapter)
        json_put(known.adapters, json_get_text(adapter, "name"), adapter);
    else
        note_fault(err);
}

static void find_plugins(const char *folder)
{
    AUTO_JSON json_t *names = fs_list(folder);
    JSON_EACH(name, names) {
        AUTO_FREE char *path = fs_join(folder, json_string_value(name));
        if (str_ends(path, PLUGIN_SUFFIX) && !json_has_text(known.plugins, path))
            json_array_append_new(known.plugins, json_from_text(path));
    }
}

static void load_plugins(void)
{
    AUTO_JSON json_t *described = plugin_describe_all(known.plugins, known.faults);
    JSON_EACH_PAIR(path, adapters, described)
        JSON_EACH(adapter, adapters) {
            AUTO_ERROR(err);
            AUTO_FREE char *folder = fs_parent(path);
            AUTO_YAML(file);
            file = (struct yaml){xstrdup(path), json_incref(adapter), json_object()};
            note_adapter(description_check(&file, folder, &err), &err);
        }
}

static bool load_adapter(const char *folder)
{
    AUTO_ERROR(err);
    AUTO_FREE char *path = fs_join(folder, "adapter.yaml");
    bool is_adapter = fs_exists(path);
    if (is_adapter)
        note_adapter(description_read(folder, &err), &err);
    else
        find_plugins(folder);
    return is_adapter;
}

static bool is_pdk_file(const char *path)
{
    return str_ends(path, ".yaml") || str_ends(path, ".yml");
}

static bool read_pdk(struct yaml *file, const char *path)
{
    AUTO_ERROR(err);
    if (!is_pdk_file(path))
        return false;
    if (!yaml_read_file(file, path, &err) || !schema_check_file(file, pdk_schema, &err))
        note_fault(&err);
    return !err.code;
}

static bool load_pdk(const char *path)
{
    AUTO_ERROR(err);
    AUTO_YAML(file);
    if (!read_pdk(&file, path))
        return is_pdk_file(path);
    JSON_EACH(mount, json_get(file.root, "mounts")) {
        if (fs_exists(json_string_value(mount)))
            continue;
        /* hacoo's own describe kits that need not be installed. */
        AUTO_FREE char *built_in = fs_installed("pdks");
        error_set(&err, E_NOT_FOUND, "%s does not exist", json_string_value(mount));
        yaml_locate(&file, "mounts", &err);
        if (!fs_is_within(path, built_in))
            note_fault(&err);
        return true;
    }
    json_object_set(known.pdks, json_get_text(file.root, "name"), file.root);
    return true;
}

/* One whose files have gone stays, so that a flow can say which is missing. */
void adapter_load_added_pdks(void)
{
    AUTO_FREE char *folder = config_in_home(HOME_PDKS);
    AUTO_JSON json_t *names = fs_list(folder);
    JSON_EACH(name, names) {
        AUTO_FREE char *path = fs_join(folder, json_string_value(name));
        AUTO_YAML(file);
        if (!read_pdk(&file, path))
            continue;
        json_put(file.root, "added", json_true());
        json_object_set(known.pdks, json_get_text(file.root, "name"), file.root);
    }
}

/* Each entry of the search path is one thing to load, or a folder of them. */
static void load_from(const char *built_in, const char *setting, bool (*load)(const char *path))
{
    AUTO_FREE char *own = fs_installed(built_in);
    AUTO_FREE char *list = xasprintf("%s:%s", own, json_get_text_or(config(), setting, ""));
    char *rest = list;
    for (char *entry; (entry = strsep(&rest, ":"));) {
        AUTO_FREE char *named = config_in_home(entry), *folder = fs_resolve(named);
        if (!*entry)
            continue;
        json_array_append_new(known.folders, json_from_text(folder));
        if (!fs_exists(folder))
            json_array_append_new(known.faults,
                                  json_format("%s, named in %s, does not exist", folder, setting));
        AUTO_JSON json_t *names = load(folder) ? NULL : fs_list(folder);
        JSON_EACH(name, names) {
            AUTO_FREE char *path = fs_join(folder, json_string_value(name));
            load(path);
        }
    }
}

static json_t *sorted_by_name(json_t *adapters)
{
    AUTO_JSON json_t *unsorted = adapters, *names = json_array();
    JSON_EACH_PAIR(name, adapter, unsorted)
        json_array_append_new(names, json_string(name));
    json_sort(names, json_compare_text);
    json_t *sorted = json_object();
    JSON_EACH(name, names)
        json_copy_members(sorted, unsorted, json_string_value(name), NULL);
    return sorted;
}

void adapter_load_all(void)
{
    known.adapters = json_object();
    known.pdks = json_object();
    site_set_pdks(known.pdks);
    known.faults = json_array();
    known.folders = json_array();
    known.plugins = json_array();
    load_from("adapters", "adapters_path", load_adapter);
    load_from("pdks", "pdks_path", load_pdk);
    adapter_load_added_pdks();
    load_plugins();
    known.adapters = sorted_by_name(known.adapters);
}

json_t *adapter_all(void)
{
    return known.adapters;
}

json_t *adapter_faults(void)
{
    return known.faults;
}

json_t *adapter_find(const char *name, struct error *err)
{
    json_t *adapter = json_get(known.adapters, name);
    if (adapter)
        return adapter;
    AUTO_FREE char *folder = xasprintf("/%s/adapter.yaml:", name);
    AUTO_FREE char *plugin = xasprintf("/%s" PLUGIN_SUFFIX ":", name);
    JSON_EACH(fault, known.faults)
        if (strstr(json_string_value(fault), folder) || strstr(json_string_value(fault), plugin))
            return FAIL_NULL(err, E_ARGUMENT_ERROR, "the adapter of %s was refused: %s", name,
                             json_string_value(fault));
    AUTO_FREE char *hint = json_suggest(known.adapters, name);
    AUTO_FREE char *names = json_join(known.adapters, ", ");
    return FAIL_NULL(err, E_ARGUMENT_ERROR, "no tool is named '%.80s'.%s The tools are: %s", name,
                     hint, names);
}

json_t *adapter_pdks(void)
{
    return known.pdks;
}

json_t *adapter_find_pdk(const char *name, struct error *err)
{
    if (json_get(known.pdks, name))
        return json_get(known.pdks, name);
    AUTO_FREE char *file = xasprintf("/%s.y", name), *names = json_join(known.pdks, ", ");
    JSON_EACH(fault, known.faults)
        if (strstr(json_string_value(fault), file))
            return FAIL_NULL(err, E_ARGUMENT_ERROR, "the PDK %s was refused: %s", name,
                             json_string_value(fault));
    return FAIL_NULL(err, E_NOT_FOUND,
                     "there is no PDK named '%.80s' (installed: %s); 'hacoo pdk add' adds one",
                     name, *names ? names : "none");
}

json_t *adapter_folders(void)
{
    return known.folders;
}
