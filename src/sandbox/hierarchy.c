/* Under v2 a cgroup that holds processes cannot pass controllers on. So its processes move into a
 * leaf, and sandboxes become that leaf's siblings. A cgroup that systemd manages is not ours to
 * arrange: there we first ask for a delegated scope. */
#include "sandbox/hierarchy.h"

#include "base/clock.h"
#include "base/fs.h"
#include "base/process.h"
#include "base/str.h"
#include "sandbox/pseudo.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#define LEAF "hacoo.supervisor"
#define SCOPE_WAIT_SEC 2
#define MOVE_ROUNDS 5

static const char *const CONTROLLERS[] = {"memory", "cpu", "pids"};

/* Our place in the v1 hierarchy that has this controller, or with NULL in the v2 one. */
static char *own_cgroup(const char *controller)
{
    AUTO_FREE char *text = pseudo_read(AT_FDCWD, "/proc/self/cgroup");
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        const char *names = strsep(&line, ":");
        if (line && (controller ? pseudo_lists(names, controller) : !*names))
            return xstrdup(line);
    }
    return NULL;
}

/* The folder of cgroup `own`. In a container, a mount's root may lie below the hierarchy's. */
static char *folder_of(const char *own, const char *controller, const char *mountinfo)
{
    AUTO_FREE char *text = xstrdup(mountinfo);
    char *folder = NULL;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        const char *type = strstr(line, controller ? " - cgroup " : " - cgroup2 ");
        if (!type || (controller && !pseudo_lists(strrchr(type, ' '), controller)))
            continue;
        for (int skipped = 0; skipped < 3; skipped++)
            strsep(&line, " ");
        const char *root = strsep(&line, " "), *mount = strsep(&line, " ");
        if (!mount || !fs_is_within(own, root))
            continue;
        const char *below = str_eq(root, "/") ? own : own + strlen(root);
        free(folder);
        folder = xasprintf("%s%s", mount, str_eq(below, "/") ? "" : below);
    }
    if (folder && str_ends(folder, "/" LEAF))
        *strrchr(folder, '/') = '\0';
    return folder;
}

json_t *hierarchy_find(void)
{
    AUTO_FREE char *mountinfo = pseudo_read(AT_FDCWD, "/proc/self/mountinfo");
    json_t *found = json_object();
    for (size_t i = 0; i < COUNT(CONTROLLERS); i++) {
        AUTO_FREE char *own = own_cgroup(CONTROLLERS[i]);
        bool unified = !own;
        if (unified)
            own = own_cgroup(NULL);
        AUTO_FREE char *folder =
            own ? folder_of(own, unified ? NULL : CONTROLLERS[i], mountinfo) : NULL;
        if (folder)
            json_put(found, CONTROLLERS[i],
                     json_make("{sosb}", "path", json_from_text(folder), "unified", unified));
    }
    return found;
}

/* The v2 cgroup that would be the parent of our sandboxes, or -1 if memory is not under v2. */
static int open_unified(void)
{
    AUTO_JSON json_t *found = hierarchy_find();
    const json_t *memory = json_get(found, "memory");
    return json_get_flag(memory, "unified")
               ? open(json_get_text(memory, "path"), O_RDONLY | O_DIRECTORY | O_CLOEXEC)
               : -1;
}

/* Memory is tried first: the kernel refuses it, unlike the others, while processes are here. */
static bool pass_controllers_on(int folder)
{
    if (!pseudo_write(folder, "cgroup.subtree_control", "+memory"))
        return false;
    pseudo_write(folder, "cgroup.subtree_control", "+cpu");
    pseudo_write(folder, "cgroup.subtree_control", "+pids");
    return true;
}

/* Before version 251 systemd leaves no mark. But it gives a system service's cgroup to the
 * service's account only when it delegates it. */
static bool is_given_to_our_service(int folder)
{
    AUTO_FREE char *own = own_cgroup(NULL);
    bool is_system_service =
        own && str_starts(own, "/system.slice/") && str_eq(strstr(own, ".service"), ".service");
    struct stat status;
    return getuid() != 0 && is_system_service && fstat(folder, &status) == 0 &&
           status.st_uid == getuid();
}

static bool belongs_to_systemd(int folder)
{
    return fs_is_folder("/run/systemd/system") && fgetxattr(folder, "user.delegate", NULL, 0) < 0 &&
           fgetxattr(folder, "trusted.delegate", NULL, 0) < 0 && !is_given_to_our_service(folder);
}

static bool enter_scope(void)
{
    AUTO_FREE char *busctl = fs_find_program("busctl");
    AUTO_FREE char *pid = xasprintf("%d", getpid());
    AUTO_FREE char *unit = xasprintf("hacoo-%s.scope", pid);
    AUTO_FREE char *runtime = xasprintf("XDG_RUNTIME_DIR=/run/user/%u", getuid());
    /* clang-format off */
    const char *argv[] = {
        busctl, getuid() ? "--user" : "--system", "--timeout=2", "call",
        "org.freedesktop.systemd1", "/org/freedesktop/systemd1", "org.freedesktop.systemd1.Manager",
        "StartTransientUnit", "ssa(sv)a(sa(sv))", unit, "fail", "3",
        "PIDs", "au", "1", pid, "Delegate", "b", "true", "CollectMode", "s", "inactive-or-failed",
        "0", NULL};
    /* clang-format on */
    int status = 1;
    pid_t call =
        busctl ? process_spawn(argv, (char *[]){runtime, NULL}, (int[]){-1, -1, -1}, NULL) : -1;
    if (call < 0 || waitpid(call, &status, 0) < 0 || status != 0)
        return false;
    for (double end = clock_steady() + SCOPE_WAIT_SEC; clock_steady() < end; usleep(1000)) {
        AUTO_FREE char *own = own_cgroup(NULL);
        if (own && str_ends(own, unit))
            return true;
    }
    return false;
}

static void move_processes_to_leaf(int folder)
{
    mkdirat(folder, LEAF, 0755);
    AUTO_FREE char *pids = pseudo_read(folder, "cgroup.procs");
    char *at = pids;
    for (long pid; (pid = strtol(at, &at, 10)) > 0;)
        pseudo_write(folder, LEAF "/cgroup.procs", "%ld", pid);
}

bool hierarchy_is_batch_job(void)
{
    return getenv("SLURM_JOB_ID") || getenv("LSB_JOBID") || getenv("PBS_JOBID") ||
           getenv("SGE_TASK_ID");
}

void hierarchy_claim(void)
{
    AUTO_CLOSE int folder = open_unified();
    /* A batch job's cgroup is the scheduler's, and a scope would take us out of its limits. */
    if (folder < 0 || pass_controllers_on(folder) || hierarchy_is_batch_job())
        return;
    if (belongs_to_systemd(folder)) {
        if (!enter_scope())
            return;
        close(folder);
        folder = open_unified();
    }
    for (int round = 0; round < MOVE_ROUNDS && !pass_controllers_on(folder) && errno == EBUSY;
         round++)
        move_processes_to_leaf(folder);
}
