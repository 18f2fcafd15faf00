/* The C library's functions that take a path, as every process of a tool gets them. Each asks the
 * keeper which path to use, and is otherwise the same. Most go straight to the kernel, as an
 * allocator may call them before the loader can look a name up. */
#include "keeper/preload/ask.h"
#include "keeper/preload/hook.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define REMEMBERED 64

/* Programs such as cp check that what they opened is what the path names. We do not see a
 * descriptor closed, and a new file may get both its number and its inode. So every open here ends
 * the old disguise, and the mode and time tell a copy from what was opened in another way. */
static struct disguise {
    struct stat real, shown;
} disguises[REMEMBERED];

static long tell(long result, enum question what, int folder, const char *path)
{
    struct note note;
    if (result >= 0)
        ask(what, folder, path, &note);
    return result;
}

static enum question status_question(int flags)
{
    return flags & AT_SYMLINK_NOFOLLOW ? ASK_OWN_STATUS : ASK_STATUS;
}

static void put_on_disguise(int fd, struct stat *status)
{
    const struct disguise *disguise = &disguises[(unsigned)fd % REMEMBERED];
    const struct stat *real = &disguise->real;
    if (real->st_ino != status->st_ino || real->st_dev != status->st_dev ||
        real->st_mode != status->st_mode || real->st_mtim.tv_sec != status->st_mtim.tv_sec ||
        real->st_mtim.tv_nsec != status->st_mtim.tv_nsec)
        return;
    off_t size = status->st_size;
    blkcnt_t blocks = status->st_blocks;
    *status = disguise->shown;
    status->st_size = size;
    status->st_blocks = blocks;
}

HOOK(int, fstatat, int folder, const char *path, struct stat *status, int flags)
{
    struct note note;
    const char *used = ask(status_question(flags), folder, path, &note);
    if ((!used && path) || syscall(SYS_newfstatat, folder, used, status, flags) != 0)
        return -1;
    if (note.mode)
        status->st_mode = (status->st_mode & S_IFMT) | note.mode;
    if (!path || !*path)
        put_on_disguise(folder, status);
    return 0;
}

HOOK(int, stat, const char *path, struct stat *status)
{
    return hook_fstatat(AT_FDCWD, path, status, 0);
}

HOOK(int, lstat, const char *path, struct stat *status)
{
    return hook_fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}

HOOK(int, fstat, int fd, struct stat *status)
{
    if (syscall(SYS_fstat, fd, status) != 0)
        return -1;
    put_on_disguise(fd, status);
    return 0;
}

HOOK(int, __fxstatat, UNUSED int version, int folder, const char *path, struct stat *status,
     int flags)
{
    return hook_fstatat(folder, path, status, flags);
}

HOOK(int, __xstat, UNUSED int version, const char *path, struct stat *status)
{
    return hook_stat(path, status);
}

HOOK(int, __lxstat, UNUSED int version, const char *path, struct stat *status)
{
    return hook_lstat(path, status);
}

HOOK(int, __fxstat, UNUSED int version, int fd, struct stat *status)
{
    return hook_fstat(fd, status);
}

HOOK(int, statx, int folder, const char *path, int flags, unsigned mask, void *status)
{
    struct note note;
    const char *used = ask(status_question(flags), folder, path, &note);
    return used || !path ? (int)syscall(SYS_statx, folder, used, flags, mask, status) : -1;
}

HOOK(int, faccessat, int folder, const char *path, int mode, int flags)
{
    struct note note;
    if (!(mode & (W_OK | X_OK)) && !(path = ask(status_question(flags), folder, path, &note)))
        return -1;
    return flags ? NEXT(faccessat)(folder, path, mode, flags)
                 : (int)syscall(SYS_faccessat, folder, path, mode);
}

HOOK(int, access, const char *path, int mode)
{
    return hook_faccessat(AT_FDCWD, path, mode, 0);
}

HOOK(int, eaccess, const char *path, int mode)
{
    return hook_faccessat(AT_FDCWD, path, mode, AT_EACCESS);
}

/* `path` is NULL where the descriptor is the very file that was asked for. */
static void disguise_as(int fd, int folder, const char *path)
{
    int before = errno;
    struct stat copy, original;
    struct disguise *disguise = &disguises[(unsigned)fd % REMEMBERED];
    disguise->real.st_ino = 0;
    if (path && syscall(SYS_fstat, fd, &copy) == 0 && hook_fstatat(folder, path, &original, 0) == 0)
        *disguise = (struct disguise){copy, original};
    errno = before;
}

/* Callers leave `mode` out where the kernel ignores it. */
HOOK(int, openat, int folder, const char *path, int flags, mode_t mode)
{
    enum question question = ask_question_for_open(flags);
    if (question == TELL_WROTE) {
        int fd = (int)syscall(SYS_openat, folder, path, flags, mode);
        if (fd >= 0)
            disguise_as(fd, folder, NULL);
        return (int)tell(fd, question, folder, path);
    }
    struct note note;
    bool is_link = flags & O_NOFOLLOW && syscall(SYS_readlinkat, folder, path, note.path, 1) > 0;
    const char *used = is_link ? path : ask(question, folder, path, &note);
    int fd = used ? (int)syscall(SYS_openat, folder, used, flags, mode) : -1;
    if (fd >= 0)
        disguise_as(fd, folder, used == path ? NULL : path);
    return fd;
}

HOOK(int, open, const char *path, int flags, mode_t mode)
{
    return hook_openat(AT_FDCWD, path, flags, mode);
}

HOOK(int, creat, const char *path, mode_t mode)
{
    return hook_open(path, O_WRONLY | O_CREAT | O_TRUNC, mode);
}

HOOK(FILE *, freopen, const char *path, const char *mode, FILE *stream)
{
    struct note note;
    bool writes = *mode != 'r' || strchr(mode, '+');
    const char *used = writes ? path : ask(ASK_READ, AT_FDCWD, path, &note);
    if (path && !used)
        return NULL;
    FILE *opened = stream ? NEXT(freopen)(used, mode, stream)
                          : ((__typeof__(fopen) *)next_named("fopen"))(used, mode);
    if (opened && writes)
        tell(0, TELL_WROTE, AT_FDCWD, path);
    if (opened)
        disguise_as(fileno(opened), AT_FDCWD, used == path ? NULL : path);
    return opened;
}

HOOK(FILE *, fopen, const char *path, const char *mode)
{
    return hook_freopen(path, mode, NULL);
}

HOOK(DIR *, opendir, const char *path)
{
    struct note note;
    return (path = ask(ASK_FOLDER, AT_FDCWD, path, &note)) ? NEXT(opendir)(path) : NULL;
}

/* The C library's own would look past these hooks. */
HOOK(int, glob, const char *pattern, int flags, int (*failed)(const char *, int), glob_t *found)
{
    if (flags & GLOB_ALTDIRFUNC)
        return NEXT(glob)(pattern, flags, failed, found);
    found->gl_opendir = (void *(*)(const char *))hook_opendir;
    found->gl_readdir = (struct dirent * (*)(void *)) readdir;
    found->gl_closedir = (void (*)(void *))(void (*)(void))closedir;
    found->gl_stat = hook_stat;
    found->gl_lstat = hook_lstat;
    int result = NEXT(glob)(pattern, flags | GLOB_ALTDIRFUNC, failed, found);
    found->gl_flags &= ~GLOB_ALTDIRFUNC;
    return result;
}

HOOK(int, chdir, const char *path)
{
    struct note note;
    return (path = ask(ASK_STATUS, AT_FDCWD, path, &note)) ? (int)syscall(SYS_chdir, path) : -1;
}

HOOK(char *, getcwd, char *path, size_t size)
{
    char folder[PATH_MAX];
    if (!ask_working_folder(folder, sizeof folder))
        return NEXT(getcwd)(path, size);
    size_t needed = strlen(folder) + 1;
    if ((path || size) && size < needed) {
        errno = ERANGE;
        return NULL;
    }
    path = path ?: malloc(size ?: needed);
    return path ? memcpy(path, folder, needed) : NULL;
}

HOOK(ssize_t, readlinkat, int folder, const char *path, char *target, size_t size)
{
    struct note note;
    path = ask(ASK_LINK, folder, path, &note);
    return path ? syscall(SYS_readlinkat, folder, path, target, size) : -1;
}

HOOK(ssize_t, readlink, const char *path, char *target, size_t size)
{
    return hook_readlinkat(AT_FDCWD, path, target, size);
}

HOOK(char *, realpath, const char *path, char *real)
{
    struct note note;
    char room[PATH_MAX];
    const char *used = ask(ASK_REAL_PATH, AT_FDCWD, path, &note);
    if (used == path)
        used = NEXT(realpath)(path, real ?: room);
    if (!used || used == real)
        return (char *)used;
    return real ? memcpy(real, used, strlen(used) + 1) : strdup(used);
}

HOOK(char *, canonicalize_file_name, const char *path)
{
    return hook_realpath(path, NULL);
}

HOOK(int, renameat2, int old_folder, const char *old, int folder, const char *path, unsigned flags)
{
    long result = syscall(SYS_renameat2, old_folder, old, folder, path, flags);
    return (int)tell(tell(result, TELL_REMOVED, old_folder, old), TELL_REMOVED, folder, path);
}

HOOK(int, renameat, int old_folder, const char *old, int folder, const char *path)
{
    return hook_renameat2(old_folder, old, folder, path, 0);
}

HOOK(int, rename, const char *old, const char *path)
{
    return hook_renameat(AT_FDCWD, old, AT_FDCWD, path);
}

HOOK(int, unlinkat, int folder, const char *path, int flags)
{
    return (int)tell(syscall(SYS_unlinkat, folder, path, flags), TELL_REMOVED, folder, path);
}

HOOK(int, unlink, const char *path)
{
    return hook_unlinkat(AT_FDCWD, path, 0);
}

HOOK(int, rmdir, const char *path)
{
    return hook_unlinkat(AT_FDCWD, path, AT_REMOVEDIR);
}

HOOK(int, remove, const char *path)
{
    return (int)tell(NEXT(remove)(path), TELL_REMOVED, AT_FDCWD, path);
}

HOOK(int, mkdirat, int folder, const char *path, mode_t mode)
{
    return (int)tell(syscall(SYS_mkdirat, folder, path, mode), TELL_MADE, folder, path);
}

HOOK(int, mkdir, const char *path, mode_t mode)
{
    return hook_mkdirat(AT_FDCWD, path, mode);
}

HOOK(int, symlinkat, const char *target, int folder, const char *path)
{
    return (int)tell(syscall(SYS_symlinkat, target, folder, path), TELL_MADE, folder, path);
}

HOOK(int, symlink, const char *target, const char *path)
{
    return hook_symlinkat(target, AT_FDCWD, path);
}

HOOK(int, linkat, int old_folder, const char *old, int folder, const char *path, int flags)
{
    return (int)tell(syscall(SYS_linkat, old_folder, old, folder, path, flags), TELL_MADE, folder,
                     path);
}

HOOK(int, link, const char *old, const char *path)
{
    return hook_linkat(AT_FDCWD, old, AT_FDCWD, path, 0);
}

ALIAS(fstatat64, fstatat);
ALIAS(stat64, stat);
ALIAS(lstat64, lstat);
ALIAS(fstat64, fstat);
ALIAS(__fxstatat64, __fxstatat);
ALIAS(__xstat64, __xstat);
ALIAS(__lxstat64, __lxstat);
ALIAS(__fxstat64, __fxstat);
ALIAS(euidaccess, eaccess);
ALIAS(openat64, openat);
ALIAS(__openat_2, openat);
ALIAS(__openat64_2, openat);
ALIAS(open64, open);
ALIAS(__open_2, open);
ALIAS(__open64_2, open);
ALIAS(creat64, creat);
ALIAS(fopen64, fopen);
ALIAS(freopen64, freopen);
ALIAS(glob64, glob);
ALIAS(__getcwd_chk, getcwd);
ALIAS(__readlink_chk, readlink);
ALIAS(__realpath_chk, realpath);
