/* The points of a sweep make their first calls on a tool once, on an instance that they share. Each
 * branches from it at its first call that depends on the point.
 *
 * Nothing directs this. A shared request's id comes from the sweep's salt and from all the calls
 * before it, so the points that ask the same get one task. Calls that only some points have in
 * common go to a shared branch, and so on down.
 *
 * The swept parameters that a stage names say only what is worth trying. What makes it right is
 * that each request names the state that it expects, and is refused in any other. After any failure
 * the point makes all the calls again on an instance of its own, as a single run would. */
#include "flow/flow.h"

#include "base/fs.h"
#include "base/str.h"

static const json_t *sweep_of(struct position at)
{
    return json_get(at.flow->run_spec, "sweep");
}

void flow_share_forget(struct shared *shared)
{
    free(shared->instance);
    free(shared->state);
    json_decref(shared->calls);
    *shared = (struct shared){0};
}

static json_t *method_detail(struct position at, const char *method, const json_t *tool)
{
    return client_call(at.client, "api_method_detail", NULL,
                       json_make("{ss sO}", "method", method, "tool", tool), NULL);
}

/* A copy of `value` in which the paths start at `workdir`. Sets `*is_own` if one of them is written
 * or lies in `sweep_folder`. */
static json_t *anchored(const json_t *schema, json_t *value, const char *inherited,
                        const char *workdir, const char *sweep_folder, bool *is_own)
{
    const char *use = json_get_text_or(schema, "file", inherited);
    if (use && json_string_length(value)) {
        AUTO_FREE char *path = fs_join(workdir, json_string_value(value));
        *is_own |= !str_eq(use, "read") || fs_is_within(path, sweep_folder);
        return json_from_text(path);
    }
    json_t *copy = json_copy(value);
    JSON_EACH(item, value)
        json_array_set_new(
            copy, item_index,
            anchored(json_get(schema, "items"), item, use, workdir, sweep_folder, is_own));
    JSON_EACH_PAIR(key, member, value)
        json_put(copy, key,
                 anchored(json_get(json_get(schema, "properties"), key), member, NULL, workdir,
                          sweep_folder, is_own));
    return copy;
}

static json_t *anchor_arguments(struct position at, const json_t *detail, json_t *arguments,
                                bool *is_own)
{
    AUTO_JSON json_t *schema = json_make("{sO?}", "properties", json_get(detail, "params"));
    return anchored(schema, arguments, NULL, json_get_text(at.flow->run_spec, "workdir"),
                    json_get_text(sweep_of(at), "workdir"), is_own);
}

void flow_share_anchor(struct position at, const json_t *record, json_t *request)
{
    AUTO_JSON json_t *detail =
        method_detail(at, json_get_text(request, "method"), json_get(record, "tool"));
    json_put(request, "arguments",
             anchor_arguments(at, detail, json_get(request, "arguments"), &(bool){false}));
}

/* A branch has the workdir, the place and the limits of the instance that it comes from. */
static bool may_share(struct position at, const json_t *wish, const json_t *call)
{
    if (json_get(wish, "workdir") || json_get(wish, "sandbox") ||
        !str_eq(json_get_text_or(wish, "place", "local"), "local"))
        return false;
    bool is_own = false;
    AUTO_JSON json_t *detail =
        method_detail(at, json_get_text(call, "method"), json_get(wish, "tool"));
    json_decref(anchor_arguments(at, detail, json_get(call, "arguments"), &is_own));
    return !is_own && str_eq(json_get_text(detail, "checkpoint"), "fork") &&
           str_eq(json_get_text(detail, "effect"), "state");
}

static struct digest extended(const struct digest *chain, const json_t *link)
{
    AUTO_FREE char *text = json_dumps(link, JSON_COMPACT | JSON_SORT_KEYS);
    AUTO_FREE char *both = xasprintf("%s%s", chain->hex, text);
    return digest_of_text(both);
}

/* Takes over `id` and `arguments`. */
static json_t *request_on(struct position at, const struct shared *shared, json_t *id,
                          const char *method, json_t *arguments)
{
    json_t *request = flow_request(at, id, method, arguments);
    json_put_text(request, "instance_id", shared->instance);
    json_put_text(json_get(request, "metadata"), "after", shared->state ?: "");
    return request;
}

static bool spawn_shared(struct position at, struct shared *shared, const json_t *wish)
{
    AUTO_ERROR(err);
    AUTO_JSON json_t *arguments = json_copy((json_t *)wish);
    json_t *inputs = json_copy(json_get(sweep_of(at), "inputs"));
    JSON_EACH(input, json_get(at.flow->run_spec, "inputs"))
        if (!json_has_text(inputs, json_string_value(input)))
            json_array_append(inputs, input);
    json_array_extend(inputs, json_get(wish, "inputs"));
    json_put(arguments, "inputs", inputs);
    json_copy_members(arguments, sweep_of(at), "workdir", NULL);
    shared->chain = extended(&(struct digest){0}, arguments);
    json_t *request = flow_request(at, flow_request_id(sweep_of(at), "spawn", shared->chain.hex),
                                   "api_spawn_instance", TAKE(arguments));
    AUTO_JSON json_t *record = client_data_of(flow_follow(at, request, &err), &err);
    /* It would sit on a seat that a point may be waiting for. */
    if (json_get(record, "lease_id"))
        flow_release_id(at, json_get_text(record, "instance_id"));
    else
        shared->instance = xstrdup(json_get_text(record, "instance_id"));
    return shared->instance != NULL;
}

static char *branch(struct position at, const struct shared *shared, json_t *id)
{
    AUTO_ERROR(err);
    return flow_start_instance(at, request_on(at, shared, id, "api_branch", json_object()), &err);
}

/* From here on, the calls are common only to the points that have these values. */
static bool narrow(struct position at, struct shared *shared, const json_t *varied)
{
    struct digest chain = extended(&shared->chain, varied);
    char *narrower = branch(at, shared, flow_request_id(sweep_of(at), "branch", chain.hex));
    if (!narrower)
        return false;
    free(shared->instance);
    shared->instance = narrower;
    shared->chain = chain;
    shared->depth = json_object_size(varied);
    return true;
}

/* The sweep releases an instance once no point is left that has the values that it is for. */
static void report_shared(struct position at, const struct shared *shared, const json_t *varied)
{
    flow_tell(at.flow, json_make("{s{so}}", "shared", shared->instance,
                                 json_copy((json_t *)varied) ?: json_object()));
}

static bool find_shared(struct position at, struct slot *slot, const json_t *wish)
{
    struct shared *shared = &slot->shared;
    if (!shared->instance) {
        if (!spawn_shared(at, shared, wish))
            return false;
        report_shared(at, shared, NULL);
    }
    if (json_object_size(slot->varied) > shared->depth) {
        if (!narrow(at, shared, slot->varied))
            return false;
        report_shared(at, shared, slot->varied);
    }
    return true;
}

json_t *flow_share_call(struct position at, json_t *record, json_t *call)
{
    if (!at.flow->shares || !at.instance || at.group)
        return NULL;
    AUTO_SLOT(slot, at);
    if (slot->id ||
        json_object_size(slot->varied) == json_object_size(json_get(sweep_of(at), "varied")))
        return NULL;
    AUTO_JSON json_t *wish = flow_instance_wish(at, NULL);
    if (!may_share(at, wish, call) || !find_shared(at, slot, wish))
        return NULL;
    struct shared *shared = &slot->shared;
    AUTO_JSON json_t *link =
        json_make("[OO]", json_get(call, "method"), json_get(call, "arguments"));
    struct digest chain = extended(&shared->chain, link);
    AUTO_JSON json_t *id = flow_request_id(sweep_of(at), "call", chain.hex);
    json_copy_members(record, wish, "tool", NULL);
    flow_report(at.flow, record, NULL);

    AUTO_ERROR(err);
    json_t *request = request_on(at, shared, json_incref(id), json_get_text(call, "method"),
                                 json_incref(json_get(call, "arguments")));
    json_object_update(json_get(request, "metadata"), json_get(call, "metadata"));
    AUTO_JSON json_t *response = flow_follow(at, request, &err);
    if (!str_eq(json_get_text(response, "status"), "ok"))
        return NULL;
    shared->chain = chain;
    str_set(&shared->state, json_get_text(response, "task_id"));
    shared->calls = shared->calls ?: json_array();
    json_array_append(shared->calls, call);
    json_object_set(record, "request_id", id);
    json_put_text(record, "shared_on", shared->instance);
    return TAKE(response);
}

char *flow_share_branch(struct position at, struct slot *slot)
{
    char *id = slot->shared.calls
                   ? branch(at, &slot->shared, flow_slot_request_id(at, slot, "branch"))
                   : NULL;
    str_set(&slot->branch_of, id ? slot->shared.instance : NULL);
    return id;
}

bool flow_share_repeat(struct position at, const struct slot *slot, const char *id,
                       struct error *err)
{
    JSON_EACH(call, slot->shared.calls) {
        AUTO_FREE char *purpose = xasprintf("repeat %zu", call_index);
        json_t *request = json_deep_copy(call);
        json_put(request, "request_id", flow_slot_request_id(at, slot, purpose));
        json_put_text(request, "instance_id", id);
        json_object_del(json_get(request, "metadata"), "decision_id");
        AUTO_JSON json_t *data = client_data_of(flow_follow(at, request, err), err);
        if (!data)
            return false;
    }
    return true;
}
