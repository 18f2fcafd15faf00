#include "place/scheduler.h"

#include "base/config.h"
#include "base/fs.h"
#include "base/loop.h"
#include "base/process.h"
#include "base/str.h"
#include "server/children.h"
#include "server/folders.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utlist.h>

#define MAX_AT_ONCE 8
#define PATIENCE_SECONDS 120
#define MAX_OUTPUT_BYTES (16 << 20)
#define MAX_COMPLAINT_BYTES 600
#define STREAMS 4

/* The folder may be on a file server that is slow or refuses root, so only the child touches it. */
static const char ENTER_FOLDER[] =
    "export HOME=\"${HOME:-$(getent passwd \"$(id -u)\" | cut -d: -f6)}\"\n"
    "folder=${HACOO_FOLDER:-$HOME/.hacoo-cluster}\n"
    "mkdir -p -m 700 \"$folder\" && cd \"$folder\" ||\n"
    "{ echo 'set slurm.folder to one that this account and the nodes can write' >&2; exit 1; }\n";

struct run {
    json_t *argv, *env;
    char *input, *aside;
    int streams[STREAMS];
    pid_t pid;
    struct timer *timer;
    struct error err;
    scheduler_done_fn *done;
    void *context;
    struct run *prev, *next;
};

static struct run *waiting;
static int running;

static void start_waiting(void);

static void read_back(int fd, size_t limit, struct buf *text)
{
    off_t size = lseek(fd, 0, SEEK_END);
    size_t length = size < 0 ? 0 : (size_t)size < limit ? (size_t)size : limit;
    ssize_t got = pread(fd, buf_room(text, length), length, 0);
    buf_grew(text, got > 0 ? (size_t)got : 0);
}

static void conclude(void *context, int status)
{
    AUTO_FREE struct run *run = context;
    AUTO_BUF(output);
    AUTO_BUF(complaint);
    read_back(run->streams[STDOUT_FILENO], MAX_OUTPUT_BYTES, &output);
    read_back(run->streams[STDERR_FILENO], MAX_COMPLAINT_BYTES, &complaint);
    if (status && !run->err.code)
        error_set(&run->err, E_BACKEND_ERROR, "%s",
                  complaint.length ? str_trim(complaint.data) : "the command failed in silence");
    if (output.length == MAX_OUTPUT_BYTES)
        error_set(&run->err, E_BACKEND_ERROR, "the command printed too much");
    for (int i = 0; i < STREAMS; i++)
        mem_cleanup_close(&run->streams[i]);
    if (run->done)
        run->done(run->context, output.data, run->err.message);
    timer_free(run->timer);
    error_clear(&run->err);
    json_decref(run->argv);
    json_decref(run->env);
    free(run->input);
    free(run->aside);
    running--;
    start_waiting();
}

static void give_up(void *context)
{
    struct run *run = context;
    if (run->pid < 0) {
        conclude(run, -1);
        return;
    }
    error_set(&run->err, E_TIMEOUT, "the command did not end in %d seconds", PATIENCE_SECONDS);
    kill(-run->pid, SIGKILL);
}

static int file_in_memory(const char *text)
{
    AUTO_CLOSE int fd = fs_memory_file(text, strlen(text));
    return fd >= 0 ? fcntl(fd, F_DUPFD_CLOEXEC, STREAMS) : -1;
}

static void start(struct run *run)
{
    const char *contents[STREAMS] = {run->input ?: "", "", "", run->aside ?: ""};
    for (int i = 0; i < STREAMS; i++)
        if ((run->streams[i] = file_in_memory(contents[i])) < 0)
            error_set(&run->err, E_GATEWAY_ERROR, "cannot start the command: %m");
    AUTO_FREE const char **argv = json_to_words(run->argv), **env = json_to_words(run->env);
    run->pid = run->err.code
                   ? -1
                   : process_spawn_with(argv, (char *const *)env, run->streams, STREAMS, &run->err);
    if (run->pid > 0)
        children_watch(run->pid, conclude, run);
    run->timer = timer_new(give_up, run);
    timer_start(run->timer, run->pid > 0 ? PATIENCE_SECONDS : 0);
}

static void start_waiting(void)
{
    for (; waiting && running < MAX_AT_ONCE; running++) {
        struct run *run = waiting;
        DL_DELETE(waiting, run);
        start(run);
    }
}

static json_t *make_argv(const json_t *account, const char *text)
{
    json_t *argv = json_array();
    if (json_is_object(account)) {
        json_int_t gid = json_get_integer(account, "gid", -1);
        AUTO_BUF(groups);
        buf_printf(&groups, "--groups=%lld", gid);
        JSON_EACH(group, json_get(account, "groups"))
            buf_printf(&groups, ",%lld", json_integer_value(group));
        AUTO_JSON json_t *change =
            json_make("[ss oo s]", "/usr/bin/env", "setpriv",
                      json_format("--reuid=%lld", json_get_integer(account, "uid", -1)),
                      json_format("--regid=%lld", gid), groups.data);
        json_array_extend(argv, change);
    }
    AUTO_JSON json_t *shell =
        json_make("[sso]", "/bin/sh", "-c", json_format("%s%s", ENTER_FOLDER, text));
    json_array_extend(argv, shell);
    return argv;
}

/* A scheduler hands its job the environment, and the server's own holds secrets. */
static json_t *make_env(const json_t *account, const json_t *more)
{
    const json_t *settings = json_get(config(), "slurm");
    AUTO_FREE char *folder =
        json_get(settings, "folder") ? config_in_home(json_get_text(settings, "folder")) : NULL;
    AUTO_JSON json_t *values = json_object();
    json_put_text(values, "PATH", getenv("PATH"));
    json_put_text(values, "SLURM_CONF", getenv("SLURM_CONF"));
    json_put_text(values, "HOME", json_is_object(account) ? NULL : getenv("HOME"));
    json_put_text(values, "HACOO_FOLDER", folder);
    json_object_update(values, json_get(settings, "env"));
    json_object_update(values, (json_t *)more);
    json_t *env = json_array();
    JSON_EACH_PAIR(name, value, values) {
        AUTO_FREE char *number = json_text(value);
        if (!json_is_null(value))
            json_array_append_new(env,
                                  json_format("%s=%s", name, json_string_value(value) ?: number));
    }
    return env;
}

void scheduler_run(const struct scheduler_command *command, scheduler_done_fn *done, void *context)
{
    struct run *run = NEW(struct run);
    *run = (struct run){.input = xstrdup(command->input),
                        .aside = xstrdup(command->aside),
                        .done = done,
                        .context = context};
    AUTO_JSON json_t *account = folders_account(command->owner, &run->err);
    run->argv = make_argv(account, command->text);
    run->env = make_env(account, command->env);
    DL_APPEND(waiting, run);
    start_waiting();
}
