#include "adapter/site.h"

#include "adapter/license_schema.h"
#include "base/config.h"
#include "base/fs.h"
#include "base/str.h"
#include "sandbox/limits.h"

#define NIX_STORE "/nix/store"

#define TOOL_PROPERTIES                                                      \
    "bin: {type: string}, setup: {type: string}, settings: {type: object}, " \
    "env: {type: object, additionalProperties: {type: [string, integer]}}, " \
    "mounts: {type: array, items: {type: string, pattern: '^/'}}, "          \
    "license_servers: {type: array, items: {type: string}}, "                \
    "license: " LICENSE_OF_TOOL_SCHEMA ", sandbox: " SANDBOX_LIMITS_SCHEMA

SETTINGS("isolation: {type: string, enum: [native, podman, docker, none]}\n"
         "sandbox: " SANDBOX_LIMITS_SCHEMA "\n"
         "tools: {type: object, additionalProperties: {type: object, properties: {" TOOL_PROPERTIES
         ", versions: {type: object, additionalProperties:"
         " {type: object, properties: {" TOOL_PROPERTIES "}}}}}}")

static const char *after_change = "";
static const json_t *known_pdks;

void site_set_pdks(const json_t *pdks)
{
    known_pdks = pdks;
}

void site_set_remedy(const char *remedy)
{
    after_change = remedy;
}

json_t *site_tool(const char *name, const char *version, struct error *err)
{
    json_t *entry = json_get(json_get(config(), "tools"), name);
    json_t *versions = json_get(entry, "versions");
    if (version && !json_get(versions, version)) {
        AUTO_FREE char *known = json_join(versions, ", ");
        return FAIL_NULL(err, E_VERSION_UNSUPPORTED,
                         "%s has no version '%.80s' here; the settings name: %s", name, version,
                         *known ? known : "none");
    }
    json_t *site = entry ? json_deep_copy(entry) : json_object();
    AUTO_FREE char *variable = config_variable(name, "_BIN");
    if (!str_empty(getenv(variable)))
        json_put_text(site, "bin", getenv(variable));
    if (version)
        json_object_update_recursive(site, json_get(versions, version));
    return site;
}

char *site_find_program(const char *name, const char *usual_binary, const json_t *site,
                        struct error *err)
{
    const char *binary = json_get_text_or(site, "bin", usual_binary);
    /* The set-up command may be what puts it on PATH. */
    if (json_get(site, "setup") && !strchr(binary, '/'))
        return xstrdup(binary);
    AUTO_FREE char *named = strchr(binary, '/') ? config_in_home(binary) : xstrdup(binary);
    AUTO_FREE char *variable = config_variable(name, "_BIN");
    char *path = fs_find_program(named);
    return path ? path
                : FAIL_NULL(err, E_BACKEND_ERROR,
                            "the program '%s' of %s was not found; install it, or set %s to its "
                            "path%s",
                            named, name, variable, after_change);
}

json_t *site_mount(json_t *spec, const char *path)
{
    json_t *mount = json_make("{so}", "path", json_from_text(path));
    json_array_append_new(json_get(spec, "mounts"), mount);
    return mount;
}

void site_link(json_t *spec, const char *base, const char *name, const char *real)
{
    AUTO_FREE char *joined = fs_join(base, name);
    AUTO_BUF(path);
    for (char *rest = joined, *part; (part = strsep(&rest, "/"));) {
        if (str_eq(part, "..") && path.length)
            buf_truncate(&path, (size_t)(strrchr(path.data, '/') - path.data));
        else if (*part && !str_eq(part, ".") && !str_eq(part, ".."))
            buf_printf(&path, "/%s", part);
    }
    AUTO_FREE char *reached = path.length ? fs_resolve(path.data) : NULL;
    if (str_eq(buf_text(&path), real) || !str_eq(reached, real))
        return;
    if (!json_get(spec, "links"))
        json_put(spec, "links", json_object());
    json_put_text(json_get(spec, "links"), path.data, real);
}

static void mount_parts(json_t *spec, const char *prefix, const char *const *parts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *path = fs_join(prefix, parts[i]);
        if (fs_exists(path))
            site_mount(spec, path);
    }
}

/* A conda environment or the OSS CAD Suite, whose `share` holds only packages' files. That of
 * another prefix, such as ~/.local, may hold anything. */
static bool is_distribution(const char *prefix)
{
    AUTO_FREE char *conda = fs_join(prefix, "conda-meta"), *suite = fs_join(prefix, "py3bin");
    return fs_is_folder(conda) || fs_is_folder(suite);
}

static void mount_distribution(json_t *spec, const char *prefix)
{
    const char *const parts[] = {"share", "include", "py3bin"};
    mount_parts(spec, prefix, parts, COUNT(parts));
    /* The compiler's sysroot is named after its target, such as x86_64-conda-linux-gnu. */
    AUTO_JSON json_t *names = fs_list(prefix);
    JSON_EACH(entry, names) {
        const char *name = json_string_value(entry);
        if (str_ends(name, "-linux-gnu"))
            mount_parts(spec, prefix, &name, 1);
    }
}

/* The program, and for PREFIX/bin/program the parts of PREFIX that programs use. Never a whole
 * prefix, since that may be somebody's home. */
static void mount_installation(json_t *spec, const char *program)
{
    if (str_starts(program, "/usr/") || str_starts(program, "/bin/"))
        return;
    /* A Nix package has its libraries and helpers in other packages, all readable by anyone. */
    const char *in_store = strstr(program, NIX_STORE "/");
    if (in_store) {
        AUTO_FREE char *store = xstrndup(program, in_store - program + strlen(NIX_STORE));
        site_mount(spec, store);
        return;
    }
    AUTO_FREE char *folder = fs_parent(program), *prefix = fs_parent(folder);
    if (!str_ends(folder, "/bin")) {
        site_mount(spec, program);
        return;
    }
    AUTO_FREE char *shared = xasprintf("share/%s", basename(program));
    const char *const parts[] = {"bin", "lib", "lib64", "libexec", "pyvenv.cfg", shared};
    mount_parts(spec, prefix, parts, COUNT(parts));
    if (is_distribution(prefix))
        mount_distribution(spec, prefix);
}

static void mount_program(json_t *spec, const char *program)
{
    AUTO_FREE char *real = fs_resolve(program);
    mount_installation(spec, real);
    if (!str_eq(real, program))
        mount_installation(spec, program);
}

static void add_program(json_t *spec, const char *program)
{
    if (*program != '/') {
        json_put(spec, "argv", json_make("[so]", "/usr/bin/env", json_from_text(program)));
        return;
    }
    json_put(spec, "argv", json_make("[o]", json_from_text(program)));
    mount_program(spec, program);
    if (json_get(json_get(spec, "env"), "PATH"))
        return;
    /* Its helpers, such as ABC or a compiler, lie beside it, or beside what it is a link to. */
    AUTO_FREE char *real = fs_resolve(program);
    AUTO_FREE char *folder = fs_parent(program), *real_folder = fs_parent(real);
    AUTO_BUF(path);
    if (!str_eq(folder, "/usr/bin"))
        buf_printf(&path, "%s:", folder);
    if (str_ends(real_folder, "/bin") && !str_eq(real_folder, folder) &&
        !str_eq(real_folder, "/usr/bin"))
        buf_printf(&path, "%s:", real_folder);
    if (path.length)
        json_put(json_get(spec, "env"), "PATH", json_format("%s/usr/bin:/bin", path.data));
}

static json_t *granted_limits(const json_t *site)
{
    json_t *limits = json_object();
    json_object_update(limits, json_get(config(), "sandbox"));
    json_copy_members(limits, config(), "isolation", NULL);
    json_object_update(limits, json_get(site, "sandbox"));
    return limits;
}

/* Whoever owns an added kit's folder could put a link to the server's state in its place. Such a
 * kit, like one that is gone, is out of view and stops no tool. */
static void mount_for_pdk(json_t *spec, const json_t *pdk, const char *path)
{
    json_t *mount = site_mount(spec, path);
    if (json_get_flag(pdk, "added"))
        json_object_update_new(mount, json_make("{sb sb}", "guarded", true, "optional", true));
}

json_t *site_sandbox(const char *name, const char *usual_binary, const json_t *site,
                     const json_t *wanted, struct error *err)
{
    AUTO_JSON json_t *granted = granted_limits(site);
    /* An image's program is not looked for here, and nothing of ours is mounted over it. */
    bool in_image = limits_in_container(granted);
    AUTO_FREE char *program = in_image ? xstrdup(json_get_text_or(site, "bin", usual_binary))
                                       : site_find_program(name, usual_binary, site, err);
    json_t *limits = program ? limits_tighten(granted, wanted, err) : NULL;
    if (!limits)
        return NULL;
    json_t *spec =
        json_make("{so sO s{} s[]}", "limits", limits, "granted", granted, "env", "mounts");
    json_copy_members(spec, site, "setup", "license_servers", NULL);
    JSON_EACH_PAIR(variable, value, json_get(site, "env")) {
        AUTO_FREE char *number = json_text(value);
        json_put_text(json_get(spec, "env"), variable,
                      json_is_string(value) ? json_string_value(value) : number);
    }
    if (in_image)
        json_put(spec, "argv", json_make("[o]", json_from_text(program)));
    else
        add_program(spec, program);
    JSON_EACH(path, json_get(site, "mounts"))
        site_mount(spec, json_string_value(path));
    JSON_EACH_PAIR(pdk_name, pdk, known_pdks)
        JSON_EACH(path, json_get(pdk, "mounts"))
            mount_for_pdk(spec, pdk, json_string_value(path));
    return spec;
}

static void start_shell_instead(json_t *spec, const char *shell)
{
    json_t *argv = json_get(spec, "argv");
    json_object_set(json_get(spec, "env"), "HACOO_BINARY",
                    json_array_get(argv, json_array_size(argv) - 1));
    json_put(spec, "argv", json_make("[ss]", "/usr/bin/env", shell));
    if (*shell == '/' && !limits_in_container(json_get(spec, "limits")))
        mount_program(spec, shell);
}

/* Tools such as OpenSTA paste their script's path into a Tcl command, so one that would not
 * survive that is shown under a plain name. */
static char *plain_path(json_t *spec, const char *library, const char *name)
{
    char *path = fs_join(library, name);
    if (!strpbrk(path, " \t\"$;[]{}\\") ||
        str_eq(json_get_text(json_get(spec, "limits"), "isolation"), "none"))
        return path;
    char *shown = xasprintf("/.hacoo-%s", name);
    json_put_text(site_mount(spec, shown), "source", path);
    free(path);
    return shown;
}

void site_add_adapter(json_t *spec, const json_t *adapter, const char *state_folder)
{
    bool is_tcl = str_eq(json_get_text(adapter, "language"), "tcl");
    const char *folder = json_get_text(adapter, "folder");
    AUTO_FREE char *library = fs_installed("adapters/lib");
    AUTO_FREE char *serve = plain_path(spec, library, is_tcl ? "serve.tcl" : "serve.py");
    AUTO_FREE char *script = fs_join(folder, json_get_text(adapter, "script"));
    if (json_get(adapter, "shell"))
        start_shell_instead(spec, json_get_text(adapter, "shell"));
    JSON_EACH(arg, json_get(adapter, "args"))
        json_array_append_new(json_get(spec, "argv"), str_eq(json_string_value(arg), "{serve}")
                                                          ? json_from_text(serve)
                                                          : json_incref(arg));
    json_t *env = json_get(spec, "env");
    json_object_update_missing(env, json_get(adapter, "env"));
    json_put_text(env, "HACOO_SCRIPT", script);
    json_put_text(env, "HACOO_LIB", library);
    json_put_text(env, "HACOO_STATE", state_folder);
    /* Many tools run a start-up file from the folder they start in, and callers write the workdir.
     */
    json_put_text(spec, "start_folder", state_folder);
    json_put_text(env, "HACOO_WORKDIR", json_get_text_or(spec, "cwd", "/tmp"));
    AUTO_FREE char *design_reader = fs_installed("hacoo-design");
    json_put_text(env, "HACOO_DESIGN", design_reader);
    site_mount(spec, design_reader);
    site_mount(spec, library);
    site_mount(spec, folder);
    if (json_get(env, "HACOO_PLUGIN")) {
        AUTO_FREE char *sdk = fs_installed("sdk/python");
        site_mount(spec, sdk);
    }
    json_put(site_mount(spec, state_folder), "writable", json_true());
    if (str_eq(json_get_text(adapter, "checkpoint"), "fork")) {
        AUTO_FREE char *extension = fs_installed("libhacoofork.so");
        json_put_text(env, "HACOO_FORK", extension);
        site_mount(spec, extension);
    }
}
