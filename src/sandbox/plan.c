#include "sandbox/plan.h"

#include "base/fs.h"
#include "base/str.h"
#include "sandbox/message.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <math.h>
#include <unistd.h>

#define MAX_FAILURE_TEXT 4096

/* The site's text comes in a variable, so that no command line shows it. */
static const char RUN_SETUP[] =
    "hacoo_argv=(\"$@\") hacoo_setup=$HACOO_SETUP hacoo_folder=$PWD; set --; unset HACOO_SETUP\n"
    "eval \"$hacoo_setup\" </dev/null >&2 ||\n"
    "    { echo \"hacoo: the tool's setup failed with status $?\" >&2; exit 126; }\n"
    "cd \"$hacoo_folder\" && exec \"${hacoo_argv[@]}\"";

json_t *plan_arguments(const struct sandbox_spec *spec)
{
    json_t *argv = json_array();
    if (!str_empty(spec->setup))
        json_add_words(argv, "/bin/bash", "--norc", "-c", RUN_SETUP, "setup", NULL);
    json_array_extend(argv, spec->argv);
    return argv;
}

json_t *plan_environment(const struct sandbox_spec *spec)
{
    json_t *env = json_make("{ssssss}", "HOME", "/tmp", "TMPDIR", "/tmp", "LANG", "C.UTF-8");
    /* An image knows best where its programs are. */
    if (!limits_in_container(spec->limits))
        json_put_text(env, "PATH", "/usr/local/bin:/usr/bin:/bin");
    /* A quota does not change the number of cores that a tool sees and sizes its pools by. */
    double cores = spec->limits.most[LIMIT_CPU_CORES] ?: INFINITY;
    if (cores < (double)sysconf(_SC_NPROCESSORS_ONLN))
        json_put(env, "OMP_NUM_THREADS", json_format("%.0f", ceil(cores)));
    json_object_update(env, spec->env);
    if (!str_empty(spec->setup))
        json_put_text(env, "HACOO_SETUP", spec->setup);
    return env;
}

static void add_string(struct buf *out, const json_t *value)
{
    json_write_plain(out, value);
    buf_putc(out, '\0');
}

static int write_plan(const struct sandbox_spec *spec, const struct buf *filter)
{
    AUTO_JSON json_t *argv = plan_arguments(spec);
    AUTO_JSON json_t *env = plan_environment(spec);
    const json_t *account = spec->account;
    const json_t *groups = json_get(account, "groups");
    struct launch launch = {.has_account = account != NULL,
                            .uid = json_get_integer(account, "uid", -1),
                            .gid = json_get_integer(account, "gid", -1),
                            .filter_length = filter->length / sizeof(struct sock_filter),
                            .group_count = json_array_size(groups),
                            .argument_count = json_array_size(argv),
                            .variable_count = json_object_size(env)};
    AUTO_BUF(plan);
    buf_add(&plan, &launch, sizeof launch);
    buf_add(&plan, buf_text(filter), filter->length);
    JSON_EACH(group, groups)
        buf_add(&plan, &(gid_t){json_integer_value(group)}, sizeof(gid_t));
    buf_puts(&plan, spec->start_folder ?: spec->cwd ?: "/tmp");
    buf_putc(&plan, '\0');
    JSON_EACH(argument, argv)
        add_string(&plan, argument);
    JSON_EACH_PAIR(name, value, env) {
        buf_printf(&plan, "%s=", name);
        add_string(&plan, value);
    }
    return fs_memory_file(plan.data, plan.length);
}

static bool send_launch(int channel, int plan, int failure, const int streams[3])
{
    AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    int fds[LAUNCH_FDS] = {[LAUNCH_PLAN] = plan, [LAUNCH_FAILURE] = failure};
    for (int i = 0; i < 3; i++)
        fds[i] = streams[i] < 0 ? null : streams[i];
    return message_send(channel, (struct message){LAUNCH}, fds, LAUNCH_FDS);
}

bool plan_launch(int channel, const struct sandbox_spec *spec, const struct buf *filter,
                 const int streams[3], struct error *err)
{
    AUTO_CLOSE int plan = write_plan(spec, filter);
    int ends[2] = {-1, -1};
    bool sent = pipe2(ends, O_CLOEXEC) == 0 && send_launch(channel, plan, ends[1], streams);
    if (!sent)
        error_set(err, E_GATEWAY_ERROR, "cannot reach the sandbox: %s", strerror(errno));
    AUTO_CLOSE int failure = ends[0];
    mem_cleanup_close(&ends[1]);

    char text[MAX_FAILURE_TEXT];
    ssize_t length = sent ? TEMP_FAILURE_RETRY(read(failure, text, sizeof text)) : 0;
    if (length > 0)
        return FAIL(err, E_BACKEND_ERROR,
                    "%.*s. The sandbox shows only the system's folders and the tool's `mounts`, "
                    "and its account must have access",
                    (int)length, text);
    return sent;
}
