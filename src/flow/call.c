/* One `call` stage: its decision, its instance, the call, and what the result says. */
#include "flow/flow.h"

#include "base/digest.h"
#include "base/fs.h"
#include "base/str.h"
#include "flow/expression.h"

#define MAX_QUOTED_BYTES 8192

/* The same in every runner of this run, and not to be guessed by anyone else. */
static json_t *request_id(struct position at, const char *purpose, const char *key)
{
    AUTO_FREE char *seed =
        xasprintf("%s %s %s", json_get_text(at.flow->run_spec, "salt"), purpose, key);
    return json_format("req-%.16s", digest_of_text(seed).hex);
}

/* Takes over `id` and `arguments`. */
static json_t *request_of(struct position at, json_t *id, const char *method, json_t *arguments)
{
    return json_make("{so ss so s{ss ss*}}", "request_id", id, "method", method, "arguments",
                     arguments, "metadata", "run_id", at.flow->run_id, "agent", at.agent);
}

/* Takes over `request`. */
static json_t *data_of(struct position at, json_t *request, struct error *err)
{
    AUTO_JSON json_t *owned = request;
    return client_data_of(client_exchange(at.client, owned, err), err);
}

/* For a call whose failure changes nothing about the run. Takes over `request`. */
static void send_anyway(struct position at, json_t *request)
{
    AUTO_ERROR(ignored);
    json_decref(data_of(at, request, &ignored));
}

/* With the lock held. */
static json_t *slot_of(struct flow *flow, const char *name)
{
    if (!json_get(flow->instances, name))
        json_put(flow->instances, name, json_make("{si}", "generation", 0));
    return json_get(flow->instances, name);
}

static json_t *read_slot(struct flow *flow, const char *name)
{
    pthread_mutex_lock(&flow->lock);
    json_t *slot = json_copy(slot_of(flow, name));
    pthread_mutex_unlock(&flow->lock);
    return slot;
}

json_t *flow_instance_wish(struct position at, struct error *err)
{
    return expression_fill(json_get(json_get(at.flow->template.root, "instances"), at.instance),
                           json_get(at.flow->run_spec, "params"), err);
}

json_t *flow_instance_id(struct position at)
{
    AUTO_JSON json_t *slot = read_slot(at.flow, at.instance);
    return json_incref(json_get(slot, "instance_id"));
}

static void note_instance(struct position at, const json_t *record)
{
    pthread_mutex_lock(&at.flow->lock);
    if (at.instance)
        json_copy_members(slot_of(at.flow, at.instance), record, "instance_id", NULL);
    pthread_mutex_unlock(&at.flow->lock);
}

void flow_release(struct position at, const char *name)
{
    AUTO_JSON json_t *slot = read_slot(at.flow, name);
    const char *id = json_get_text(slot, "instance_id");
    if (!id)
        return;
    send_anyway(at, request_of(at, request_id(at, "release", id), "api_release_instance",
                               json_make("{ss}", "instance_id", id)));
    pthread_mutex_lock(&at.flow->lock);
    json_put(at.flow->instances, name,
             json_make("{sI}", "generation", json_get_integer(slot, "generation", 0) + 1));
    pthread_mutex_unlock(&at.flow->lock);
}

static bool goes_on(UNUSED void *context, UNUSED const char *task_id, UNUSED const char *text)
{
    return !flow_is_cancelled();
}

/* Branches that want the same instance send the same request, and so get the same one. */
static bool find_instance(struct position at, json_t *record, struct error *err)
{
    const json_t *run_spec = at.flow->run_spec;
    AUTO_JSON json_t *found = read_slot(at.flow, at.instance);
    AUTO_JSON json_t *wish = flow_instance_wish(at, err);
    if (!wish)
        return false;
    json_copy_members(record, wish, "tool", NULL);
    if (!json_get(found, "instance_id")) {
        AUTO_FREE char *key =
            xasprintf("%s %lld", at.instance, json_get_integer(found, "generation", 0));
        AUTO_FREE char *workdir =
            fs_join(json_get_text(run_spec, "workdir"), json_get_text_or(wish, "workdir", "."));
        json_t *inputs = json_copy(json_get(run_spec, "inputs"));
        json_array_extend(inputs, json_get(wish, "inputs"));
        if (json_get(wish, "workdir"))
            json_array_append(inputs, json_get(run_spec, "workdir"));
        json_put(wish, "inputs", inputs);
        json_put_text(wish, "workdir", workdir);
        AUTO_JSON json_t *request =
            request_of(at, request_id(at, "spawn", key), "api_spawn_instance", TAKE(wish));
        json_decref(found);
        json_object_set(record, "not_reused", at.not_reused);
        found = client_data_of(client_follow(at.client, request, goes_on, NULL, err), err);
    }
    json_copy_members(record, found, "instance_id", NULL);
    note_instance(at, record);
    return found != NULL;
}

static bool record_decision(struct position at, const json_t *stage, json_t *record,
                            json_t *arguments, struct error *err)
{
    const char *key = json_get_text(record, "key");
    AUTO_JSON json_t *rationale =
        json_format("a stage of the flow %s", json_get_text(at.flow->run_spec, "name"));
    json_t *wish = json_make(
        "{ss ss sO sO ss s{sO sO*}}", "agent", at.agent, "stage", key, "action",
        json_get(record, "method"), "rationale",
        *json_get_text_or(stage, "desc", "") ? json_get(stage, "desc") : rationale, "run_id",
        at.flow->run_id, "params", "request_id", json_get(record, "request_id"), "arguments",
        json_dumpb(arguments, NULL, 0, JSON_COMPACT) < MAX_QUOTED_BYTES ? arguments : NULL);
    AUTO_JSON json_t *decision = data_of(
        at, request_of(at, request_id(at, "decide", key), "api_decision_record", wish), err);
    json_copy_members(record, decision, "decision_id", NULL);
    return decision != NULL;
}

static void close_decision(struct position at, const json_t *record, struct outcome outcome,
                           const struct error *err)
{
    if (!json_get(record, "decision_id"))
        return;
    json_t *wish =
        json_make("{sO ss sO* ss*}", "decision_id", json_get(record, "decision_id"), "status",
                  err->code ? "failed" : "ok", "metrics", json_get(record, "metrics"), "note",
                  err->code        ? err->message
                  : outcome.judged ? verdict_name(outcome.verdict)
                                   : NULL);
    send_anyway(at, request_of(at, request_id(at, "outcome", json_get_text(record, "key")),
                               "api_decision_outcome", wish));
}

static json_t *metrics_of(const json_t *data)
{
    json_t *metrics = json_object();
    JSON_EACH_PAIR(name, value, data)
        if (json_is_number(value))
            json_object_set(metrics, name, value);
    json_object_update(metrics, json_get(data, "metrics"));
    return metrics;
}

static json_t *make_call(struct position at, const json_t *stage, json_t *record, struct error *err)
{
    AUTO_JSON json_t *names = flow_names(at);
    AUTO_JSON json_t *method = expression_fill(json_get(stage, "call"), names, err);
    AUTO_JSON json_t *arguments = json_get(stage, "args")
                                      ? expression_fill(json_get(stage, "args"), names, err)
                                      : json_object();
    if (!json_is_string(method) || !json_is_object(arguments))
        return FAIL_NULL(err, E_ARGUMENT_ERROR, "call must give a method's name, and args a map");
    json_object_set(record, "method", method);
    json_put(record, "request_id", request_id(at, "call", json_get_text(record, "key")));
    if (!record_decision(at, stage, record, arguments, err) ||
        (at.instance && !find_instance(at, record, err)))
        return NULL;
    flow_report(at.flow, record, NULL);

    AUTO_JSON json_t *request = request_of(at, json_incref(json_get(record, "request_id")),
                                           json_string_value(method), TAKE(arguments));
    json_copy_members(request, record, "instance_id", NULL);
    json_copy_members(json_get(request, "metadata"), record, "decision_id", NULL);
    json_object_set(json_get(request, "metadata"), "timeout", json_get(stage, "timeout_sec"));
    json_t *response = client_follow(at.client, request, goes_on, NULL, err);
    json_copy_members(record, response, "task_id", NULL);
    json_put_text(record, "result_text", json_get_text_or(response, "text", ""));
    return client_data_of(response, err);
}

static struct outcome outcome_of(const json_t *data)
{
    return json_get_text(data, "verdict") ? JUDGED(verdict_of(data)) : NOT_JUDGED;
}

/* The tool's own verdict, made worse by an unmet `require`. */
static struct outcome judge(const json_t *stage, const json_t *data, const json_t *names)
{
    const char *required = json_get_text(stage, "require");
    if (json_is_false(json_get(stage, "judge")))
        return NOT_JUDGED;
    struct outcome own = outcome_of(json_get(data, "verdict") ? data : json_get(data, "result"));
    if (!required)
        return json_get_flag(stage, "judge") ? JUDGED(own.verdict) : own;
    AUTO_JSON json_t *met = expression_value(required, names, NULL);
    bool holds = json_is_true(met) && !expression_has_gap(required, names);
    return flow_join(own, JUDGED(holds                ? VERDICT_PASS
                                 : json_is_false(met) ? VERDICT_FAIL
                                                      : VERDICT_UNKNOWN));
}

static json_t *artifacts_of(struct position at, const json_t *stage, const json_t *names)
{
    AUTO_JSON json_t *named = expression_fill(json_get(stage, "artifacts"), names, NULL);
    json_t *artifacts = json_array();
    JSON_EACH_PAIR(name, path, named) {
        if (!json_is_string(path))
            continue;
        AUTO_FREE char *whole =
            fs_join(json_get_text(at.flow->run_spec, "workdir"), json_string_value(path));
        json_array_append_new(artifacts,
                              json_make("{ss ss ss}", "kind", "file", "name", name, "path", whole));
    }
    return artifacts;
}

/* As the stage says it, for a tool that does not, or else as the result does. */
static void add_coverage(json_t *record, const json_t *stage, const json_t *data,
                         const json_t *names)
{
    AUTO_JSON json_t *said = json_object();
    json_copy_members(said, stage, "covered", "not_covered", NULL);
    if (json_is_object(json_get(data, "covered")))
        json_copy_members(record, data, "covered", NULL);
    if (json_is_array(json_get(data, "not_covered")))
        json_copy_members(record, data, "not_covered", NULL);
    json_object_update_new(record, expression_fill(said, names, NULL));
}

static void publish(struct position at, const json_t *stage, json_t *data)
{
    pthread_mutex_lock(&at.flow->lock);
    json_put(at.flow->names, json_get_text(stage, "name"), json_incref(data));
    pthread_mutex_unlock(&at.flow->lock);
}

struct outcome flow_call(struct position at, const json_t *stage)
{
    AUTO_JSON json_t *record = flow_record(at, stage);
    const json_t *stored =
        json_get(json_get(at.flow->run_spec, "stages"), json_get_text(record, "key"));
    const json_t *recalled = json_get(at.recalled, json_get_text(record, "key"));
    if (recalled && !stored) {
        stored = recalled;
        json_copy_members(json_get(stored, "record"), record, "started_at", "role", NULL);
        json_object_set(json_get(stored, "record"), "finished_at", json_get(record, "started_at"));
        flow_report(at.flow, json_get(stored, "record"), json_get(stored, "result"));
    }
    const json_t *before = json_get(stored, "record");
    if (str_eq(json_get_text(before, "status"), "ok")) {
        note_instance(at, before);
        publish(at, stage, json_get(stored, "result"));
        return outcome_of(before);
    }
    AUTO_ERROR(err);
    AUTO_JSON json_t *data = make_call(at, stage, record, &err);
    publish(at, stage, data);
    AUTO_JSON json_t *names = flow_names(at);
    struct outcome outcome = judge(stage, data, names);
    if (data) {
        error_clear(&err);
        json_put(record, "metrics", metrics_of(data));
        if (outcome.judged && !at.is_unjudged)
            add_coverage(record, stage, data, names);
        if (json_get(stage, "artifacts"))
            json_put(record, "artifacts", artifacts_of(at, stage, names));
    } else {
        outcome.verdict = VERDICT_UNKNOWN;
    }
    close_decision(at, record, outcome, &err);
    return flow_end_stage(at, record, data, outcome, &err);
}
