#include "adapter/plugin.h"

#include "adapter/site.h"
#include "base/clock.h"
#include "base/config.h"
#include "base/fs.h"
#include "base/str.h"
#include "sandbox/sandbox.h"

#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

SETTINGS("plugin_python: {type: string, default: /usr/bin/python3, pattern: '^/'}\n"
         "plugin_timeout_s: {type: number, minimum: 0.1, default: 10}")

#define MAX_ANSWER_BYTES (1 << 20)

struct inquiry {
    const char *path;
    struct sandbox *sandbox;
    struct capture capture;
    struct error err;
};

/* Under root it runs unprivileged, or as its owner if nobody else may read it. */
static void drop_root(struct sandbox_spec *spec, const char *path, const char *folder)
{
    struct stat file, parent;
    if (geteuid() != 0 || stat(path, &file) != 0 || stat(folder, &parent) != 0)
        return;
    const struct passwd *other =
        getpwnam(json_get_text_or(config(), "unprivileged_account", "nobody"));
    bool is_public = other && (file.st_mode & S_IROTH) && (parent.st_mode & S_IROTH);
    if (is_public || file.st_uid != 0)
        spec->account =
            json_make("{sI sI}", "uid", (json_int_t)(is_public ? other->pw_uid : file.st_uid),
                      "gid", (json_int_t)(is_public ? other->pw_gid : file.st_gid));
}

static void hide_secrets(struct sandbox_spec *spec)
{
    AUTO_FREE char *tokens = config_path("auth_file"), *key = config_path("tls_key");
    const char *const secrets[] = {config_home(), getenv("HACOO_CONFIG"), tokens, key};
    for (size_t i = 0; i < COUNT(secrets); i++) {
        AUTO_FREE char *real = str_empty(secrets[i]) ? NULL : fs_resolve(secrets[i]);
        if (real && (i == 0 || !fs_is_within(real, config_home())))
            json_array_append_new(spec->hidden, json_from_text(real));
    }
}

/* What NAME_adapter.py imports may need the `mounts`, `env` or `setup` of the tool NAME. */
static struct sandbox_spec *inquiry_spec(const char *path, struct error *err)
{
    AUTO_FREE char *name = xstrndup(basename(path), strlen(basename(path)) - strlen(PLUGIN_SUFFIX));
    AUTO_FREE char *folder = fs_parent(path), *sdk = fs_installed("sdk/python");
    AUTO_FREE char *library = fs_installed("adapters/lib");
    AUTO_JSON json_t *site = site_tool(name, NULL, err);
    AUTO_JSON json_t *offline = json_make("{ss}", "network", "none");
    json_object_del(site, "bin");
    struct sandbox_spec *spec =
        site_sandbox(name, json_get_text(config(), "plugin_python"), site, offline, err);
    if (!spec)
        return NULL;
    AUTO_JSON json_t *args =
        json_make("[ssso]", "-B", "-m", "hacoo.adapters.describe", json_from_text(path));
    json_array_extend(spec->argv, args);
    json_t *env = spec->env;
    json_put(env, "PYTHONPATH",
             json_format("%s:%s:%s", sdk, library, json_get_text_or(env, "PYTHONPATH", sdk)));
    str_set(&spec->cwd, sdk);
    sandbox_spec_mount(spec, sdk, MOUNT_READ_ONLY);
    sandbox_spec_mount(spec, library, MOUNT_READ_ONLY);
    sandbox_spec_mount(spec, folder, MOUNT_READ_ONLY);
    hide_secrets(spec);
    drop_root(spec, path, folder);
    return spec;
}

static void ask(struct inquiry *inquiry)
{
    AUTO_SPEC(spec) = inquiry_spec(inquiry->path, &inquiry->err);
    if (spec)
        inquiry->sandbox = sandbox_start_captured(spec, &inquiry->capture, &inquiry->err);
}

static json_t *await_answer(struct inquiry *inquiry, double deadline)
{
    inquiry->capture.deadline = deadline;
    json_decref(sandbox_finish(inquiry->sandbox, &inquiry->capture));
    const char *last = capture_last_line(&inquiry->capture);
    if (inquiry->capture.ending)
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
        inquiries[path_index].capture.keep_last = MAX_ANSWER_BYTES;
        if (path_index)
            inquiries[path_index - 1].capture.partner = &inquiries[path_index].capture;
        ask(&inquiries[path_index]);
    }
    double deadline = clock_steady() + json_get_number(config(), "plugin_timeout_s", 0);
    json_t *described = json_object();
    for (struct inquiry *at = inquiries; at < inquiries + json_array_size(paths); at++) {
        AUTO_JSON json_t *answer = at->sandbox ? await_answer(at, deadline) : NULL;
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
        capture_free(&at->capture);
    }
    return described;
}
