/* The order of a flow's stages: conditions, loops, lists and branches. */
#include "flow/flow.h"

#include "base/clock.h"
#include "base/str.h"
#include "flow/expression.h"
#include "flow/stages.h"

#define MAX_ROUNDS 1000

static struct outcome walk_stage(struct position at, const json_t *stage);

struct outcome flow_join(struct outcome a, struct outcome b)
{
    struct outcome both = a.judged && b.judged ? JUDGED(verdict_worse(a.verdict, b.verdict))
                          : a.judged           ? a
                                               : b;
    both.stopped = a.stopped || b.stopped;
    return both;
}

json_t *flow_names(struct position at)
{
    pthread_mutex_lock(&at.flow->lock);
    json_t *names = json_copy(at.flow->names);
    pthread_mutex_unlock(&at.flow->lock);
    json_put(names, "item", json_incref(at.item));
    json_put(names, "round", json_incref(at.round));
    return names;
}

/* Expressions were checked before the run, so only their value is in doubt. */
static json_t *value_at(struct position at, const json_t *expression)
{
    AUTO_JSON json_t *names = flow_names(at);
    return json_is_string(expression) ? expression_value(json_string_value(expression), names, NULL)
                                      : json_incref((json_t *)expression);
}

static bool holds(struct position at, const json_t *condition)
{
    AUTO_JSON json_t *value = value_at(at, condition);
    return !condition || expression_is_true(value);
}

json_t *flow_record(struct position at, const json_t *stage)
{
    AUTO_FREE char *key = xasprintf("%s%s", json_get_text(stage, "name"), at.suffix);
    const json_t *before = json_get(json_get(json_get(at.flow->run_spec, "stages"), key), "record");
    return json_make("{sO ss ss? sn ss sf ss* ss*}", "name", json_get(stage, "name"), "key", key,
                     "agent", at.agent, "method", "status", "running", "started_at",
                     json_get_number(before, "started_at", clock_wall()), "role", at.role, "group",
                     at.group);
}

struct outcome flow_end_stage(struct position at, json_t *record, json_t *result,
                              struct outcome outcome, const struct error *err)
{
    struct flow *flow = at.flow;
    bool failed = err && err->code;
    json_put_text(record, "status",
                  !failed                    ? "ok"
                  : err->code == E_CANCELLED ? "cancelled"
                                             : "failed");
    json_put(record, "finished_at", json_real(clock_wall()));
    if (outcome.judged)
        verdict_put(record, outcome.verdict);
    if (failed) {
        json_put_text(record, "error", err->message);
        json_put_text(record, "error_code", error_code_name(err->code));
    }
    flow_report(flow, record, result);
    pthread_mutex_lock(&flow->lock);
    if (failed && !flow->err.code)
        error_set(&flow->err, err->code, "%s: %s", json_get_text(record, "key"), err->message);
    pthread_mutex_unlock(&flow->lock);
    outcome.stopped = failed;
    return outcome;
}

static struct outcome refuse(struct position at, const json_t *stage, const char *message)
{
    AUTO_JSON json_t *record = flow_record(at, stage);
    return flow_end_stage(at, record, NULL, NOT_JUDGED,
                          &(struct error){E_ARGUMENT_ERROR, (char *)message});
}

static bool has_gap(struct position at, const json_t *condition)
{
    AUTO_JSON json_t *names = flow_names(at);
    return json_is_string(condition) && expression_has_gap(json_string_value(condition), names);
}

/* For a `when` that does not hold. */
static enum omission omission_by(struct position at, const json_t *when)
{
    AUTO_JSON json_t *value = value_at(at, when);
    return has_gap(at, when)      ? OMITTED_IN_DOUBT
           : json_is_false(value) ? OMITTED_AS_TOLD
                                  : OMITTED_FOR_NOTHING;
}

static struct outcome leave_out(struct position at, const json_t *stage, enum omission why)
{
    AUTO_JSON json_t *record = flow_record(at, stage);
    json_put_text(record, "status", "not_run");
    json_put(record, "verdict", NULL);
    json_copy_members(record, stage, "when", NULL);
    struct outcome outcome = flow_omit(at, stage, why, record);
    if (why != OMITTED_NO_ITEMS || outcome.judged)
        flow_report(at.flow, record, NULL);
    return outcome;
}

struct outcome flow_walk(struct position at, const json_t *stages)
{
    struct outcome all = {0};
    for (size_t i = 0; i < json_array_size(stages) && !all.stopped; i++)
        all = flow_join(all, walk_stage(at, json_array_get(stages, i)));
    return all;
}

struct branch {
    pthread_t thread;
    struct position at;
    const json_t *stage;
    struct outcome outcome;
};

static void *walk_branch(void *context)
{
    struct branch *branch = context;
    AUTO_CLIENT struct client *client = branch->at.client = flow_client(branch->at.flow);
    branch->outcome = walk_stage(branch->at, branch->stage);
    return NULL;
}

/* A branch that fails does not stop the others, whose verdicts are still wanted. */
static struct outcome walk_parallel(struct position at, const json_t *stages)
{
    AUTO_FREE struct branch *branches = xcalloc(json_array_size(stages) + 1, sizeof *branches);
    JSON_EACH(stage, stages) {
        struct branch *branch = &branches[stage_index];
        *branch = (struct branch){.at = at, .stage = stage};
        if (pthread_create(&branch->thread, NULL, walk_branch, branch) != 0)
            abort();
    }
    struct outcome all = {0};
    for (size_t i = 0; i < json_array_size(stages); i++) {
        pthread_join(branches[i].thread, NULL);
        all = flow_join(all, branches[i].outcome);
    }
    return all;
}

struct position flow_inside(struct position at, const json_t *stage)
{
    at.agent = json_get_text_or(stage, "agent", at.agent);
    at.instance = json_get_text_or(stage, "instance", at.instance);
    at.is_unjudged = at.is_unjudged || json_is_false(json_get(stage, "judge"));
    if (json_object_get(json_get(at.flow->template.root, "table"), json_get_text(stage, "name")))
        at.role = json_get_text(stage, "name");
    return at;
}

/* No alternative stands in for one that might have judged, and that a gap has ruled out. */
static struct outcome walk_choice(struct position at, const json_t *stage)
{
    enum omission why = OMITTED_AS_TOLD;
    JSON_EACH(choice, json_get(stage, "choose")) {
        AUTO_JSON json_t *chosen = stages_chosen(stage, choice);
        const json_t *when = json_get(choice, "when");
        if (holds(at, when))
            return flow_call(flow_inside(at, chosen), chosen);
        enum omission own = omission_by(at, when);
        if (own == OMITTED_IN_DOUBT && flow_may_judge(at, chosen))
            return leave_out(at, chosen, own);
        why = own == OMITTED_AS_TOLD ? why : OMITTED_FOR_NOTHING;
    }
    return leave_out(at, stage, why);
}

static struct outcome walk_body(struct position at, const json_t *stage)
{
    return json_get(stage, "choose")       ? walk_choice(at, stage)
           : json_get(stage, "call")       ? flow_call(at, stage)
           : json_get_flag(stage, "reuse") ? flow_reuse(at, stage)
           : json_get(stage, "parallel")   ? walk_parallel(at, json_get(stage, "parallel"))
                                           : flow_walk(at, json_get(stage, "stage"));
}

/* A map gives a {key, value} for each member, and for each element of a member that is a list. */
static json_t *items_of(json_t *value)
{
    if (!json_is_object(value))
        return json_incref(value);
    json_t *items = json_array();
    JSON_EACH_PAIR(key, member, value) {
        AUTO_JSON json_t *all =
            json_is_array(member) ? json_incref(member) : json_make("[O]", member);
        JSON_EACH(each, all)
            json_array_append_new(items, json_make("{ss sO}", "key", key, "value", each));
    }
    return items;
}

static struct outcome walk_items(struct position at, const json_t *stage)
{
    if (!json_get(stage, "for_each"))
        return walk_body(at, stage);
    AUTO_JSON json_t *value = value_at(at, json_get(stage, "for_each")), *items = items_of(value);
    if (json_string_length(value)) {
        at.item = value;
        return walk_body(at, stage);
    }
    if (!json_is_array(items) && !json_is_null(items))
        return refuse(at, stage, "for_each needs a list, a map or one text");
    if (!json_array_size(items))
        return leave_out(at, stage, OMITTED_NO_ITEMS);
    struct outcome all = {0};
    for (size_t i = 0; i < json_array_size(items) && !all.stopped; i++) {
        AUTO_FREE char *suffix = xasprintf("%s[%zu]", at.suffix, i + 1);
        struct position each = at;
        each.suffix = suffix;
        each.item = json_array_get(items, i);
        all = flow_join(all, walk_body(each, stage));
    }
    return all;
}

/* The last round that judged gives the verdict, and a loop that runs out of rounds fails. */
static struct outcome walk_rounds(struct position at, const json_t *stage, json_t *record)
{
    const json_t *loop = json_get(stage, "loop");
    AUTO_JSON json_t *names = flow_names(at);
    AUTO_JSON json_t *bound = expression_fill(json_get(loop, "max"), names, NULL);
    json_int_t max = json_is_integer(bound) ? json_integer_value(bound) : -1, rounds = 0;
    if (max < 0 || max > MAX_ROUNDS)
        return refuse(at, stage, "a loop's max is a whole number from 0 to 1000");
    struct outcome last = {0};
    bool met = false;
    while (!last.stopped && !(met = holds(at, json_get(loop, "until"))) && rounds < max) {
        AUTO_JSON json_t *round = json_integer(++rounds);
        AUTO_FREE char *suffix = xasprintf("%s#%lld", at.suffix, rounds);
        struct position each = at;
        each.suffix = suffix;
        each.round = round;
        struct outcome now = walk_items(each, stage);
        last = now.judged ? now : flow_join(last, now);
    }
    if (!rounds && met)
        last = flow_omit(at, stage,
                         has_gap(at, json_get(loop, "until")) ? OMITTED_IN_DOUBT : OMITTED_AS_TOLD,
                         record);
    json_put(record, "metrics", json_make("{sI sb}", "rounds", rounds, "met", met));
    return met || last.stopped ? last : flow_join(last, JUDGED(VERDICT_FAIL));
}

/* A loop, or a group that says whether it judges, has a record of its own. */
static struct outcome walk_recorded(struct position at, const json_t *stage)
{
    AUTO_JSON json_t *record = flow_record(at, stage);
    flow_report(at.flow, record, NULL);
    struct outcome outcome =
        json_get(stage, "loop") ? walk_rounds(at, stage, record) : walk_items(at, stage);
    if (json_is_false(json_get(stage, "judge")))
        outcome.judged = false;
    else if (outcome.stopped || (json_get_flag(stage, "judge") && !outcome.judged))
        outcome = flow_join(outcome, JUDGED(VERDICT_UNKNOWN));
    struct error inner = {flow_is_cancelled() ? E_CANCELLED : E_BACKEND_ERROR,
                          "a stage in it did not get through"};
    return flow_end_stage(at, record, NULL, outcome, outcome.stopped ? &inner : NULL);
}

static struct outcome walk_stage(struct position at, const json_t *stage)
{
    at = flow_inside(at, stage);
    if (flow_is_cancelled())
        return (struct outcome){.stopped = true};
    if (json_get_flag(stage, "ignore"))
        return NOT_JUDGED;
    if (json_get_flag(stage, "skip"))
        return leave_out(at, stage, OMITTED_AS_TOLD);
    if (!holds(at, json_get(stage, "when")))
        return leave_out(at, stage, omission_by(at, json_get(stage, "when")));
    if (json_get_flag(stage, "fresh"))
        flow_release(at);
    bool is_group = json_get(stage, stages_children_key(stage));
    struct outcome outcome = json_get(stage, "loop") || (is_group && json_get(stage, "judge"))
                                 ? walk_recorded(at, stage)
                                 : walk_items(at, stage);
    if (json_get_flag(stage, "release"))
        flow_release(at);
    return outcome;
}
