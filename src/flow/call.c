/* One `call` stage: its decision, the call, and what the result says. */
#include "flow/flow.h"

#include "base/fs.h"
#include "base/str.h"
#include "flow/expression.h"

#define MAX_QUOTED_BYTES 8192
#define QUOTED_VIOLATIONS 3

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
    AUTO_JSON json_t *decision =
        flow_send(at,
                  flow_request(at, flow_request_id(at.flow->run_spec, "decide", key),
                               "api_decision_record", wish),
                  err);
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
    flow_send_anyway(at, flow_request(at,
                                      flow_request_id(at.flow->run_spec, "outcome",
                                                      json_get_text(record, "key")),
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

static json_t *call_alone(struct position at, json_t *record, json_t *request, struct error *err)
{
    if (at.instance && !flow_find_instance(at, record, err))
        return NULL;
    flow_report(at.flow, record, NULL);
    json_copy_members(request, record, "instance_id", NULL);
    if (json_get(record, "branch_of"))
        flow_share_anchor(at, record, request);
    return flow_follow(at, json_incref(request), err);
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
    json_put(record, "request_id",
             flow_request_id(at.flow->run_spec, "call", json_get_text(record, "key")));
    if (!record_decision(at, stage, record, arguments, err))
        return NULL;
    AUTO_JSON json_t *request = flow_request(at, json_incref(json_get(record, "request_id")),
                                             json_string_value(method), TAKE(arguments));
    json_copy_members(json_get(request, "metadata"), record, "decision_id", NULL);
    json_object_set(json_get(request, "metadata"), "timeout", json_get(stage, "timeout_sec"));
    json_t *response = flow_share_call(at, record, request) ?: call_alone(at, record, request, err);
    if (!response)
        return NULL;
    json_copy_members(record, response, "task_id", NULL);
    json_put_text(record, "result_text", json_get_text_or(response, "text", ""));
    return client_data_of(response, err);
}

static struct outcome outcome_of(const json_t *data)
{
    return json_get_text(data, "verdict") ? JUDGED(verdict_of(data)) : NOT_JUDGED;
}

static enum verdict verdict_of_requirement(const char *required, const json_t *names)
{
    AUTO_JSON json_t *met = expression_value(required, names, NULL);
    bool holds = json_is_true(met) && !expression_has_gap(required, names);
    return holds ? VERDICT_PASS : json_is_false(met) ? VERDICT_FAIL : VERDICT_UNKNOWN;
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
    return flow_join(own, JUDGED(verdict_of_requirement(required, names)));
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

/* Why it has not passed, for whoever reads only the manifest. */
static void add_cause(json_t *record, const json_t *stage, const json_t *data, const json_t *names)
{
    const char *required = json_get_text(stage, "require");
    if (required && verdict_of_requirement(required, names) != VERDICT_PASS)
        json_put_text(record, "unmet", required);
    const json_t *all = json_get(data, "violations");
    AUTO_JSON json_t *first = json_array();
    for (size_t i = 0; i < QUOTED_VIOLATIONS; i++)
        json_array_append(first, json_array_get(all, i));
    if (json_array_size(first) && json_dumpb(first, NULL, 0, JSON_COMPACT) < MAX_QUOTED_BYTES)
        json_object_set(record, "violations", first);
}

static void publish(struct position at, const json_t *stage, json_t *data)
{
    pthread_mutex_lock(&at.flow->lock);
    json_put(at.flow->names, json_get_text(stage, "name"), json_incref(data));
    pthread_mutex_unlock(&at.flow->lock);
}

struct outcome flow_call(struct position at, const json_t *stage)
{
    flow_note_varied(at, stage);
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
    /* A shared call is sent again, which gives its stored answer and shows where to branch. */
    if (str_eq(json_get_text(before, "status"), "ok") && !json_get(before, "shared_on")) {
        flow_note_instance(at, before);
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
        if (outcome.judged && outcome.verdict != VERDICT_PASS)
            add_cause(record, stage, data, names);
        if (json_get(stage, "artifacts"))
            json_put(record, "artifacts", artifacts_of(at, stage, names));
    } else {
        outcome.verdict = VERDICT_UNKNOWN;
    }
    close_decision(at, record, outcome, &err);
    return flow_end_stage(at, record, data, outcome, &err);
}
