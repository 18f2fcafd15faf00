#include "keeper/cell.h"

#include "keeper/layout.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

/* A process in the middle of disk I/O can be slow to die; it is not worth waiting for ever. */
#define PAUSE_MICROSECONDS 250
#define MAX_PAUSES 4000

struct cell {
    struct sandbox *sandbox;
    pthread_mutex_t lock;
    int occupants;
    json_t *registered; /* process ids */
    json_t *layout;
};

struct cell *cell_start(const json_t *spec, const int streams[3], struct error *err)
{
    json_t *layout = NULL;
    struct sandbox *sandbox = layout_start(spec, streams, &layout, err);
    if (!sandbox)
        return NULL;
    struct cell *cell = NEW(struct cell);
    *cell = (struct cell){sandbox, PTHREAD_MUTEX_INITIALIZER, 1, json_array(), layout};
    return cell;
}

struct process cell_find(struct cell *cell, pid_t inner_pid)
{
    AUTO_JSON json_t *pids = process_descendants(sandbox_stub_pid(cell->sandbox));
    JSON_EACH(pid, pids)
        if (process_inner_pid((pid_t)json_integer_value(pid)) == inner_pid)
            return process_find((pid_t)json_integer_value(pid));
    return (struct process){0};
}

bool cell_program_ended(struct cell *cell)
{
    return poll(&(struct pollfd){sandbox_exit_fd(cell->sandbox), POLLIN}, 1, 0) > 0;
}

const char *cell_breach(struct cell *cell)
{
    return sandbox_breach(cell->sandbox);
}

bool cell_memory_ran_out(const struct cell *cell)
{
    return sandbox_memory_ran_out(cell->sandbox);
}

bool cell_show(struct cell *cell, const json_t *spec, const json_t *layout)
{
    pthread_mutex_lock(&cell->lock);
    bool shown =
        json_equal(layout, cell->layout) || layout_renew(cell->sandbox, spec, cell->layout);
    pthread_mutex_unlock(&cell->lock);
    return shown;
}

void cell_enter(struct cell *cell)
{
    pthread_mutex_lock(&cell->lock);
    cell->occupants++;
    pthread_mutex_unlock(&cell->lock);
}

void cell_register(struct cell *cell, struct process process)
{
    pthread_mutex_lock(&cell->lock);
    json_array_append_new(cell->registered, json_integer(process.pid));
    pthread_mutex_unlock(&cell->lock);
}

static long position_of(const struct cell *cell, pid_t pid)
{
    JSON_EACH(registered, cell->registered)
        if (json_integer_value(registered) == pid)
            return (long)registered_index;
    return -1;
}

/* Kills what lies under `parent` that is no older than `since` and is neither an occupant, under
 * one, nor a wrapper above one. Returns whether an occupant lies under it. */
static bool kill_strays(const struct cell *cell, pid_t parent, unsigned long long since,
                        int *killed)
{
    bool shelters_any = false;
    AUTO_JSON json_t *children = process_children(parent);
    JSON_EACH(child, children) {
        pid_t pid = (pid_t)json_integer_value(child);
        if (position_of(cell, pid) >= 0 || kill_strays(cell, pid, since, killed)) {
            shelters_any = true;
            continue;
        }
        struct process stray = process_find(pid);
        if (stray.started >= since && process_alive(stray))
            *killed += kill(pid, SIGKILL) == 0;
    }
    return shelters_any;
}

static void sweep_after(struct cell *cell, struct process process)
{
    /* Only once it is dead do its children move to the stub, out from under other occupants. */
    int pauses = 0;
    while (process_alive(process) && pauses++ < MAX_PAUSES)
        usleep(PAUSE_MICROSECONDS);
    for (int killed = 1; killed && pauses++ < 2 * MAX_PAUSES;) {
        killed = 0;
        pthread_mutex_lock(&cell->lock);
        kill_strays(cell, sandbox_stub_pid(cell->sandbox), process.started, &killed);
        pthread_mutex_unlock(&cell->lock);
        if (killed)
            usleep(PAUSE_MICROSECONDS);
    }
}

void cell_leave(struct cell *cell, struct process process, bool sweep)
{
    pthread_mutex_lock(&cell->lock);
    json_array_remove(cell->registered, (size_t)position_of(cell, process.pid));
    bool alone = cell->occupants == 1;
    pthread_mutex_unlock(&cell->lock);
    process_kill(process, SIGKILL);
    if (sweep && !alone)
        sweep_after(cell, process);

    pthread_mutex_lock(&cell->lock);
    bool last = --cell->occupants == 0;
    pthread_mutex_unlock(&cell->lock);
    if (!last)
        return;
    json_decref(sandbox_end(cell->sandbox));
    json_decref(cell->registered);
    json_decref(cell->layout);
    free(cell);
}
