/* A flow's instances. Each starts at its first call, and again after it was released. */
#include "flow/flow.h"

#include "base/fs.h"
#include "base/str.h"
#include "flow/expression.h"

/* Another point may take the room that a sweep has made, for an instance to share. */
#define MAX_RESPAWNS 8

void flow_open_slots(struct flow *flow)
{
    const json_t *instances = json_get(flow->template.root, "instances");
    struct slot *slot = flow->slots = xcalloc(json_object_size(instances) + 1, sizeof *slot);
    JSON_EACH_PAIR(name, unused, instances)
        *slot++ = (struct slot){name, PTHREAD_MUTEX_INITIALIZER};
}

static void empty(struct slot *slot)
{
    free(TAKE(slot->id));
    free(TAKE(slot->branch_of));
    json_decref(TAKE(slot->varied));
    flow_share_forget(&slot->shared);
}

void flow_close_slots(struct flow *flow)
{
    for (struct slot *slot = flow->slots; slot && slot->name; slot++)
        empty(slot);
    free(flow->slots);
}

struct slot *flow_lock_slot(struct position at)
{
    struct slot *slot = at.flow->slots;
    while (!str_eq(slot->name, at.instance))
        slot++;
    pthread_mutex_lock(&slot->lock);
    return slot;
}

void flow_unlock_slot(struct slot **slot)
{
    pthread_mutex_unlock(&(*slot)->lock);
}

json_t *flow_instance_wish(struct position at, struct error *err)
{
    const json_t *run_spec = at.flow->run_spec;
    json_t *wish =
        expression_fill(json_get(json_get(at.flow->template.root, "instances"), at.instance),
                        json_get(run_spec, "params"), err);
    if (wish && !json_get(wish, "place"))
        json_copy_members(wish, run_spec, "place", NULL);
    return wish;
}

json_t *flow_instance_id(struct position at)
{
    AUTO_SLOT(slot, at);
    return json_string(slot->id);
}

void flow_note_instance(struct position at, const json_t *record)
{
    if (!json_get(record, "instance_id"))
        return;
    AUTO_SLOT(slot, at);
    str_set(&slot->id, json_get_text(record, "instance_id"));
    str_set(&slot->branch_of, json_get_text(record, "branch_of"));
}

void flow_release_id(struct position at, const char *id)
{
    flow_send_anyway(at,
                     flow_request(at, flow_request_id(at.flow->run_spec, "release", id),
                                  "api_release_instance", json_make("{ss}", "instance_id", id)));
}

void flow_release(struct position at)
{
    AUTO_SLOT(slot, at);
    if (slot->id) {
        flow_release_id(at, slot->id);
        slot->generation++;
    }
    empty(slot);
}

json_t *flow_slot_request_id(struct position at, const struct slot *slot, const char *purpose)
{
    AUTO_FREE char *key = xasprintf("%s %d", slot->name, slot->generation);
    return flow_request_id(at.flow->run_spec, purpose, key);
}

char *flow_start_instance(struct position at, json_t *request, struct error *err)
{
    AUTO_JSON json_t *record = client_data_of(flow_follow(at, request, err), err);
    return xstrdup(json_get_text(record, "instance_id"));
}

static char *spawn(struct position at, const struct slot *slot, const char *purpose,
                   const json_t *wish, struct error *err)
{
    const json_t *run_spec = at.flow->run_spec;
    AUTO_FREE char *workdir =
        fs_join(json_get_text(run_spec, "workdir"), json_get_text_or(wish, "workdir", "."));
    json_t *arguments = json_copy((json_t *)wish),
           *inputs = json_copy(json_get(run_spec, "inputs"));
    json_array_extend(inputs, json_get(wish, "inputs"));
    if (json_get(wish, "workdir"))
        json_array_append(inputs, json_get(run_spec, "workdir"));
    json_put(arguments, "inputs", inputs);
    json_put_text(arguments, "workdir", workdir);
    return flow_start_instance(
        at,
        flow_request(at, flow_slot_request_id(at, slot, purpose), "api_spawn_instance", arguments),
        err);
}

static char *start(struct position at, struct slot *slot, const json_t *wish, struct error *err)
{
    AUTO_FREE char *id = flow_share_branch(at, slot);
    if (id)
        return TAKE(id);
    id = spawn(at, slot, "spawn", wish, err);
    /* Sharing must never cost a point the place that a single run would have had. */
    for (int i = 1; at.flow->shares && err->code == E_QUOTA_EXCEEDED && i <= MAX_RESPAWNS; i++) {
        AUTO_FREE char *purpose = xasprintf("spawn %d", i);
        error_clear(err);
        flow_tell(at.flow, json_make("{sb}", "needs_room", true));
        id = spawn(at, slot, purpose, wish, err);
    }
    if (id && !flow_share_repeat(at, slot, id, err)) {
        flow_release_id(at, id);
        return NULL;
    }
    return TAKE(id);
}

bool flow_find_instance(struct position at, json_t *record, struct error *err)
{
    AUTO_JSON json_t *wish = flow_instance_wish(at, err);
    if (!wish)
        return false;
    json_copy_members(record, wish, "tool", NULL);
    AUTO_SLOT(slot, at);
    if (!slot->id) {
        json_object_set(record, "not_reused", at.not_reused);
        slot->id = start(at, slot, wish, err);
    }
    json_object_set_new(record, "instance_id", json_string(slot->id));
    json_object_set_new(record, "branch_of", json_string(slot->branch_of));
    return slot->id != NULL;
}
