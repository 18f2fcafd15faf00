#include "sandbox/sandbox.h"

#include "base/clock.h"
#include "base/fs.h"
#include "base/process_trees.h"
#include "base/responsive.h"
#include "base/str.h"
#include "sandbox/cgroup.h"
#include "sandbox/engine.h"
#include "sandbox/filter.h"
#include "sandbox/hierarchy.h"
#include "sandbox/limits.h"
#include "sandbox/message.h"
#include "sandbox/monitor.h"
#include "sandbox/placeholders.h"
#include "sandbox/plan.h"
#include "sandbox/pseudo.h"
#include "sandbox/relay.h"
#include "sandbox/rlimits.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct sandbox {
    struct engine engine;
    struct usage usage;
    struct cgroup *cgroup;
    struct relay *relay;
    struct monitor *monitor;
    json_t *enforced, *placeholders;
    double started;
};

static bool is_isolated(const struct sandbox_spec *spec)
{
    return spec->limits.isolation != ISOLATION_NONE;
}

static bool can_hold(const struct sandbox_spec *spec, struct error *err)
{
    struct limits limits = spec->limits;
    if (spec->account && getuid() != 0)
        return FAIL(err, E_SANDBOX_UNAVAILABLE, "only root can run a tool as another account");
    if (spec->image && !limits_in_container(limits))
        return FAIL(err, E_ARGUMENT_ERROR, "`image` needs `isolation: podman` or `docker`");
    if (limits.most[LIMIT_IO_MBPS] && !fs_exists("/proc/self/io"))
        return FAIL(err, E_SANDBOX_UNAVAILABLE,
                    "this kernel does not count disk traffic, so `io_mbps` cannot be held; leave "
                    "that limit out");
    if (is_isolated(spec))
        return true;

    const char *needs = limits.most[LIMIT_DISK_GB] ? "`disk_gb`" : NULL;
    if (limits.network != NETWORK_DEFAULT && limits.network != NETWORK_HOST)
        needs = "a limit on `network`";
    SPEC_EACH_MOUNT(mount, spec)
    if (!str_eq(mount->path, mount->source))
        needs = mount->path;
    return !needs || FAIL(err, E_SANDBOX_UNAVAILABLE,
                          "%s needs a sandbox, and `isolation` is none. Do without it, or use "
                          "`isolation: native`",
                          needs);
}

static bool start_engine(struct sandbox *sandbox, const struct sandbox_spec *spec, int errors,
                         struct error *err)
{
    enum network network = spec->limits.network ?: is_isolated(spec) ? NETWORK_NONE : NETWORK_HOST;
    AUTO_BUF(hosts);
    if (network == NETWORK_LICENSE &&
        !(sandbox->relay = relay_create(spec->license_servers, &hosts, err)))
        return false;
    char name[256] = "";
    gethostname(name, sizeof name - 1);
    buf_printf(&hosts, "127.0.0.1 localhost\n127.0.0.1 %s\n", name);

    bool shared = network == NETWORK_HOST;
    json_put_text(sandbox->enforced, "isolation", ISOLATION_NAMES[spec->limits.isolation]);
    if (!shared)
        json_put_text(sandbox->enforced, "network",
                      sandbox->relay ? "namespace and relay" : "namespace");
    AUTO_FREE char *stub = fs_installed("hacoo-stub");
    if (!stub || access(stub, X_OK) != 0)
        return FAIL(err, E_SANDBOX_UNAVAILABLE, "hacoo-stub is not beside hacoo; install both");
    struct engine_request request = {spec, stub, shared ? NULL : hosts.data, errors};
    if (limits_in_container(spec->limits))
        return engine_start_container(&sandbox->engine, &request, err);
    return is_isolated(spec) ? engine_start_bwrap(&sandbox->engine, &request, err)
                             : engine_start_plain(&sandbox->engine, &request, err);
}

static bool explain_failure(const struct sandbox_spec *spec, int errors, struct error *err)
{
    AUTO_FREE char *text = pseudo_reread(errors);
    const char *remedy = "Check the tool's `mounts` and `sandbox` settings";
    if (limits_in_container(spec->limits))
        remedy = "Check that this account can run the image, which hacoo never pulls";
    else if (strstr(text, "Unknown option"))
        remedy = "Update bubblewrap";
    else if (strstr(text, "namespace") || strstr(text, "uid map") || strstr(text, "not permitted"))
        remedy = "The kernel forbids it. Allow user namespaces (sysctl user.max_user_namespaces, "
                 "kernel.unprivileged_userns_clone, kernel.apparmor_restrict_unprivileged_userns; "
                 "in a container, --privileged), or let an admin set `isolation: none` to run "
                 "tools without a sandbox";
    const char *cause = str_trim(text);
    return FAIL(err, E_SANDBOX_UNAVAILABLE, "the sandbox did not start (%s). %s",
                *cause ? cause : "no answer", remedy);
}

/* Returns the id of the process that waits to become the program, or 0. */
static pid_t meet_stub(struct sandbox *sandbox, const struct sandbox_spec *spec)
{
    int channel = sandbox->engine.channel;
    struct message message;
    pid_t sender = 0, child = 0;
    if (channel < 0 || poll(&(struct pollfd){channel, POLLIN}, 1, ENGINE_START_SEC * 1000) == 0 ||
        !message_receive(channel, &message, NULL, 0, &sender) || sender <= 0)
        return 0;
    usage_open(&sandbox->usage, sender, spec);
    message_send(channel, (struct message){GO_ON}, NULL, 0);
    for (int awaited = 2; awaited > 0; awaited--) {
        if (!message_receive(channel, &message, NULL, 0, &sender))
            return 0;
        if (message.kind == CHILD_READY)
            child = sender;
    }
    return child;
}

static bool start(struct sandbox *sandbox, const struct sandbox_spec *spec, const int streams[3],
                  struct error *err)
{
    struct limits limits = spec->limits;
    AUTO_CLOSE int errors = fs_memory_file("", 0);
    if (cgroup_is_wanted(limits))
        hierarchy_claim();
    sandbox->placeholders = placeholders_hold(spec);
    if (!start_engine(sandbox, spec, errors, err))
        return false;

    /* These are made while the engine is at work. */
    AUTO_JSON json_t *parents = hierarchy_find();
    struct machine_share share = machine_share(&limits, spec->granted, parents);
    sandbox->cgroup = cgroup_create(limits, parents);
    AUTO_BUF(filter);
    if (is_isolated(spec) && !filter_compile(&filter, spec->no_unix_sockets, err))
        return false;

    pid_t child = meet_stub(sandbox, spec);
    if (!child)
        return explain_failure(spec, errors, err);
    process_trees_add(sandbox->usage.stub);
    if (sandbox->relay && !relay_start(sandbox->relay, child, err))
        return false;
    cgroup_admit(sandbox->cgroup, child, sandbox->enforced);
    bool own_users = getuid() != 0 && limits.isolation == ISOLATION_NATIVE;
    rlimits_apply(child, limits, share.processes, own_users, sandbox->enforced);
    machine_offer_to_kill(child, 0);
    int channel = sandbox->engine.channel;
    sandbox->monitor = monitor_create(&sandbox->usage, limits, sandbox->enforced, channel);
    monitor_hold_share(sandbox->monitor, share, sandbox->cgroup, sandbox->enforced);
    sandbox->started = clock_steady();
    return monitor_start(sandbox->monitor, err) &&
           plan_launch(channel, spec, &filter, streams, err);
}

/* Ends the tree. Without a word from the stub, the program counts as killed with it. */
static void let_go(struct sandbox *sandbox, struct message *ended, struct message *gone)
{
    *ended = (struct message){.status = SIGKILL};
    *gone = (struct message){0};
    monitor_stop(sandbox->monitor);
    shutdown(sandbox->engine.channel, SHUT_WR);
    if (!sandbox->usage.stub && sandbox->engine.pid > 0)
        kill(sandbox->engine.pid, SIGTERM);
    for (struct message message;
         sandbox->usage.stub && message_receive(sandbox->engine.channel, &message, NULL, 0, NULL);)
        *(message.kind == PROGRAM_ENDED ? ended : gone) = message;
    mem_cleanup_close(&sandbox->engine.channel);
    if (sandbox->engine.pid > 0)
        TEMP_FAILURE_RETRY(waitpid(sandbox->engine.pid, NULL, 0));
}

static void free_sandbox(struct sandbox *sandbox)
{
    monitor_free(sandbox->monitor);
    relay_free(sandbox->relay);
    cgroup_remove(sandbox->cgroup);
    placeholders_release(sandbox->placeholders);
    usage_close(&sandbox->usage);
    json_decref(sandbox->enforced);
    free(sandbox);
}

static bool is_hung_kit(const struct mount *mount, UNUSED const void *context)
{
    return mount->flags & MOUNT_KIT && !responsive_path(mount->source, true);
}

struct sandbox *sandbox_start(const struct sandbox_spec *spec, const int streams[3],
                              struct error *err)
{
    if (!can_hold(spec, err))
        return NULL;
    struct sandbox *sandbox = NEW(struct sandbox);
    *sandbox = (struct sandbox){{-1, -1}, .enforced = json_object()};
    AUTO_SPEC(possible) = sandbox_spec_copy(spec);
    sandbox_spec_unmount(possible, is_hung_kit, NULL);
    if (start(sandbox, possible, streams, err))
        return sandbox;
    struct message ended, gone;
    let_go(sandbox, &ended, &gone);
    free_sandbox(sandbox);
    return NULL;
}

pid_t sandbox_stub_pid(const struct sandbox *sandbox)
{
    return sandbox->usage.stub;
}

int sandbox_exit_fd(const struct sandbox *sandbox)
{
    return monitor_exit_fd(sandbox->monitor);
}

const char *sandbox_breach(struct sandbox *sandbox)
{
    return monitor_breach(sandbox->monitor)
               ?: (cgroup_has_killed_for_memory(sandbox->cgroup) ? "memory" : NULL);
}

bool sandbox_memory_ran_out(const struct sandbox *sandbox)
{
    return monitor_saw_kernel_kill(sandbox->monitor);
}

void sandbox_swap_placeholders(struct sandbox *one, struct sandbox *other)
{
    json_t *held = one->placeholders;
    one->placeholders = other->placeholders;
    other->placeholders = held;
}

static double thousandths(double value)
{
    return round(value * 1000) / 1000;
}

static json_t *describe_usage(const struct sandbox *sandbox, const struct message *gone)
{
    double peak = fmax(gone->largest_rss, monitor_peak_memory(sandbox->monitor));
    return json_make("{sfsfsfsfsfsO}", "wall_sec", thousandths(clock_steady() - sandbox->started),
                     "cpu_sec", thousandths(gone->cpu_sec), "peak_memory_mb",
                     thousandths(peak / LIMITS_MB), "io_read_mb",
                     thousandths(gone->read_bytes / LIMITS_MB), "io_write_mb",
                     thousandths(gone->written_bytes / LIMITS_MB), "enforced", sandbox->enforced);
}

json_t *sandbox_end(struct sandbox *sandbox)
{
    struct message ended, gone;
    let_go(sandbox, &ended, &gone);
    json_t *stats = describe_usage(sandbox, &gone);
    if (!ended.by_owner)
        monitor_check_leftovers(sandbox->monitor);

    bool exited = WIFEXITED(ended.status);
    const char *termination = exited ? "exited" : ended.by_owner ? "cancelled" : "signaled";
    /* A file that is stretched past the rlimit in one step leaves nothing for the watch to find. */
    if (!exited && WTERMSIG(ended.status) == SIGXFSZ && sandbox->usage.disk_limit > 0)
        termination = "disk";
    /* A shell passes on the signal that killed its command. */
    bool killed = (exited ? WEXITSTATUS(ended.status) - 128 : WTERMSIG(ended.status)) == SIGKILL;
    if (killed && !ended.by_owner && sandbox_memory_ran_out(sandbox))
        termination = "memory";
    json_t *end = json_make("{so?so?ssso}", "exit_code",
                            exited ? json_integer(WEXITSTATUS(ended.status)) : NULL, "signal",
                            exited ? NULL : json_integer(WTERMSIG(ended.status)), "termination",
                            sandbox_breach(sandbox) ?: termination, "stats", stats);
    free_sandbox(sandbox);
    return end;
}

struct sandbox *sandbox_start_captured(const struct sandbox_spec *spec, struct capture *capture,
                                       struct error *err)
{
    return capture_open(capture, err) ? sandbox_start(spec, capture->streams, err) : NULL;
}

json_t *sandbox_finish(struct sandbox *sandbox, struct capture *capture)
{
    capture_wait(capture, sandbox_exit_fd(sandbox));
    json_t *end = sandbox_end(sandbox);
    capture_close(capture);
    return end;
}

json_t *sandbox_run(const struct sandbox_spec *spec, struct capture *capture, struct error *err)
{
    struct sandbox *sandbox = sandbox_start_captured(spec, capture, err);
    return sandbox ? sandbox_finish(sandbox, capture) : NULL;
}
