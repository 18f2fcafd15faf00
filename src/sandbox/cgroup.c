/* An owner holds a lock on each of its cgroups. One that nobody has locked was left by a dead
 * owner. */
#include "sandbox/cgroup.h"

#include "base/fs.h"
#include "base/str.h"
#include "sandbox/limits.h"
#include "sandbox/pseudo.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/file.h>
#include <unistd.h>

#define PREFIX "hacoo-sandbox-"
#define CPU_PERIOD_US 100000.0
#define KERNEL_MAX_PIDS 4194304.0
#define MAKE_ATTEMPTS 5

static bool limit_memory(int folder, bool unified, double gigabytes)
{
    double bytes = gigabytes * LIMITS_GB;
    if (!pseudo_write(folder, unified ? "memory.max" : "memory.limit_in_bytes", "%.0f", bytes))
        return false;
    /* A parent's choice to freeze a tree that is out of memory is inherited under v1. */
    if (!unified)
        pseudo_write(folder, "memory.oom_control", "0");
    /* These files exist only where the kernel accounts for swap. */
    if (unified)
        pseudo_write(folder, "memory.swap.max", "0");
    else if (!pseudo_write(folder, "memory.memsw.limit_in_bytes", "%.0f", bytes))
        pseudo_write(folder, "memory.swappiness", "0");
    return true;
}

static bool limit_cpu(int folder, bool unified, double cores)
{
    double quota = cores * CPU_PERIOD_US;
    if (unified)
        return pseudo_write(folder, "cpu.max", "%.0f %.0f", quota, CPU_PERIOD_US);
    return pseudo_write(folder, "cpu.cfs_period_us", "%.0f", CPU_PERIOD_US) &&
           pseudo_write(folder, "cpu.cfs_quota_us", "%.0f", quota);
}

static bool limit_processes(int folder, UNUSED bool unified, double count)
{
    return pseudo_write(folder, "pids.max", "%.0f", fmin(count, KERNEL_MAX_PIDS));
}

enum {
    MEMORY,
    CPU,
    PIDS,
    CONTROLLER_COUNT
};

static const struct controller {
    const char *name;
    enum limit limit;
    bool (*set)(int folder, bool unified, double value);
} CONTROLLERS[CONTROLLER_COUNT] = {
    [MEMORY] = {"memory", LIMIT_MEMORY_GB, limit_memory},
    [CPU] = {"cpu", LIMIT_CPU_CORES, limit_cpu},
    [PIDS] = {"pids", LIMIT_PROCESSES, limit_processes},
};

struct group {
    char *path;
    int folder;
    bool unified;
};

/* Controllers of one hierarchy share a group, so under v2 there is only one. */
struct cgroup {
    struct group groups[CONTROLLER_COUNT];
    size_t count;
    const struct group *holder[CONTROLLER_COUNT];
    char *outer_events;
};

static int lock_folder(const char *path)
{
    AUTO_CLOSE int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return folder >= 0 && flock(folder, LOCK_EX | LOCK_NB) == 0 ? TAKE_FD(folder) : -1;
}

static void sweep(const char *parent)
{
    AUTO_JSON json_t *names = fs_list(parent);
    JSON_EACH(name, names) {
        if (!str_starts(json_string_value(name), PREFIX))
            continue;
        AUTO_FREE char *path = fs_join(parent, json_string_value(name));
        AUTO_CLOSE int folder = lock_folder(path);
        if (folder >= 0)
            rmdir(path);
    }
}

static const struct group *group_under(struct cgroup *cgroup, const json_t *parent)
{
    AUTO_FREE char *stem = fs_join(json_get_text(parent, "path"), PREFIX);
    for (size_t i = 0; i < cgroup->count; i++) {
        if (str_starts(cgroup->groups[i].path, stem))
            return &cgroup->groups[i];
    }
    /* Another sandbox's sweep may take the folder before we have locked it. */
    for (int attempt = 0; attempt < MAKE_ATTEMPTS; attempt++) {
        AUTO_FREE char *path = xasprintf("%sXXXXXX", stem);
        if (!mkdtemp(path))
            break;
        AUTO_CLOSE int folder = lock_folder(path);
        if (folder < 0 || !fs_exists(path))
            continue;
        cgroup->groups[cgroup->count] =
            (struct group){TAKE(path), TAKE_FD(folder), json_get_flag(parent, "unified")};
        return &cgroup->groups[cgroup->count++];
    }
    return NULL;
}

bool cgroup_is_wanted(struct limits limits)
{
    for (size_t i = 0; i < CONTROLLER_COUNT; i++) {
        if (limits.most[CONTROLLERS[i].limit])
            return true;
    }
    return false;
}

static const char *events_file(bool unified)
{
    return unified ? "memory.events" : "memory.oom_control";
}

static double kills_in(int folder, const char *file)
{
    AUTO_FREE char *events = pseudo_read(folder, file);
    return pseudo_number(events, "oom_kill ");
}

struct cgroup *cgroup_create(struct limits limits, const json_t *parents)
{
    struct cgroup *cgroup = NEW(struct cgroup);
    const json_t *outer = json_get(parents, "memory");
    if (outer)
        cgroup->outer_events =
            fs_join(json_get_text(outer, "path"), events_file(json_get_flag(outer, "unified")));
    for (size_t i = 0; i < CONTROLLER_COUNT; i++) {
        const json_t *parent = json_get(parents, CONTROLLERS[i].name);
        if (!parent)
            continue;
        sweep(json_get_text(parent, "path"));
        double value = limits.most[CONTROLLERS[i].limit];
        const struct group *group = value > 0 ? group_under(cgroup, parent) : NULL;
        if (group && CONTROLLERS[i].set(group->folder, group->unified, value))
            cgroup->holder[i] = group;
    }
    return cgroup;
}

void cgroup_admit(struct cgroup *cgroup, pid_t pid, json_t *enforced)
{
    for (const struct group *group = cgroup->groups; group < cgroup->groups + cgroup->count;
         group++) {
        bool inside = pseudo_write(group->folder, "cgroup.procs", "%d", pid);
        for (size_t i = 0; inside && i < CONTROLLER_COUNT; i++) {
            if (cgroup->holder[i] == group)
                json_put_text(enforced, LIMIT_NAMES[CONTROLLERS[i].limit],
                              group->unified ? "cgroup v2" : "cgroup v1");
        }
    }
}

bool cgroup_has_killed_for_memory(const struct cgroup *cgroup)
{
    const struct group *group = cgroup->holder[MEMORY];
    return group && kills_in(group->folder, events_file(group->unified)) > 0;
}

double cgroup_kills_outside(const struct cgroup *cgroup)
{
    return cgroup->outer_events && !cgroup->holder[MEMORY]
               ? kills_in(AT_FDCWD, cgroup->outer_events)
               : 0;
}

void cgroup_remove(struct cgroup *cgroup)
{
    if (!cgroup)
        return;
    for (size_t i = 0; i < cgroup->count; i++) {
        rmdir(cgroup->groups[i].path);
        close(cgroup->groups[i].folder);
        free(cgroup->groups[i].path);
    }
    free(cgroup->outer_events);
    free(cgroup);
}
