#include "keeper/history.h"

#include "base/fs.h"
#include "base/str.h"
#include "base/yaml.h"
#include "keeper/call.h"
#include "keeper/inputs.h"
#include "keeper/known_answers.h"
#include "keeper/layout.h"
#include "keeper/lookup.h"
#include "keeper/probe.h"

#include <utlist.h>

#define NEAR_SECONDS 1.0
#define NEAR_STEPS 64
/* A tool that is killed from outside in the middle of a replay deserves another try. */
#define REBUILD_ATTEMPTS 3

struct copy {
    char *name, *state;
    struct tool *tool;
    struct copy *prev, *next;
};

struct history {
    const json_t *spec;
    json_t *steps;
    struct copy *copies;
};

/* Where a rebuild starts, and the steps to replay from there, latest first. */
struct route {
    struct copy *copy;
    const char *saved;
    json_t *steps;
};

struct history *history_new(const json_t *spec, json_t *steps)
{
    struct history *history = NEW(struct history);
    *history = (struct history){spec, steps};
    return history;
}

struct history *history_clone(const struct history *history)
{
    return history_clone_for(history, history->spec);
}

struct history *history_clone_for(const struct history *history, const json_t *spec)
{
    return history_new(spec, json_deep_copy(history->steps));
}

static void drop(struct history *history, struct copy *copy)
{
    DL_DELETE(history->copies, copy);
    tool_end(copy->tool);
    free(copy->name);
    free(copy->state);
    free(copy);
}

void history_free(struct history *history)
{
    while (history->copies)
        drop(history, history->copies);
    json_decref(history->steps);
    free(history);
}

void history_add_step(struct history *history, json_t *step)
{
    json_object_set(history->steps, json_get_text(step, "id"), step);
}

json_t *history_step(const struct history *history, const char *id)
{
    return json_get(history->steps, id);
}

void history_drop_copy(struct history *history, const char *name)
{
    struct copy *copy, *next;
    DL_FOREACH_SAFE(history->copies, copy, next)
        if (str_eq(copy->name, name))
            drop(history, copy);
}

void history_keep_copy(struct history *history, const char *name, const char *state,
                       struct tool *tool)
{
    history_drop_copy(history, name);
    struct copy *copy = NEW(struct copy);
    *copy = (struct copy){xstrdup(name), xstrdup(state), tool};
    DL_APPEND(history->copies, copy);
}

static struct copy *copy_of(const struct history *history, const char *state)
{
    struct copy *copy;
    DL_FOREACH(history->copies, copy)
        if (str_eq(copy->state, state))
            return copy;
    return NULL;
}

static void drop_dead_copies(struct history *history)
{
    struct copy *copy, *next;
    DL_FOREACH_SAFE(history->copies, copy, next)
        if (!tool_alive(copy->tool))
            drop(history, copy);
}

bool history_has_copy(struct history *history, const char *state)
{
    drop_dead_copies(history);
    return copy_of(history, state) != NULL;
}

json_t *history_copies(const struct history *history)
{
    json_t *copies = json_object();
    struct copy *copy;
    DL_FOREACH(history->copies, copy)
        json_put_text(copies, copy->name, copy->state);
    return copies;
}

bool history_is_near(const struct history *history, const char *state)
{
    double seconds = 0;
    for (int count = 0; *state && !copy_of(history, state); count++) {
        const json_t *step = history_step(history, state);
        seconds += json_get_number(step, "seconds", 0);
        if (count == NEAR_STEPS || seconds > NEAR_SECONDS || !json_get_flag(step, "replay") ||
            inputs_touched(json_get(step, "inputs")))
            return false;
        state = json_get(step, "base") ? "" : json_get_text_or(step, "parent", "");
        JSON_EACH(id, json_get(step, "base"))
            seconds += json_get_number(history_step(history, json_string_value(id)), "seconds", 0);
    }
    return seconds <= NEAR_SECONDS;
}

static void add_base(const struct history *history, const json_t *base, json_t *steps)
{
    JSON_EACH(id, base)
        json_array_append(steps, history_step(history, json_string_value(id) ?: "") ?: json_null());
}

json_t *history_steps_to(const struct history *history, const char *state)
{
    json_t *steps = json_array();
    for (json_t *step; json_array_size(steps) < json_object_size(history->steps) &&
                       (step = history_step(history, state));) {
        json_array_append(steps, step);
        add_base(history, json_get(step, "base"), steps);
        state = json_get(step, "base") ? "" : json_get_text_or(step, "parent", "");
    }
    return steps;
}

json_t *history_base_for(const struct history *history, const char *state, const json_t *replaced)
{
    AUTO_JSON json_t *steps = history_steps_to(history, state), *base = json_array();
    JSON_EACH(step, steps) {
        const char *method = json_get_text_or(step, "method", "api_eval");
        if (str_eq(method, "api_eval"))
            return NULL;
        if (!json_has_text(replaced, method) && !str_eq(method, CALL_TAKE_OVER))
            json_array_append(base, json_get(step, "id"));
    }
    return json_array_size(base) < json_array_size(steps) ? TAKE(base) : NULL;
}

bool history_is_outdated(const json_t *adapter, const json_t *step)
{
    return json_get_integer(step, "revision", 1) !=
           json_get_integer(call_method(adapter, step), "revision", 1);
}

static bool check_step(const struct history *history, const json_t *step, struct error *err)
{
    const char *method = json_get_text_or(step, "method", "a call");
    if (json_get_flag(step, "unfollowed"))
        return FAIL(err, E_INSTANCE_LOST, "%s " LOOKUP_UNFOLLOWED, method);
    if (!json_get_flag(step, "replay"))
        return FAIL(err, E_INSTANCE_LOST, "%s was not marked safe to replay", method);
    if (history_is_outdated(history->spec, step))
        return FAIL(err, E_INSTANCE_LOST,
                    "%s was run by another version of its adapter and would now give another "
                    "result, and the old result could not be saved at the upgrade",
                    method);
    const char *then = json_get_text(step, "version");
    const char *now = json_get_text(json_get(history->spec, "version"), "raw");
    if (then && now && !str_eq(then, now))
        return FAIL(err, E_INSTANCE_LOST,
                    "%s was run by version %s of the tool, and %s would give another result; put "
                    "the old one back",
                    method, then, now);
    const char *changed =
        inputs_changed(json_get(history->spec, "visibility"), json_get(step, "inputs"));
    return !changed ||
           FAIL(err, E_INSTANCE_LOST, "%s has changed since %s read it", changed, method);
}

static bool plan_base(const struct history *history, const json_t *base, struct route *route,
                      struct error *err)
{
    JSON_EACH(id, base)
        if (!check_step(history, history_step(history, json_string_value(id) ?: ""), err))
            return false;
    add_base(history, base, route->steps);
    return true;
}

static bool plan_route(const struct history *history, const char *state, bool with_copies,
                       struct route *route, struct error *err)
{
    while (!(with_copies && (route->copy = copy_of(history, state))) && *state) {
        json_t *step = history_step(history, state);
        if ((route->saved = json_get_text(step, "saved")))
            break;
        if (!check_step(history, step, err))
            return false;
        if (json_array_size(route->steps) == json_object_size(history->steps))
            return FAIL(err, E_INSTANCE_LOST, "its history runs in a circle");
        json_array_append(route->steps, step);
        if (json_get(step, "base"))
            return plan_base(history, json_get(step, "base"), route, err);
        state = json_get_text_or(step, "parent", "");
    }
    return true;
}

bool history_can_replay(const struct history *history, const char *state, struct error *err)
{
    AUTO_JSON json_t *steps = json_array();
    return plan_route(history, state, false, &(struct route){.steps = steps}, err);
}

static bool replay(const struct history *history, struct tool *tool, const json_t *step,
                   struct watch *watch, struct error *err)
{
    AUTO_JSON json_t *answer = json_object();
    const json_t *files = json_get(step, "files");
    AUTO_LOOKUP lookup = replaying_new(history->spec, watch, files);
    tool_sees_present(tool);
    watch->lookup = files ? &lookup : NULL;
    enum outcome outcome = call_run_quietly(history->spec, tool, step, watch, answer, err);
    watch->lookup = NULL;
    if (outcome == OUTCOME_DIED || outcome == OUTCOME_STOPPED)
        return false;
    if (watch->stopped)
        return FAIL(err, E_CANCELLED, "the command was stopped");
    if (!replaying_check(&lookup, json_get_text(step, "method"), err))
        return false;
    if (outcome != (json_get_flag(step, "failed") ? OUTCOME_FAILED : OUTCOME_OK))
        return FAIL(err, E_INSTANCE_LOST, "%s ended differently when it was replayed: %s",
                    json_get_text(step, "method"),
                    outcome == OUTCOME_OK ? "it worked" : err->message);
    error_clear(err);
    /* Once more, since a long replay leaves time for a file to change. */
    return check_step(history, step, err);
}

/* A new process runs the program and the scripts that are installed now, which need not be those
 * that this keeper was told of. Only a step with a revision is known to depend on that. */
static bool check_installed(const json_t *spec, const json_t *steps, struct watch *watch,
                            struct error *err)
{
    const char *script = json_get_text(json_get(json_get(spec, "sandbox"), "env"), "HACOO_SCRIPT");
    JSON_EACH(step, steps) {
        if (!script || !json_get(step, "revision"))
            continue;
        AUTO_FREE char *folder = fs_parent(script), *path = fs_join(folder, "adapter.yaml");
        AUTO_YAML(adapter);
        yaml_read_file(&adapter, path, NULL);
        AUTO_JSON json_t *version = json_get(spec, "version")
                                        ? probe_version(json_get(spec, "probe"), false, watch, NULL)
                                        : NULL;
        if ((call_method(adapter.root, step) && history_is_outdated(adapter.root, step)) ||
            (version && !json_equal(version, json_get(spec, "version"))))
            return FAIL(err, E_INSTANCE_LOST,
                        "the tool or " HISTORY_OLD_KEEPER "; run 'hacoo restart'");
    }
    return true;
}

static struct tool *follow_route(const struct history *history, const struct route *route,
                                 struct watch *watch, struct error *err)
{
    if (route->saved && watch->uplink && !uplink_fetch(watch->uplink, route->saved, err))
        return NULL;
    if (!route->copy && !(check_installed(history->spec, route->steps, watch, err) &&
                          known_answers_check(history->spec, watch, err)))
        return NULL;
    struct tool *tool = route->copy ? tool_fork(route->copy->tool, watch, err)
                                    : tool_start(history->spec, watch, err);
    AUTO_JSON json_t *saved = json_make("{ss?}", "folder", route->saved);
    bool ok = tool && (!route->saved || tool_command(tool, "hacoo.restore", saved, watch, err));
    for (size_t left = json_array_size(route->steps); ok && left; left--)
        ok = replay(history, tool, json_array_get(route->steps, left - 1), watch, err);
    if (!ok)
        tool_end(TAKE(tool));
    return tool;
}

struct tool *history_rebuild(struct history *history, const char *state, struct watch *watch,
                             struct error *err)
{
    for (int attempt = 1;; attempt++) {
        drop_dead_copies(history);
        AUTO_JSON json_t *steps = json_array();
        struct route route = {.steps = steps};
        error_clear(err);
        if (!plan_route(history, state, true, &route, err))
            return NULL;
        AUTO_SPEC(sandbox) = sandbox_spec_read(json_get(history->spec, "sandbox"));
        AUTO_JSON json_t *before = layout_of(sandbox);
        struct tool *tool = follow_route(history, &route, watch, err);
        AUTO_JSON json_t *after = tool ? NULL : layout_of(sandbox);
        bool is_first_start = !*state && !route.copy;
        bool was_disturbed = err->code == E_INSTANCE_LOST && !json_equal(before, after);
        if (tool || (err->code != E_BACKEND_ERROR && !was_disturbed) || is_first_start)
            return tool;
        if (attempt == REBUILD_ATTEMPTS)
            return FAIL_NULL(err, E_INSTANCE_LOST, "%s", err->message);
    }
}

struct tool *history_rebuild_base(const struct history *history, const json_t *base,
                                  struct watch *watch)
{
    AUTO_ERROR(err);
    AUTO_JSON json_t *steps = json_array();
    struct route route = {.steps = steps};
    return plan_base(history, base, &route, &err) ? follow_route(history, &route, watch, &err)
                                                  : NULL;
}
