#include "base/fs.h"

#include "base/clock.h"
#include "base/str.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOCK_PATIENCE_MS 1000
#define TICK_SECONDS 0.02

bool fs_read(const char *path, size_t limit, struct buf *out, struct error *err)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    size_t start = out->length;
    while (fd >= 0) {
        ssize_t got = read(fd, buf_room(out, 16384), 16384);
        if (got < 0)
            break;
        buf_grew(out, (size_t)got);
        if (got == 0)
            return true;
        if (out->length - start > limit)
            return FAIL(err, E_ARGUMENT_ERROR, "%s is longer than the limit of %zu bytes", path,
                        limit);
    }
    return FAIL(err, errno == ENOENT ? E_NOT_FOUND : E_GATEWAY_ERROR, "cannot read %s: %m", path);
}

bool fs_write_all(int fd, const void *bytes, size_t length)
{
    for (const char *at = bytes; length;) {
        ssize_t written = write(fd, at, length);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return false;
        at += written;
        length -= (size_t)written;
    }
    return true;
}

bool fs_replace(const char *path, const void *bytes, size_t length, mode_t mode, struct error *err)
{
    AUTO_FREE char *draft = xasprintf("%s.XXXXXX", path);
    AUTO_CLOSE int fd = mkostemp(draft, O_CLOEXEC);
    if (fd >= 0 && fchmod(fd, mode) == 0 && fs_write_all(fd, bytes, length) && fsync(fd) == 0 &&
        rename(draft, path) == 0)
        return true;
    error_set(err, E_GATEWAY_ERROR, "cannot write %s: %m", path);
    if (fd >= 0)
        unlink(draft);
    return false;
}

bool fs_make_folders(const char *path, mode_t mode, struct error *err)
{
    if (mkdir(path, mode) == 0 || (errno == EEXIST && fs_is_folder(path)))
        return true;
    if (errno == ENOENT && *path) {
        AUTO_FREE char *parent = fs_parent(path);
        if (!str_eq(parent, path) && !fs_make_folders(parent, mode, err))
            return false;
        if (mkdir(path, mode) == 0 || errno == EEXIST)
            return true;
    }
    return FAIL(err, E_GATEWAY_ERROR, "cannot create the folder %s: %m", path);
}

static void remove_at(int parent, const char *name)
{
    if (unlinkat(parent, name, 0) == 0)
        return;
    /* Going by descriptors, a folder that is swapped for a link meanwhile leads nowhere else. */
    AUTO_CLOSE int handle = openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    AUTO_FREE char *same = xasprintf("/proc/self/fd/%d", handle);
    chmod(same, 0700); /* a tool may have shut us out */
    DIR *folder = opendir(same);
    if (!folder)
        return;
    for (struct dirent *entry; (entry = readdir(folder));)
        if (!str_eq(entry->d_name, ".") && !str_eq(entry->d_name, ".."))
            remove_at(dirfd(folder), entry->d_name);
    closedir(folder);
    unlinkat(parent, name, AT_REMOVEDIR);
}

void fs_remove_tree(const char *path)
{
    remove_at(AT_FDCWD, path);
}

bool fs_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool fs_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

char *fs_stamp(const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0)
        return xstrdup("");
    double age = clock_wall() - ((double)file.st_mtim.tv_sec + (double)file.st_mtim.tv_nsec / 1e9);
    if (age > -TICK_SECONDS && age < TICK_SECONDS)
        return NULL;
    return xasprintf("%llu %lld %lld.%ld %lld.%ld", (unsigned long long)file.st_ino,
                     (long long)file.st_size, (long long)file.st_mtim.tv_sec, file.st_mtim.tv_nsec,
                     (long long)file.st_ctim.tv_sec, file.st_ctim.tv_nsec);
}

json_t *fs_list(const char *folder)
{
    json_t *names = json_array();
    DIR *stream = opendir(folder);
    if (!stream)
        return names;
    for (struct dirent *entry; (entry = readdir(stream));)
        if (entry->d_name[0] != '.')
            json_array_append_new(names, json_from_text(entry->d_name));
    closedir(stream);
    json_sort(names, json_compare_text);
    return names;
}

json_t *fs_search(const char *path)
{
    const char *slash = strrchr(path, '/'), *wanted = slash ? slash + 1 : path;
    AUTO_FREE char *folder = fs_parent(path);
    AUTO_JSON json_t *names =
        *wanted == '*' ? fs_list(folder) : json_make("[o]", json_from_text(wanted));
    json_t *found = json_array();
    JSON_EACH(name, names) {
        AUTO_FREE char *file = fs_join(folder, json_string_value(name));
        struct stat status;
        if (str_ends(file, wanted + (*wanted == '*')) && stat(file, &status) == 0 &&
            S_ISREG(status.st_mode))
            json_array_append_new(found, json_from_text(file));
    }
    return found;
}

char *fs_join(const char *folder, const char *path)
{
    if (*path == '/')
        return xstrdup(path);
    return xasprintf("%s%s%s", folder, str_ends(folder, "/") ? "" : "/", path);
}

char *fs_parent(const char *path)
{
    AUTO_FREE char *copy = xstrdup(path);
    return xstrdup(dirname(copy));
}

char *fs_resolve(const char *path)
{
    if (strlen(path) >= PATH_MAX)
        return xstrdup("/(a path that is too long)");
    char *real = realpath(path, NULL);
    if (real)
        return real;
    AUTO_FREE char *parent = fs_parent(path), *copy = xstrdup(path);
    if (str_eq(parent, path))
        return TAKE(copy);
    AUTO_FREE char *folder = fs_resolve(parent);
    const char *name = basename(copy);
    AUTO_FREE char *joined = str_eq(name, "..")  ? fs_parent(folder)
                             : str_eq(name, ".") ? TAKE(folder)
                                                 : fs_join(folder, name);
    /* ".." may have led back out of what is missing, to a link. */
    real = realpath(joined, NULL);
    return real ? real : TAKE(joined);
}

bool fs_is_within(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return str_starts(path, folder) &&
           (path[length] == '\0' || path[length] == '/' || str_eq(folder, "/"));
}

static char *read_link(const char *path)
{
    char target[PATH_MAX];
    ssize_t length = readlink(path, target, sizeof target);
    return length < 0 || length == sizeof target ? NULL : xstrndup(target, (size_t)length);
}

bool fs_is_within_any(const char *path, const json_t *folders)
{
    JSON_EACH(folder, folders)
        if (fs_is_within(path, json_string_value(folder)))
            return true;
    return false;
}

char *fs_path_of(int fd)
{
    AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", fd);
    return read_link(link);
}

static bool is_program(const char *path)
{
    return access(path, X_OK) == 0 && !fs_is_folder(path);
}

char *fs_find_program(const char *name)
{
    if (strchr(name, '/'))
        return is_program(name) ? xstrdup(name) : NULL;
    AUTO_FREE char *folders = xstrdup(getenv("PATH") ? getenv("PATH") : "/usr/bin:/bin");
    char *rest = folders;
    for (char *folder; (folder = strsep(&rest, ":"));) {
        AUTO_FREE char *path = fs_join(folder, name);
        if (*folder == '/' && is_program(path))
            return TAKE(path);
    }
    return NULL;
}

static const char *installed_file;

void fs_set_installation(const char *file)
{
    installed_file = file;
}

char *fs_installed(const char *name)
{
    AUTO_FREE char *program = xstrdup(installed_file) ?: read_link("/proc/self/exe");
    AUTO_FREE char *folder = fs_parent(program ? program : ".");
    AUTO_FREE char *path = fs_join(folder, name);
    return fs_resolve(path);
}

int fs_memory_file(const void *bytes, size_t length)
{
    AUTO_CLOSE int fd = memfd_create("hacoo", MFD_CLOEXEC);
    if (fd < 0 || !fs_write_all(fd, bytes, length) || lseek(fd, 0, SEEK_SET) != 0)
        return -1;
    return TAKE_FD(fd);
}

bool fs_lock_soon(int fd, int kind)
{
    for (int waited_ms = 0; flock(fd, kind | LOCK_NB) != 0; usleep(1000))
        if (errno != EWOULDBLOCK || ++waited_ms == LOCK_PATIENCE_MS)
            return false;
    return true;
}
