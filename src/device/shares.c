#include "device/shares.h"

#include "adapter/adapter.h"
#include "base/config.h"
#include "base/fs.h"
#include "base/str.h"

#include <pwd.h>
#include <unistd.h>

/* In the home folder. They matter when they are links into a share, as people keep them in git. */
static const char *const START_UP[] = {
    ".bashrc",
    ".bash_profile",
    ".bash_login",
    ".bash_logout",
    ".bash_aliases",
    ".profile",
    ".cshrc",
    ".tcshrc",
    ".login",
    ".kshrc",
    ".zshrc",
    ".zshenv",
    ".zprofile",
    ".zlogin",
    ".xprofile",
    ".xsessionrc",
    ".ssh",
    ".gitconfig",
    ".config",
    ".config/fish",
    ".config/systemd",
    ".config/systemd/user",
    ".config/autostart",
    ".config/environment.d",
    ".local/bin",
    ".local/share/systemd",
};
static const char *const PRIVATE_VARIABLES[] = {
    "HACOO_CONFIG", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR", "ZDOTDIR", "BASH_ENV"};

static char *user_home(void)
{
    const struct passwd *account = str_empty(getenv("HOME")) ? getpwuid(getuid()) : NULL;
    return fs_resolve(account ? account->pw_dir : getenv("HOME") ?: "/");
}

static void add_real(json_t *paths, const char *path)
{
    AUTO_FREE char *real = path && *path == '/' ? fs_resolve(path) : NULL;
    if (real)
        json_array_append_new(paths, json_from_text(real));
}

static json_t *private_paths(void)
{
    json_t *paths = json_array();
    AUTO_FREE char *home = user_home(), *program_folder = fs_installed(".");
    add_real(paths, program_folder);
    for (size_t i = 0; i < COUNT(START_UP); i++) {
        AUTO_FREE char *path = fs_join(home, START_UP[i]);
        add_real(paths, path);
    }
    for (size_t i = 0; i < COUNT(PRIVATE_VARIABLES); i++)
        add_real(paths, getenv(PRIVATE_VARIABLES[i]));
    return paths;
}

static bool check_share(const char *folder, struct error *err)
{
    AUTO_FREE char *home = user_home(), *settings = fs_join(home, ".");
    AUTO_JSON json_t *private = private_paths();
    if (fs_is_within(home, folder))
        return FAIL(err, E_DENIED, "%s would share your whole home folder; name a project's folder",
                    folder);
    bool is_private = str_starts(folder, settings);
    JSON_EACH(path, private)
        is_private |= fs_is_within(folder, json_string_value(path)) &&
                      !fs_is_within(home, json_string_value(path));
    if (is_private || fs_is_within(folder, config_home()))
        return FAIL(err, E_DENIED, "%s holds settings or hacoo itself; name a project's folder",
                    folder);
    for (const char *const *top = (const char *[]){"/proc", "/sys", "/dev", "/run", "/etc", NULL};
         *top; top++)
        if (fs_is_within(folder, *top) && !str_starts(folder, "/run/media/"))
            return FAIL(err, E_DENIED, "%s is the system's; name a project's folder", folder);
    return true;
}

json_t *shares_check(const json_t *folders, struct error *err)
{
    AUTO_JSON json_t *shares = json_array();
    JSON_EACH(named, folders) {
        AUTO_FREE char *real = realpath(json_string_value(named) ?: "", NULL);
        if (!real || !fs_is_folder(real))
            return FAIL_NULL(err, E_ARGUMENT_ERROR, "%s is not a folder, so it cannot be shared",
                             json_string_value(named));
        if (!check_share(real, err))
            return NULL;
        if (!json_has_text(shares, real))
            json_array_append_new(shares, json_from_text(real));
    }
    return TAKE(shares);
}

static json_t *hidden_paths(const json_t *shares)
{
    AUTO_JSON json_t *private = private_paths();
    JSON_EACH(folder, adapter_folders())
        add_real(private, json_string_value(folder));
    json_t *hidden = json_array();
    add_real(hidden, config_home());
    JSON_EACH(path, private)
        if (fs_is_within_any(json_string_value(path), shares))
            json_array_append(hidden, path);
    return hidden;
}

char *shares_resolve(const json_t *shares, const char *path, struct error *err)
{
    AUTO_FREE char *named = fs_join(json_string_value(json_array_get(shares, 0)), path);
    AUTO_FREE char *real = realpath(named, NULL);
    AUTO_JSON json_t *hidden = hidden_paths(shares);
    if (real && fs_is_within_any(real, shares) && !fs_is_within_any(real, hidden))
        return TAKE(real);
    /* One answer for all cases, or it would tell what exists outside the shares. */
    AUTO_FREE char *names = json_join(shares, ", ");
    return FAIL_NULL(err, E_DENIED, "'%.200s' is not there in the device's shared folders: %s",
                     path, names);
}

void shares_drop_from_path(const json_t *shares)
{
    AUTO_FREE char *path = xstrdup(getenv("PATH"));
    AUTO_JSON json_t *kept = json_array();
    for (char *rest = path, *folder; (folder = strsep(&rest, ":"));) {
        AUTO_FREE char *real = *folder == '/' ? fs_resolve(folder) : NULL;
        if (real && !fs_is_within_any(real, shares) && !fs_is_within_any(folder, shares))
            json_array_append_new(kept, json_from_text(folder));
    }
    AUTO_FREE char *joined = json_join(kept, ":");
    setenv("PATH", *joined ? joined : "/usr/bin:/bin", 1);
}

void shares_protect(struct sandbox_spec *spec, const json_t *shares)
{
    json_decref(spec->hidden);
    spec->hidden = hidden_paths(shares);
    /* They lead to the desktop, to systemd and to terminals, and no mount keeps them shut. */
    spec->no_unix_sockets = true;
}
