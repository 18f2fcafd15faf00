#include "base/process.h"

#include "base/fs.h"
#include "base/str.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <unistd.h>

#define MAX_PROC_FILE (1 << 20)
#define START_TIME_FIELD 22

static bool read_proc(pid_t pid, const char *name, struct buf *out)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/%s", pid, name);
    return fs_read(path, MAX_PROC_FILE, out, NULL);
}

static struct process read_stat(pid_t pid, char *state)
{
    struct process process = {pid, 0};
    AUTO_BUF(stat);
    /* The second field is the name, which may hold spaces and brackets. */
    const char *at = read_proc(pid, "stat", &stat) ? strrchr(stat.data, ')') : NULL;
    if (!at)
        return process;
    *state = at[2];
    for (int field = 2; at && field < START_TIME_FIELD; field++)
        at = strchr(at + 1, ' ');
    process.started = at ? strtoull(at, NULL, 10) : 0;
    return process;
}

struct process process_find(pid_t pid)
{
    char state;
    return read_stat(pid, &state);
}

bool process_alive(struct process process)
{
    char state = 'X';
    return process.started && read_stat(process.pid, &state).started == process.started &&
           state != 'Z' && state != 'X';
}

void process_kill(struct process process, int signal)
{
    if (process_alive(process))
        kill(process.pid, signal);
}

pid_t process_inner_pid(pid_t pid)
{
    AUTO_BUF(status);
    char *line = read_proc(pid, "status", &status) ? strstr(status.data, "\nNSpid:") : NULL;
    if (!line)
        return -1;
    *strchrnul(line + 1, '\n') = '\0';
    return (pid_t)strtol(strrchr(line, '\t'), NULL, 10);
}

static void add_children(json_t *pids, pid_t pid)
{
    AUTO_FREE char *folder = xasprintf("/proc/%d/task", pid);
    AUTO_JSON json_t *threads = fs_list(folder);
    JSON_EACH(thread, threads) {
        AUTO_FREE char *name = xasprintf("task/%s/children", json_string_value(thread));
        AUTO_BUF(list);
        char *at = read_proc(pid, name, &list) ? list.data : "";
        for (long child; (child = strtol(at, &at, 10)) > 0;)
            json_array_append_new(pids, json_integer(child));
    }
}

json_t *process_children(pid_t pid)
{
    json_t *pids = json_array();
    add_children(pids, pid);
    return pids;
}

json_t *process_descendants(pid_t pid)
{
    json_t *pids = process_children(pid);
    JSON_EACH(descendant, pids)
        add_children(pids, (pid_t)json_integer_value(descendant));
    return pids;
}

/* What we inherited without close-on-exec, such as a caller's pipe, must not reach a daemon. */
static void close_others(posix_spawn_file_actions_t *actions, int first)
{
    AUTO_JSON json_t *open_fds = fs_list("/proc/self/fd");
    JSON_EACH(name, open_fds) {
        int fd = (int)strtol(json_string_value(name), NULL, 10);
        if (fd >= first && fcntl(fd, F_GETFD) == 0)
            posix_spawn_file_actions_addclose(actions, fd);
    }
}

pid_t process_spawn(const char *const *argv, char *const *env, const int streams[3],
                    struct error *err)
{
    return process_spawn_with(argv, env, streams, 3, err);
}

pid_t process_spawn_with(const char *const *argv, char *const *env, const int *fds, int count,
                         struct error *err)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int fd = 0; fd < count; fd++) {
        if (fds[fd] < 0)
            posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
        else
            posix_spawn_file_actions_adddup2(&actions, fds[fd], fd);
    }
#if __GLIBC_PREREQ(2, 34)
    (void)close_others;
    posix_spawn_file_actions_addclosefrom_np(&actions, count);
#else
    close_others(&actions, count);
#endif

    posix_spawnattr_t attributes;
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
    pid_t pid;
    int reason =
        posix_spawn(&pid, argv[0], &actions, &attributes, (char *const *)argv, env ? env : environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (reason == 0)
        return pid;
    error_set(err, E_GATEWAY_ERROR, "cannot start %s: %s", argv[0], strerror(reason));
    return -1;
}

size_t process_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
}
