/* Starting programs, and finding processes in /proc. */
#pragma once

#include "base/json.h"

#include <sys/types.h>

/* A process id with its start time, so that a reused id is not mistaken for it. */
struct process {
    pid_t pid;
    unsigned long long started;
};

/* `started` is 0 when there is no such process. */
struct process process_find(pid_t pid);
/* False for one that has ended, even if nobody has reaped it yet. */
bool process_alive(struct process process);
void process_kill(struct process process, int signal);
/* The id that a process has in its own PID namespace, or -1. */
pid_t process_inner_pid(pid_t pid);

/* The children of a process, and all its descendants with parents first, as arrays of ids. */
json_t *process_children(pid_t pid);
json_t *process_descendants(pid_t pid);

/* Starts argv[0], a path, in a session of its own with default signals and only these three
 * descriptors, where -1 stands for /dev/null. A NULL `env` passes ours on. */
pid_t process_spawn(const char *const *argv, char *const *env, const int streams[3],
                    struct error *err);
/* The same with `count` descriptors. They are placed in order, so none may be below its place. */
pid_t process_spawn_with(const char *const *argv, char *const *env, const int *fds, int count,
                         struct error *err);

/* How many cores this process may run on. */
size_t process_cores(void);
