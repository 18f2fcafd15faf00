#include "adapter/description.h"

#include "adapter/license_schema.h"
#include "base/fs.h"
#include "base/pattern.h"
#include "base/schema.h"
#include "base/str.h"
#include "base/text_file.h"
#include "report/report.h"

#define MAX_SCRIPT_BYTES (16 << 20)
#define STRINGS "{type: array, items: {type: string}}"

#define METHODS                                                      \
    "  methods:\n"                                                   \
    "    type: object\n"                                             \
    "    required: true\n"                                           \
    "    additionalProperties:\n"                                    \
    "      type: object\n"                                           \
    "      properties:\n"                                            \
    "        summary: {type: string, required: true}\n"              \
    "        details: {type: string}\n"                              \
    "        effect: {enum: [none, files, state], required: true}\n" \
    "        needs: {enum: [script, admin]}\n"                       \
    "        long: {type: boolean, default: false}\n"                \
    "        replay: {type: boolean, default: true}\n"               \
    "        revision: {type: integer, minimum: 1}\n"                \
    "        replaces: " STRINGS "\n"                                \
    "        params: {type: object, default: {}}\n"                  \
    "        returns: {type: object, default: {}}\n"                 \
    "        errors: " STRINGS "\n"

static const char adapter_schema[] =
    "type: object\n"
    "properties:\n"
    "  name: {type: string, required: true, pattern: '^[a-z][a-z0-9_]{0,39}$'}\n"
    "  summary: {type: string, default: ''}\n"
    "  binary: {type: string, required: true, minLength: 1}\n"
    "  args: {type: array, items: {type: string}, default: ['{serve}']}\n"
    "  script: {type: string, required: true}\n"
    "  language: {enum: [tcl, python], default: tcl}\n"
    "  env: {type: object, additionalProperties: {type: string}}\n"
    "  version: {type: object, properties: {args: " STRINGS ", pattern: {type: string}}}\n"
    "  capabilities: {type: object, additionalProperties: {type: object, properties: {\n"
    "    since: {type: string}, until: {type: string}, needed_by: " STRINGS "}}}\n"
    "  deprecated: {type: object, additionalProperties: {type: object, properties: {\n"
    "    since: {type: string}, advice: {type: string, required: true}}}}\n"
    "  commands: {type: object, additionalProperties: {type: object, properties: {\n"
    "    summary: {type: string, required: true}, args: " STRINGS "}}}\n"
    "  report: {type: object, additionalProperties: true}\n"
    "  license: " LICENSE_OF_TOOL_SCHEMA "\n"
    "  checkpoint: {enum: [fork, save, replay], default: replay}\n"
    "  take_over: {type: object, properties: {after: " STRINGS ",\n"
    "    files: {type: object, required: true, additionalProperties: {type: string}}}}\n"
    "  reusable: {type: boolean}\n"
    "  errors: " STRINGS "\n"
    "  tested: {enum: [real, stand-in, simulated, untested], default: untested}\n"
    "  uses: {type: array, items: {type: string}}\n"
    "  shell: {type: string, minLength: 1}\n"
    "  builds_on: {type: object, properties: {methods: " STRINGS ",\n"
    "    adapter: {type: string, required: true, pattern: '^[a-z][a-z0-9_]*$'}}}\n"
    "  include: {type: array, items: {type: string}}\n" METHODS;

static const char eval_method[] =
    "summary: Run a Tcl script in the tool\n"
    "details: What the script did before an error stays done, as at the tool's own prompt.\n"
    "effect: state\n"
    "long: true\n"
    "params:\n"
    "  script: {type: string, required: true, needs: script}\n"
    "  replay: {type: boolean, default: false,\n"
    "           description: It is safe to run again when the state must be rebuilt}\n"
    "returns: {result: {type: string}, output: {type: string}}\n";

static bool check_patterns(const struct yaml *file, const json_t *owner, const char *path,
                           struct error *err)
{
    JSON_EACH(source, json_get(owner, "errors")) {
        AUTO_PATTERN struct pattern *pattern = pattern_compile(json_string_value(source), err);
        AUTO_FREE char *where = xasprintf("%s%serrors[%zu]", path, *path ? "." : "", source_index);
        if (!pattern)
            return yaml_locate(file, where, err);
    }
    return true;
}

static bool check_schemas(const struct yaml *file, const json_t *method, const char *path,
                          const char *group, struct error *err)
{
    JSON_EACH_PAIR(name, schema, json_get(method, group)) {
        AUTO_FREE char *start = xasprintf("%s.%s.%s", path, group, name), *where = NULL;
        if (!schema_check_schema(schema, start, &where, err))
            return yaml_locate(file, where, err);
    }
    return true;
}

static bool check_method(const struct yaml *file, const char *name, const json_t *method,
                         struct error *err)
{
    AUTO_FREE char *path = xasprintf("methods.%s", name);
    if (!str_starts(name, "api_") || !str_is_name(name)) {
        error_set(err, E_ARGUMENT_ERROR, "a method's name is api_ and then letters, digits or _");
        return yaml_locate(file, path, err);
    }
    return check_patterns(file, method, path, err) &&
           check_schemas(file, method, path, "params", err) &&
           check_schemas(file, method, path, "returns", err);
}

static bool check_methods(const struct yaml *file, struct error *err)
{
    JSON_EACH_PAIR(name, method, json_get(file->root, "methods"))
        if (!check_method(file, name, method, err))
            return false;
    return true;
}

/* Adds the methods of each included file of the library that the adapter does not have itself. */
static bool include_methods(const struct yaml *file, struct error *err)
{
    JSON_EACH(name, json_get(file->root, "include")) {
        AUTO_FREE char *library = fs_installed("adapters/lib");
        AUTO_FREE char *path = xasprintf("%s/%s.yaml", library, json_string_value(name));
        AUTO_YAML(part);
        if (!yaml_read_file(&part, path, err) ||
            !schema_check_file(&part, "type: object\nproperties:\n" METHODS, err) ||
            !check_methods(&part, err))
            return yaml_locate(file, "include", err);
        json_object_update_missing(json_get(file->root, "methods"), json_get(part.root, "methods"));
    }
    return true;
}

/* Adds the named methods of the built-in adapter whose scripts this one also runs. */
static bool add_base_methods(const struct yaml *file, struct error *err)
{
    const json_t *wanted = json_get(file->root, "builds_on");
    if (!wanted)
        return true;
    AUTO_FREE char *built_in = fs_installed("adapters");
    AUTO_FREE char *folder = fs_join(built_in, json_get_text(wanted, "adapter"));
    AUTO_FREE char *path = fs_join(folder, "adapter.yaml");
    AUTO_YAML(base);
    if (!yaml_read_file(&base, path, err) || !schema_check_file(&base, adapter_schema, err))
        return yaml_locate(file, "builds_on", err);
    JSON_EACH(name, json_get(wanted, "methods")) {
        json_t *method = json_get(json_get(base.root, "methods"), json_string_value(name));
        if (!method) {
            error_set(err, E_NOT_FOUND, "%s has no method %s", path, json_string_value(name));
            return yaml_locate(file, "builds_on.methods", err);
        }
        json_object_set(json_get(file->root, "methods"), json_string_value(name), method);
    }
    json_put_text(file->root, "base_folder", folder);
    return true;
}

static bool check_job_patterns(const struct yaml *file, struct error *err)
{
    const char *source = json_get_text_or(json_get(file->root, "version"), "pattern", "");
    AUTO_PATTERN struct pattern *version = pattern_compile(source, err);
    if (!version)
        return yaml_locate(file, "version.pattern", err);
    struct report_options options = {.patterns = json_get(file->root, "report")};
    AUTO_REPORT_PARSER struct report_parser *parser =
        options.patterns ? report_open(&options, err) : NULL;
    return parser || !options.patterns || yaml_locate(file, "report", err);
}

/* Tcl would read a script in another encoding without a word, and garble its strings. */
static bool check_script(const struct yaml *file, const char *folder, struct error *err)
{
    AUTO_FREE char *script = fs_join(folder, json_get_text(file->root, "script"));
    if (!fs_exists(script)) {
        error_set(err, E_NOT_FOUND, "the script %s does not exist", script);
        return yaml_locate(file, "script", err);
    }
    bool is_tcl = str_eq(json_get_text(file->root, "language"), "tcl");
    AUTO_FREE char *text = is_tcl ? text_file_read(script, MAX_SCRIPT_BYTES, err) : NULL;
    return text || !is_tcl || yaml_locate(file, "script", err);
}

json_t *description_check(struct yaml *file, const char *folder, struct error *err)
{
    if (!schema_check_file(file, adapter_schema, err) ||
        !check_patterns(file, file->root, "", err) || !check_methods(file, err) ||
        !include_methods(file, err) || !add_base_methods(file, err) ||
        !check_job_patterns(file, err) || !check_script(file, folder, err))
        return NULL;
    json_t *methods = json_get(file->root, "methods");
    if (str_eq(json_get_text(file->root, "language"), "tcl"))
        json_put(methods, "api_eval", yaml_literal(eval_method));
    json_put_text(file->root, "folder", folder);
    return json_incref(file->root);
}

json_t *description_read(const char *folder, struct error *err)
{
    AUTO_FREE char *path = fs_join(folder, "adapter.yaml");
    AUTO_YAML(file);
    return yaml_read_file(&file, path, err) ? description_check(&file, folder, err) : NULL;
}
