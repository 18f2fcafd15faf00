/* The disk's rate is held here even where there are cgroups. They miss buffered writes (v1) and
 * network file systems, and a throttled journal commit stalls every neighbour's fsync.
 *
 * So is the machine's share, which every sandbox has: to enter a cgroup can take longer than a
 * short job runs. It is checked only as often as the tree could reach it. */
#include "sandbox/monitor.h"

#include "base/clock.h"
#include "base/process.h"
#include "sandbox/limits.h"

#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#define BURST_SEC 0.1
#define REST_PER_WORK 10 /* so that a check takes at most a tenth of a core */
#define PEAK_REST_PER_WORK 200
#define SLOWEST_PEAK_SEC 5.0
#define SLOWEST_SHARE_SEC 1.0
/* About as fast as a tree grows. One that is faster eats into what the share leaves free. */
#define BYTES_PER_SEC (4 * LIMITS_GB)
#define FORKS_PER_SEC 10000
#define DYING_SEC 5.0 /* how long a large process may take to end */

/* A token bucket. The tree is stopped while `credit` is negative. */
struct pace {
    double rate, credit, used, updated;
};

enum {
    PACE,
    MEMORY,
    PROCESSES,
    DISK,
    SHARE,
    PEAK,
    CHECK_COUNT
};

struct monitor {
    const struct usage *usage;
    int channel, exit_event, stop_event;
    pthread_t thread;
    bool running, paused;
    _Atomic(const char *) breach;
    double started, timeout, memory_limit, max_processes, disk_allowed, peak_memory;
    struct pace cpu, io;
    double due[CHECK_COUNT];
    struct machine_share share;
    double share_rest, cpu_when_measured, scratch_when_offered;
    bool was_over_share;
    const struct cgroup *cgroup;
    _Atomic double kernel_kills, kernel_killed_at;
};

static void note_breach(struct monitor *monitor, const char *limit)
{
    const char *none = NULL;
    atomic_compare_exchange_strong(&monitor->breach, &none, limit);
}

static void end_tree(struct monitor *monitor, const char *limit)
{
    note_breach(monitor, limit);
    shutdown(monitor->channel, SHUT_WR);
}

static void spend(struct pace *pace, double used)
{
    double now = clock_steady();
    /* A process that ends while we add up is missed once, so the total can seem to fall. */
    used = fmax(used, pace->used);
    pace->credit += (now - pace->updated) * pace->rate - (used - pace->used);
    pace->credit = fmin(pace->credit, pace->rate * BURST_SEC);
    pace->used = used;
    pace->updated = now;
}

static void check_pace(struct monitor *monitor, const json_t *pids)
{
    if (monitor->cpu.rate > 0)
        spend(&monitor->cpu, usage_cpu_seconds(monitor->usage, pids));
    if (monitor->io.rate > 0)
        spend(&monitor->io, usage_io_bytes(monitor->usage, pids));
    bool pause = monitor->cpu.credit < 0 || monitor->io.credit < 0;
    JSON_EACH(pid, pause || monitor->paused ? pids : NULL)
        kill((pid_t)json_integer_value(pid), pause ? SIGSTOP : SIGCONT);
    monitor->paused = pause;
}

/* Like the kernel, it kills the largest process and lets the others go on. */
static void kill_largest(struct monitor *monitor, pid_t largest, double limit)
{
    if (!largest)
        return;
    note_breach(monitor, "memory");
    monitor->peak_memory = fmax(monitor->peak_memory, limit);
    kill(largest, SIGKILL);
}

static void check_memory(struct monitor *monitor, const json_t *pids)
{
    pid_t largest;
    double limit = monitor->memory_limit;
    if (usage_memory_bytes(monitor->usage, pids, limit, &largest) > limit)
        kill_largest(monitor, largest, limit);
}

static void check_processes(struct monitor *monitor, const json_t *pids)
{
    double threads = 0;
    JSON_EACH(pid, pids) {
        threads += usage_threads((pid_t)json_integer_value(pid));
        if (threads > monitor->max_processes)
            kill((pid_t)json_integer_value(pid), SIGKILL);
    }
}

static void check_disk(struct monitor *monitor, const json_t *pids)
{
    if (usage_disk_bytes(monitor->usage, pids) > monitor->disk_allowed)
        end_tree(monitor, "disk");
}

/* Each of these three gives the seconds in which the tree could reach its share. */
static double hold_scratch_share(struct monitor *monitor, const json_t *pids)
{
    double bytes = usage_scratch_bytes(monitor->usage);
    /* Only with the tree do its files go. */
    if (bytes > monitor->share.scratch_bytes)
        end_tree(monitor, "memory");
    JSON_EACH(pid, bytes != monitor->scratch_when_offered ? pids : NULL)
        machine_offer_to_kill((pid_t)json_integer_value(pid), bytes / monitor->share.machine_bytes);
    monitor->scratch_when_offered = bytes;
    return (monitor->share.scratch_bytes - bytes) / BYTES_PER_SEC;
}

static double hold_memory_share(struct monitor *monitor, const json_t *pids)
{
    pid_t largest;
    double limit = monitor->share.memory_bytes;
    double bytes = usage_memory_bytes(monitor->usage, pids, limit, &largest);
    /* Between vfork and exec a process counts twice, so one look is not enough. */
    if (bytes > limit && monitor->was_over_share)
        kill_largest(monitor, largest, limit);
    monitor->was_over_share = bytes > limit && !monitor->was_over_share;
    return (limit - bytes) / BYTES_PER_SEC;
}

/* The whole tree ends, since what forks without end would fill each gap. */
static double hold_process_share(struct monitor *monitor, const json_t *pids)
{
    double threads = 0;
    JSON_EACH(pid, isfinite(monitor->share.processes) ? pids : NULL)
        threads += usage_threads((pid_t)json_integer_value(pid));
    if (threads > monitor->share.processes)
        end_tree(monitor, "processes");
    return (monitor->share.processes - threads) / FORKS_PER_SEC;
}

static void check_share(struct monitor *monitor, const json_t *pids)
{
    double kills = cgroup_kills_outside(monitor->cgroup);
    if (kills > monitor->kernel_kills)
        monitor->kernel_killed_at = clock_steady();
    monitor->kernel_kills = kills;

    double rest = fmin(hold_scratch_share(monitor, pids), hold_process_share(monitor, pids));
    /* Forks of a large tool are slow to measure, and a tree that has not run has not grown. */
    double cpu = usage_cpu_seconds(monitor->usage, pids);
    if (cpu != monitor->cpu_when_measured || monitor->was_over_share)
        rest = fmin(rest, hold_memory_share(monitor, pids));
    monitor->cpu_when_measured = cpu;
    monitor->share_rest = fmin(rest, SLOWEST_SHARE_SEC);
}

static void check_peak(struct monitor *monitor, const json_t *pids)
{
    pid_t largest;
    double bytes = usage_memory_bytes(monitor->usage, pids, monitor->peak_memory, &largest);
    monitor->peak_memory = fmax(monitor->peak_memory, bytes);
}

static const struct periodic_check {
    void (*run)(struct monitor *monitor, const json_t *pids);
    double interval;
} CHECKS[CHECK_COUNT] = {
    [PACE] = {check_pace, 0.005},          [MEMORY] = {check_memory, 0.01},
    [PROCESSES] = {check_processes, 0.02}, [DISK] = {check_disk, 0.02},
    [SHARE] = {check_share, 0.01},         [PEAK] = {check_peak, 0.05},
};

static double cpu_spent(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void run_check(struct monitor *monitor, int which)
{
    double before = cpu_spent();
    AUTO_JSON json_t *pids = process_descendants(monitor->usage->stub);
    CHECKS[which].run(monitor, pids);
    double work = cpu_spent() - before, now = clock_steady();
    double rest = work * REST_PER_WORK;
    if (which == SHARE)
        rest = monitor->was_over_share ? 0 : fmax(rest, monitor->share_rest);
    if (which == PEAK)
        rest =
            fmax(work * PEAK_REST_PER_WORK, fmin((now - monitor->started) / 10, SLOWEST_PEAK_SEC));
    monitor->due[which] = now + fmax(CHECKS[which].interval, rest);
}

/* Returns the milliseconds until more is due. */
static int run_due_checks(struct monitor *monitor)
{
    if (clock_steady() >= monitor->started + monitor->timeout) {
        end_tree(monitor, "timeout");
        monitor->timeout = INFINITY;
    }
    double next = monitor->started + monitor->timeout;
    for (int which = 0; which < CHECK_COUNT; which++) {
        if (clock_steady() >= monitor->due[which])
            run_check(monitor, which);
        next = fmin(next, monitor->due[which]);
    }
    return (int)ceil(fmax(next - clock_steady(), 0) * 1000);
}

static void *follow(void *argument)
{
    struct monitor *monitor = argument;
    struct pollfd events[] = {{monitor->stop_event, POLLIN}, {monitor->channel, POLLIN}};
    bool ended = false;
    for (;;) {
        int wait_ms = run_due_checks(monitor);
        /* A last burst is paid for too, or a run of short jobs would have no limit. */
        if (ended && (monitor->io.credit >= 0 || monitor->breach)) {
            eventfd_write(monitor->exit_event, 1);
            ended = false;
        }
        poll(events, COUNT(events), wait_ms);
        if (events[0].revents)
            return NULL;
        if (events[1].revents) {
            ended = true;
            events[1].fd = -1;
            if (monitor->io.rate > 0)
                run_check(monitor, PACE);
        }
    }
}

/* The limit, if it is ours to hold, else 0. */
static double take_on(struct limits limits, json_t *enforced, enum limit which, const char *how)
{
    if (!limits.most[which] || json_get(enforced, LIMIT_NAMES[which]))
        return 0;
    json_put_text(enforced, LIMIT_NAMES[which], how);
    return limits.most[which];
}

struct monitor *monitor_create(const struct usage *usage, struct limits limits, json_t *enforced,
                               int channel)
{
    struct monitor *monitor = NEW(struct monitor);
    monitor->usage = usage;
    monitor->channel = channel;
    monitor->exit_event = eventfd(0, EFD_CLOEXEC);
    monitor->stop_event = eventfd(0, EFD_CLOEXEC);
    monitor->cpu.rate = take_on(limits, enforced, LIMIT_CPU_CORES, "affinity and watch");
    monitor->io.rate = take_on(limits, enforced, LIMIT_IO_MBPS, "watch") * LIMITS_MB;
    monitor->memory_limit = take_on(limits, enforced, LIMIT_MEMORY_GB, "watch") * LIMITS_GB;
    monitor->max_processes = take_on(limits, enforced, LIMIT_PROCESSES, "watch");
    monitor->timeout = take_on(limits, enforced, LIMIT_TIMEOUT_SEC, "timer") ?: INFINITY;
    if (take_on(limits, enforced, LIMIT_DISK_GB, "rlimit and watch") > 0)
        monitor->disk_allowed = usage_disk_bytes(usage, NULL) + usage->disk_limit;
    return monitor;
}

void monitor_hold_share(struct monitor *monitor, struct machine_share share,
                        const struct cgroup *cgroup, json_t *enforced)
{
    if (json_get(enforced, LIMIT_NAMES[LIMIT_PROCESSES]))
        share.processes = INFINITY;
    else
        json_put_text(enforced, LIMIT_NAMES[LIMIT_PROCESSES], "watch");
    if (isfinite(share.memory_bytes))
        json_put_text(enforced, LIMIT_NAMES[LIMIT_MEMORY_GB], "watch");
    monitor->share = share;
    monitor->cgroup = cgroup;
    monitor->kernel_kills = cgroup_kills_outside(cgroup);
    monitor->kernel_killed_at = -INFINITY;
}

bool monitor_start(struct monitor *monitor, struct error *err)
{
    monitor->started = monitor->cpu.updated = monitor->io.updated = clock_steady();
    monitor->cpu.credit = monitor->cpu.rate * BURST_SEC;
    monitor->io.credit = monitor->io.rate * BURST_SEC;
    bool needed[CHECK_COUNT] = {[PACE] = monitor->cpu.rate > 0 || monitor->io.rate > 0,
                                [MEMORY] = monitor->memory_limit > 0,
                                [PROCESSES] = monitor->max_processes > 0,
                                [DISK] = monitor->disk_allowed > 0,
                                [SHARE] = true,
                                [PEAK] = true};
    for (int which = 0; which < CHECK_COUNT; which++)
        monitor->due[which] = needed[which] ? monitor->started + CHECKS[which].interval : INFINITY;
    monitor->running = monitor->exit_event >= 0 && monitor->stop_event >= 0 &&
                       pthread_create(&monitor->thread, NULL, follow, monitor) == 0;
    return monitor->running ||
           FAIL(err, E_SANDBOX_UNAVAILABLE,
                "cannot start the thread that holds the limits; raise `ulimit -u` and `ulimit -n`");
}

int monitor_exit_fd(const struct monitor *monitor)
{
    return monitor->exit_event;
}

const char *monitor_breach(const struct monitor *monitor)
{
    return monitor->breach;
}

bool monitor_saw_kernel_kill(const struct monitor *monitor)
{
    return cgroup_kills_outside(monitor->cgroup) > monitor->kernel_kills ||
           clock_steady() - monitor->kernel_killed_at < DYING_SEC;
}

void monitor_stop(struct monitor *monitor)
{
    if (!monitor || !monitor->running)
        return;
    eventfd_write(monitor->stop_event, 1);
    pthread_join(monitor->thread, NULL);
    monitor->running = false;
}

void monitor_check_leftovers(struct monitor *monitor)
{
    if (monitor->disk_allowed > 0 && !monitor->breach)
        check_disk(monitor, NULL);
}

double monitor_peak_memory(const struct monitor *monitor)
{
    return monitor->peak_memory;
}

void monitor_free(struct monitor *monitor)
{
    if (!monitor)
        return;
    mem_cleanup_close(&monitor->exit_event);
    mem_cleanup_close(&monitor->stop_event);
    free(monitor);
}
