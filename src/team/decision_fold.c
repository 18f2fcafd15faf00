#include "team/decision_fold.h"

#include "base/str.h"
#include "base/verdict.h"
#include "team/slack.h"

#include <math.h>

#define CALLS_SHOWN 50
/* A claim may be rounded: it stands if it is this near, as a share or in the metric's unit. */
#define CLAIM_SHARE 0.01
#define CLAIM_MARGIN 0.005

struct fold {
    json_t *decision, *measured, *calls, *regressions;
    json_t *slack;    /* see slack_merge() */
    json_t *verdicts; /* by subject: the latest call that gave one */
    json_int_t calls_total;
};

/* A pass speaks only of the design that it was given. */
static void outdate_passes(struct fold *fold, const char *instance_id)
{
    JSON_EACH_PAIR(subject, judged, fold->verdicts)
        if (str_eq(json_get_text(judged, "instance_id"), instance_id) &&
            verdict_of(judged) == VERDICT_PASS)
            verdict_put(judged, VERDICT_UNKNOWN);
}

static void add_metrics(struct fold *fold, const json_t *line)
{
    const json_t *metrics = json_get(line, "measured");
    const char *prefix = json_get_flag(line, "hold") ? "hold_" : "";
    if (json_get(metrics, "verdict"))
        json_put(fold->verdicts, json_get_text_or(line, "subject", ""),
                 json_make("{sO sO?}", "verdict", json_get(metrics, "verdict"), "instance_id",
                           json_get(line, "instance_id")));
    if (json_get_flag(line, "filtered"))
        return;
    JSON_EACH_PAIR(name, value, metrics) {
        AUTO_FREE char *key = xasprintf("%s%s", prefix, name);
        if (!str_eq(name, "verdict"))
            json_object_set(fold->measured, key, value);
    }
}

static void add_call(struct fold *fold, const json_t *line)
{
    json_t *call = json_object();
    json_copy_members(call, line, "request_id", "task_id", "method", "instance_id", "status",
                      "error_code", "changed", "measured", NULL);
    json_array_append_new(fold->calls, call);
    if (++fold->calls_total > CALLS_SHOWN)
        json_array_remove(fold->calls, 0);
    if (json_get_flag(line, "changed"))
        outdate_passes(fold, json_get_text(line, "instance_id"));
    add_metrics(fold, line);
}

static json_t *compare_span(const char *view, const json_t *span)
{
    json_t *comparison = slack_compare(json_get(span, "before"), json_get(span, "after"));
    json_put_text(comparison, "view", view);
    json_copy_members(comparison, span, "instance_id", NULL);
    return comparison;
}

static void add_effect(struct fold *fold, const json_t *line)
{
    const json_t *span = json_get(line, "slack");
    AUTO_JSON json_t *change = compare_span(json_get_text(span, "view"), span);
    if (!str_eq(json_get_text(change, "effect"), "worse"))
        return;
    json_copy_members(change, line, "ts", "request_id", "method", "changes", "shared", NULL);
    json_object_set(change, "measured_by", json_get(json_get(span, "after"), "request_id"));
    json_array_append(fold->regressions, change);
}

static void add_line(struct fold *fold, const json_t *line)
{
    const char *event = json_get_text(line, "event");
    if (str_eq(event, "call"))
        add_call(fold, line);
    else if (str_eq(event, "effect"))
        add_effect(fold, line);
    else if (str_eq(event, "outcome") && str_eq(json_get_text(fold->decision, "status"), "pending"))
        json_copy_members(fold->decision, line, "status", "metrics", "note", "finished_ts", NULL);
    slack_merge(fold->slack, json_get(line, "slack"));
}

static const char *worst_verdict(const json_t *verdicts)
{
    enum verdict worst = VERDICT_PASS;
    JSON_EACH_PAIR(subject, judged, verdicts)
        worst = verdict_worse(worst, verdict_of(judged));
    return json_object_size(verdicts) ? verdict_name(worst) : NULL;
}

static json_t *disputed_claims(const json_t *claims, const json_t *measured)
{
    json_t *names = json_array();
    JSON_EACH_PAIR(name, claim, claims) {
        const json_t *truth = json_get(measured, name);
        double claimed = json_number_value(claim), actual = json_number_value(truth);
        bool is_near = json_is_number(claim) && json_is_number(truth) &&
                       (claimed < 0) == (actual < 0) &&
                       fabs(claimed - actual) <= fmax(CLAIM_MARGIN, CLAIM_SHARE * fabs(actual));
        if (truth && !is_near && !json_equal(claim, truth))
            json_array_append_new(names, json_string(name));
    }
    return names;
}

json_t *decision_fold(const json_t *lines)
{
    if (!json_array_size(lines))
        return NULL;
    AUTO_JSON json_t *slack = json_object(), *verdicts = json_object();
    json_t *decision = json_copy(json_array_get(lines, 0)), *net = json_array();
    struct fold fold = {decision, json_object(), json_array(), json_array(), slack, verdicts};
    JSON_EACH(line, lines)
        add_line(&fold, line);

    if (json_object_size(verdicts))
        json_put_text(fold.measured, "verdict", worst_verdict(verdicts));
    JSON_EACH_PAIR(view, span, slack)
        json_array_append_new(net, compare_span(view, span));
    json_object_del(decision, "event");
    json_object_update_new(
        decision, json_make("{so so ss? so so so sI}", "measured", fold.measured, "disputed",
                            disputed_claims(json_get(decision, "metrics"), fold.measured), "effect",
                            slack_net_effect(slack), "slack", net, "regressions", fold.regressions,
                            "calls", fold.calls, "calls_total", fold.calls_total));
    return decision;
}
