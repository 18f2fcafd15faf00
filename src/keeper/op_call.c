/* A call either becomes a step of the history or leaves the state as it was. */
#include "base/clock.h"
#include "base/fs.h"
#include "base/str.h"
#include "keeper/call.h"
#include "keeper/lookup.h"
#include "keeper/session.h"

#define LOG_TAIL_BYTES 1500

static bool is_eval(const struct op *op)
{
    return str_eq(json_get_text(op->request, "method"), "api_eval");
}

static bool is_replayable(const json_t *spec, const struct op *op)
{
    return json_get_flag(is_eval(op) ? json_get(op->request, "arguments")
                                     : call_method(spec, op->request),
                         "replay");
}

static void add_step(struct session *session, const struct op *op, bool failed,
                     struct lookup *lookup, json_t *base, json_t *result)
{
    json_t *step = json_make("{ss sb sb sf sO*}", "parent", session->head, "replay",
                             is_replayable(session->spec, op), "failed", failed, "seconds",
                             clock_wall() - lookup->began, "base", base);
    if (lookup->is_unfollowed)
        json_object_update_new(step, json_make("{sb sb}", "replay", false, "unfollowed", true));
    json_put(step, "files", recording_finish(lookup, result, is_eval(op)));
    json_copy_members(step, call_method(session->spec, op->request), "revision", NULL);
    if (json_get(step, "revision"))
        json_object_set(step, "version", json_get(json_get(session->spec, "version"), "raw"));
    json_copy_members(step, result, "memo", NULL);
    json_put_text(step, "id", op->id);
    json_copy_members(step, op->request, "method", "arguments", NULL);
    history_add_step(session->history, step);
    str_set(&session->head, op->id);
    json_put(result, "step", step);
    json_put_text(result, "head", session->head);
}

static void explain_unkept(const struct lookup *lookup, json_t *result, struct error *err)
{
    AUTO_FREE char *reason =
        xasprintf("%s was not read, as there is no room to keep a copy; free some space in %s",
                  lookup->unkept, json_get_text(lookup->spec, "kept_folder"));
    if (err->code)
        error_set(err, err->code, "%s\n%s", reason, err->message);
    else
        json_put(result, "text", json_format("Warning: %s", reason));
}

/* A failure comes with the end of the output, and a long output with the way to the rest. */
static void point_to_log(const struct op *op, struct transcript *transcript, bool failed,
                         json_t *result)
{
    if (failed)
        transcript_keep(transcript);
    if (transcript->logged)
        json_put(result, "logged", json_true());
    if (!transcript->logged || (!failed && transcript->total <= TRANSCRIPT_TAIL_BYTES))
        return;
    if (!json_get(result, "artifacts"))
        json_put(result, "artifacts", json_array());
    json_array_append_new(json_get(result, "artifacts"),
                          json_make("{ss ss so}", "kind", "log", "name", op->id, "content_tail",
                                    transcript_tail(transcript, failed ? LOG_TAIL_BYTES : 0)));
}

/* Only the names, for a flow that may want to reuse the call. */
static void list_files(const struct session *session, json_t *result)
{
    const char *folder = json_get_text_or(json_get(session->spec, "sandbox"), "cwd", "/");
    JSON_EACH(artifact, json_get(result, "artifacts"))
        if (!str_eq(json_get_text(artifact, "kind"), "log"))
            json_array_append(json_get(result, "writes"), json_get(artifact, "name"));
    json_t *files = json_make("{s[] s[] s[]}", "reads", "writes", "searched");
    JSON_EACH_PAIR(use, paths, files) {
        JSON_EACH(given, json_get(result, use)) {
            AUTO_FREE char *path =
                fs_join(folder, json_is_string(given) ? json_string_value(given) : "");
            json_array_append_new(paths, json_from_text(path));
        }
    }
    json_put(result, "files", files);
}

/* A load that replaces the design runs on a new tool that has had only the steps that outlast it.
 * The others are then never needed again, and no trace of them can make a replay differ. */
static struct tool *tool_for_replacing(struct session *session, const json_t *method, json_t **base)
{
    const json_t *replaced = json_get(method, "replaces");
    if (!replaced || session->must_stay_lost || json_get_flag(session->spec, "licensed"))
        return NULL;
    AUTO_JSON json_t *steps = history_base_for(session->history, session->head, replaced);
    struct tool *tool =
        steps ? history_rebuild_base(session->history, steps, &session->watch) : NULL;
    *base = tool ? TAKE(steps) : NULL;
    return tool;
}

bool op_call(struct session *session, const struct op *op, json_t *result, struct error *err)
{
    const json_t *method = call_method(session->spec, op->request);
    bool changes_state = str_eq(json_get_text(method, "effect"), "state");
    bool is_long_write = changes_state && json_get_flag(method, "long");
    AUTO_JSON json_t *base = NULL;
    struct tool *fresh = tool_for_replacing(session, method, &base);
    if (!fresh && !session_ensure_tool(session, err))
        return false;
    bool sees_present = fresh ? tool_sees_present(fresh) : session_see_present(session);
    if (!call_check_paths(session->spec, op->request, sees_present, err) ||
        (!fresh && !session_guard(session, is_long_write, err))) {
        tool_end(fresh);
        return false;
    }

    AUTO_FREE char *log = xasprintf("%s/%s.log", json_get_text(session->spec, "logs"), op->id);
    AUTO_TRANSCRIPT(transcript, log, json_get_number(session->spec, "max_log_bytes", 0),
                    op->stored);
    AUTO_LOOKUP lookup = recording_new(session->spec, &session->watch);
    if (changes_state && (!is_eval(op) || is_replayable(session->spec, op)))
        session->watch.lookup = &lookup;
    enum outcome outcome = call_run(session->spec, fresh ?: session->tool, op->request,
                                    &session->watch, &transcript, result, err);
    session->watch.lookup = NULL;
    point_to_log(op, &transcript, outcome != OUTCOME_OK, result);

    bool guarded = fresh || (is_long_write && session_forks(session));
    bool answered = outcome == OUTCOME_OK || outcome == OUTCOME_FAILED;
    /* Some tools end themselves at any error, such as one of syntax. That is no crash. */
    bool gave_up = outcome == OUTCOME_DIED && transcript.errors.length;
    if (guarded && gave_up && !tool_breach(fresh ?: session->tool))
        error_set(err, E_BACKEND_ERROR, "%s", transcript.errors.data);
    if (lookup.unkept && outcome != OUTCOME_STOPPED)
        explain_unkept(&lookup, result, err);
    if (fresh && outcome != OUTCOME_OK) {
        tool_end(fresh);
    } else if (guarded && (gave_up || (outcome == OUTCOME_FAILED && !is_eval(op)))) {
        session_drop_tool(session, false);
    } else if (changes_state && answered) {
        add_step(session, op, outcome == OUTCOME_FAILED, &lookup, base, result);
        if (fresh)
            session_adopt_tool(session, fresh);
        else if (guarded)
            history_drop_copy(session->history, GUARD);
    }
    if (op->list_files)
        list_files(session, result);
    json_object_del(result, "memo");
    json_object_del(result, "reads");
    json_object_del(result, "writes");
    json_object_del(result, "searched");
    return outcome == OUTCOME_OK;
}
