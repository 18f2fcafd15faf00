#include "runs/template.h"

#include "base/config.h"
#include "base/fs.h"
#include "base/schema.h"
#include "base/str.h"
#include "base/yaml.h"
#include "runs/inputs.h"
#include "runs/steps.h"
#include "server/folders.h"

SETTINGS("workflows_path: {type: string, default: ''}")

#define EXTENSION ".yaml"
#define MAX_TEMPLATE_BYTES (256 << 10)

/* Paths by name. A site's file hides a built-in one. */
static json_t *find_files(const char *subfolder)
{
    AUTO_FREE char *built_in = fs_installed("workflows");
    AUTO_FREE char *folders =
        xasprintf("%s:%s", json_get_text(config(), "workflows_path"), built_in);
    json_t *files = json_object();
    char *rest = folders;
    for (char *named; (named = strsep(&rest, ":"));) {
        AUTO_FREE char *top = config_in_home(named), *folder = xasprintf("%s%s", top, subfolder);
        AUTO_JSON json_t *entries = *named ? fs_list(folder) : NULL;
        JSON_EACH(entry, entries) {
            const char *file = json_string_value(entry);
            if (!str_ends(file, EXTENSION))
                continue;
            AUTO_FREE char *name = xstrndup(file, strlen(file) - strlen(EXTENSION));
            AUTO_FREE char *path = fs_join(folder, file);
            if (!json_get(files, name))
                json_put_text(files, name, path);
        }
    }
    return files;
}

/* A parameter is declared by a schema, or by its default alone. */
static json_t *schemas_of(const json_t *template)
{
    json_t *schemas = json_object();
    JSON_EACH_PAIR(name, declared, json_get(template, "params"))
        json_put(schemas, name,
                 json_is_object(declared) ? json_deep_copy(declared)
                 : json_is_null(declared) ? json_object()
                                          : json_make("{sO}", "default", declared));
    return schemas;
}

static bool expand_steps(const struct yaml *file, struct error *err)
{
    AUTO_JSON json_t *steps = find_files("/steps");
    return runs_steps_expand(file, steps, err);
}

/* A step stands for its stages. */
static void add_stage_names(json_t *names, const json_t *stages)
{
    JSON_EACH(stage, stages) {
        if (json_get(stage, "use"))
            add_stage_names(names, json_get(stage, "stage"));
        else
            json_array_append(names, json_get(stage, "name"));
    }
}

json_t *runs_template_list(void)
{
    AUTO_JSON json_t *files = find_files("");
    json_t *list = json_array();
    JSON_EACH_PAIR(name, path, files) {
        AUTO_YAML(file);
        if (!yaml_read_file(&file, json_string_value(path), NULL) ||
            json_get(file.root, "mission") || !expand_steps(&file, NULL))
            continue;
        json_t *schemas = schemas_of(file.root), *defaults = json_object(), *stages = json_array();
        JSON_EACH_PAIR(param, schema, schemas)
            json_put(defaults, param, json_incref(json_get(schema, "default")));
        add_stage_names(stages, json_get(file.root, "stage"));
        json_array_append_new(list,
                              json_make("{ss ss so so so}", "name", name, "description",
                                        json_get_text_or(file.root, "description", ""), "params",
                                        defaults, "param_schemas", schemas, "stages", stages));
    }
    return list;
}

static bool read_callers_file(struct yaml *file, const struct caller *caller, const char *base,
                              const char *named, struct error *err)
{
    AUTO_FREE char *path = folders_resolve(caller, base, named, err);
    AUTO_JSON json_t *account = path ? folders_account(caller->user, err) : NULL;
    AUTO_BUF(text);
    return account && runs_inputs_read(caller, account, path, MAX_TEMPLATE_BYTES, &text, err) &&
           yaml_read_text(file, path, text.data, text.length, err);
}

static bool read_template(struct yaml *file, const struct caller *caller, const char *base,
                          const json_t *arguments, struct error *err)
{
    const char *name = json_get_text(arguments, "template");
    if (json_get(arguments, "definition")) {
        *file = (struct yaml){xstrdup(name), json_deep_copy(json_get(arguments, "definition")),
                              json_object()};
        return true;
    }
    if (strchr(name, '/') || str_ends(name, EXTENSION) || str_ends(name, ".yml"))
        return read_callers_file(file, caller, base, name, err);
    AUTO_JSON json_t *files = find_files("");
    if (json_get(files, name))
        return yaml_read_file(file, json_get_text(files, name), err);
    AUTO_FREE char *hint = json_suggest(files, name);
    return FAIL(err, E_NOT_FOUND,
                "there is no flow template '%.80s'.%s api_list_flow_templates lists them", name,
                hint);
}

/* Then a single string stands for a list of one. */
static bool takes_only_lists(const json_t *schema)
{
    const json_t *type = json_get(schema, "type");
    return str_eq(json_string_value(type), "array") ||
           (json_has_text(type, "array") && !json_has_text(type, "string"));
}

static bool fill_params(json_t *run_spec, const struct yaml *file, const struct caller *caller,
                        const char *base, struct error *err)
{
    AUTO_JSON json_t *schemas = schemas_of(file->root), *files = json_object();
    json_t *params = json_get(run_spec, "params");
    JSON_EACH_PAIR(name, schema, schemas) {
        AUTO_FREE char *path = xasprintf("params.%s", name), *where = NULL;
        json_object_set(files, name, json_get(schema, "file"));
        json_object_del(schema, "file");
        const char *other = json_get_text(schema, "required_without");
        if (other && !json_get(params, other))
            json_put(schema, "required", json_true());
        json_object_del(schema, "required_without");
        /* The runner chooses such a default. */
        if (json_object_del(schema, "default_if") == 0)
            json_object_del(schema, "default");
        if (!schema_check_schema(schema, path, &where, err))
            return yaml_locate(file, where, err);
        if (takes_only_lists(schema) && json_get_text(params, name))
            json_put(params, name, json_make("[O]", json_get(params, name)));
    }
    AUTO_JSON json_t *schema = schema_of_params(schemas);
    if (!schema_check(schema, params, NULL, err))
        return FAIL(err, E_ARGUMENT_ERROR, "params: %s", err->message);
    json_object_update_missing(json_get(run_spec, "given_params"), params);
    json_put(run_spec, "params", params = json_deep_copy(params));
    JSON_EACH_PAIR(name, unused, schemas)
        if (!json_get(params, name))
            json_put(params, name, NULL);
    JSON_EACH_PAIR(name, kind, files) {
        json_t *value = json_get(params, name);
        bool is_list = str_eq(json_string_value(kind), "list");
        if (value &&
            json_object_set_new(params, name,
                                (is_list ? runs_inputs_add_list : runs_inputs_add)(
                                    json_get(run_spec, "inputs"), caller, base, value, err)))
            return FAIL(err, err->code, "%s: %s", name, err->message);
        if (value && is_list)
            json_object_set(json_get(run_spec, "unread_lists"), name, json_get(params, name));
    }
    return true;
}

json_t *runs_template_prepare(const struct caller *caller, const json_t *arguments,
                              const char *run_id, struct error *err)
{
    AUTO_FREE char *own = folders_base(caller, err);
    if (!own)
        return NULL;
    AUTO_FREE char *base = fs_join(own, json_get_text_or(arguments, "folder", "."));
    AUTO_FREE char *fresh = xasprintf("%s/hacoo-runs/%s", own, run_id);
    AUTO_FREE char *workdir =
        folders_resolve(caller, base, json_get_text_or(arguments, "workdir", fresh), err);
    AUTO_YAML(file);
    if (!workdir || !read_template(&file, caller, base, arguments, err))
        return NULL;
    if (!json_is_object(file.root) || json_get(file.root, "mission"))
        return FAIL_NULL(err, E_ARGUMENT_ERROR,
                         "%s is no flow template; 'hacoo verify' runs a workflow with a mission",
                         file.name);
    if (!expand_steps(&file, err))
        return NULL;
    const json_t *given = json_get(arguments, "params");
    AUTO_JSON json_t *run_spec =
        json_make("{sO so sO sO so so so s[] s{}}", "name", json_get(arguments, "template"), "file",
                  json_from_text(file.name), "template", file.root, "lines", file.lines, "params",
                  json_deep_copy(given), "given_params", json_deep_copy(given), "workdir",
                  json_from_text(workdir), "inputs", "unread_lists");
    json_copy_members(run_spec, arguments, "place", NULL);
    return fill_params(run_spec, &file, caller, base, err) ? TAKE(run_spec) : NULL;
}
