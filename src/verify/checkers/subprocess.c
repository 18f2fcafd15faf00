#include "verify/checkers/subprocess.h"

#include "base/clock.h"
#include "base/pattern.h"
#include "base/process.h"
#include "base/str.h"

#include <pthread.h>
#include <unistd.h>

#define MAX_OUTPUT (32 << 20)
#define SHOWN_OUTPUT 2400
#define MAX_THREADS 16

bool subprocess_start(struct subprocess *subprocess, const struct sandbox_spec *spec, int in,
                      int out, struct error *err)
{
    *subprocess = (struct subprocess){
        .exit_code = -1, .seconds = clock_steady(), .capture = {MAX_OUTPUT, .must_fit = true}};
    if (!capture_open(&subprocess->capture, err))
        return false;
    int captured = subprocess->capture.streams[STDERR_FILENO];
    subprocess->sandbox = sandbox_start(spec, (int[]){in, out < 0 ? captured : out, captured}, err);
    return subprocess->sandbox ||
           FAIL(err, E_SANDBOX_UNAVAILABLE, "The check could not run: %s", err->message);
}

struct watch {
    const atomic_bool *cancelled;
    const struct buf *output;
    struct pattern *last_line;
    size_t seen; /* the length of the lines that it has not matched */
    bool matched;
};

static bool goes_on(void *context, UNUSED bool woken)
{
    struct watch *watch = context;
    const char *fresh = buf_text(watch->output) + watch->seen;
    const char *end =
        watch->last_line ? memrchr(fresh, '\n', watch->output->length - watch->seen) : NULL;
    if (end) {
        watch->matched = pattern_match(watch->last_line, fresh, end + 1 - fresh);
        watch->seen += end + 1 - fresh;
    }
    return !watch->matched && !(watch->cancelled && *watch->cancelled);
}

bool subprocess_wait(const struct check *check, struct subprocess *subprocess,
                     struct subprocess *partner, struct error *err)
{
    struct capture *capture = &subprocess->capture;
    AUTO_PATTERN struct pattern *last_line =
        subprocess->last_line ? pattern_compile(subprocess->last_line, NULL) : NULL;
    struct watch watch = {check->context->cancelled, &capture->out.first, last_line};
    capture->goes_on = goes_on;
    capture->context = &watch;
    capture->partner = partner ? &partner->capture : NULL;
    capture_wait(capture, sandbox_exit_fd(subprocess->sandbox));
    capture->goes_on = NULL;
    if (capture->ending == CAPTURE_STOPPED && !watch.matched)
        return FAIL(err, E_CANCELLED, "The check was cancelled.");
    const char *breach = sandbox_breach(subprocess->sandbox);
    AUTO_JSON json_t *end = sandbox_end(TAKE(subprocess->sandbox));
    capture_close(capture);
    subprocess->seconds = clock_steady() - subprocess->seconds;
    if (watch.matched)
        subprocess->exit_code = 1;
    else if (capture->ending == CAPTURE_OVERFLOWED || breach)
        subprocess->stopped = capture->ending == CAPTURE_OVERFLOWED ? "output" : breach;
    else if (!json_get(end, "exit_code"))
        subprocess->stopped = "signal";
    else
        subprocess->exit_code = (int)json_get_integer(end, "exit_code", -1);
    subprocess->output = capture->out.first;
    capture->out.first = (struct buf){0};
    /* A NUL would hide what follows it from every search. */
    for (size_t i = 0; i < subprocess->output.length; i++)
        subprocess->output.data[i] = subprocess->output.data[i] ?: ' ';
    return true;
}

bool subprocess_run(const struct check *check, const struct sandbox_spec *spec,
                    struct subprocess *subprocess, struct error *err)
{
    return subprocess_start(subprocess, spec, -1, -1, err) &&
           subprocess_wait(check, subprocess, NULL, err);
}

static bool must_end_well(const struct check *check, const struct sandbox_spec *spec,
                          const char *complaint, bool blames_work, struct error *err)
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

bool subprocess_must_succeed(const struct check *check, const struct sandbox_spec *spec,
                             const char *complaint, struct error *err)
{
    return must_end_well(check, spec, complaint, false, err);
}

bool subprocess_must_accept(const struct check *check, const struct sandbox_spec *spec,
                            const char *complaint, struct error *err)
{
    return must_end_well(check, spec, complaint, true, err);
}

void subprocess_free(struct subprocess *subprocess)
{
    if (subprocess->sandbox)
        json_decref(sandbox_end(subprocess->sandbox));
    capture_free(&subprocess->capture);
    buf_free(&subprocess->output);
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
    size_t wanted = process_cores();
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
