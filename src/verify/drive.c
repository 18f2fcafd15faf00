#include "verify/drive.h"

#include "base/clock.h"
#include "base/str.h"
#include "verify/backends/backend.h"
#include "verify/snapshot.h"
#include "verify/tool_server.h"

#include <signal.h>
#include <unistd.h>

#define MAX_REPEATS 10
#define MAX_FAILED_TURNS 3
#define POLL_MICROSECONDS 20000
/* How many polls pass between two questions to the server about an approval. */
#define POLLS_PER_QUESTION 25

struct drive {
    struct supervisor *supervisor;
    double max_turns, max_tokens, max_seconds, max_idle_turns; /* 0 is no bound */
    double began;
    json_int_t tokens_before;
    atomic_bool has_ended;
    const char *stop_reason;
    struct error err; /* what to add to that reason */
};

static atomic_bool interrupted;

static void note_interrupt(UNUSED int signal)
{
    interrupted = true;
}

static bool must_stop(void *context)
{
    struct drive *drive = context;
    struct supervisor *supervisor = drive->supervisor;
    double tokens = (double)(record_tokens(supervisor->record) - drive->tokens_before);
    bool is_stuck =
        supervisor->repeats >= MAX_REPEATS && json_get(supervisor->mission->options, "loop");
    if (drive->stop_reason)
        return true;
    if (interrupted)
        drive->stop_reason = "cancelled";
    else if (drive->max_seconds && clock_steady() - drive->began >= drive->max_seconds)
        drive->stop_reason = "out_of_time";
    else if (drive->max_tokens && tokens >= drive->max_tokens)
        drive->stop_reason = "out_of_tokens";
    else if (is_stuck && !supervisor->is_waiting)
        drive->stop_reason = "no_progress";
    if (drive->stop_reason)
        supervisor->cancelled = true;
    /* An agent that keeps asking while a person decides loses only its turn. */
    return drive->stop_reason || is_stuck;
}

/* Ends a check that holds the thread which would otherwise notice. */
static void *watch_clock(void *context)
{
    const struct drive *drive = context;
    while (!interrupted && !drive->has_ended &&
           !(drive->max_seconds && clock_steady() - drive->began >= drive->max_seconds))
        usleep(POLL_MICROSECONDS);
    drive->supervisor->cancelled = true;
    return NULL;
}

static bool with_lock(struct supervisor *supervisor, bool (*ask)(struct supervisor *supervisor))
{
    supervisor_take_turn(supervisor);
    bool answer = ask(supervisor);
    supervisor_end_turn(supervisor);
    return answer;
}

/* Gives the next prompt, and a hash of all that a turn should have changed. */
static char *take_stock(struct supervisor *supervisor, bool is_first, json_t **situation)
{
    pthread_mutex_lock(&supervisor->lock);
    const json_t *state = supervisor->state, *last = json_get(state, "last_check");
    AUTO_JSON json_t *tips = tips_current(supervisor);
    AUTO_JSON json_t *all = json_make("[OOO]", json_get(tips, "process"),
                                      json_get(state, "outputs"), json_get(state, "lines_read"));
    *situation = snapshot_digest(all);
    if (last && !json_get_flag(last, "complete"))
        json_object_set(tips, "last_check_result", (json_t *)last);
    AUTO_FREE char *text = json_pretty(tips);
    pthread_mutex_unlock(&supervisor->lock);
    const char *go_on =
        json_string_value(mission_setting(supervisor->mission, "hooks", "continue"));
    return xasprintf("%s\n\n%s", is_first || !go_on ? "Begin with this stage." : go_on, text);
}

static bool await_person(struct drive *drive)
{
    bool waited = drive->supervisor->is_waiting;
    if (waited)
        drive->supervisor->repeats = 0;
    for (; !must_stop(drive) && with_lock(drive->supervisor, stage_awaits_person); waited = true)
        for (int i = 0; i < POLLS_PER_QUESTION && !must_stop(drive); i++)
            usleep(POLL_MICROSECONDS);
    drive->supervisor->is_waiting = false;
    return waited;
}

static void take_turns(struct drive *drive, const struct backend *backend, void *agent)
{
    struct supervisor *supervisor = drive->supervisor;
    AUTO_JSON json_t *before = NULL;
    for (int turns = 0, idle = 0, failed = 0; !with_lock(supervisor, stage_confirm_all); turns++) {
        bool waited = await_person(drive);
        AUTO_JSON json_t *earlier = before;
        AUTO_FREE char *prompt = take_stock(supervisor, !turns, &before);
        idle = !waited && json_equal(earlier, before) ? idle + 1 : 0;
        failed = waited ? 0 : failed;
        if (must_stop(drive) && drive->stop_reason)
            return;
        drive->stop_reason = failed >= MAX_FAILED_TURNS ? "backend_failed"
                             : drive->max_idle_turns && idle >= drive->max_idle_turns
                                 ? "no_progress"
                             : drive->max_turns && turns >= drive->max_turns ? "out_of_turns"
                                                                             : NULL;
        if (drive->stop_reason)
            return;
        error_clear(&drive->err);
        record_count(supervisor->record, "turns", 1);
        failed = backend->turn(agent, prompt, &drive->err) ? 0 : failed + 1;
        record_set(supervisor->record,
                   json_make("{so}", "stop_detail", json_from_text(drive->err.message)));
    }
}

static double budget(const struct mission *mission, const char *option, const char *key)
{
    const json_t *given = json_get(mission->options, option);
    return json_number_value(given ? given : mission_setting(mission, "loop_settings", key));
}

static void work(struct drive *drive, const struct backend *backend, struct backend_setup *setup)
{
    struct supervisor *supervisor = drive->supervisor;
    if (with_lock(supervisor, stage_confirm_all))
        return;
    if (!backend) {
        printf("hacoo verify ready mcp=%s\n", setup->url);
        fflush(stdout);
        while (!supervisor->exited && !must_stop(drive))
            usleep(POLL_MICROSECONDS);
        return;
    }
    void *agent = backend->open(setup, &drive->err);
    if (!agent) {
        drive->stop_reason = drive->stop_reason ?: "backend_failed";
        return;
    }
    take_turns(drive, backend, agent);
    backend->close(agent);
}

/* The agent is gone by now, so what is confirmed here is what stays. */
static json_t *conclude(struct drive *drive)
{
    struct supervisor *supervisor = drive->supervisor;
    supervisor->has_ended = true;
    bool is_done = with_lock(supervisor, stage_confirm_all);
    const char *reason = is_done ? "completed" : drive->stop_reason ?: "changed_after_completion";
    const json_t *last = json_get(supervisor->state, "last_check");
    const json_t *stage =
        is_done ? NULL : supervisor_progress(supervisor, supervisor_stage(supervisor));
    const char *detail = is_done ? NULL
                         : drive->err.message
                             ? drive->err.message
                             : json_get_text_or(last, "error", json_get_text(stage, "reason"));
    AUTO_JSON json_t *so_far = record_manifest(supervisor->record);
    double now = clock_wall();
    record_set(supervisor->record,
               json_make("{ss ss so sf sf}", "status",
                         is_done                       ? "success"
                         : str_eq(reason, "cancelled") ? "cancelled"
                                                       : "failed",
                         "stop_reason", reason, "stop_detail", json_from_text(detail), "time_end",
                         now, "duration_sec", now - json_get_number(so_far, "time_begin", now)));
    record_flush(supervisor->record);
    return record_manifest(supervisor->record);
}

json_t *drive_run(struct supervisor *supervisor, struct error *err)
{
    const struct mission *mission = supervisor->mission;
    struct drive drive = {supervisor,
                          budget(mission, "max-turns", "max_turns"),
                          budget(mission, "max-tokens", "max_tokens"),
                          budget(mission, "max-seconds", "max_seconds"),
                          budget(mission, "max-idle-turns", "max_idle_turns"),
                          clock_steady(),
                          record_tokens(supervisor->record)};
    struct backend_setup setup = {supervisor, .must_stop = must_stop, .context = &drive};
    const struct backend *backend = NULL;
    if (!backend_choose(&setup, &backend, err))
        return NULL;
    if (drive.max_tokens && (!backend || backend == &command_backend))
        return FAIL_NULL(err, E_ARGUMENT_ERROR,
                         "this agent's tokens cannot be counted; bound it by --max-seconds, or by "
                         "--max-turns with --loop");
    double port = json_get_number(
        mission->options, "mcp-server-port",
        backend ? 0 : json_number_value(mission_setting(mission, "mcp_server", "port")));
    struct tool_server *server = tool_server_start(supervisor, port < 0 ? 0 : (int)port, err);
    if (!server)
        return NULL;
    setup.url = tool_server_url(server);
    signal(SIGINT, note_interrupt);
    signal(SIGTERM, note_interrupt);
    signal(SIGPIPE, SIG_IGN);
    pthread_t watch;
    if (pthread_create(&watch, NULL, watch_clock, &drive) != 0)
        abort();
    work(&drive, backend, &setup);
    drive.has_ended = true;
    pthread_join(watch, NULL);
    tool_server_stop(server);
    supervisor->cancelled = str_eq(drive.stop_reason, "cancelled");
    json_t *manifest = conclude(&drive);
    error_clear(&drive.err);
    return manifest;
}
