/* Raw script from a caller who may not run any on the instance itself.
 *
 * A fork would share the instance's processes and state folder. So the script gets a tool that is
 * rebuilt in a sandbox of its own, with an empty state folder, and that sandbox ends with the call.
 * All that it can leave behind is files in the workdir. */
#include "adapter/spec.h"
#include "base/fs.h"
#include "base/str.h"
#include "keeper/call.h"
#include "keeper/session.h"
#include "keeper/visibility.h"
#include "sandbox/spec.h"

static bool is_at(const struct mount *mount, const void *path)
{
    return str_eq(mount->path, path);
}

static bool isolate(json_t *spec, const struct history *history, const char *head,
                    const char *scratch, struct error *err)
{
    EDIT_SPEC(sandbox, json_get(spec, "sandbox"));
    if (sandbox->limits.isolation == ISOLATION_NONE || json_get_flag(spec, "on_device"))
        return FAIL(err, E_DENIED,
                    "a script can be tried only in a sandbox of the server's own; use the typed "
                    "methods");
    sandbox_spec_unmount(sandbox, is_at, json_get_text(spec, "state_folder"));
    sandbox_spec_mount(sandbox, scratch, MOUNT_WRITABLE);
    str_set(&sandbox->start_folder, scratch);
    json_put_text(sandbox->env, "HACOO_STATE", scratch);
    json_put_text(spec, "state_folder", scratch);
    AUTO_JSON json_t *steps = history_steps_to(history, head);
    JSON_EACH(step, steps)
        if (json_get_text(step, "saved"))
            sandbox_spec_mount(sandbox, json_get_text(step, "saved"), MOUNT_OPTIONAL);
    json_object_set_new(spec, "visibility", visibility_of(sandbox));
    return spec_give_folder(scratch, sandbox->account, err);
}

static bool run_alone(struct session *session, const json_t *spec, const struct op *op,
                      json_t *result, struct error *err)
{
    struct history *history = history_clone_for(session->history, spec);
    struct tool *tool = history_rebuild(history, session->head, &session->watch, err);
    AUTO_FREE char *log = xasprintf("%s/%s.log", json_get_text(spec, "logs"), op->id);
    AUTO_TRANSCRIPT(transcript, log, json_get_number(spec, "max_log_bytes", 0), op->stored);
    AUTO_JSON json_t *answer = json_object();
    bool ok = tool && call_run(spec, tool, op->request, &session->watch, &transcript, answer,
                               err) == OUTCOME_OK;
    tool_end(tool);
    history_free(history);
    if (!tool)
        return FAIL(err, err->code == E_INSTANCE_LOST ? E_BACKEND_ERROR : err->code,
                    "no copy could be made for the script: %s", err->message);
    if (ok)
        json_copy_members(result, answer, "data", NULL);
    return ok;
}

bool op_script(struct session *session, const struct op *op, json_t *result, struct error *err)
{
    if (!session_ensure_tool(session, err) || !session_save(session, result, err))
        return false;
    AUTO_JSON json_t *spec = json_deep_copy(session->spec);
    AUTO_FREE char *scratch = xasprintf("%s.%s", json_get_text(spec, "state_folder"), op->id);
    bool ok = isolate(spec, session->history, session->head, scratch, err) &&
              run_alone(session, spec, op, result, err);
    fs_remove_tree(scratch);
    return ok;
}
