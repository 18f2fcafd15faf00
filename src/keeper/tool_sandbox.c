#include "keeper/tool_sandbox.h"

#include "keeper/layout.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

/* A process in the middle of disk I/O can be slow to die; it is not worth waiting for ever. */
#define PAUSE_MICROSECONDS 250
#define MAX_PAUSES 4000

struct tool_sandbox {
    struct sandbox *sandbox;
    pthread_mutex_t lock;
    int occupants;
    json_t *registered; /* process ids */
    json_t *layout;
};

struct tool_sandbox *tool_sandbox_start(const struct sandbox_spec *spec, const int streams[3],
                                        struct error *err)
{
    json_t *layout = NULL;
    struct sandbox *sandbox = layout_start(spec, streams, &layout, err);
    if (!sandbox)
        return NULL;
    struct tool_sandbox *tool_sandbox = NEW(struct tool_sandbox);
    *tool_sandbox =
        (struct tool_sandbox){sandbox, PTHREAD_MUTEX_INITIALIZER, 1, json_array(), layout};
    return tool_sandbox;
}

struct process tool_sandbox_find(struct tool_sandbox *tool_sandbox, pid_t inner_pid)
{
    AUTO_JSON json_t *pids = process_descendants(sandbox_stub_pid(tool_sandbox->sandbox));
    JSON_EACH(pid, pids)
        if (process_inner_pid((pid_t)json_integer_value(pid)) == inner_pid)
            return process_find((pid_t)json_integer_value(pid));
    return (struct process){0};
}

bool tool_sandbox_program_ended(struct tool_sandbox *tool_sandbox)
{
    return poll(&(struct pollfd){sandbox_exit_fd(tool_sandbox->sandbox), POLLIN}, 1, 0) > 0;
}

const char *tool_sandbox_breach(struct tool_sandbox *tool_sandbox)
{
    return sandbox_breach(tool_sandbox->sandbox);
}

bool tool_sandbox_memory_ran_out(const struct tool_sandbox *tool_sandbox)
{
    return sandbox_memory_ran_out(tool_sandbox->sandbox);
}

bool tool_sandbox_show(struct tool_sandbox *tool_sandbox, const struct sandbox_spec *spec,
                       const json_t *layout)
{
    pthread_mutex_lock(&tool_sandbox->lock);
    bool shown = layout_covers(tool_sandbox->layout, layout) ||
                 layout_renew(tool_sandbox->sandbox, spec, tool_sandbox->layout);
    pthread_mutex_unlock(&tool_sandbox->lock);
    return shown;
}

void tool_sandbox_enter(struct tool_sandbox *tool_sandbox)
{
    pthread_mutex_lock(&tool_sandbox->lock);
    tool_sandbox->occupants++;
    pthread_mutex_unlock(&tool_sandbox->lock);
}

void tool_sandbox_register(struct tool_sandbox *tool_sandbox, struct process process)
{
    pthread_mutex_lock(&tool_sandbox->lock);
    json_array_append_new(tool_sandbox->registered, json_integer(process.pid));
    pthread_mutex_unlock(&tool_sandbox->lock);
}

static long position_of(const struct tool_sandbox *tool_sandbox, pid_t pid)
{
    JSON_EACH(registered, tool_sandbox->registered)
        if (json_integer_value(registered) == pid)
            return (long)registered_index;
    return -1;
}

/* Kills what lies under `parent` that is no older than `since` and is neither an occupant, under
 * one, nor a wrapper above one. Returns whether an occupant lies under it. */
static bool kill_strays(const struct tool_sandbox *tool_sandbox, pid_t parent,
                        unsigned long long since, int *killed)
{
    bool shelters_any = false;
    AUTO_JSON json_t *children = process_children(parent);
    JSON_EACH(child, children) {
        pid_t pid = (pid_t)json_integer_value(child);
        if (position_of(tool_sandbox, pid) >= 0 || kill_strays(tool_sandbox, pid, since, killed)) {
            shelters_any = true;
            continue;
        }
        struct process stray = process_find(pid);
        if (stray.started >= since && process_alive(stray))
            *killed += kill(pid, SIGKILL) == 0;
    }
    return shelters_any;
}

static void sweep_after(struct tool_sandbox *tool_sandbox, struct process process)
{
    /* Only once it is dead do its children move to the stub, out from under other occupants. */
    int pauses = 0;
    while (process_alive(process) && pauses++ < MAX_PAUSES)
        usleep(PAUSE_MICROSECONDS);
    for (int killed = 1; killed && pauses++ < 2 * MAX_PAUSES;) {
        killed = 0;
        pthread_mutex_lock(&tool_sandbox->lock);
        kill_strays(tool_sandbox, sandbox_stub_pid(tool_sandbox->sandbox), process.started,
                    &killed);
        pthread_mutex_unlock(&tool_sandbox->lock);
        if (killed)
            usleep(PAUSE_MICROSECONDS);
    }
}

void tool_sandbox_leave(struct tool_sandbox *tool_sandbox, struct process process, bool sweep)
{
    pthread_mutex_lock(&tool_sandbox->lock);
    json_array_remove(tool_sandbox->registered, (size_t)position_of(tool_sandbox, process.pid));
    bool alone = tool_sandbox->occupants == 1;
    pthread_mutex_unlock(&tool_sandbox->lock);
    process_kill(process, SIGKILL);
    if (sweep && !alone)
        sweep_after(tool_sandbox, process);

    pthread_mutex_lock(&tool_sandbox->lock);
    bool last = --tool_sandbox->occupants == 0;
    pthread_mutex_unlock(&tool_sandbox->lock);
    if (!last)
        return;
    json_decref(sandbox_end(tool_sandbox->sandbox));
    json_decref(tool_sandbox->registered);
    json_decref(tool_sandbox->layout);
    free(tool_sandbox);
}
