/* What-if trials. Each candidate runs in a throw-away process, so whatever it does, hanging and
 * crashing included, the instance is untouched. The session's thread only tends the link. */
#include "base/clock.h"
#include "base/str.h"
#include "keeper/call.h"
#include "keeper/session.h"
#include "sandbox/spec.h"

#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

struct trials {
    struct session *session;
    const json_t *request, *candidates;
    json_t **results;
    pthread_mutex_t source_lock; /* for the session's tool and history */
    atomic_size_t next, finished;
    int stop_fd, done_fd;
};

static struct tool *scratch_tool(struct trials *trials, struct watch *watch, struct error *err)
{
    struct session *session = trials->session;
    struct tool *tool = NULL;
    pthread_mutex_lock(&trials->source_lock);
    if (session_forks(session) && tool_alive(session->tool))
        tool = tool_fork(session->tool, watch, err);
    else
        tool = history_rebuild(session->history, session->head, watch, err);
    pthread_mutex_unlock(&trials->source_lock);
    return tool;
}

static json_t *measure_candidate(struct trials *trials, const json_t *candidate, struct error *err)
{
    const json_t *spec = trials->session->spec;
    struct watch watch = {.stop_fd = trials->stop_fd};
    if (poll(&(struct pollfd){trials->stop_fd, POLLIN}, 1, 0) > 0)
        return FAIL_NULL(err, E_CANCELLED, "it had not begun");
    struct tool *tool = scratch_tool(trials, &watch, err);
    double limit = json_get_number(trials->request, "timeout_sec", 0);
    watch.deadline = clock_steady() + limit;

    AUTO_JSON json_t *answer = json_object();
    bool ok = tool != NULL;
    if (tool)
        tool_sees_present(tool);
    JSON_EACH(call, json_get(candidate, "calls"))
        ok = ok && call_run_quietly(spec, tool, call, &watch, answer, err) == OUTCOME_OK;
    ok = ok && call_run_quietly(spec, tool, json_get(trials->request, "measure"), &watch, answer,
                                err) == OUTCOME_OK;
    tool_end(tool);
    if (err->code == E_CANCELLED && clock_steady() > watch.deadline)
        error_set(err, E_TIMEOUT, "it took longer than timeout_sec, %g", limit);
    return ok ? json_incref(json_get(answer, "data")) : NULL;
}

static void *run_candidates(void *context)
{
    struct trials *trials = context;
    for (size_t at; (at = trials->next++) < json_array_size(trials->candidates);) {
        AUTO_ERROR(err);
        const json_t *candidate = json_array_get(trials->candidates, at);
        json_t *data = measure_candidate(trials, candidate, &err);
        trials->results[at] = json_make("{sO? ss so?}", "label", json_get(candidate, "label"),
                                        "status", data ? "ok" : "error", "data", data);
        if (!data)
            json_put(trials->results[at], "error", json_from_error(&err));
        if (++trials->finished == json_array_size(trials->candidates))
            eventfd_write(trials->done_fd, 1);
    }
    return NULL;
}

/* Without forks each trial is a whole tool and takes a licence, so they run one by one. */
static size_t usable_cores(const struct session *session)
{
    cpu_set_t cores;
    if (!session_forks(session) || sched_getaffinity(tool_pid(session->tool), sizeof cores, &cores))
        return 1;
    AUTO_SPEC(sandbox) = sandbox_spec_read(json_get(session->spec, "sandbox"));
    return (size_t)fmin(CPU_COUNT(&cores), ceil(sandbox->limits.most[LIMIT_CPU_CORES] ?: INFINITY));
}

static void await_trials(struct trials *trials)
{
    struct uplink *uplink = trials->session->uplink;
    for (size_t reported = 0; !uplink_wait(uplink, trials->done_fd);) {
        if (uplink_cancelled(uplink))
            eventfd_write(trials->stop_fd, 1);
        if (trials->finished == reported)
            continue;
        reported = trials->finished;
        AUTO_FREE char *text =
            xasprintf("%zu of %zu trials", reported, json_array_size(trials->candidates));
        uplink_progress(uplink, text);
    }
}

static json_t *run_trials(struct session *session, const json_t *request, struct error *err)
{
    const json_t *candidates = json_get(request, "candidates");
    size_t count = json_array_size(candidates), cores = usable_cores(session), started = 0;
    AUTO_CLOSE int stop_fd = eventfd(0, EFD_CLOEXEC), done_fd = eventfd(0, EFD_CLOEXEC);
    AUTO_FREE json_t **results = xcalloc(count, sizeof *results);
    AUTO_FREE pthread_t *threads = xcalloc(cores, sizeof *threads);
    struct trials trials = {session,
                            request,
                            candidates,
                            results,
                            PTHREAD_MUTEX_INITIALIZER,
                            .stop_fd = stop_fd,
                            .done_fd = done_fd};
    while (stop_fd >= 0 && done_fd >= 0 && started < cores && started < count &&
           pthread_create(&threads[started], NULL, run_candidates, &trials) == 0)
        started++;
    if (!started)
        return FAIL_NULL(err, E_BACKEND_ERROR, "the keeper cannot start a thread for the trials");
    await_trials(&trials);
    while (started)
        pthread_join(threads[--started], NULL);
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, results[i]);
    return list;
}

/* Measuring first also brings the tool's caches up to date, once and not in every trial. */
static json_t *measure_baseline(struct session *session, const json_t *request, struct error *err)
{
    AUTO_JSON json_t *answer = json_object();
    const json_t *measure = json_get(request, "measure");
    if (json_is_false(json_get(request, "baseline")) ||
        !str_eq(json_get_text(call_method(session->spec, measure), "effect"), "none"))
        return json_null();
    enum outcome outcome =
        call_run_quietly(session->spec, session->tool, measure, &session->watch, answer, err);
    if (outcome == OUTCOME_DIED || outcome == OUTCOME_STOPPED)
        return NULL;
    return outcome == OUTCOME_OK ? json_incref(json_get(answer, "data")) : json_null();
}

static bool check_paths(struct session *session, const json_t *request, struct error *err)
{
    bool sees_present = session_see_present(session);
    JSON_EACH(candidate, json_get(request, "candidates"))
        JSON_EACH(call, json_get(candidate, "calls"))
            if (!call_check_paths(session->spec, call, sees_present, err))
                return false;
    return call_check_paths(session->spec, json_get(request, "measure"), sees_present, err);
}

bool op_try(struct session *session, const struct op *op, json_t *result, struct error *err)
{
    if (!session_ensure_tool(session, err) || !check_paths(session, op->request, err) ||
        !session_guard(session, false, err) || !session_save(session, result, err))
        return false;
    AUTO_JSON json_t *baseline = measure_baseline(session, op->request, err);
    json_t *results = baseline ? run_trials(session, op->request, err) : NULL;
    if (!results)
        return false;
    json_put(result, "data", json_make("{so sO}", "results", results, "baseline", baseline));
    /* A timeout keeps what was measured in time; the server decides. */
    return !uplink_cancelled(session->uplink) || FAIL(err, E_CANCELLED, "the trials were stopped");
}
