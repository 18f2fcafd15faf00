/* What it means when a stage does not run. If it could have judged the design, the manifest names
 * it, and unless the flow plainly meant to leave it out, the run cannot pass. */
#include "flow/flow.h"

#include "base/str.h"
#include "flow/stages.h"

static bool says_that_it_judges(const json_t *stage)
{
    JSON_EACH(choice, json_get(stage, "choose"))
        if (says_that_it_judges(choice))
            return true;
    return json_get_flag(stage, "judge") || json_get(stage, "require");
}

/* A method that cannot be looked up, or that does not say what it returns, may give a verdict. */
static bool method_may_judge(struct position at, const char *method)
{
    AUTO_JSON json_t *instance = at.instance ? flow_instance_wish(at, NULL) : NULL;
    AUTO_JSON json_t *detail = client_call(
        at.client, "api_method_detail", NULL,
        json_make("{ss sO*}", "method", method, "tool", json_get(instance, "tool")), NULL);
    const json_t *returns = json_get(detail, "returns");
    if (json_is_string(returns))
        return strstr(json_string_value(returns), "verdict") ||
               strstr(json_string_value(returns), "result");
    return json_object_size(returns) ? json_get(returns, "verdict") != NULL
                                     : !str_eq(json_get_text(detail, "effect"), "state");
}

bool flow_may_judge(struct position at, const json_t *stage)
{
    at = flow_inside(at, stage);
    if (at.is_unjudged)
        return false;
    if (says_that_it_judges(stage))
        return true;
    JSON_EACH(child, json_get(stage, stages_children_key(stage)))
        if (flow_may_judge(at, child))
            return true;
    JSON_EACH(choice, json_get(stage, "choose")) {
        AUTO_JSON json_t *chosen = stages_chosen(stage, choice);
        if (flow_may_judge(at, chosen))
            return true;
    }
    return !json_get(stage, "choose") && json_get(stage, "call") &&
           method_may_judge(at, json_get_text(stage, "call"));
}

static void name_as_not_run(struct flow *flow, const json_t *stage)
{
    if (!json_has_text(flow->not_run, json_get_text(stage, "name")))
        json_array_append(flow->not_run, json_get(stage, "name"));
}

/* Forgets what the stage gave in an earlier round. Returns whether it named any as not run. */
static bool forget(struct flow *flow, const json_t *stage)
{
    bool named = says_that_it_judges(stage);
    json_put(flow->names, json_get_text(stage, "name"), NULL);
    if (named)
        name_as_not_run(flow, stage);
    JSON_EACH(child, json_get(stage, stages_children_key(stage)))
        named |= forget(flow, child);
    return named;
}

struct outcome flow_omit(struct position at, const json_t *stage, enum omission why, json_t *record)
{
    bool matters = why != OMITTED_AS_TOLD && flow_may_judge(at, stage);
    pthread_mutex_lock(&at.flow->lock);
    if (!forget(at.flow, stage) && matters)
        name_as_not_run(at.flow, stage);
    pthread_mutex_unlock(&at.flow->lock);
    if (!matters || why == OMITTED_FOR_NOTHING)
        return NOT_JUDGED;
    json_put_text(record, "result_text",
                  why == OMITTED_NO_ITEMS
                      ? "not checked: its for_each is null or empty; mend the reference, or say "
                        "with `when` that the list may be empty"
                      : "not checked: its condition refers to a member that is missing or null");
    verdict_put(record, VERDICT_UNKNOWN);
    return JUDGED(VERDICT_UNKNOWN);
}
