/* Nothing can be preloaded into a static program, so hacoo's own are linked with these instead. */
#include "keeper/preload/ask.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

int wrap_open(const char *path, int flags, mode_t mode) __asm__("__wrap_open");
int wrap_open64(const char *path, int flags, mode_t mode) __asm__("__wrap_open64")
    __attribute__((alias("__wrap_open")));
int wrap_stat(const char *path, struct stat *status) __asm__("__wrap_stat");
int wrap_access(const char *path, int mode) __asm__("__wrap_access");

int wrap_open(const char *path, int flags, mode_t mode)
{
    struct note note;
    if ((flags & O_ACCMODE) == O_RDONLY && !(path = ask(ASK_READ, AT_FDCWD, path, &note)))
        return -1;
    return openat(AT_FDCWD, path, flags, mode);
}

int wrap_stat(const char *path, struct stat *status)
{
    struct note note;
    return (path = ask(ASK_STATUS, AT_FDCWD, path, &note)) ? fstatat(AT_FDCWD, path, status, 0)
                                                           : -1;
}

int wrap_access(const char *path, int mode)
{
    struct note note;
    return (path = ask(ASK_STATUS, AT_FDCWD, path, &note)) ? faccessat(AT_FDCWD, path, mode, 0)
                                                           : -1;
}
