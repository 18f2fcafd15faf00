/* Only the same check can replace a verdict, so a failure cannot be hidden behind a narrower
 * report, another design or easier constraints. */
#include "ask/evidence.h"

#include "base/str.h"
#include "base/verdict.h"

void evidence_free(struct evidence *evidence)
{
    json_decref(evidence->checks);
    json_decref(evidence->failures);
}

static const char *subject_of(const json_t *call)
{
    return json_get_text_or(call, "instance_id",
                            json_get_text_or(json_get(call, "arguments"), "tool", ""));
}

/* As opposed to looking something up, or keeping notes whose words are the model's own. */
static bool runs_a_tool(const json_t *call)
{
    static const char *const jobs[] = {"api_spawn_instance", "api_bridge_execute", "api_flow_start",
                                       "api_flow_sweep",     "api_close_timing",   "api_sign_off"};
    const char *method = json_get_text(call, "method");
    return json_get(call, "instance_id") ||
           str_index(jobs, COUNT(jobs), method, COUNT(jobs)) < COUNT(jobs);
}

static json_t *describe(const json_t *call)
{
    return json_make("{ss ss}", "method", json_get_text_or(call, "method", ""), "on",
                     subject_of(call));
}

static char *failure_key(const json_t *call)
{
    return xasprintf("%s %s", json_get_text_or(call, "method", ""),
                     json_get_text_or(call, "instance_id", ""));
}

static char *check_key(const json_t *call)
{
    /* These change how much is shown, or are the job's design, which a repair changes. */
    static const char *const immaterial[] = {"max_paths",   "detail",   "limit",    "offset",
                                             "instance_id", "wait_sec", "callback", "input_files",
                                             "sandbox",     "license"};
    AUTO_JSON json_t *arguments = json_object();
    json_object_update(arguments, json_get(call, "arguments"));
    for (size_t i = 0; i < COUNT(immaterial); i++)
        json_object_del(arguments, immaterial[i]);
    AUTO_FREE char *key = failure_key(call);
    AUTO_FREE char *text = mem_check(json_dumps(arguments, JSON_COMPACT | JSON_SORT_KEYS));
    return xasprintf("%s %s", key, text);
}

static void doubt(json_t *check, json_t *reason)
{
    verdict_put(check, VERDICT_UNKNOWN);
    json_put(check, "reason", reason);
}

static void add_check(struct evidence *evidence, const json_t *call, const json_t *result)
{
    AUTO_FREE char *key = check_key(call);
    json_t *check = describe(call), *hash = json_get(json_get(result, "constraints"), "hash");
    json_copy_members(check, result, "verdict", "reason", "wns", "tns", "violations_total",
                      "not_run", "not_covered", NULL);
    json_copy_members(check, json_get(evidence->checks, key), "failed_under", NULL);
    const json_t *failed_under = json_get(check, "failed_under");
    const char *verdict = json_get_text(check, "verdict");
    if (str_eq(verdict, "fail") && hash && !failed_under)
        json_object_set(check, "failed_under", hash);
    else if (str_eq(verdict, "pass") && failed_under && !json_equal(failed_under, hash))
        doubt(check, json_string("it failed, and passes only under changed constraints"));
    json_put(evidence->checks, key, check);
}

void evidence_add_result(struct evidence *evidence, const json_t *call, const json_t *data)
{
    AUTO_FREE char *key = failure_key(call);
    evidence->worked = true;
    json_object_del(evidence->failures, key);
    json_object_del(evidence->failures, "");
    const json_t *result =
        json_is_object(json_get(data, "result")) ? json_get(data, "result") : data;
    if (runs_a_tool(call) && json_get_text(result, "verdict"))
        add_check(evidence, call, result);
}

void evidence_add_failure(struct evidence *evidence, const json_t *call, const char *error)
{
    bool is_misnamed = strstr(error, "UNREGISTERED_METHOD:") || strstr(error, "NO_INSTANCE:");
    /* A slip in looking something up is made good by any call that works. */
    AUTO_FREE char *key = runs_a_tool(call) && !is_misnamed ? failure_key(call) : xstrdup("");
    json_t *failure = describe(call);
    json_put(failure, "error", json_from_bytes(error, strcspn(error, "\n")));
    json_put(evidence->failures, key, failure);
}

static bool is_pass_of(const json_t *check, const char *instance_id)
{
    return str_eq(json_get_text(check, "on"), instance_id) && verdict_of(check) == VERDICT_PASS;
}

bool evidence_has_pass(const struct evidence *evidence, const char *instance_id)
{
    JSON_EACH_PAIR(key, check, evidence->checks)
        if (is_pass_of(check, instance_id))
            return true;
    return false;
}

void evidence_outdate(struct evidence *evidence, const char *instance_id, const char *method)
{
    JSON_EACH_PAIR(key, check, evidence->checks)
        if (is_pass_of(check, instance_id))
            doubt(check, json_format("it passed, but %s has changed the design since", method));
}

const char *evidence_verdict(const struct evidence *evidence)
{
    bool has_failures = json_object_size(evidence->failures);
    enum verdict worst = has_failures ? VERDICT_UNKNOWN : VERDICT_PASS;
    JSON_EACH_PAIR(key, check, evidence->checks)
        worst = verdict_worse(worst, verdict_of(check));
    return has_failures || json_object_size(evidence->checks) ? verdict_name(worst) : NULL;
}
