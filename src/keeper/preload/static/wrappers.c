/* Nothing can be preloaded into a static program, so hacoo's own are linked with these instead. */
#include "keeper/preload/ask.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

int wrap_open(const char *path, int flags, mode_t mode) __asm__("__wrap_open");
int wrap_open64(const char *path, int flags, mode_t mode) __asm__("__wrap_open64")
    __attribute__((alias("__wrap_open")));
FILE *wrap_fopen(const char *path, const char *mode) __asm__("__wrap_fopen");
FILE *wrap_fopen64(const char *path, const char *mode) __asm__("__wrap_fopen64")
    __attribute__((alias("__wrap_fopen")));
FILE *real_fopen(const char *path, const char *mode) __asm__("__real_fopen");
int wrap_stat(const char *path, struct stat *status) __asm__("__wrap_stat");
int wrap_access(const char *path, int mode) __asm__("__wrap_access");

int wrap_open(const char *path, int flags, mode_t mode)
{
    struct note note;
    path = ask(ask_question_for_open(flags), AT_FDCWD, path, &note);
    return path ? openat(AT_FDCWD, path, flags, mode) : -1;
}

FILE *wrap_fopen(const char *path, const char *mode)
{
    struct note note;
    path = ask(*mode == 'r' ? ASK_READ : TELL_WROTE, AT_FDCWD, path, &note);
    return path ? real_fopen(path, mode) : NULL;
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
