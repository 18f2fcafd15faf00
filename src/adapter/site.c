#include "adapter/site.h"

#include "adapter/license_schema.h"
#include "base/config.h"
#include "base/fs.h"
#include "base/str.h"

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

void site_link(json_t *links, const char *base, const char *name, const char *real)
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
    json_put_text(links, path.data, real);
}

static void mount_parts(struct sandbox_spec *spec, const char *prefix, const char *const *parts,
                        size_t count)
{
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *path = fs_join(prefix, parts[i]);
        if (fs_exists(path))
            sandbox_spec_mount(spec, path, MOUNT_READ_ONLY);
    }
}

/* A conda environment or the OSS CAD Suite, whose `share` holds only packages' files. That of
 * another prefix, such as ~/.local, may hold anything. */
static bool is_distribution(const char *prefix)
{
    AUTO_FREE char *conda = fs_join(prefix, "conda-meta"), *suite = fs_join(prefix, "py3bin");
    return fs_is_folder(conda) || fs_is_folder(suite);
}

static void mount_distribution(struct sandbox_spec *spec, const char *prefix)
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
static void mount_installation(struct sandbox_spec *spec, const char *program)
{
    if (str_starts(program, "/usr/") || str_starts(program, "/bin/"))
        return;
    /* A Nix package has its libraries and helpers in other packages, all readable by anyone. */
    const char *in_store = strstr(program, NIX_STORE "/");
    if (in_store) {
        AUTO_FREE char *store = xstrndup(program, in_store - program + strlen(NIX_STORE));
        sandbox_spec_mount(spec, store, MOUNT_READ_ONLY);
        return;
    }
    AUTO_FREE char *folder = fs_parent(program), *prefix = fs_parent(folder);
    if (!str_ends(folder, "/bin")) {
        sandbox_spec_mount(spec, program, MOUNT_READ_ONLY);
        return;
    }
    AUTO_FREE char *shared = xasprintf("share/%s", basename(program));
    const char *const parts[] = {"bin", "lib", "lib64", "libexec", "pyvenv.cfg", shared};
    mount_parts(spec, prefix, parts, COUNT(parts));
    if (is_distribution(prefix))
        mount_distribution(spec, prefix);
}

static void mount_program(struct sandbox_spec *spec, const char *program)
{
    AUTO_FREE char *real = fs_resolve(program);
    mount_installation(spec, real);
    if (!str_eq(real, program))
        mount_installation(spec, program);
}

static void add_program(struct sandbox_spec *spec, const char *program)
{
    if (*program != '/') {
        json_add_words(spec->argv, "/usr/bin/env", program, NULL);
        return;
    }
    json_array_append_new(spec->argv, json_from_text(program));
    mount_program(spec, program);
    if (json_get(spec->env, "PATH"))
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
        json_put(spec->env, "PATH", json_format("%s/usr/bin:/bin", path.data));
}

static json_t *granted_limits(const json_t *site)
{
    json_t *limits = json_object();
    json_object_update(limits, json_get(config(), "sandbox"));
    json_copy_members(limits, config(), "isolation", NULL);
    json_object_update(limits, json_get(site, "sandbox"));
    return limits;
}

struct sandbox_spec *site_sandbox(const char *name, const char *usual_binary, const json_t *site,
                                  const json_t *wanted, struct error *err)
{
    AUTO_JSON json_t *granted = granted_limits(site);
    /* An image's program is not looked for here, and nothing of ours is mounted over it. */
    bool in_image = limits_in_container(limits_read(granted));
    AUTO_FREE char *program = in_image ? xstrdup(json_get_text_or(site, "bin", usual_binary))
                                       : site_find_program(name, usual_binary, site, err);
    AUTO_JSON json_t *limits = program ? limits_tighten(granted, wanted, err) : NULL;
    if (!limits)
        return NULL;
    struct sandbox_spec *spec = sandbox_spec_new();
    spec->limits = limits_read(limits);
    spec->granted = limits_read(granted);
    spec->image = xstrdup(json_get_text(limits, "image"));
    spec->setup = xstrdup(json_get_text(site, "setup"));
    json_array_extend(spec->license_servers, json_get(site, "license_servers"));
    JSON_EACH_PAIR(variable, value, json_get(site, "env")) {
        AUTO_BUF(text);
        json_write_plain(&text, value);
        json_put_text(spec->env, variable, buf_text(&text));
    }
    if (in_image)
        json_array_append_new(spec->argv, json_from_text(program));
    else
        add_program(spec, program);
    JSON_EACH(path, json_get(site, "mounts"))
        sandbox_spec_mount(spec, json_string_value(path), MOUNT_READ_ONLY);
    /* Whoever owns an added kit's folder could put a link to the server's state in its place. Such
     * a kit, like one that is gone, is out of view and stops no tool. */
    JSON_EACH_PAIR(pdk_name, pdk, known_pdks)
        JSON_EACH(path, json_get(pdk, "mounts"))
            sandbox_spec_mount(
                spec, json_string_value(path),
                MOUNT_KIT | (json_get_flag(pdk, "added") ? MOUNT_GUARDED | MOUNT_OPTIONAL : 0));
    return spec;
}

static void start_shell_instead(struct sandbox_spec *spec, const char *shell)
{
    json_t *argv = spec->argv;
    json_object_set(spec->env, "HACOO_BINARY", json_array_get(argv, json_array_size(argv) - 1));
    json_array_clear(argv);
    json_add_words(argv, "/usr/bin/env", shell, NULL);
    if (*shell == '/' && !limits_in_container(spec->limits))
        mount_program(spec, shell);
}

/* Tools such as OpenSTA paste their script's path into a Tcl command, so one that would not
 * survive that is shown under a plain name. */
static char *plain_path(struct sandbox_spec *spec, const char *library, const char *name)
{
    char *path = fs_join(library, name);
    if (!strpbrk(path, " \t\"$;[]{}\\") || spec->limits.isolation == ISOLATION_NONE)
        return path;
    char *shown = xasprintf("/.hacoo-%s", name);
    sandbox_spec_mount_at(spec, path, shown, MOUNT_READ_ONLY);
    free(path);
    return shown;
}

void site_add_adapter(struct sandbox_spec *spec, const json_t *adapter, const char *state_folder)
{
    bool is_tcl = str_eq(json_get_text(adapter, "language"), "tcl");
    const char *folder = json_get_text(adapter, "folder");
    AUTO_FREE char *library = fs_installed("adapters/lib");
    AUTO_FREE char *serve = plain_path(spec, library, is_tcl ? "serve.tcl" : "serve.py");
    AUTO_FREE char *script = fs_join(folder, json_get_text(adapter, "script"));
    if (json_get(adapter, "shell"))
        start_shell_instead(spec, json_get_text(adapter, "shell"));
    JSON_EACH(arg, json_get(adapter, "args"))
        json_array_append_new(spec->argv, str_eq(json_string_value(arg), "{serve}")
                                              ? json_from_text(serve)
                                              : json_incref(arg));
    json_t *env = spec->env;
    json_object_update_missing(env, json_get(adapter, "env"));
    json_put_text(env, "HACOO_SCRIPT", script);
    json_put_text(env, "HACOO_LIB", library);
    json_put_text(env, "HACOO_STATE", state_folder);
    /* Many tools run a start-up file from the folder they start in, so that is not the workdir. */
    str_set(&spec->start_folder, state_folder);
    json_put_text(env, "HACOO_WORKDIR", spec->cwd ?: "/tmp");
    AUTO_FREE char *design_reader = fs_installed("hacoo-design");
    json_put_text(env, "HACOO_DESIGN", design_reader);
    sandbox_spec_mount(spec, design_reader, MOUNT_READ_ONLY);
    sandbox_spec_mount(spec, library, MOUNT_READ_ONLY);
    sandbox_spec_mount(spec, folder, MOUNT_READ_ONLY);
    if (json_get(adapter, "base_folder"))
        sandbox_spec_mount(spec, json_get_text(adapter, "base_folder"), MOUNT_READ_ONLY);
    if (json_get(env, "HACOO_PLUGIN")) {
        AUTO_FREE char *sdk = fs_installed("sdk/python");
        sandbox_spec_mount(spec, sdk, MOUNT_READ_ONLY);
    }
    sandbox_spec_mount(spec, state_folder, MOUNT_WRITABLE);
    if (str_eq(json_get_text(adapter, "checkpoint"), "fork")) {
        AUTO_FREE char *extension = fs_installed("libhacoofork.so");
        json_put_text(env, "HACOO_FORK", extension);
        sandbox_spec_mount(spec, extension, MOUNT_READ_ONLY);
    }
}
