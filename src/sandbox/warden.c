/* The disk's rate is held here even where there are cgroups. They miss buffered writes (v1) and
 * network file systems, and a throttled journal commit stalls every neighbour's fsync.
 *
 * So is the machine's share, which every sandbox has: to enter a cgroup can take longer than a
 * short job runs. It is checked only as often as the tree could reach it. */
#include "sandbox/warden.h"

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

struct warden {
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

static void note_breach(struct warden *warden, const char *limit)
{
    const char *none = NULL;
    atomic_compare_exchange_strong(&warden->breach, &none, limit);
}

static void end_tree(struct warden *warden, const char *limit)
{
    note_breach(warden, limit);
    shutdown(warden->channel, SHUT_WR);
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

static void check_pace(struct warden *warden, const json_t *pids)
{
    if (warden->cpu.rate > 0)
        spend(&warden->cpu, usage_cpu_seconds(warden->usage, pids));
    if (warden->io.rate > 0)
        spend(&warden->io, usage_io_bytes(warden->usage, pids));
    bool pause = warden->cpu.credit < 0 || warden->io.credit < 0;
    JSON_EACH(pid, pause || warden->paused ? pids : NULL)
        kill((pid_t)json_integer_value(pid), pause ? SIGSTOP : SIGCONT);
    warden->paused = pause;
}

/* Like the kernel, it kills the largest process and lets the others go on. */
static void kill_largest(struct warden *warden, pid_t largest, double limit)
{
    if (!largest)
        return;
    note_breach(warden, "memory");
    warden->peak_memory = fmax(warden->peak_memory, limit);
    kill(largest, SIGKILL);
}

static void check_memory(struct warden *warden, const json_t *pids)
{
    pid_t largest;
    double limit = warden->memory_limit;
    if (usage_memory_bytes(warden->usage, pids, limit, &largest) > limit)
        kill_largest(warden, largest, limit);
}

static void check_processes(struct warden *warden, const json_t *pids)
{
    double threads = 0;
    JSON_EACH(pid, pids) {
        threads += usage_threads((pid_t)json_integer_value(pid));
        if (threads > warden->max_processes)
            kill((pid_t)json_integer_value(pid), SIGKILL);
    }
}

static void check_disk(struct warden *warden, const json_t *pids)
{
    if (usage_disk_bytes(warden->usage, pids) > warden->disk_allowed)
        end_tree(warden, "disk");
}

/* Each of these three gives the seconds in which the tree could reach its share. */
static double hold_scratch_share(struct warden *warden, const json_t *pids)
{
    double bytes = usage_scratch_bytes(warden->usage);
    /* Only with the tree do its files go. */
    if (bytes > warden->share.scratch_bytes)
        end_tree(warden, "memory");
    JSON_EACH(pid, bytes != warden->scratch_when_offered ? pids : NULL)
        machine_offer_to_kill((pid_t)json_integer_value(pid), bytes / warden->share.machine_bytes);
    warden->scratch_when_offered = bytes;
    return (warden->share.scratch_bytes - bytes) / BYTES_PER_SEC;
}

static double hold_memory_share(struct warden *warden, const json_t *pids)
{
    pid_t largest;
    double limit = warden->share.memory_bytes;
    double bytes = usage_memory_bytes(warden->usage, pids, limit, &largest);
    /* Between vfork and exec a process counts twice, so one look is not enough. */
    if (bytes > limit && warden->was_over_share)
        kill_largest(warden, largest, limit);
    warden->was_over_share = bytes > limit && !warden->was_over_share;
    return (limit - bytes) / BYTES_PER_SEC;
}

/* The whole tree ends, since what forks without end would fill each gap. */
static double hold_process_share(struct warden *warden, const json_t *pids)
{
    double threads = 0;
    JSON_EACH(pid, isfinite(warden->share.processes) ? pids : NULL)
        threads += usage_threads((pid_t)json_integer_value(pid));
    if (threads > warden->share.processes)
        end_tree(warden, "processes");
    return (warden->share.processes - threads) / FORKS_PER_SEC;
}

static void check_share(struct warden *warden, const json_t *pids)
{
    double kills = cgroup_kills_outside(warden->cgroup);
    if (kills > warden->kernel_kills)
        warden->kernel_killed_at = clock_steady();
    warden->kernel_kills = kills;

    double rest = fmin(hold_scratch_share(warden, pids), hold_process_share(warden, pids));
    /* Forks of a large tool are slow to measure, and a tree that has not run has not grown. */
    double cpu = usage_cpu_seconds(warden->usage, pids);
    if (cpu != warden->cpu_when_measured || warden->was_over_share)
        rest = fmin(rest, hold_memory_share(warden, pids));
    warden->cpu_when_measured = cpu;
    warden->share_rest = fmin(rest, SLOWEST_SHARE_SEC);
}

static void check_peak(struct warden *warden, const json_t *pids)
{
    pid_t largest;
    double bytes = usage_memory_bytes(warden->usage, pids, warden->peak_memory, &largest);
    warden->peak_memory = fmax(warden->peak_memory, bytes);
}

static const struct check {
    void (*run)(struct warden *warden, const json_t *pids);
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

static void run_check(struct warden *warden, int which)
{
    double before = cpu_spent();
    AUTO_JSON json_t *pids = process_descendants(warden->usage->stub);
    CHECKS[which].run(warden, pids);
    double work = cpu_spent() - before, now = clock_steady();
    double rest = work * REST_PER_WORK;
    if (which == SHARE)
        rest = warden->was_over_share ? 0 : fmax(rest, warden->share_rest);
    if (which == PEAK)
        rest =
            fmax(work * PEAK_REST_PER_WORK, fmin((now - warden->started) / 10, SLOWEST_PEAK_SEC));
    warden->due[which] = now + fmax(CHECKS[which].interval, rest);
}

/* Returns the milliseconds until more is due. */
static int run_due_checks(struct warden *warden)
{
    if (clock_steady() >= warden->started + warden->timeout) {
        end_tree(warden, "timeout");
        warden->timeout = INFINITY;
    }
    double next = warden->started + warden->timeout;
    for (int which = 0; which < CHECK_COUNT; which++) {
        if (clock_steady() >= warden->due[which])
            run_check(warden, which);
        next = fmin(next, warden->due[which]);
    }
    return (int)ceil(fmax(next - clock_steady(), 0) * 1000);
}

static void *follow(void *argument)
{
    struct warden *warden = argument;
    struct pollfd events[] = {{warden->stop_event, POLLIN}, {warden->channel, POLLIN}};
    bool ended = false;
    for (;;) {
        int wait_ms = run_due_checks(warden);
        /* A last burst is paid for too, or a run of short jobs would have no limit. */
        if (ended && (warden->io.credit >= 0 || warden->breach)) {
            eventfd_write(warden->exit_event, 1);
            ended = false;
        }
        poll(events, COUNT(events), wait_ms);
        if (events[0].revents)
            return NULL;
        if (events[1].revents) {
            ended = true;
            events[1].fd = -1;
            if (warden->io.rate > 0)
                run_check(warden, PACE);
        }
    }
}

/* The limit, if it is ours to hold, else 0. */
static double take_on(const json_t *limits, json_t *enforced, const char *key, const char *how)
{
    if (!json_get(limits, key) || json_get(enforced, key))
        return 0;
    json_put_text(enforced, key, how);
    return json_get_number(limits, key, 0);
}

struct warden *warden_create(const struct usage *usage, const json_t *limits, json_t *enforced,
                             int channel)
{
    struct warden *warden = NEW(struct warden);
    warden->usage = usage;
    warden->channel = channel;
    warden->exit_event = eventfd(0, EFD_CLOEXEC);
    warden->stop_event = eventfd(0, EFD_CLOEXEC);
    warden->cpu.rate = take_on(limits, enforced, "cpu_cores", "affinity and watch");
    warden->io.rate = take_on(limits, enforced, "io_mbps", "watch") * LIMITS_MB;
    warden->memory_limit = take_on(limits, enforced, "memory_gb", "watch") * LIMITS_GB;
    warden->max_processes = take_on(limits, enforced, "max_processes", "watch");
    warden->timeout = take_on(limits, enforced, "timeout_sec", "timer") ?: INFINITY;
    if (take_on(limits, enforced, "disk_gb", "rlimit and watch") > 0)
        warden->disk_allowed = usage_disk_bytes(usage, NULL) + usage->disk_limit;
    return warden;
}

void warden_hold_share(struct warden *warden, struct machine_share share,
                       const struct cgroup *cgroup, json_t *enforced)
{
    if (json_get(enforced, "max_processes"))
        share.processes = INFINITY;
    else
        json_put_text(enforced, "max_processes", "watch");
    if (isfinite(share.memory_bytes))
        json_put_text(enforced, "memory_gb", "watch");
    warden->share = share;
    warden->cgroup = cgroup;
    warden->kernel_kills = cgroup_kills_outside(cgroup);
    warden->kernel_killed_at = -INFINITY;
}

bool warden_start(struct warden *warden, struct error *err)
{
    warden->started = warden->cpu.updated = warden->io.updated = clock_steady();
    warden->cpu.credit = warden->cpu.rate * BURST_SEC;
    warden->io.credit = warden->io.rate * BURST_SEC;
    bool needed[CHECK_COUNT] = {[PACE] = warden->cpu.rate > 0 || warden->io.rate > 0,
                                [MEMORY] = warden->memory_limit > 0,
                                [PROCESSES] = warden->max_processes > 0,
                                [DISK] = warden->disk_allowed > 0,
                                [SHARE] = true,
                                [PEAK] = true};
    for (int which = 0; which < CHECK_COUNT; which++)
        warden->due[which] = needed[which] ? warden->started + CHECKS[which].interval : INFINITY;
    warden->running = warden->exit_event >= 0 && warden->stop_event >= 0 &&
                      pthread_create(&warden->thread, NULL, follow, warden) == 0;
    return warden->running ||
           FAIL(err, E_SANDBOX_UNAVAILABLE,
                "cannot start the thread that holds the limits; raise `ulimit -u` and `ulimit -n`");
}

int warden_exit_fd(const struct warden *warden)
{
    return warden->exit_event;
}

const char *warden_breach(const struct warden *warden)
{
    return warden->breach;
}

bool warden_saw_kernel_kill(const struct warden *warden)
{
    return cgroup_kills_outside(warden->cgroup) > warden->kernel_kills ||
           clock_steady() - warden->kernel_killed_at < DYING_SEC;
}

void warden_stop(struct warden *warden)
{
    if (!warden || !warden->running)
        return;
    eventfd_write(warden->stop_event, 1);
    pthread_join(warden->thread, NULL);
    warden->running = false;
}

void warden_check_remains(struct warden *warden)
{
    if (warden->disk_allowed > 0 && !warden->breach)
        check_disk(warden, NULL);
}

double warden_peak_memory(const struct warden *warden)
{
    return warden->peak_memory;
}

void warden_free(struct warden *warden)
{
    if (!warden)
        return;
    mem_cleanup_close(&warden->exit_event);
    mem_cleanup_close(&warden->stop_event);
    free(warden);
}
