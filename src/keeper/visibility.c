#include "keeper/visibility.h"

#include "base/fs.h"
#include "base/responsive.h"
#include "base/str.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static void add_shown(json_t *visibility, const char *path, bool follow_links)
{
    AUTO_FREE char *real = follow_links ? fs_resolve(path) : xstrdup(path);
    json_array_append_new(json_get(visibility, "shown"), json_string_nocheck(real));
    if (!str_eq(path, real))
        json_object_set_new(json_get(visibility, "aliases"), path, json_string_nocheck(real));
}

static void add_hidden(json_t *visibility, const char *path)
{
    AUTO_FREE char *real = fs_resolve(path);
    json_array_append_new(json_get(visibility, "hidden"), json_string_nocheck(real));
}

json_t *visibility_of(const struct sandbox_spec *sandbox)
{
    json_t *visibility = json_make("{s[] s[] s{}}", "shown", "hidden", "aliases");
    json_object_set(visibility, "account", sandbox->account);
    if (sandbox->limits.isolation == ISOLATION_NONE) {
        add_shown(visibility, "/", false);
        add_hidden(visibility, "/proc");
        return visibility;
    }
    json_object_set(visibility, "links", sandbox->links);
    add_shown(visibility, "/usr", false);
    /* The sandbox refuses a guarded folder that has become a link. */
    SPEC_EACH_MOUNT(mount, sandbox)
    add_shown(visibility, mount->path,
              !(mount->flags & MOUNT_GUARDED) &&
                  (!(mount->flags & MOUNT_KIT) || responsive_path(mount->path, true)));
    JSON_EACH(path, sandbox->hidden)
        add_hidden(visibility, json_string_value(path) ?: "");
    return visibility;
}

/* The length of the innermost folder that holds the path, or 0. */
static size_t depth_in(const json_t *folders, const char *real)
{
    size_t depth = 0;
    JSON_EACH(folder, folders)
        if (json_string_length(folder) > depth && fs_is_within(real, json_string_value(folder)))
            depth = json_string_length(folder);
    return depth;
}

bool visibility_shows(const json_t *visibility, const char *real)
{
    return !visibility || depth_in(json_get(visibility, "shown"), real) >
                              depth_in(json_get(visibility, "hidden"), real);
}

int visibility_open(const json_t *visibility, const char *path)
{
    AUTO_CLOSE int fd = open(path, O_PATH | O_CLOEXEC);
    AUTO_FREE char *real = visibility && fd >= 0 ? fs_path_of(fd) : NULL;
    return visibility_shows(visibility, real ?: "") ? TAKE_FD(fd) : -1;
}

/* For this thread alone. A tool of root's has no capabilities either, so they are put aside. */
static void act_as_tool(const json_t *visibility, bool acting)
{
    if (geteuid() != 0)
        return;
    const json_t *account = json_get(visibility, "account"), *groups = json_get(account, "groups");
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct held[2] = {0};
    int before = errno;
    if (account) {
        AUTO_FREE gid_t *ids = xcalloc(json_array_size(groups) + 1, sizeof *ids);
        JSON_EACH(group, groups)
            ids[group_index] = (gid_t)json_integer_value(group);
        syscall(SYS_setgroups, acting ? json_array_size(groups) : 0, ids);
        setfsgid(acting ? (gid_t)json_get_integer(account, "gid", 0) : getegid());
        setfsuid(acting ? (uid_t)json_get_integer(account, "uid", 0) : 0);
    } else if (syscall(SYS_capget, &header, held) == 0) {
        held[0].effective = acting ? 0 : held[0].permitted;
        syscall(SYS_capset, &header, held);
    }
    errno = before;
}

/* Takes over `at`, and goes down from it one name at a time. */
static int descend(int at, const char *path, size_t length)
{
    AUTO_FREE char *names = xstrndup(path, length);
    for (char *rest = names, *name; at >= 0 && (name = strsep(&rest, "/"));) {
        if (!*name)
            continue;
        int next = openat(at, name, O_PATH | O_NOFOLLOW | O_CLOEXEC), reason = errno;
        close(at);
        at = next;
        errno = reason;
    }
    return at;
}

static int reopen(int fd)
{
    struct stat status;
    AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);
    if (fstat(fd, &status) == 0 && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
        return open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    errno = EINVAL;
    return -1;
}

/* A folder that the site names through a link is mounted under that name. */
static char *on_host(const json_t *visibility, const char *path)
{
    if (!depth_in(json_get(visibility, "shown"), path))
        JSON_EACH_PAIR(alias, real, json_get(visibility, "aliases"))
            if (fs_is_within(path, alias))
                return xasprintf("%s%s", json_string_value(real), path + strlen(alias));
    return xstrdup(path);
}

int visibility_reach(const json_t *visibility, const char *path, bool for_reading)
{
    AUTO_FREE char *real = on_host(visibility, path);
    if (!visibility_shows(visibility, real) || strstr(real, "/../") || str_ends(real, "/..")) {
        errno = EXDEV;
        return -1;
    }
    /* An account need not be able to get to a mount by itself. */
    size_t top = depth_in(json_get(visibility, "shown"), real);
    int fd = descend(open("/", O_PATH | O_CLOEXEC), real, top);
    act_as_tool(visibility, true);
    fd = descend(fd, real + top, strlen(real + top));
    int result = fd >= 0 && for_reading ? reopen(fd) : fd, reason = errno;
    act_as_tool(visibility, false);
    if (result != fd)
        close(fd);
    errno = reason;
    return result;
}

const char *visibility_link(const json_t *visibility, const char *path)
{
    return json_get_text(json_get(visibility, "links"), path);
}

static bool holds_a_key(const char *folder, const json_t *paths)
{
    JSON_EACH_PAIR(path, unused, paths)
        if (fs_is_within(path, folder))
            return true;
    return false;
}

bool visibility_leads_on(const json_t *visibility, const char *path)
{
    JSON_EACH(shown, json_get(visibility, "shown"))
        if (fs_is_within(json_string_value(shown), path))
            return true;
    return holds_a_key(path, json_get(visibility, "aliases")) ||
           holds_a_key(path, json_get(visibility, "links"));
}
