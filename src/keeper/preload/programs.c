/* The C library's functions that start a program. One that would run without this library, because
 * it is static or is given another environment, is started through the launcher instead. These run
 * between vfork() and exec, so they allocate nothing. */
#include "keeper/loader.h"
#include "keeper/preload/ask.h"
#include "keeper/preload/hook.h"

#include <alloca.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LAUNCHER_WORDS 3
#define ROOM_FOR_WORDS(count) ((char **)alloca((LAUNCHER_WORDS + (count) + 1) * sizeof(char *)))

/* A process may empty its own environment before it starts another, as `env -i` does. */
static char launcher[PATH_MAX];

__attribute__((constructor)) static void remember_launcher(void)
{
    (void)snprintf(launcher, sizeof launcher, "%s", getenv(LAUNCHER_VARIABLE) ?: "");
}

static const char *value_in(char *const *env, const char *name)
{
    for (size_t length = strlen(name); env && *env; env++)
        if (strncmp(*env, name, length) == 0 && (*env)[length] == '=')
            return *env + length + 1;
    return "";
}

static bool passes_library_on(char *const *env)
{
    return strstr(value_in(env, "LD_PRELOAD"), launcher) && *value_in(env, LAUNCHER_VARIABLE) &&
           strcmp(value_in(env, BROKER_VARIABLE), ask_broker()) == 0;
}

static bool is_program(const char *path)
{
    struct stat status;
    return syscall(SYS_newfstatat, AT_FDCWD, path, &status, 0) == 0 && S_ISREG(status.st_mode) &&
           syscall(SYS_faccessat, AT_FDCWD, path, X_OK) == 0;
}

/* What execvp() would run, which may be written to `found`; or "". */
static const char *search(const char *name, char found[PATH_MAX])
{
    if (strchr(name, '/'))
        return name;
    for (const char *at = getenv("PATH") ?: "/bin:/usr/bin";; at++) {
        int length = (int)strcspn(at, ":");
        (void)snprintf(found, PATH_MAX, "%.*s%s%s", length, at, length ? "/" : "", name);
        if (is_program(found))
            return found;
        if (!*(at += length))
            return "";
    }
}

static bool needs_launcher(const char *path, char *const *env)
{
    struct note note;
    if (!*launcher || !*ask_broker() || !is_program(path) || strcmp(path, launcher) == 0)
        return false;
    ask(TELL_RUNS, AT_FDCWD, path, &note);
    /* hacoo-design is static, but asks by itself. */
    return !passes_library_on(env) ||
           (strcmp(path, value_in(env, "HACOO_DESIGN")) != 0 && loader_is_bypassed(path));
}

static size_t count_of(char *const *words)
{
    size_t count = 0;
    while (words && words[count])
        count++;
    return count;
}

static char **through_launcher(char **words, const char *path, char *const *argv)
{
    size_t count = count_of(argv);
    words[0] = launcher;
    words[1] = (char *)ask_broker();
    words[2] = (char *)path;
    for (size_t i = 0; i <= count; i++)
        words[LAUNCHER_WORDS + i] = i < count ? argv[i] : NULL;
    return words;
}

static int run_launcher(const char *path, char *const *argv, char *const *env)
{
    char **words = ROOM_FOR_WORDS(count_of(argv));
    return (int)syscall(SYS_execve, launcher, through_launcher(words, path, argv), env);
}

HOOK(int, execve, const char *path, char *const *argv, char *const *env)
{
    return needs_launcher(path, env) ? run_launcher(path, argv, env)
                                     : (int)syscall(SYS_execve, path, argv, env);
}

HOOK(int, execv, const char *path, char *const *argv)
{
    return hook_execve(path, argv, environ);
}

HOOK(int, execvpe, const char *name, char *const *argv, char *const *env)
{
    char found[PATH_MAX];
    const char *path = search(name, found);
    return needs_launcher(path, env) ? run_launcher(path, argv, env)
                                     : NEXT(execvpe)(name, argv, env);
}

HOOK(int, execvp, const char *name, char *const *argv)
{
    return hook_execvpe(name, argv, environ);
}

static int exec_listed(__typeof__(hook_execve) *exec, const char *path, char *first, va_list rest,
                       bool env_follows)
{
    va_list counted;
    va_copy(counted, rest);
    size_t count = 0;
    for (const char *word = first; word; word = va_arg(counted, char *))
        count++;
    va_end(counted);
    char **argv = ROOM_FOR_WORDS(count);
    for (size_t i = 0; i <= count; i++)
        argv[i] = i ? va_arg(rest, char *) : first;
    return exec(path, argv, env_follows ? va_arg(rest, char **) : environ);
}

#define LISTED_HOOK(name, exec, env_follows)                            \
    HOOK(int, name, const char *path, char *first, ...)                 \
    {                                                                   \
        va_list rest;                                                   \
        va_start(rest, first);                                          \
        int result = exec_listed(exec, path, first, rest, env_follows); \
        va_end(rest);                                                   \
        return result;                                                  \
    }
LISTED_HOOK(execl, hook_execve, false)
LISTED_HOOK(execle, hook_execve, true)
LISTED_HOOK(execlp, hook_execvpe, false)

HOOK(int, posix_spawn, pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
     const posix_spawnattr_t *attributes, char *const *argv, char *const *env)
{
    char **words = ROOM_FOR_WORDS(count_of(argv));
    bool launches = needs_launcher(path, env);
    return NEXT(posix_spawn)(pid, launches ? launcher : path, actions, attributes,
                             launches ? through_launcher(words, path, argv) : argv, env);
}

HOOK(int, posix_spawnp, pid_t *pid, const char *name, const posix_spawn_file_actions_t *actions,
     const posix_spawnattr_t *attributes, char *const *argv, char *const *env)
{
    char found[PATH_MAX], **words = ROOM_FOR_WORDS(count_of(argv));
    const char *path = search(name, found);
    bool launches = needs_launcher(path, env);
    return NEXT(posix_spawnp)(pid, launches ? launcher : name, actions, attributes,
                              launches ? through_launcher(words, path, argv) : argv, env);
}

/* The C library starts the shell of system() and popen() past these hooks. */
static void check_shell(void)
{
    struct note note;
    if (!passes_library_on(environ))
        ask(TELL_UNFOLLOWED, AT_FDCWD, "/bin/sh", &note);
}

HOOK(int, system, const char *command)
{
    check_shell();
    return NEXT(system)(command);
}

HOOK(FILE *, popen, const char *command, const char *mode)
{
    check_shell();
    return NEXT(popen)(command, mode);
}
