#include "keeper/session.h"

#include "base/clock.h"
#include "base/fs.h"
#include "base/responsive.h"
#include "base/str.h"
#include "keeper/broker.h"
#include "keeper/call.h"
#include "keeper/loaded.h"
#include "keeper/probe.h"
#include "keeper/settings_guard.h"
#include "keeper/visibility.h"
#include "wire/instance_state.h"

#include <pthread.h>

/* A tool that keeps dying by itself is left alone until the next call. */
#define MAX_DEATHS_WHILE_IDLE 5

static struct {
    pthread_mutex_t lock;
    pthread_cond_t ended;
    int count;
    struct uplink *last_link;
} sessions = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 1};

static void announce(const struct session *session, bool rebuilding)
{
    enum instance_state state = session->tool                          ? INSTANCE_READY
                                : rebuilding || session->wants_rebuild ? INSTANCE_RESTORING
                                : session->lost.code                   ? INSTANCE_LOST
                                                                       : INSTANCE_STOPPED;
    AUTO_JSON json_t *message =
        json_make("{ss si sb so}", "state", instance_state_name(state), "pid",
                  session->tool ? tool_pid(session->tool) : 0, "restarted", session->restarted,
                  "reason", json_from_text(session->lost.message));
    uplink_announce(session->uplink, message);
}

static void stay_lost(struct session *session, const char *reason)
{
    error_set(&session->lost, E_INSTANCE_LOST, "%s", reason);
    session->must_stay_lost = true;
    session->wants_rebuild = false;
}

static void note_crash(struct session *session)
{
    session->restarted = true;
    if (!json_get_flag(session->spec, "auto_restart"))
        stay_lost(session, "the tool crashed, and HACOO_AUTO_RESTART is off");
}

void session_drop_tool(struct session *session, bool crashed)
{
    const char *breach = crashed ? tool_breach(session->tool) : NULL;
    session->wants_rebuild = true;
    /* A new sandbox would start these allowances afresh. */
    if (str_eq(breach, "timeout") || str_eq(breach, "disk"))
        stay_lost(session, str_eq(breach, "timeout") ? "its sandbox's time limit ran out"
                                                     : "it went over its sandbox's disk limit");
    else if (crashed)
        note_crash(session);
    tool_end(TAKE(session->tool));
}

bool session_ensure_tool(struct session *session, struct error *err)
{
    if (session->tool)
        return true;
    if (!session->must_stay_lost) {
        if (*session->head || session->wants_rebuild)
            announce(session, true);
        session->tool =
            history_rebuild(session->history, session->head, &session->watch, &session->lost);
        session->wants_rebuild = session->lost.code == E_CANCELLED;
    }
    announce(session, false);
    if (session->tool)
        return true;
    if (session->lost.code != E_INSTANCE_LOST)
        return FAIL(err, session->lost.code, "%s", session->lost.message);
    return FAIL(err, E_INSTANCE_LOST,
                "the instance's state cannot be brought back: %s. Roll back to a checkpoint, or "
                "release it and spawn another",
                session->lost.message);
}

void session_adopt_tool(struct session *session, struct tool *tool)
{
    tool_end(session->tool);
    session->tool = tool;
    session->wants_rebuild = session->must_stay_lost = false;
    error_clear(&session->lost);
    history_drop_copy(session->history, GUARD);
}

bool session_see_present(struct session *session)
{
    if (tool_sees_present(session->tool))
        return true;
    AUTO_ERROR(err);
    /* The copies are in the same sandbox, so it takes a history without them. */
    struct history *bare = history_clone(session->history);
    struct tool *tool = history_rebuild(bare, session->head, &session->watch, &err);
    history_free(bare);
    if (!tool)
        return false;
    session_adopt_tool(session, tool);
    announce(session, false);
    return tool_sees_present(tool);
}

static bool op_start(struct session *session, UNUSED const struct op *op, UNUSED json_t *result,
                     struct error *err)
{
    if (json_get(session->spec, "error"))
        json_to_error(json_get(session->spec, "error"), err);
    return !err->code && session_ensure_tool(session, err);
}

static bool dispatch(struct session *session, const struct op *op, json_t *result,
                     struct error *err)
{
    static op_fn *const ops[] = {[OP_START] = op_start,       [OP_CALL] = op_call,
                                 [OP_TRY] = op_try,           [OP_CHECKPOINT] = op_checkpoint,
                                 [OP_ROLLBACK] = op_rollback, [OP_BRANCH] = op_branch,
                                 [OP_SAVE] = op_save,         [OP_SCRIPT] = op_script};
    if (op->kind < COUNT(ops) && ops[op->kind])
        return ops[op->kind](session, op, result, err);
    return FAIL(err, E_VERSION_UNSUPPORTED,
                "this instance began under an older hacoo that cannot do that; spawn a new one");
}

/* A tool that died just before the op has not run it, so the op is not the one to fail. */
static bool dispatch_until_seen(struct session *session, const struct op *op, json_t *result,
                                struct error *err)
{
    for (int attempt = 1; !dispatch(session, op, result, err); attempt++) {
        if (!session->tool || tool_alive(session->tool))
            return false;
        bool missed = tool_missed_request(session->tool);
        session_drop_tool(session, err->code != E_CANCELLED);
        if (!missed || attempt == MAX_DEATHS_WHILE_IDLE)
            return false;
        error_clear(err);
    }
    return true;
}

static bool dispatch_guarded(struct session *session, const struct op *op, json_t *result,
                             json_t *warnings, struct error *err)
{
    if (!call_runs_script(session->spec, op->request))
        return dispatch_until_seen(session, op, result, err);
    if (!session->settings_guard) {
        AUTO_SPEC(sandbox) = sandbox_spec_read(json_get(session->spec, "sandbox"));
        session->settings_guard =
            settings_guard_new(sandbox, json_get(session->spec, "visibility"));
    }
    settings_guard_begin(session->settings_guard, &session->watch);
    bool ok = dispatch_until_seen(session, op, result, err);
    settings_guard_end(session->settings_guard, &session->watch,
                       session->tool ? tool_pid(session->tool) : 0, warnings);
    return ok;
}

static void run_op(struct session *session, const struct op *op)
{
    /* The server's record is the truth; it differs only if its disk lost an unanswered call. */
    if (!str_eq(op->head, session->head)) {
        session_drop_tool(session, false);
        str_set(&session->head, op->head ?: "");
    }
    AUTO_ERROR(err);
    AUTO_JSON json_t *result = json_object();
    AUTO_JSON json_t *warnings = json_array();
    bool ok = probe_admits_op(session->spec, op->request, warnings, &err) &&
              dispatch_guarded(session, op, result, warnings, &err);
    if (ok)
        loaded_warn(session->spec, session->history, session->head, &session->loaded, warnings);
    JSON_EACH(warning, warnings) {
        const char *text = json_get_text_or(result, "text", "");
        json_put(
            result, "text",
            json_format("%s%sWarning: %s", text, *text ? "\n" : "", json_string_value(warning)));
    }
    if (!ok)
        json_put(result, "error", json_from_error(&err));
    session->watch = (struct watch){session->uplink};
    /* From a fork the state is back at once, so the caller need never see it restoring. */
    if (session->wants_rebuild && history_has_copy(session->history, session->head))
        session_ensure_tool(session, NULL);
    if (!ok || json_get(result, "head"))
        announce(session, false);
    session->deaths_while_idle = 0;
    uplink_finish(session->uplink, result);
}

static void wait_idle(struct session *session, double *checked)
{
    struct tool *tool = session->tool;
    bool printed = uplink_wait(session->uplink, tool ? tool_output_fd(tool) : -1);
    if (printed)
        tool_drop_output(tool);
    if (!tool || (!printed && clock_steady() - *checked < UPLINK_TICK_MS / 1e3))
        return;
    *checked = clock_steady();
    if (tool_alive(tool))
        return;
    session_drop_tool(session, true);
    if (++session->deaths_while_idle > MAX_DEATHS_WHILE_IDLE)
        session->wants_rebuild = false;
    announce(session, false);
}

static void serve(struct session *session)
{
    for (double checked = 0; !uplink_dismissed(session->uplink);) {
        session->watch = (struct watch){session->uplink};
        const json_t *message = uplink_begin(session->uplink);
        AUTO_OP struct op *op = message ? op_from_json(message) : NULL;
        if (op)
            run_op(session, op);
        else if (session->wants_rebuild)
            session_ensure_tool(session, NULL);
        else
            wait_idle(session, &checked);
    }
    tool_end(session->tool);
    history_free(session->history);
    error_clear(&session->lost);
    json_decref(session->loaded);
    settings_guard_free(session->settings_guard);
    free(session->head);
}

/* The last session leaves its link open, so that the server hears of the end only when the keeper
 * is really gone. */
static void leave(struct uplink *uplink)
{
    uplink_leave(uplink);
    pthread_mutex_lock(&sessions.lock);
    if (--sessions.count)
        uplink_free(uplink);
    else
        sessions.last_link = uplink;
    pthread_cond_signal(&sessions.ended);
    pthread_mutex_unlock(&sessions.lock);
}

static void *serve_branch(void *context)
{
    AUTO_FREE struct session *session = context;
    announce(session, false);
    serve(session);
    leave(session->uplink);
    return NULL;
}

bool session_branch(const struct session *parent, const json_t *launch_info, struct tool *tool,
                    struct error *err)
{
    struct session *session = NEW(struct session);
    *session = (struct session){uplink_new(launch_info, false), parent->spec,
                                history_clone(parent->history), xstrdup(parent->head), tool};
    pthread_t thread;
    pthread_mutex_lock(&sessions.lock);
    bool started = pthread_create(&thread, NULL, serve_branch, session) == 0;
    sessions.count += started;
    pthread_mutex_unlock(&sessions.lock);
    if (started)
        return pthread_detach(thread) == 0;
    uplink_free(session->uplink);
    history_free(session->history);
    tool_end(tool);
    free(session->head);
    free(session);
    return FAIL(err, E_BACKEND_ERROR, "the keeper cannot start another thread");
}

/* Under both their names, if a link leads to them. */
static json_t *kit_folders(const json_t *spec)
{
    json_t *folders = json_array();
    JSON_EACH_PAIR(name, pdk, json_get(json_get(spec, "start"), "pdks")) {
        JSON_EACH(path, json_get(pdk, "mounts")) {
            json_array_append(folders, path);
            if (!responsive_path(json_string_value(path), true))
                continue;
            AUTO_FREE char *real = fs_resolve(json_string_value(path));
            json_array_append_new(folders, json_from_text(real));
        }
    }
    return folders;
}

void session_main(struct uplink *uplink, const json_t *spec)
{
    AUTO_JSON json_t *own_spec = json_deep_copy(spec);
    struct session session = {uplink, own_spec,
                              history_new(own_spec, json_incref(json_get(own_spec, "steps"))),
                              xstrdup(json_get_text_or(spec, "head", ""))};
    json_object_del(own_spec, "steps");
    AUTO_SPEC(sandbox) = sandbox_spec_read(json_get(spec, "sandbox"));
    json_object_set_new(own_spec, "visibility", visibility_of(sandbox));
    json_put(own_spec, "kit_folders", kit_folders(spec));
    broker_add_to_sandbox(own_spec);
    if (json_get(spec, "probe"))
        json_put(own_spec, "version",
                 probe_version(json_get(spec, "probe"), false, &(struct watch){uplink}, NULL));
    session.wants_rebuild = json_get_flag(spec, "resuming");
    if (json_get_flag(spec, "recovering")) {
        session.wants_rebuild = true;
        note_crash(&session);
        announce(&session, false);
    }
    serve(&session);
    leave(uplink);
    pthread_mutex_lock(&sessions.lock);
    while (sessions.count)
        pthread_cond_wait(&sessions.ended, &sessions.lock);
    pthread_mutex_unlock(&sessions.lock);
}
