#include "sandbox/rlimits.h"

#include "base/str.h"
#include "sandbox/limits.h"

#include <math.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/utsname.h>

static bool set_limit(pid_t pid, int resource, double value)
{
    rlim_t most = (rlim_t)fmin(value, 0x1p62);
    return prlimit(pid, resource, &(struct rlimit){most, most}, NULL) == 0;
}

/* The choice starts at a core that the process id picks, to spread neighbours. */
static void keep_to_cores(pid_t pid, double cores)
{
    cpu_set_t allowed, chosen;
    CPU_ZERO(&chosen);
    if (sched_getaffinity(pid, sizeof allowed, &allowed) != 0)
        return;
    int count = CPU_COUNT(&allowed);
    for (int cpu = 0, place = pid % count; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, &allowed) && place++ % count < cores)
            CPU_SET(cpu, &chosen);
    }
    sched_setaffinity(pid, sizeof chosen, &chosen);
}

/* Before, RLIMIT_NPROC counted all of the user's processes on the machine. */
static bool counts_processes_by_namespace(void)
{
    struct utsname system;
    return uname(&system) == 0 && strverscmp(system.release, "5.14") >= 0;
}

void rlimits_apply(pid_t pid, struct limits limits, double share, bool own_users, json_t *enforced)
{
    double cores = limits.most[LIMIT_CPU_CORES];
    if (cores > 0 && !json_get(enforced, LIMIT_NAMES[LIMIT_CPU_CORES]))
        keep_to_cores(pid, cores);

    /* One more for the stub. */
    double processes = limits.most[LIMIT_PROCESSES] ?: share;
    if (!json_get(enforced, LIMIT_NAMES[LIMIT_PROCESSES]) && own_users &&
        counts_processes_by_namespace() && set_limit(pid, RLIMIT_NPROC, processes + 1))
        json_put_text(enforced, LIMIT_NAMES[LIMIT_PROCESSES], "rlimit");

    /* One byte more, so that the watch finds the limit passed. */
    double disk = limits.most[LIMIT_DISK_GB];
    if (disk > 0)
        set_limit(pid, RLIMIT_FSIZE, disk * LIMITS_GB + 1);
}
