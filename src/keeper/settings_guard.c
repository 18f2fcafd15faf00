/* The kernel does not say who wrote a file, so a change is the script's if it came while the script
 * ran and the sandbox could have made it. A setting is known by its inode and its change time,
 * which no script can set, so a folder that is only moved keeps its settings. The workdir is walked
 * again only if inotify has seen a change to a folder or a setting, or cannot be relied on to see
 * one. */
#include "keeper/settings_guard.h"

#include "base/fs.h"
#include "base/str.h"
#include "keeper/visibility.h"
#include "sandbox/placeholders.h"
#include "sandbox/view.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>
#include <unistd.h>

#define SUFFIX ".disabled"
#define MAX_DEPTH 100
#define MAX_LISTED_BYTES 2000
#define FOLDERS_PER_TENDING 256
#define FOLDER_EVENTS (IN_CREATE | IN_MOVED_TO | IN_ATTRIB)
#define FILE_EVENTS (IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB | IN_DONT_FOLLOW)

struct settings_guard {
    char *workdir;
    const json_t *visibility;
    ino_t walked;    /* the workdir's inode at the last walk */
    json_t *known;   /* the settings that it found, as a set */
    int events;      /* from inotify, or -1 */
    json_t *watches; /* those of settings and their folders, as a set */
};

struct walk {
    struct settings_guard *guard;
    struct watch *watch;
    const json_t *allowed; /* NULL if all that is found is */
    pid_t tool;
    size_t folders;
    struct buf renamed, remaining;
};

struct settings_guard *settings_guard_new(const struct sandbox_spec *sandbox,
                                          const json_t *visibility)
{
    SPEC_EACH_MOUNT(mount, sandbox)
    {
        if (!str_eq(mount->path, sandbox->cwd) || !placeholders_needed(sandbox, mount))
            continue;
        struct settings_guard *guard = NEW(struct settings_guard);
        *guard = (struct settings_guard){xstrdup(mount->path), visibility,
                                         .events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC),
                                         .watches = json_object()};
        return guard;
    }
    return NULL;
}

void settings_guard_free(struct settings_guard *guard)
{
    if (!guard)
        return;
    mem_cleanup_close(&guard->events);
    json_decref(guard->known);
    json_decref(guard->watches);
    free(guard->workdir);
    free(guard);
}

/* On any other, such as NFS, inotify misses what the user changes from another machine. */
static bool is_local(int folder)
{
    static const unsigned long zfs = 0x2fc12fc1, xfs = 0x58465342;
    struct statfs system = {0};
    fstatfs(folder, &system);
    unsigned long type = system.f_type;
    return type == EXT4_SUPER_MAGIC || type == BTRFS_SUPER_MAGIC || type == TMPFS_MAGIC ||
           type == OVERLAYFS_SUPER_MAGIC || type == xfs || type == zfs;
}

static void add_watch(struct settings_guard *guard, int folder, const char *name, uint32_t events,
                      bool is_setting)
{
    AUTO_FREE char *path = xasprintf("/proc/self/fd/%d/%s", folder, name);
    int id = guard->events >= 0 && is_local(folder) ? inotify_add_watch(guard->events, path, events)
                                                    : -1;
    if (id < 0) {
        mem_cleanup_close(&guard->events);
        guard->events = -1;
    } else if (is_setting) {
        json_object_setn_new_nocheck(guard->watches, (char *)&id, sizeof id, json_true());
    }
}

static bool may_have_changed(struct settings_guard *guard)
{
    struct stat workdir;
    bool changed = guard->events < 0 || lstat(guard->workdir, &workdir) != 0 ||
                   workdir.st_ino != guard->walked;
    _Alignas(struct inotify_event) char bytes[16384];
    for (ssize_t got; (got = read(guard->events, bytes, sizeof bytes)) > 0;) {
        for (const char *at = bytes; at < bytes + got && !changed;) {
            const struct inotify_event *event = (const void *)at;
            changed = event->mask & (IN_ISDIR | IN_Q_OVERFLOW | IN_IGNORED) ||
                      (event->len && view_names_settings(event->name)) ||
                      json_object_getn(guard->watches, (const char *)&event->wd, sizeof event->wd);
            at += sizeof *event + event->len;
        }
    }
    return changed;
}

/* Of a repository only these can name a command. The rest changes whenever its user works. */
static bool is_plain_history(const char *path, bool is_folder)
{
    AUTO_FREE char *parent = fs_parent(path);
    const char *name = basename(path);
    if (!str_ends(parent, "/.git") && !str_ends(parent, "/.hg"))
        return str_ends(parent, "/.git/hooks") && str_ends(name, ".sample");
    return !str_eq(name, "hooks") &&
           (is_folder ||
            !(str_starts(name, "config") || str_eq(name, "commondir") || str_starts(name, "hgrc")));
}

static bool is_read_only_for(pid_t tool, const char *path)
{
    AUTO_FREE char *inside = xasprintf("/proc/%d/root%s", tool, path);
    AUTO_CLOSE int fd = open(inside, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct statvfs mount;
    return fd >= 0 && fstatvfs(fd, &mount) == 0 && mount.f_flag & ST_RDONLY;
}

/* Takes a name that nothing has, and briefly opens the folder if the script has closed it. */
static bool disable(int folder, const char *name)
{
    AUTO_FREE char *target = xasprintf("%s" SUFFIX, name);
    struct stat status;
    for (int number = 2; fstatat(folder, target, &status, AT_SYMLINK_NOFOLLOW) == 0; number++) {
        free(target);
        target = xasprintf("%s.%d" SUFFIX, name, number);
    }
    bool opened = fstat(folder, &status) == 0 && !(status.st_mode & S_IWUSR) &&
                  fchmod(folder, status.st_mode | S_IWUSR) == 0;
    bool renamed = renameat(folder, name, folder, target) == 0;
    if (opened)
        fchmod(folder, status.st_mode);
    return renamed;
}

/* Takes a setting, or a folder that cannot be searched for any. */
static void judge(struct walk *walk, int folder, const char *path, const struct stat *status)
{
    AUTO_FREE char *key =
        xasprintf("%lu %lu %ld.%ld %ld", status->st_dev, status->st_ino, status->st_ctim.tv_sec,
                  status->st_ctim.tv_nsec, status->st_size);
    bool is_new =
        walk->allowed && !json_get(walk->allowed, key) && !is_read_only_for(walk->tool, path);
    bool is_gone = is_new && !S_ISDIR(status->st_mode) && disable(folder, basename(path));
    struct buf *list = is_gone ? &walk->renamed : &walk->remaining;
    if (is_new && list->length < MAX_LISTED_BYTES)
        buf_printf(list, "%s%s", list->length ? ", " : "", path + strlen(walk->guard->workdir) + 1);
    if (!is_gone)
        json_put(walk->guard->known, key, json_true());
}

/* A folder that can be listed but not entered counts as closed. */
static int open_folder(int parent, const char *name)
{
    AUTO_CLOSE int folder = openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return openat(folder, ".", O_RDONLY | O_CLOEXEC);
}

/* Takes over `folder`. Each step is from an open folder and follows no link, so a script cannot
 * lead the keeper out of the workdir. */
static void walk_folder(struct walk *walk, int folder, const char *path, int depth)
{
    struct settings_guard *guard = walk->guard;
    if (++walk->folders % FOLDERS_PER_TENDING == 0)
        uplink_tend(walk->watch->uplink, watch_is_readable(walk->watch));
    bool in_settings = view_lies_in_settings(path);
    add_watch(guard, folder, ".", FOLDER_EVENTS, in_settings);
    DIR *listing = mem_check(fdopendir(folder));
    for (const struct dirent *entry; (entry = readdir(listing));) {
        const char *name = entry->d_name;
        if (str_eq(name, ".") || str_eq(name, "..") ||
            (entry->d_type == DT_REG && !in_settings && !view_names_settings(name)))
            continue;
        AUTO_FREE char *inner = fs_join(path, name);
        struct stat status;
        if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            !visibility_shows(guard->visibility, inner) ||
            is_plain_history(inner, S_ISDIR(status.st_mode)))
            continue;
        if (S_ISDIR(status.st_mode)) {
            int below = depth < MAX_DEPTH ? open_folder(folder, name) : -1;
            if (below >= 0)
                walk_folder(walk, below, inner, depth + 1);
            else
                judge(walk, folder, inner, &status);
        } else if (view_lies_in_settings(inner) && !str_ends(name, SUFFIX)) {
            add_watch(guard, folder, name, FILE_EVENTS, true);
            if (!placeholders_match(folder, name, &status))
                judge(walk, folder, inner, &status);
        }
    }
    closedir(listing);
}

static void walk_workdir(struct walk *walk)
{
    struct settings_guard *guard = walk->guard;
    guard->known = json_object();
    AUTO_CLOSE int top = open_folder(AT_FDCWD, guard->workdir);
    AUTO_FREE char *actual = fs_path_of(top);
    struct stat status = {0};
    if (str_eq(actual, guard->workdir) && fstat(top, &status) == 0)
        walk_folder(walk, TAKE_FD(top), guard->workdir, 0);
    guard->walked = status.st_ino;
}

void settings_guard_begin(struct settings_guard *guard, struct watch *watch)
{
    if (!guard || !may_have_changed(guard))
        return;
    json_decref(guard->known);
    walk_workdir(&(struct walk){guard, watch});
}

void settings_guard_end(struct settings_guard *guard, struct watch *watch, pid_t tool,
                        json_t *warnings)
{
    if (!guard || !may_have_changed(guard))
        return;
    AUTO_JSON json_t *allowed = guard->known;
    struct walk walk = {guard, watch, allowed, tool};
    walk_workdir(&walk);
    if (walk.renamed.length)
        json_array_append_new(
            warnings,
            json_format(
                "these settings were written while the script ran, and git, an editor or an agent "
                "would obey them outside the sandbox, so their names now end in " SUFFIX
                ": %s. A person who has read one can rename it back.",
                walk.renamed.data));
    if (walk.remaining.length)
        json_array_append_new(
            warnings, json_format("these changed while the script ran, and may be or hold settings "
                                  "that hacoo could not disable: %s. Have a person read them "
                                  "before git, an editor or an agent works there.",
                                  walk.remaining.data));
    buf_free(&walk.renamed);
    buf_free(&walk.remaining);
}
