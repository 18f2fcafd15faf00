/* A call either becomes a step of the history or leaves the state as it was. */
#include "base/clock.h"
#include "base/fs.h"
#include "base/str.h"
#include "keeper/call.h"
#include "keeper/inputs.h"
#include "keeper/session.h"

#define LOG_TAIL_BYTES 1500

static bool is_eval(const json_t *op)
{
    return str_eq(json_get_text(op, "method"), "api_eval");
}

static void add_step(struct session *session, const json_t *op, bool failed, double began,
                     json_t *result)
{
    const json_t *says = is_eval(op) ? json_get(op, "arguments") : call_method(session->spec, op);
    const char *workdir = call_workdir(session->spec);
    json_t *step =
        json_make("{ss sb sb sf}", "parent", session->head, "replay", json_get_flag(says, "replay"),
                  "failed", failed, "seconds", clock_wall() - began);
    AUTO_JSON json_t *paths = json_copy(json_get(result, "reads"));
    json_array_extend(paths, json_get(result, "searched"));
    json_put(step, "inputs",
             inputs_record(json_get(session->spec, "sight"), paths, workdir, began));
    json_copy_members(step, call_method(session->spec, op), "revision", NULL);
    json_copy_members(step, op, "id", "method", "arguments", NULL);
    history_add_step(session->history, step);
    str_set(&session->head, json_get_text(op, "id"));
    json_put(result, "step", step);
    json_put_text(result, "head", session->head);
}

/* A failure comes with the end of the output, and a long output with the way to the rest. */
static void point_to_log(const json_t *op, struct transcript *transcript, bool failed,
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
                          json_make("{ss sO so}", "kind", "log", "name", json_get(op, "id"),
                                    "content_tail",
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

bool op_call(struct session *session, const json_t *op, json_t *result, struct error *err)
{
    const json_t *method = call_method(session->spec, op);
    bool changes_state = str_eq(json_get_text(method, "effect"), "state");
    bool is_long_write = changes_state && json_get_flag(method, "long");
    if (!session_ensure_tool(session, err) || !session_guard(session, is_long_write, err))
        return false;

    AUTO_FREE char *log =
        xasprintf("%s/%s.log", json_get_text(session->spec, "logs"), json_get_text(op, "id"));
    AUTO_TRANSCRIPT(transcript, log, json_get_number(session->spec, "max_log_bytes", 0),
                    json_get_flag(op, "stored"));
    double began = clock_wall();
    enum outcome outcome =
        call_run(session->spec, session->tool, op, &session->watch, &transcript, result, err);
    point_to_log(op, &transcript, outcome != OUTCOME_OK, result);

    bool guarded = is_long_write && session_forks(session);
    bool answered = outcome == OUTCOME_OK || outcome == OUTCOME_FAILED;
    /* Some tools end themselves at any error, such as one of syntax. That is no crash. */
    bool gave_up = outcome == OUTCOME_DIED && transcript.errors.length;
    bool breached = gave_up && tool_breach(session->tool);
    if (guarded && (gave_up || (outcome == OUTCOME_FAILED && !is_eval(op)))) {
        session_drop_tool(session, false);
        if (gave_up && !breached)
            error_set(err, E_BACKEND_ERROR, "%s", transcript.errors.data);
    } else if (changes_state && answered) {
        add_step(session, op, outcome == OUTCOME_FAILED, began, result);
        if (guarded)
            history_drop_copy(session->history, GUARD);
    }
    if (json_get_flag(op, "list_files"))
        list_files(session, result);
    json_object_del(result, "reads");
    json_object_del(result, "writes");
    json_object_del(result, "searched");
    return outcome == OUTCOME_OK;
}
