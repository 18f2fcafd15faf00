#include "adapter/plugin.h"

#include "adapter/site.h"
#include "base/clock.h"
#include "base/config.h"
#include "base/fs.h"
#include "base/str.h"
#include "sandbox/capture.h"

#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

SETTINGS("plugin_python: {type: string, default: /usr/bin/python3, pattern: '^/'}\n"
         "plugin_timeout_s: {type: number, minimum: 0.1, default: 10}")

struct inquiry {
    const char *path;
    struct capture *capture;
    struct error err;
};

/* Under root it runs unprivileged, or as its owner if nobody else may read it. */
static void drop_root(json_t *spec, const char *path, const char *folder)
{
    struct stat file, parent;
    if (geteuid() != 0 || stat(path, &file) != 0 || stat(folder, &parent) != 0)
        return;
    const struct passwd *other =
        getpwnam(json_get_text_or(config(), "unprivileged_account", "nobody"));
    bool is_public = other && (file.st_mode & S_IROTH) && (parent.st_mode & S_IROTH);
    if (is_public || file.st_uid != 0)
        json_put(spec, "account",
                 json_make("{sI sI}", "uid", (json_int_t)(is_public ? other->pw_uid : file.st_uid),
                           "gid", (json_int_t)(is_public ? other->pw_gid : file.st_gid)));
}

static void hide_secrets(json_t *spec)
{
    AUTO_FREE char *tokens = config_path("auth_file"), *key = config_path("tls_key");
    const char *const secrets[] = {config_home(), getenv("HACOO_CONFIG"), tokens, key};
    json_put(spec, "hidden", json_array());
    for (size_t i = 0; i < COUNT(secrets); i++) {
        AUTO_FREE char *real = str_empty(secrets[i]) ? NULL : fs_resolve(secrets[i]);
        if (real && (i == 0 || !fs_is_within(real, config_home())))
            json_array_append_new(json_get(spec, "hidden"), json_from_text(real));
    }
}

/* What NAME_adapter.py imports may need the `mounts`, `env` or `setup` of the tool NAME. */
static json_t *inquiry_spec(const char *path, struct error *err)
{
    AUTO_FREE char *name = xstrndup(basename(path), strlen(basename(path)) - strlen(PLUGIN_SUFFIX));
    AUTO_FREE char *folder = fs_parent(path), *sdk = fs_installed("sdk/python");
    AUTO_FREE char *library = fs_installed("adapters/lib");
    AUTO_JSON json_t *site = site_tool(name, NULL, err);
    AUTO_JSON json_t *offline = json_make("{ss}", "network", "none");
    json_object_del(site, "bin");
    json_t *spec = site_sandbox(name, json_get_text(config(), "plugin_python"), site, offline, err);
    if (!spec)
        return NULL;
    AUTO_JSON json_t *args =
        json_make("[ssso]", "-B", "-m", "hacoo.adapters.describe", json_from_text(path));
    json_array_extend(json_get(spec, "argv"), args);
    json_t *env = json_get(spec, "env");
    json_put(env, "PYTHONPATH",
             json_format("%s:%s:%s", sdk, library, json_get_text_or(env, "PYTHONPATH", sdk)));
    json_put_text(spec, "cwd", sdk);
    site_mount(spec, sdk);
    site_mount(spec, library);
    site_mount(spec, folder);
    hide_secrets(spec);
    drop_root(spec, path, folder);
    return spec;
}

static void ask(struct inquiry *inquiry)
{
    AUTO_JSON json_t *spec = inquiry_spec(inquiry->path, &inquiry->err);
    if (spec)
        inquiry->capture = capture_start(spec, &inquiry->err);
}

static json_t *await_answer(struct inquiry *inquiry, double deadline)
{
    AUTO_FREE char *last = capture_finish(inquiry->capture, deadline);
    if (!last)
        return FAIL_NULL(&inquiry->err, E_TIMEOUT,
                         "importing it took over %g s; move slow work into its methods, or raise "
                         "plugin_timeout_s",
                         json_get_number(config(), "plugin_timeout_s", 0));
    json_t *answer = json_parse(last, strlen(last), NULL);
    return answer
               ?: FAIL_NULL(&inquiry->err, E_BACKEND_ERROR,
                            "Python ended without describing it (plugin_python must be 3.8 or "
                            "later): %.300s",
                            *last ? last : "it printed nothing");
}

/* Makes it an adapter whose script hosts the plug-in. */
static void complete(json_t *adapter, const char *path)
{
    AUTO_FREE char *script = fs_installed("adapters/lib/plugin.py");
    AUTO_FREE char *sdk = fs_installed("sdk/python");
    json_t *python = json_get(config(), "plugin_python");
    json_object_update_new(adapter,
                           json_make("{ss sO sO so s{so so sO?}}", "language", "python", "shell",
                                     python, "binary", json_get(adapter, "binary") ?: python,
                                     "script", json_from_text(script), "env", "HACOO_SDK",
                                     json_from_text(sdk), "HACOO_PLUGIN", json_from_text(path),
                                     "HACOO_PLUGIN_TOOL", json_get(adapter, "name")));
}

json_t *plugin_describe_all(const json_t *paths, json_t *faults)
{
    AUTO_FREE struct inquiry *inquiries = xcalloc(json_array_size(paths), sizeof *inquiries);
    JSON_EACH(path, paths) {
        inquiries[path_index].path = json_string_value(path);
        ask(&inquiries[path_index]);
    }
    double deadline = clock_steady() + json_get_number(config(), "plugin_timeout_s", 0);
    json_t *described = json_object();
    for (struct inquiry *at = inquiries; at < inquiries + json_array_size(paths); at++) {
        AUTO_JSON json_t *answer = at->capture ? await_answer(at, deadline) : NULL;
        JSON_EACH(adapter, json_get(answer, "adapters"))
            complete(adapter, at->path);
        if (json_is_array(json_get(answer, "adapters")))
            json_object_set(described, at->path, json_get(answer, "adapters"));
        else
            json_array_append_new(
                faults,
                json_format("%s:%lld: %.2000s", at->path, json_get_integer(answer, "line", 1),
                            json_get_text_or(answer, "fault", at->err.message ?: "")));
        error_clear(&at->err);
    }
    return described;
}
