/* Podman and Docker. Docker passes no descriptors in, so the stub dials a socket that is mounted
 * for it. Limits, filter and account are set as in any other sandbox, not by the engine's options:
 * a rootless engine ignores those that it cannot hold. */
#include "base/fs.h"
#include "base/process.h"
#include "base/str.h"
#include "sandbox/engine.h"
#include "sandbox/view.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define POLL_MS 20
#define MAX_FILES 1048576
#define MAX_PROCESSES 32768 /* Podman lowers its own limit to pid_max, which may be this small */
#define SCRATCH_OPTIONS ":rw,exec,nosuid,nodev,mode=1777"
#define SOCKET_INSIDE "/.hacoo-socket"

/* What an engine needs to find its settings and storage. None of it reaches the container. */
static const char *const ENGINE_VARIABLES[] = {"PATH=",       "HOME=",   "XDG_",
                                               "CONTAINERS_", "DOCKER_", "DBUS_SESSION_"};

/* An option's value is a row of CSV. */
static void add_field(struct buf *row, const char *key, const char *value)
{
    buf_printf(row, ",\"%s=", key);
    for (; *value; value++)
        buf_add(row, *value == '"' ? "\"\"" : value, *value == '"' ? 2 : 1);
    buf_putc(row, '"');
}

static void add_bind(json_t *words, const char *source, const char *path, bool writable)
{
    AUTO_BUF(row);
    buf_puts(&row, writable ? "type=bind" : "type=bind,readonly=true");
    add_field(&row, "source", source);
    add_field(&row, "target", path);
    json_add_words(words, "--mount", row.data, NULL);
}

static void add_view(json_t *words, const struct view *view, bool podman)
{
    VIEW_EACH(entry, view) {
        if (entry->kind == VIEW_BIND) {
            add_bind(words, entry->source, entry->path, entry->writable);
        } else if (entry->kind == VIEW_SCRATCH) {
            /* The engine's own /dev/shm holds only 64 MB. */
            json_add_words(words, "--tmpfs", "/tmp" SCRATCH_OPTIONS, "--tmpfs",
                           "/dev/shm" SCRATCH_OPTIONS, NULL);
        } else {
            AUTO_BUF(row);
            /* Podman would fill the mask with a copy of what it hides. */
            buf_printf(&row, "type=tmpfs,tmpfs-mode=0555%s", podman ? ",notmpcopyup" : "");
            add_field(&row, "target", entry->path);
            json_add_words(words, "--mount", row.data, NULL);
        }
    }
}

/* Left alone, an engine asks for more than it may be allowed to. */
static void add_own_rlimit(json_t *words, const char *name, int resource, rlim_t most)
{
    struct rlimit own;
    getrlimit(resource, &own);
    AUTO_FREE char *option =
        xasprintf("--ulimit=%s=%lu:%lu", name, MIN(own.rlim_cur, most), MIN(own.rlim_max, most));
    json_add_words(words, option, NULL);
}

/* Rootless Podman's uid 0 is our own account. */
static unsigned own_id(unsigned outside, bool podman)
{
    return podman ? 0 : outside;
}

static bool add_identity(json_t *words, const struct engine_request *request, bool podman,
                         const char *folder, struct error *err)
{
    AUTO_JSON json_t *files =
        engine_identity_files(request, own_id(getuid(), podman), own_id(getgid(), podman));
    JSON_EACH_PAIR(path, text, files) {
        AUTO_FREE char *source = fs_join(folder, basename(path));
        if (!fs_replace(source, json_string_value(text), json_string_length(text), 0644, err))
            return false;
        add_bind(words, source, path, false);
    }
    return true;
}

static void add_options(json_t *words, const struct engine_request *request, bool podman)
{
    AUTO_FREE char *user =
        xasprintf("--user=%u:%u", own_id(getuid(), podman), own_id(getgid(), podman));
    json_add_words(words, "run", "--rm", "--pull=never", "--read-only", "--log-driver=none", user,
                   "--security-opt=no-new-privileges", "--cap-drop=ALL", "--workdir=/",
                   request->hosts ? "--network=none" : "--network=host",
                   "--entrypoint=" ENGINE_STUB_PATH, NULL);
    /* By default an engine would cap the processes, make up a host name that no licence knows, run
     * the image's health check outside the filter, and have SELinux refuse every mount. */
    json_add_words(words, "--pids-limit=-1", "--uts=host", "--no-healthcheck",
                   "--security-opt=label=disable", NULL);
    if (getuid() == 0)
        json_add_words(words, "--cap-add=SETUID", "--cap-add=SETGID", "--cap-add=SETPCAP",
                       "--cap-add=KILL", NULL);
    if (podman)
        json_add_words(words, "--read-only-tmpfs=false", "--image-volume=ignore", NULL);
    add_own_rlimit(words, "nofile", RLIMIT_NOFILE, MAX_FILES);
    add_own_rlimit(words, "nproc", RLIMIT_NPROC, MAX_PROCESSES);
}

static int listen_at(const char *path, struct error *err)
{
    struct sockaddr_un address = {AF_UNIX};
    strncpy(address.sun_path, path, sizeof address.sun_path - 1);
    AUTO_CLOSE int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (setsockopt(listener, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) == 0 &&
        bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
        listen(listener, 1) == 0)
        return TAKE_FD(listener);
    error_set(err, E_GATEWAY_ERROR, "cannot listen at %s: %s", path, strerror(errno));
    return -1;
}

/* Leaves the channel at -1 if the engine ends first. */
static void await_stub(struct engine *engine, int listener)
{
    struct process client = process_find(engine->pid);
    struct pollfd dialled = {listener, POLLIN};
    for (int waited = 0; waited < ENGINE_START_SEC * 1000 && process_alive(client);
         waited += POLL_MS) {
        if (poll(&dialled, 1, POLL_MS) > 0) {
            engine->channel = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
            return;
        }
    }
}

/* An engine takes paths, not descriptors, so what it has mounted is compared afterwards. */
static bool check_pins(const struct view *view, int channel, struct error *err)
{
    struct ucred stub = {0};
    getsockopt(channel, SOL_SOCKET, SO_PEERCRED, &stub, &(socklen_t){sizeof stub});
    VIEW_EACH(entry, view) {
        if (entry->pinned < 0)
            continue;
        AUTO_FREE char *inside = xasprintf("/proc/%d/root%s", stub.pid, entry->path);
        struct statx pinned, seen;
        if (statx(entry->pinned, "", AT_EMPTY_PATH, STATX_INO, &pinned) != 0 ||
            statx(AT_FDCWD, inside, AT_SYMLINK_NOFOLLOW, STATX_INO, &seen) != 0 ||
            seen.stx_ino != pinned.stx_ino || seen.stx_dev_major != pinned.stx_dev_major ||
            seen.stx_dev_minor != pinned.stx_dev_minor ||
            (seen.stx_attributes_mask & ~seen.stx_attributes & STATX_ATTR_MOUNT_ROOT))
            return FAIL(err, E_DENIED, "%s changed while the container started; try again",
                        entry->source);
    }
    return true;
}

static char **engine_environment(void)
{
    size_t count = 0;
    char **kept = xcalloc(1, sizeof *kept);
    for (char **variable = environ; *variable; variable++) {
        for (size_t i = 0; i < COUNT(ENGINE_VARIABLES); i++) {
            if (!str_starts(*variable, ENGINE_VARIABLES[i]))
                continue;
            kept = xrealloc(kept, (count + 2) * sizeof *kept);
            kept[count++] = *variable;
            kept[count] = NULL;
        }
    }
    return kept;
}

static bool run(struct engine *engine, const struct engine_request *request, json_t *words,
                const char *folder, struct error *err)
{
    const char *image = request->spec->image;
    bool podman = request->spec->limits.isolation == ISOLATION_PODMAN;
    AUTO_FREE char *socket_path = fs_join(folder, "socket");
    AUTO_VIEW(view);
    AUTO_CLOSE int listener = listen_at(socket_path, err);
    if (listener < 0 || !view_complete(&view, request->spec, err))
        return false;

    add_options(words, request, podman);
    add_view(words, &view, podman);
    add_bind(words, request->stub, ENGINE_STUB_PATH, false);
    add_bind(words, socket_path, SOCKET_INSIDE, false);
    if (!add_identity(words, request, podman, folder, err))
        return false;
    if (podman && image[0] == '/')
        json_add_words(words, "--rootfs", NULL);
    json_add_words(words, "--", image, SOCKET_INSIDE, NULL);

    AUTO_FREE char **env = engine_environment();
    int streams[] = {-1, request->errors, request->errors};
    if ((engine->pid = engine_spawn(words, env, streams, NULL, err)) < 0)
        return false;
    await_stub(engine, listener);
    return engine->channel < 0 || check_pins(&view, engine->channel, err);
}

bool engine_start_container(struct engine *engine, const struct engine_request *request,
                            struct error *err)
{
    const char *name = ISOLATION_NAMES[request->spec->limits.isolation];
    AUTO_FREE char *program = fs_find_program(name);
    if (!program)
        return FAIL(err, E_SANDBOX_UNAVAILABLE,
                    "%s is not on PATH. Install it, or use `isolation: native`", name);
    if (str_empty(request->spec->image))
        return FAIL(err, E_ARGUMENT_ERROR, "`isolation: %s` needs an `image`", name);
    /* Not TMPDIR: a socket's path must be short. */
    char folder[] = "/tmp/hacoo-container-XXXXXX";
    if (!mkdtemp(folder))
        return FAIL(err, E_GATEWAY_ERROR, "cannot make a folder in /tmp: %s", strerror(errno));
    AUTO_JSON json_t *words = json_array();
    json_add_words(words, program, NULL);
    bool started = run(engine, request, words, folder, err);
    fs_remove_tree(folder);
    return started;
}
