#include "verify/settings.h"

#include "base/fs.h"
#include "base/schema.h"
#include "base/str.h"
#include "base/yaml.h"

#include <ctype.h>
#include <sys/stat.h>

#define MAX_FILE_BYTES (16 << 20)
#define MAX_WORKFLOWS 64
#define WORD "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

/* Every key that the format has. Those that are null here are accepted, and most are not used. */
static const char built_in[] =
    "mission: {name: 'Verification of {DUT}', prompt: {tips: {}}}\n"
    "un_write_dirs: ['{DUT}', Guide_Doc]\n"
    "write_dirs: ['{OUT}']\n"
    "template_overwrite: {}\n"
    "skill: {use_skill: false}\n"
    "tools: {ignore_tools: [], selected_tools: []}\n"
    "ex_tools: []\n"
    "hooks: {continue: 'The work is not finished. Go on with the stage below.'}\n"
    "mcp_server: {port: 0}\n"
    "loop_settings: {max_turns: 100, max_tokens: 0, max_seconds: 0, max_idle_turns: 3}\n"
    "backend: {key_name: codex_app_server, codex_app_server: {args: {}}, openai: {args: {}},\n"
    "          command: {args: {}}}\n"
    "stage:\ninstances:\ndescription:\ninclude:\ntemplate:\ncall_time_out:\nvmanager:\ntui:\n"
    "lang:\nopenai:\n";

static const char schema[] =
    "type: object\n"
    "additionalProperties: true\n"
    "properties:\n"
    "  mission: {type: object}\n"
    "  un_write_dirs: &texts {type: array, items: {type: string}}\n"
    "  write_dirs: *texts\n"
    "  ex_tools: *texts\n"
    "  include: {type: [array, string], items: {type: string}}\n"
    "  template: {type: string}\n"
    "  template_overwrite: {type: object}\n"
    "  stage: {type: array, items: {type: object}}\n"
    "  skill: {type: object, additionalProperties: true, properties: {use_skill: {type: "
    "boolean}}}\n"
    "  mcp_server:\n"
    "    type: object\n"
    "    additionalProperties: true\n"
    "    properties: {port: {type: integer, minimum: -1, maximum: 65535}}\n"
    "  loop_settings:\n"
    "    type: object\n"
    "    properties:\n"
    "      max_turns: &count {type: number, minimum: 0}\n"
    "      max_tokens: *count\n"
    "      max_seconds: *count\n"
    "      max_idle_turns: *count\n"
    "      max_loop_retry: *count\n"
    "      retry_delay_start: *count\n"
    "      retry_delay_end: *count\n"
    "      loop_alive_time: *count\n";

/* $(NAME: default), in the raw text, so that YAML gives the value its type. */
static bool fill_environment(const char *path, const char *text, struct buf *out, struct error *err)
{
    for (const char *at = text; *at;) {
        size_t length = str_starts(at, "$(") ? strspn(at + 2, WORD) : 0;
        const char *colon = length ? at + 2 + length : "";
        const char *end = *colon == ':' ? colon + strcspn(colon, ")\n") : "";
        if (*end != ')') {
            buf_putc(out, *at++);
            continue;
        }
        AUTO_FREE char *name = xstrndup(at + 2, length);
        AUTO_FREE char *value =
            getenv(name) ? xstrdup(getenv(name)) : xstrndup(colon + 1, (size_t)(end - colon - 1));
        if (strchr(str_trim(value), '\n'))
            return FAIL(err, E_ARGUMENT_ERROR, "%s: $%s has several lines; give it one", path,
                        name);
        buf_puts(out, str_trim(value));
        at = end + 1;
    }
    return true;
}

/* "not X" and "-X" are booleans anywhere; yes, no and the like only where a switch is expected. */
static void settle_switches(json_t *value)
{
    static const char *const switches[] = {"skip", "ignore", "need_human_check", "force_use_skill",
                                           "use_skill"};
    JSON_EACH(item, value)
        settle_switches(item);
    JSON_EACH_PAIR(key, member, value) {
        settle_switches(member);
        AUTO_FREE char *text =
            json_is_integer(member) ? json_text(member) : xstrdup(json_string_value(member));
        size_t prefix = str_starts(text, "not ") ? 4 : str_starts(text, "-") ? 1 : 0;
        bool on, is_switch = prefix && isalpha((unsigned char)text[prefix]);
        for (size_t i = 0; i < COUNT(switches); i++)
            is_switch = is_switch || str_eq(key, switches[i]);
        if (text && is_switch && str_to_switch(str_trim(text + prefix), &on))
            json_put(value, key, json_boolean(on != (prefix > 0)));
    }
}

/* Other programs' keys may be there, so only what looks like a slip is refused. */
static bool check_key(const json_t *known, const char *path, struct error *err)
{
    AUTO_FREE char *key = xstrndup(path, strcspn(path, ".["));
    JSON_EACH_PAIR(name, value, json_object_get(known, key) ? NULL : known)
        if (strlen(name) > 4 && str_distance(name, key) <= 2)
            return FAIL(err, E_ARGUMENT_ERROR, "%s is not known here. Did you mean %s?", key, name);
    return true;
}

char *settings_find(const char *folder, const char *named, struct error *err)
{
    AUTO_FREE char *own = fs_join(getenv("HOME") ? getenv("HOME") : "/", ".veriagent");
    AUTO_FREE char *installed = fs_installed("workflows");
    AUTO_FREE char *missions = fs_join(installed, "verify");
    const char *const folders[] = {folder, ".", own, missions, installed};
    for (size_t i = 0; i < 2 * COUNT(folders); i++) {
        AUTO_FREE char *name = xasprintf("%s%s", named, i < COUNT(folders) ? "" : ".yaml");
        AUTO_FREE char *path = fs_join(folders[i % COUNT(folders)], name);
        struct stat status;
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
            return fs_resolve(path);
    }
    return FAIL_NULL(err, E_NOT_FOUND, "there is no workflow %s here, in %s or in %s", named, own,
                     missions);
}

static bool read_layer(struct yaml *layer, const char *path, struct error *err)
{
    AUTO_BUF(raw);
    AUTO_BUF(text);
    if (!fs_read(path, MAX_FILE_BYTES, &raw, err))
        return false;
    if (strlen(buf_text(&raw)) != raw.length)
        return FAIL(err, E_ARGUMENT_ERROR, "%s is not UTF-8 text; save it as that", path);
    return fill_environment(path, buf_text(&raw), &text, err) &&
           yaml_read_text(layer, path, buf_text(&text), text.length, err);
}

/* Takes out the keys that change a part of what earlier layers set. `template` is among them since
 * its null means none, where any other null leaves the setting as it was. */
static json_t *take_edits(json_t *root)
{
    json_t *edits = json_object();
    JSON_EACH_PAIR(key, value, root) {
        const char *text = json_string_value(value);
        if (strpbrk(key, ".[") || str_starts(text, "+") || str_eq(text, "@delete") ||
            str_eq(key, "template"))
            json_object_set(edits, key, value);
    }
    JSON_EACH_PAIR(key, value, edits)
        json_object_del(root, key);
    return edits;
}

static bool add_layer(struct settings *settings, const char *path, struct error *err);

static bool add_included(struct settings *settings, const struct yaml *layer, struct error *err)
{
    json_t *given = json_get(layer->root, "include");
    AUTO_JSON json_t *names = json_is_string(given) ? json_make("[O]", given) : json_incref(given);
    AUTO_FREE char *folder = fs_parent(layer->name);
    json_object_del(layer->root, "include");
    JSON_EACH(name, names) {
        AUTO_FREE char *path =
            json_array_size(settings->workflows) < MAX_WORKFLOWS
                ? settings_find(folder, json_string_value(name), err)
                : FAIL_NULL(err, E_ARGUMENT_ERROR,
                            "over %d files are included; does one include itself?", MAX_WORKFLOWS);
        if (!path)
            return yaml_locate(layer, "include", err);
        json_array_append_new(settings->workflows, json_from_text(path));
        if (!add_layer(settings, path, err))
            return false;
    }
    return true;
}

static bool add_layer(struct settings *settings, const char *path, struct error *err)
{
    AUTO_YAML(layer);
    if (!read_layer(&layer, path, err))
        return false;
    settle_switches(layer.root);
    JSON_EACH_PAIR(key, value, layer.root)
        if (!check_key(settings->root, key, err))
            return yaml_locate(&layer, key, err);
    AUTO_JSON json_t *edits = take_edits(layer.root), *places = json_object();
    if (!schema_check_file(&layer, schema, err) || !add_included(settings, &layer, err))
        return false;
    JSON_EACH_PAIR(key, line, layer.lines)
        json_put(places, key, json_format("%s:%lld", path, json_integer_value(line)));
    json_object_update_recursive(settings->root, layer.root);
    JSON_EACH_PAIR(key, value, layer.root)
        settings_copy_places(settings->places, key, places, key);
    JSON_EACH_PAIR(key, value, edits)
        if (!settings_edit(settings, key, value, places, err))
            return yaml_locate(&layer, key, err);
    return true;
}

static json_t *typed_value(const char *text)
{
    AUTO_FREE char *line = xasprintf("value: %s", text);
    AUTO_YAML(parsed);
    if (str_eq(text, "None"))
        return json_null();
    return yaml_read_text(&parsed, "", line, strlen(line), NULL) && !strstr(text, " #")
               ? json_incref(json_object_get(parsed.root, "value"))
               : json_from_text(text);
}

/* A comma ends a value only where another key and "=" follow it. */
static const char *end_of_override(const char *text)
{
    const char *at = strchrnul(text, ',');
    while (*at && at[1 + strspn(at + 1, WORD ".[:]-")] != '=')
        at = strchrnul(at + 1, ',');
    return at;
}

static bool apply_override(struct settings *settings, const char *text, struct error *err)
{
    const char *end = end_of_override(text);
    AUTO_FREE char *path = xstrndup(text, (size_t)(end - text));
    AUTO_FREE char *top = xstrndup(path, strcspn(path, ".[="));
    char *given = strchr(path, '=');
    if (!given)
        return FAIL(err, E_ARGUMENT_ERROR, "--override takes KEY=VALUE, not '%s'", path);
    *given++ = '\0';
    if (str_eq(top, "include"))
        return FAIL(err, E_ARGUMENT_ERROR, "--override cannot include; do that in the workflow");
    if (!json_object_get(settings->root, top)) {
        AUTO_FREE char *hint = json_suggest(settings->root, top);
        return FAIL(err, E_ARGUMENT_ERROR, "--override: there is no setting '%s'.%s", top, hint);
    }
    AUTO_JSON json_t *value = typed_value(given), *places = json_object();
    json_put(places, path, json_format("--override %s", path));
    if (!settings_edit(settings, path, value, places, err))
        return FAIL(err, err->code, "--override: %s", err->message);
    return !*end || apply_override(settings, end + 1, err);
}

static json_t *fill_text(const char *text, const json_t *variables)
{
    AUTO_BUF(out);
    for (const char *at = text; *at;) {
        bool opens = *at == '{' && (at == text || at[-1] != '$');
        size_t length = opens ? strspn(at + 1, WORD " ") : 0;
        AUTO_FREE char *name = length && at[length + 1] == '}' ? xstrndup(at + 1, length) : NULL;
        json_t *value = name ? json_get(variables, str_trim(name)) : NULL;
        if (!value) {
            buf_putc(&out, *at++);
            continue;
        }
        if (length + 2 == strlen(text))
            return json_deep_copy(value);
        json_write_plain(&out, value);
        at += length + 2;
    }
    return json_from_text(buf_text(&out));
}

json_t *settings_fill(json_t *value, const json_t *variables)
{
    return json_map_texts(value, fill_text, variables);
}

bool settings_load(struct settings *settings, const char *workspace, const char *config,
                   const json_t *overrides, const json_t *variables, struct error *err)
{
    *settings = (struct settings){yaml_literal(built_in),
                                  json_make("{so}", "", json_format("%s:1", config)), json_array(),
                                  json_make("[o]", json_from_text(config))};
    const char *const folders[] = {getenv("HOME"), workspace};
    for (size_t i = 0; i < COUNT(folders); i++) {
        AUTO_FREE char *path = fs_join(folders[i] ? folders[i] : "/", ".veriagent/setting.yaml");
        if (!fs_exists(path))
            continue;
        json_array_append_new(settings->personal, json_from_text(path));
        if (!add_layer(settings, path, err))
            return false;
    }
    if (!add_layer(settings, config, err))
        return false;
    JSON_EACH(override, overrides)
        if (!apply_override(settings, json_string_value(override), err))
            return false;
    AUTO_JSON json_t *merged = settings->root, *first = settings_fill(merged, variables);
    settings->root = settings_fill(first, json_get(first, "template_overwrite"));
    settle_switches(settings->root);
    AUTO_JSON json_t *rules = yaml_literal(schema);
    AUTO_FREE char *where = NULL;
    return schema_check(rules, settings->root, &where, err) ||
           settings_locate(settings, where, err);
}

void settings_clear(struct settings *settings)
{
    json_decref(settings->root);
    json_decref(settings->places);
    json_decref(settings->personal);
    json_decref(settings->workflows);
}
