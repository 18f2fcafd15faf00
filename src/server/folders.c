#include "server/folders.h"

#include "adapter/adapter.h"
#include "adapter/site.h"
#include "base/config.h"
#include "base/fs.h"
#include "base/str.h"
#include "sandbox/view.h"
#include "store/segments.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <pthread.h>
#include <pwd.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

SETTINGS("accounts: {type: object, additionalProperties: {type: string}}\n"
         "unprivileged_account: {type: string, default: nobody}")

#define MAX_GROUPS 256

static json_t *hidden, *known_accounts;

void folders_hide(const char *path)
{
    AUTO_FREE char *real = path ? fs_resolve(path) : NULL;
    if (real && (!json_array_size(hidden) || !fs_is_within(real, config_home())))
        json_array_append_new(hidden, json_from_text(real));
}

json_t *folders_of_state(void)
{
    static const char *const settings[] = {"audit_log", "decisions_log", "runs_dir",
                                           "knowledge_dir", "agents_file"};
    json_t *paths = json_array();
    for (size_t i = 0; i < COUNT(settings); i++) {
        AUTO_FREE char *path = config_path(settings[i]),
                       *parts = path ? segments_folder(path) : NULL;
        if (parts && fs_exists(parts))
            json_array_append_new(paths, json_from_text(parts));
        if (path)
            json_array_append_new(paths, json_from_text(path));
    }
    return paths;
}

void folders_init(void)
{
    hidden = json_array();
    known_accounts = json_object();
    folders_hide(config_home());
    folders_hide(str_empty(getenv("HACOO_CONFIG")) ? NULL : getenv("HACOO_CONFIG"));
    AUTO_FREE char *auth_file = config_path("auth_file");
    folders_hide(auth_file);
    AUTO_FREE char *known_answers = config_path("known_answers_dir");
    /* A sandbox masks only what exists, and a tool that could make this could vouch for programs.
     */
    if (!fs_is_within(known_answers, config_home()))
        fs_make_folders(known_answers, 0700, NULL);
    folders_hide(known_answers);
    AUTO_JSON json_t *state = folders_of_state();
    JSON_EACH(path, state)
        folders_hide(json_string_value(path));
}

static json_t *look_up(const char *name, struct error *err)
{
    const struct passwd *entry = getpwnam(name);
    if (!entry)
        return FAIL_NULL(err, E_SANDBOX_UNAVAILABLE,
                         "there is no Unix account '%s'; mend `accounts` or `unprivileged_account` "
                         "in the settings",
                         name);
    json_t *account = json_make("{sI sI s[]}", "uid", (json_int_t)entry->pw_uid, "gid",
                                (json_int_t)entry->pw_gid, "groups");
    gid_t groups[MAX_GROUPS];
    int count = MAX_GROUPS;
    getgrouplist(name, entry->pw_gid, groups, &count);
    for (int i = 0; i < count && i < MAX_GROUPS; i++)
        json_array_append_new(json_get(account, "groups"), json_integer(groups[i]));
    return account;
}

json_t *folders_account(const char *user, struct error *err)
{
    if (geteuid() != 0 || str_eq(user, OWNER_USER))
        return json_null();
    const char *name = json_get_text_or(json_get(config(), "accounts"), user,
                                        json_get_text(config(), "unprivileged_account"));
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (!json_get(known_accounts, name))
        json_object_set_new(known_accounts, name, look_up(name, err));
    json_t *account = json_incref(json_get(known_accounts, name));
    pthread_mutex_unlock(&lock);
    return account;
}

char *folders_workspace(const char *user)
{
    return xasprintf("%s/work/%s", config_home(), user);
}

char *folders_base(const struct caller *caller, struct error *err)
{
    AUTO_FREE char *workspace = folders_workspace(caller->user);
    AUTO_JSON json_t *account = folders_account(caller->user, err);
    if (!account || !fs_make_folders(workspace, 0700, err))
        return NULL;
    if (json_is_object(account) && chown(workspace, (uid_t)json_get_integer(account, "uid", -1),
                                         (gid_t)json_get_integer(account, "gid", -1)) != 0)
        return FAIL_NULL(err, E_GATEWAY_ERROR, "cannot give %s to its account: %m", workspace);
    return caller->workdir ? xstrdup(caller->workdir) : TAKE(workspace);
}

bool folders_allow(const struct caller *caller, const char *real_path, struct error *err)
{
    AUTO_FREE char *workspace = folders_workspace(caller->user);
    if (fs_is_within(real_path, workspace))
        return true;
    JSON_EACH(secret, hidden)
        if (fs_is_within(real_path, json_string_value(secret)))
            return FAIL(err, E_DENIED, "%s belongs to the server; choose another path", real_path);
    if (fs_is_within(real_path, "/proc") || fs_is_within(real_path, "/sys") ||
        (fs_is_within(real_path, "/dev") && !fs_is_within(real_path, "/dev/shm")))
        return FAIL(err, E_DENIED, "%s belongs to the kernel; choose another path", real_path);
    if (caller_has_root_for(caller, real_path))
        return true;
    AUTO_FREE char *roots = json_join(caller->roots, ", ");
    return FAIL(err, E_DENIED,
                "%s is outside this token's folders (%s%s%s); use one of those, or a token with a "
                "root there",
                real_path, roots, *roots ? ", " : "", workspace);
}

char *folders_resolve(const struct caller *caller, const char *base, const char *path,
                      struct error *err)
{
    AUTO_FREE char *joined = fs_join(base, path), *real = fs_resolve(joined);
    if (strlen(joined) >= PATH_MAX)
        return FAIL_NULL(err, E_ARGUMENT_ERROR, "the path is over the limit of %d bytes",
                         PATH_MAX - 1);
    return folders_allow(caller, real, err) ? TAKE(real) : NULL;
}

json_t *folders_resolve_inputs(const struct caller *caller, const char *base, const json_t *paths,
                               struct error *err)
{
    AUTO_JSON json_t *inputs = json_array();
    JSON_EACH(named, paths) {
        AUTO_FREE char *input = folders_resolve(caller, base, json_string_value(named), err);
        if (!input)
            return NULL;
        if (str_eq(input, "/"))
            return FAIL_NULL(err, E_DENIED,
                             "an input may not be /; name the folders that it needs");
        if (!fs_exists(input))
            return FAIL_NULL(err, E_NOT_FOUND, "the input %s does not exist", input);
        json_array_append_new(inputs, json_from_text(input));
    }
    return TAKE(inputs);
}

/* For this thread's file access alone: the C library's setgroups() would change every thread. */
static void act_as(const json_t *account)
{
    gid_t groups[MAX_GROUPS];
    JSON_EACH(group, json_get(account, "groups"))
        groups[group_index] = (gid_t)json_integer_value(group);
    if (geteuid() != 0)
        return;
    syscall(SYS_setgroups, json_array_size(json_get(account, "groups")), groups);
    setfsgid((gid_t)json_get_integer(account, "gid", 0));
    setfsuid((uid_t)json_get_integer(account, "uid", 0));
}

/* Goes down from `folder` one name at a time, following no link. */
static int open_below(int folder, char *names, int flags)
{
    AUTO_CLOSE int at = dup(folder);
    for (char *name; (name = strsep(&names, "/"));) {
        bool is_folder = names || (flags & O_DIRECTORY);
        if (is_folder && (flags & O_CREAT))
            mkdirat(at, name, 0777);
        int next = openat(at, *name ? name : ".",
                          (is_folder ? O_PATH | O_DIRECTORY : flags | O_NONBLOCK | O_NOCTTY) |
                              O_NOFOLLOW | O_CLOEXEC,
                          0666);
        mem_cleanup_close(&at);
        if ((at = next) < 0)
            break;
    }
    return TAKE_FD(at);
}

/* The granted folder that a path lies in. An account need not be able to get there by itself. */
static char *granted_top(const struct caller *caller, const char *real_path)
{
    AUTO_FREE char *workspace = folders_workspace(caller->user);
    if (fs_is_within(real_path, workspace))
        return TAKE(workspace);
    JSON_EACH(root, caller->roots)
        if (fs_is_within(real_path, json_string_value(root)))
            return xstrdup(json_string_value(root));
    return xstrdup("/");
}

static bool allow_write(const char *real_path, struct error *err)
{
    bool kept = view_lies_in_settings(real_path);
    JSON_EACH(folder, adapter_folders())
        kept = kept || fs_is_within(real_path, json_string_value(folder));
    return !kept || FAIL(err, E_DENIED,
                         "%s is read-only: it is part of .git, an agent's settings or an adapter",
                         real_path);
}

static void explain_failure(const char *path, int reason, const json_t *account, struct error *err)
{
    if (reason == EACCES && json_is_object(account))
        error_set(
            err, E_DENIED,
            "%s is closed to the Unix account (uid %lld) that your work runs as; open it to that "
            "account, or have an admin map you to your own under `accounts`",
            path, json_get_integer(account, "uid", 0));
    else
        error_set(err,
                  reason == ENOENT                      ? E_NOT_FOUND
                  : reason == EACCES || reason == ELOOP ? E_DENIED
                                                        : E_ARGUMENT_ERROR,
                  "cannot open %s: %s", path, strerror(reason));
}

int folders_open(const struct caller *caller, const json_t *account, const char *real_path,
                 int flags, struct error *err)
{
    AUTO_FREE char *top = granted_top(caller, real_path), *rest = xstrdup(real_path + strlen(top));
    bool changes = flags & O_DIRECTORY ? !fs_exists(real_path) : (flags & O_ACCMODE) != O_RDONLY;
    if (changes && !allow_write(real_path, err))
        return -1;
    AUTO_CLOSE int root = open("/", O_PATH | O_CLOEXEC);
    AUTO_CLOSE int start = open_below(root, top, O_DIRECTORY);
    act_as(account);
    int fd = start < 0 ? -1 : open_below(start, rest, flags), reason = errno;
    act_as(NULL);
    if (fd < 0)
        explain_failure(real_path, reason, account, err);
    return fd;
}

json_t *folders_list(const json_t *account, int folder)
{
    AUTO_FREE char *path = xasprintf("/proc/thread-self/fd/%d", folder);
    act_as(account);
    json_t *names = fs_list(path);
    act_as(NULL);
    return names;
}

bool folders_add_to_sandbox(json_t *wire, const char *user, const json_t *setup, struct error *err)
{
    AUTO_JSON json_t *account = folders_account(user, err);
    if (!account)
        return false;
    EDIT_SPEC(spec, wire);
    if (json_is_object(account))
        spec->account = TAKE(account);
    json_array_extend(spec->hidden, hidden);
    json_object_update(spec->links, json_get(setup, "links"));
    const char *workdir = json_get_text(setup, "workdir");
    JSON_EACH(input, json_get(setup, "inputs"))
        if (!str_eq(json_string_value(input), workdir))
            sandbox_spec_mount(spec, json_string_value(input), MOUNT_GUARDED);
    if (!workdir)
        return true;
    str_set(&spec->cwd, workdir);
    sandbox_spec_mount(spec, workdir, MOUNT_GUARDED | MOUNT_WRITABLE);
    /* A tool that could write an adapter would have its script run for everyone. */
    JSON_EACH(folder, adapter_folders())
        if (fs_is_within(json_string_value(folder), workdir) &&
            fs_exists(json_string_value(folder)) && !str_eq(json_string_value(folder), workdir))
            sandbox_spec_mount(spec, json_string_value(folder), MOUNT_READ_ONLY);
    return true;
}
