#include "adapter/spec.h"

#include "adapter/adapter.h"
#include "adapter/site.h"
#include "adapter/tests.h"
#include "base/config.h"
#include "base/fs.h"
#include "base/str.h"

#include <unistd.h>

SETTINGS("known_answers_dir: {type: string, minLength: 1, default: cache/known-answers}")

#define PROBE_TIMEOUT_SEC 60
#define KNOWN_ANSWERS_TIMEOUT_SEC 300
#define FOLDER_WORD "{folder}"

static void add_adapter_args(struct sandbox_spec *sandbox, const json_t *adapter,
                             const json_t *args)
{
    const char *folder = json_get_text(adapter, "folder");
    JSON_EACH(arg, args) {
        const char *text = json_string_value(arg);
        json_array_append_new(sandbox->argv,
                              str_starts(text, FOLDER_WORD)
                                  ? json_format("%s%s", folder, text + strlen(FOLDER_WORD))
                                  : json_incref(arg));
    }
    if (folder)
        sandbox_spec_mount(sandbox, folder, MOUNT_READ_ONLY);
}

json_t *spec_of_probe(const char *name, const json_t *adapter, const json_t *site,
                      struct error *err)
{
    AUTO_SPEC(sandbox) =
        site_sandbox(name, json_get_text_or(adapter, "binary", name), site, NULL, err);
    if (!sandbox)
        return NULL;
    AUTO_JSON json_t *usual = json_make("[s]", "--version");
    add_adapter_args(sandbox, adapter, json_get(json_get(adapter, "version"), "args") ?: usual);
    json_object_update_missing(sandbox->env, json_get(adapter, "env"));
    sandbox->limits.most[LIMIT_TIMEOUT_SEC] = PROBE_TIMEOUT_SEC;

    AUTO_FREE char *cache = config_in_home("cache/versions");
    json_t *rules = json_make("{ss}", "name", name);
    json_copy_members(rules, adapter, "version", "capabilities", "deprecated", NULL);
    return json_make("{so so so}", "sandbox", sandbox_spec_write(sandbox), "cache",
                     json_from_text(cache), "adapter", rules);
}

static void add_args(json_t *spec, struct sandbox_spec *sandbox, const json_t *adapter,
                     json_t *args)
{
    const json_t *command =
        json_get(json_get(adapter, "commands"), json_string_value(json_array_get(args, 0)) ?: "");
    if (!command) {
        json_array_extend(sandbox->argv, args);
        return;
    }
    add_adapter_args(sandbox, adapter, json_get(command, "args"));
    json_t *rest = json_copy(args);
    json_array_remove(rest, 0);
    json_put(spec, "script_data",
             json_make("{so sO}", "HACOO_ARGS", rest, "HACOO_PDKS", adapter_pdks()));
}

json_t *spec_of_job(const json_t *program, const json_t *site, const json_t *order,
                    struct error *err)
{
    const char *name = json_get_text(program, "name");
    const json_t *adapter = json_get(adapter_all(), json_get_text_or(program, "adapter", ""));
    json_t *probe = spec_of_probe(name, adapter, site, err);
    if (!probe)
        return NULL;
    AUTO_JSON json_t *spec = json_make("{ss so ss}", "kind", "job", "probe", probe, "tool",
                                       json_get_text_or(program, "adapter", name));
    if (!str_eq(json_get_text(order, "op"), "run"))
        return TAKE(spec);

    AUTO_SPEC(sandbox) =
        site_sandbox(name, json_get_text(program, "binary"), site, json_get(order, "sandbox"), err);
    if (!sandbox)
        return NULL;
    json_object_update_missing(sandbox->env, json_get(adapter, "env"));
    json_copy_members(spec, adapter, "language", "errors", "report", NULL);
    add_args(spec, sandbox, adapter, json_get(order, "args"));
    json_put(spec, "sandbox", sandbox_spec_write(sandbox));
    return TAKE(spec);
}

static json_t *start_of(const json_t *site, json_t *pdks)
{
    return json_make("{so sO}", "settings",
                     json_incref(json_get(site, "settings")) ?: json_object(), "pdks", pdks);
}

/* The adapter's patterns of errors, less the lines with an id that the site tolerates. */
static json_t *errors_of(const json_t *adapter, const json_t *site)
{
    AUTO_FREE char *ids =
        json_join(json_get(json_get(site, "settings"), "tolerated_errors"), "\\E|\\Q");
    json_t *patterns = json_array();
    JSON_EACH(pattern, json_get(adapter, "errors"))
        json_array_append_new(patterns,
                              *ids ? json_format("^(?!.*[(\\[](?:\\Q%s\\E)[)\\]]).*?(?:%s)", ids,
                                                 json_string_value(pattern))
                                   : json_incref(pattern));
    return patterns;
}

json_t *spec_of_instance(const json_t *adapter, const json_t *site)
{
    json_t *spec = json_make("{ss sO so}", "kind", "instance", "tool", json_get(adapter, "name"),
                             "start", start_of(site, adapter_pdks()));
    json_copy_members(spec, adapter, "language", "checkpoint", "methods", NULL);
    json_put(spec, "errors", errors_of(adapter, site));
    json_copy_members(spec, config(), "auto_restart", "max_live_checkpoints", NULL);
    return spec;
}

json_t *spec_of_known_answers(const json_t *adapter, const json_t *site, struct error *err)
{
    AUTO_JSON json_t *tests = tests_read(adapter, SPEC_KNOWN_ANSWERS, err);
    if (!json_get(tests, "calls"))
        return tests ? json_null() : NULL;
    AUTO_SPEC(sandbox) = site_sandbox(json_get_text(adapter, "name"),
                                      json_get_text(adapter, "binary"), site, NULL, err);
    if (!sandbox)
        return NULL;
    site_add_adapter(sandbox, adapter, SPEC_SCRATCH);
    sandbox->limits.most[LIMIT_TIMEOUT_SEC] = KNOWN_ANSWERS_TIMEOUT_SEC;
    const json_t *env = sandbox->env;
    AUTO_FREE char *cache = config_path("known_answers_dir"),
                   *keeper = fs_installed("hacoo-keeper");
    return json_make("{so so sO s[OOOo] so sb}", "sandbox", sandbox_spec_write(sandbox), "start",
                     start_of(site, json_get(tests, "pdks")), "calls", json_get(tests, "calls"),
                     "files", json_get(adapter, "folder"), json_get(env, "HACOO_LIB"),
                     json_get(env, "HACOO_DESIGN"), json_from_text(keeper), "cache",
                     json_from_text(cache), "cache_is_shared", !fs_is_within(cache, config_home()));
}

void spec_move_state(struct sandbox_spec *sandbox, const char *from, const char *to)
{
    if (str_eq(sandbox->start_folder, from))
        str_set(&sandbox->start_folder, to);
    if (str_eq(json_get_text(sandbox->env, "HACOO_STATE"), from))
        json_put_text(sandbox->env, "HACOO_STATE", to);
    SPEC_EACH_MOUNT(mount, sandbox)
    {
        if (str_eq(mount->path, from)) {
            str_set(&mount->path, to);
            str_set(&mount->source, to);
        }
    }
}

bool spec_give_folder(const char *folder, const json_t *account, struct error *err)
{
    return fs_make_folders(folder, 0700, err) &&
           (chown(folder, (uid_t)json_get_integer(account, "uid", -1),
                  (gid_t)json_get_integer(account, "gid", -1)) == 0 ||
            FAIL(err, E_GATEWAY_ERROR, "cannot give %s to its account: %m", folder));
}
