#include "verify/checkers/subprocess.h"

#include "base/clock.h"
#include "base/str.h"
#include "sandbox/sandbox.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#define MAX_OUTPUT (32 << 20)
#define SHOWN_OUTPUT 2400
#define READ_SIZE 65536
#define CANCEL_POLL_MS 100
#define MAX_THREADS 16

bool subprocess_start(struct subprocess *subprocess, const json_t *spec, int in, int out,
                      struct error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return FAIL(err, E_GATEWAY_ERROR, "cannot make a pipe: %m");
    AUTO_CLOSE int reading = ends[0], writing = ends[1];
    fcntl(reading, F_SETFL, O_NONBLOCK);
    *subprocess = (struct subprocess){.exit_code = -1, .seconds = clock_steady()};
    subprocess->sandbox = sandbox_start(spec, (int[]){in, out < 0 ? writing : out, writing}, err);
    if (!subprocess->sandbox)
        return FAIL(err, E_SANDBOX_UNAVAILABLE, "The check could not run: %s", err->message);
    subprocess->output_fd = TAKE_FD(reading);
    return true;
}

static void drain(struct subprocess *subprocess)
{
    while (subprocess->output_fd >= 0 && subprocess->output.length <= MAX_OUTPUT) {
        ssize_t got =
            read(subprocess->output_fd, buf_room(&subprocess->output, READ_SIZE), READ_SIZE);
        if (got < 0)
            return;
        /* A NUL would hide what follows it from every search. */
        for (char *at = subprocess->output.data + subprocess->output.length, *end = at + got;
             (at = memchr(at, '\0', end - at));)
            *at = ' ';
        buf_grew(&subprocess->output, got);
        if (got == 0)
            break;
    }
    mem_cleanup_close(&subprocess->output_fd);
    subprocess->output_fd = -1;
}

static void finish(struct subprocess *subprocess)
{
    const char *breach = sandbox_breach(subprocess->sandbox);
    str_set(&subprocess->stopped, breach);
    AUTO_JSON json_t *ending = sandbox_end(TAKE(subprocess->sandbox));
    drain(subprocess);
    mem_cleanup_close(&subprocess->output_fd);
    subprocess->seconds = clock_steady() - subprocess->seconds;
    if (subprocess->output.length > MAX_OUTPUT)
        str_set(&subprocess->stopped, "output");
    else if (!subprocess->stopped && !json_get(ending, "exit_code"))
        str_set(&subprocess->stopped, "signal");
    if (!subprocess->stopped)
        subprocess->exit_code = (int)json_get_integer(ending, "exit_code", -1);
}

bool subprocess_wait(const struct check *check, struct subprocess *subprocess,
                     struct subprocess *partner, struct error *err)
{
    struct pollfd watched[3] = {{0}};
    while (!watched[0].revents && subprocess->output.length <= MAX_OUTPUT) {
        if (check->context->cancelled && *check->context->cancelled)
            return FAIL(err, E_CANCELLED, "The check was cancelled.");
        watched[0] = (struct pollfd){sandbox_exit_fd(subprocess->sandbox), POLLIN};
        watched[1] = (struct pollfd){subprocess->output_fd, POLLIN};
        watched[2] = (struct pollfd){partner ? partner->output_fd : -1, POLLIN};
        poll(watched, COUNT(watched), CANCEL_POLL_MS);
        drain(subprocess);
        if (partner)
            drain(partner);
    }
    finish(subprocess);
    return true;
}

bool subprocess_run(const struct check *check, const json_t *spec, struct subprocess *subprocess,
                    struct error *err)
{
    return subprocess_start(subprocess, spec, -1, -1, err) &&
           subprocess_wait(check, subprocess, NULL, err);
}

static bool must_end_well(const struct check *check, const json_t *spec, const char *complaint,
                          bool blames_work, struct error *err)
{
    AUTO_SUBPROCESS(subprocess);
    if (!subprocess_run(check, spec, &subprocess, err))
        return false;
    if (subprocess.exit_code == 0)
        return true;
    AUTO_FREE char *ending = subprocess_describe(&subprocess);
    return blames_work && !str_eq(subprocess.stopped, "signal")
               ? REFUSE(check, "%s %s", complaint, ending)
               : FAIL(err, E_BACKEND_ERROR, "%s %s", complaint, ending);
}

bool subprocess_must_succeed(const struct check *check, const json_t *spec, const char *complaint,
                             struct error *err)
{
    return must_end_well(check, spec, complaint, false, err);
}

bool subprocess_must_accept(const struct check *check, const json_t *spec, const char *complaint,
                            struct error *err)
{
    return must_end_well(check, spec, complaint, true, err);
}

void subprocess_free(struct subprocess *subprocess)
{
    if (subprocess->sandbox)
        finish(subprocess);
    buf_free(&subprocess->output);
    free(subprocess->stopped);
    *subprocess = (struct subprocess){0};
}

char *subprocess_describe(const struct subprocess *subprocess)
{
    AUTO_BUF(text);
    if (str_eq(subprocess->stopped, "timeout"))
        buf_printf(&text, "It had not ended after %.0f s.", subprocess->seconds);
    else if (str_eq(subprocess->stopped, "signal"))
        buf_puts(&text, "A signal ended it.");
    else if (subprocess->stopped)
        buf_printf(&text, "It passed the limit on %s.", subprocess->stopped);
    else
        buf_printf(&text, "It exited with %d.", subprocess->exit_code);
    const char *shown = buf_text(&subprocess->output);
    if (subprocess->output.length > SHOWN_OUTPUT) {
        shown += subprocess->output.length - SHOWN_OUTPUT;
        size_t part = strcspn(shown, "\n");
        shown += part < SHOWN_OUTPUT / 2 ? part + 1 : 0;
    }
    if (*shown)
        buf_printf(&text, " Its output ends:\n%s", shown);
    return xstrdup(str_trim(text.data));
}

struct pool {
    size_t count;
    bool (*work)(void *context, size_t index, struct error *err);
    void *context;
    struct error *err;
    atomic_size_t next;
    atomic_bool failed;
};

static void *take_work(void *argument)
{
    struct pool *pool = argument;
    for (size_t index; !pool->failed && (index = pool->next++) < pool->count;) {
        AUTO_ERROR(err);
        if (!pool->work(pool->context, index, &err) && !atomic_exchange(&pool->failed, true) &&
            err.code)
            error_set(pool->err, err.code, "%s", err.message);
    }
    return NULL;
}

bool subprocess_parallel(size_t count, bool (*work)(void *context, size_t index, struct error *err),
                         void *context, struct error *err)
{
    struct pool pool = {count, work, context, err};
    cpu_set_t cores;
    size_t wanted = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    pthread_t threads[MAX_THREADS - 1];
    size_t started = 0;
    while (started + 1 < wanted && started + 1 < count && started < COUNT(threads) &&
           pthread_create(&threads[started], NULL, take_work, &pool) == 0)
        started++;
    take_work(&pool);
    while (started)
        pthread_join(threads[--started], NULL);
    return !pool.failed;
}
