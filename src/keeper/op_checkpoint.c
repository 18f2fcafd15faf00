/* Holding on to a state, going back to one, and giving one to a new instance. */
#include "base/digest.h"
#include "base/str.h"
#include "keeper/session.h"

static bool checkpoints_by(const struct session *session, const char *way)
{
    return str_eq(json_get_text(session->spec, "checkpoint"), way);
}

bool session_forks(const struct session *session)
{
    return checkpoints_by(session, "fork");
}

static bool keep_fork(struct session *session, const char *name, struct error *err)
{
    struct tool *copy = tool_fork(session->tool, &session->watch, err);
    if (copy)
        history_keep_copy(session->history, name, session->head, copy);
    return copy != NULL;
}

bool session_guard(struct session *session, bool exactly, struct error *err)
{
    if (!session_forks(session) || (exactly ? history_has_copy(session->history, session->head)
                                            : history_is_near(session->history, session->head)))
        return true;
    return keep_fork(session, GUARD, err);
}

bool session_save(struct session *session, json_t *result, struct error *err)
{
    json_t *step = history_step(session->history, session->head);
    if (!checkpoints_by(session, "save") || !step || json_get(step, "saved"))
        return true;
    /* A new name each time, so that what an interrupted save left behind is never restored. */
    AUTO_FREE char *name = random_id("saved-", 12);
    AUTO_JSON json_t *arguments = json_make(
        "{so}", "folder", json_format("%s/%s", json_get_text(session->spec, "state_folder"), name));
    if (!tool_command(session->tool, "hacoo.save", arguments, &session->watch, err))
        return false;
    json_object_set(step, "saved", json_get(arguments, "folder"));
    json_object_set(result, "step", step);
    return true;
}

/* The step goes back even if it was saved before, as a restarted server may not have heard. */
bool op_save(struct session *session, UNUSED const struct op *op, json_t *result, struct error *err)
{
    json_object_set(result, "step", history_step(session->history, session->head));
    return !session->tool || session_save(session, result, err);
}

/* At the cap, the oldest checkpoint that a replay can reach gives up its process. */
static bool make_room(struct session *session, struct error *err)
{
    AUTO_JSON json_t *copies = history_copies(session->history);
    json_object_del(copies, GUARD);
    json_int_t cap = json_get_integer(session->spec, "max_live_checkpoints", 0);
    if ((json_int_t)json_object_size(copies) < cap)
        return true;
    JSON_EACH_PAIR(name, state, copies) {
        if (history_can_replay(session->history, json_string_value(state), NULL)) {
            history_drop_copy(session->history, name);
            return true;
        }
    }
    return FAIL(err, E_QUOTA_EXCEEDED,
                "the instance holds %d checkpoints that only a live copy can bring back; drop one "
                "with api_drop_checkpoint",
                (int)cap);
}

static void drop_forgotten_copies(struct session *session, const json_t *wanted)
{
    AUTO_JSON json_t *copies = history_copies(session->history);
    JSON_EACH_PAIR(name, state, copies)
        if (!str_eq(name, GUARD) && !json_has_text(wanted, name))
            history_drop_copy(session->history, name);
}

/* With no `checkpoint_id`, it only drops the copies of checkpoints that no longer exist. */
bool op_checkpoint(struct session *session, const struct op *op, json_t *result, struct error *err)
{
    const char *id = op->checkpoint_id;
    drop_forgotten_copies(session, op->keep);
    if (!id)
        return true;
    if (!session_ensure_tool(session, err))
        return false;
    if (session_forks(session))
        return make_room(session, err) && keep_fork(session, id, err);
    if (!session_save(session, result, err))
        return false;
    return history_can_replay(session->history, session->head, err) ||
           FAIL(err, E_BACKEND_ERROR, "this tool can go back only by replay, and %s", err->message);
}

bool op_rollback(struct session *session, const struct op *op, json_t *result, struct error *err)
{
    const char *state = op->state ?: "";
    /* The present tool stays until the other is ready, so that a failure loses nothing; unless the
     * two would need two seats, and its state can be rebuilt. */
    if (json_get_flag(session->spec, "licensed") && !session_forks(session) &&
        history_can_replay(session->history, session->head, NULL))
        session_drop_tool(session, false);
    struct tool *tool = history_rebuild(session->history, state, &session->watch, err);
    if (!tool)
        return FAIL(err, err->code == E_INSTANCE_LOST ? E_BACKEND_ERROR : err->code,
                    "the checkpoint cannot be brought back, and the instance is unchanged: %s",
                    err->message);
    session_adopt_tool(session, tool);
    str_set(&session->head, state);
    json_put_text(result, "head", state);
    return true;
}

bool op_branch(struct session *session, const struct op *op, json_t *result, struct error *err)
{
    if (!session_ensure_tool(session, err) || !session_save(session, result, err))
        return false;
    struct tool *tool = session_forks(session) ? tool_fork(session->tool, &session->watch, err)
                                               : history_rebuild(session->history, session->head,
                                                                 &session->watch, err);
    if (!tool)
        return FAIL(err, err->code == E_INSTANCE_LOST ? E_BACKEND_ERROR : err->code,
                    "no branch was made: %s", err->message);
    json_put(result, "pid", json_integer(tool_pid(tool)));
    AUTO_JSON json_t *launch_info = json_deep_copy(uplink_launch_info(session->uplink));
    json_put_text(launch_info, "id", op->branch_keeper);
    return session_branch(session, launch_info, tool, err);
}
