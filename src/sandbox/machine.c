#include "sandbox/machine.h"

#include "base/fs.h"
#include "sandbox/hierarchy.h"
#include "sandbox/limits.h"
#include "sandbox/pseudo.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define MEMORY_PART 0.8
#define SCRATCH_PART 0.25
#define PROCESSES_PART 0.25
/* The kernel adds oom_score_adj to a process's size, in thousandths of all memory. */
#define TOOL_SCORE 700
#define MAX_SCORE 1000

/* A file that is absent, or says "max", sets no limit. */
static double read_limit(const char *folder, const char *name)
{
    AUTO_FREE char *path = fs_join(folder, name), *text = pseudo_read(AT_FDCWD, path);
    return strtod(text, NULL) ?: INFINITY;
}

/* The tightest limit of a cgroup and of those above it. */
static double cgroup_limit(const json_t *cgroup, const char *name)
{
    double least = INFINITY;
    AUTO_FREE char *folder = xstrdup(json_get_text_or(cgroup, "path", ""));
    for (char *slash; (slash = strrchr(folder, '/')); *slash = '\0')
        least = fmin(least, read_limit(folder, name));
    return least;
}

static double memory_bytes(const json_t *cgroup)
{
    const char *name = json_get_flag(cgroup, "unified") ? "memory.max" : "memory.limit_in_bytes";
    return fmin((double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE),
                cgroup_limit(cgroup, name));
}

static double processes(const json_t *cgroup)
{
    struct rlimit own;
    getrlimit(RLIMIT_NPROC, &own);
    return fmin(fmin(read_limit("/proc/sys/kernel", "pid_max"),
                     read_limit("/proc/sys/kernel", "threads-max")),
                fmin((double)own.rlim_cur, cgroup_limit(cgroup, "pids.max")));
}

static double share_of(struct limits *limits, struct limits granted, enum limit which, double share)
{
    if (granted.most[which] || (limits->most[which] ?: INFINITY) <= share)
        return INFINITY;
    limits->most[which] = 0;
    return share;
}

struct machine_share machine_share(struct limits *limits, struct limits granted,
                                   const json_t *parents)
{
    double memory = memory_bytes(json_get(parents, "memory"));
    struct machine_share share = {memory, INFINITY, INFINITY, INFINITY};
    /* The scheduler has given the job its memory, and all of that is the tool's. */
    if (!hierarchy_is_batch_job() && !granted.most[LIMIT_MEMORY_GB]) {
        share.memory_bytes =
            share_of(limits, granted, LIMIT_MEMORY_GB, memory * MEMORY_PART / LIMITS_GB) *
            LIMITS_GB;
        share.scratch_bytes = memory * SCRATCH_PART;
    }
    share.processes = share_of(limits, granted, LIMIT_PROCESSES,
                               ceil(processes(json_get(parents, "pids")) * PROCESSES_PART));
    return share;
}

void machine_offer_to_kill(pid_t pid, double scratch_part)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/oom_score_adj", pid);
    pseudo_write(AT_FDCWD, path, "%.0f", fmin(TOOL_SCORE + scratch_part * MAX_SCORE, MAX_SCORE));
}
