/* How many instances a flow holds at once, at most. Sets of instances are objects, by name. */
#include "flow/flow.h"

static void keep_larger(json_t **most, json_t *other)
{
    bool is_larger = json_object_size(other) > json_object_size(*most);
    json_decref(is_larger ? *most : other);
    *most = is_larger ? other : *most;
}

static json_t *most_in(const json_t *stage, const json_t *params, const char *instance,
                       json_t *live);

/* Each branch may be at its most at the same moment. */
static json_t *most_in_parallel(const json_t *branches, const json_t *params, const char *instance,
                                json_t *live)
{
    AUTO_JSON json_t *before = json_copy(live);
    json_t *most = json_copy(live);
    JSON_EACH(branch, branches) {
        AUTO_JSON json_t *own = json_copy(before);
        json_object_update_new(most, most_in(branch, params, instance, own));
        json_object_update(live, own);
    }
    return most;
}

/* The largest set that is live during the stage. Leaves in `live` what is after it. */
static json_t *most_in(const json_t *stage, const json_t *params, const char *instance,
                       json_t *live)
{
    instance = json_get_text_or(stage, "instance", instance);
    if (!flow_may_run(stage, params))
        return json_object();
    const json_t *inner = json_get(stage, "stage") ?: json_get(stage, "choose");
    if (instance && !inner && !json_get(stage, "parallel"))
        json_put(live, instance, NULL);
    json_t *most = most_in_parallel(json_get(stage, "parallel"), params, instance, live);
    JSON_EACH(child, inner)
        keep_larger(&most, most_in(child, params, instance, live));
    if (json_get_flag(stage, "reuse") || json_get_flag(stage, "release"))
        json_object_del(live, instance);
    return most;
}

size_t flow_demand(const json_t *template, const json_t *params)
{
    AUTO_JSON json_t *live = json_object(), *most = most_in(template, params, NULL, live);
    return json_object_size(most);
}
