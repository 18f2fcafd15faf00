/* A group with `reuse`: calls to one instance that nothing else uses. If the server can prove that
 * an earlier run made the same calls on the same files, the walk takes that run's answers.
 *
 * The key holds the group's text and the value of every name in its expressions, and so decides
 * every call and argument in it. */
#include "flow/flow.h"

#include "base/digest.h"
#include "base/str.h"

/* A copy in whose strings the folder `from` has become `to`. */
static json_t *relocated(json_t *value, const char *from, const char *to)
{
    const char *text = json_string_value(value);
    if (text && str_starts(text, from) && text[strlen(from)] == '/')
        return json_format("%s%s", to, text + strlen(from));
    json_t *copy = json_copy(value);
    JSON_EACH(item, value)
        json_array_set_new(copy, item_index, relocated(item, from, to));
    JSON_EACH_PAIR(key, member, value)
        json_put(copy, key, relocated(member, from, to));
    return copy;
}

static json_t *key_of(struct position at, const json_t *stage, json_t *wish, json_t *version)
{
    AUTO_JSON json_t *used = flow_names_used(at, stage);
    AUTO_JSON json_t *all = json_make("[OOOOss?]", stage, wish, version, used, at.suffix, at.agent);
    /* Points that read different files of the same names must not wait for each other's entry. */
    AUTO_JSON json_t *varied = flow_varied_before(at.flow, used);
    if (json_object_size(varied))
        json_array_append(all, varied);
    AUTO_JSON json_t *portable =
        relocated(all, json_get_text(at.flow->run_spec, "workdir"), "\x01");
    AUTO_FREE char *text = json_dumps(portable, JSON_COMPACT | JSON_SORT_KEYS);
    return json_string(digest_of_text(text).hex);
}

/* The arguments that both of the server's methods take. With no version there is no key. */
static json_t *describe(struct position at, const json_t *stage)
{
    const json_t *run_spec = at.flow->run_spec;
    AUTO_JSON json_t *wish = flow_instance_wish(at, NULL);
    json_t *subject = json_object();
    json_copy_members(subject, wish, "tool", "version", NULL);
    AUTO_JSON json_t *version =
        client_call(at.client, "api_bridge_version", NULL, json_copy(subject), NULL);
    json_put(subject, "key", version ? key_of(at, stage, wish, version) : json_string(""));
    json_copy_members(subject, run_spec, "run_id", "salt", NULL);
    return subject;
}

/* Whether an earlier runner of this run had begun to make the calls itself. */
static bool has_begun(struct position at)
{
    JSON_EACH_PAIR(key, stored, json_get(at.flow->run_spec, "stages")) {
        const json_t *record = json_get(stored, "record");
        if (str_eq(json_get_text(record, "group"), at.group) && json_get(record, "request_id") &&
            !json_get(record, "reused_from"))
            return true;
    }
    return false;
}

static json_t *stages_of(struct position at, const json_t *entry)
{
    json_t *stages = relocated(json_get(entry, "stages"), json_get_text(entry, "workdir"),
                               json_get_text(at.flow->run_spec, "workdir"));
    JSON_EACH_PAIR(key, stage, stages) {
        json_object_del(json_get(stage, "record"), "instance_id");
        json_object_del(json_get(stage, "record"), "not_reused");
        json_object_set(json_get(stage, "record"), "reused_from", json_get(entry, "run_id"));
    }
    return stages;
}

/* A stage whose instance somebody else has changed fails. With no instance, this only lets the
 * points that wait for the stage go on. */
static struct outcome remember(struct position at, json_t *subject, struct outcome outcome)
{
    json_put_text(subject, "group", at.group);
    json_put(subject, "instance", outcome.stopped ? NULL : flow_instance_id(at));
    AUTO_ERROR(err);
    AUTO_JSON json_t *answer =
        client_call(at.client, "api_flow_remember", NULL, json_incref(subject), &err);
    if (answer || !json_get(subject, "instance"))
        return outcome;
    AUTO_JSON json_t *check = json_make("{so}", "name", json_format("%s.untouched", at.instance));
    AUTO_JSON json_t *record = flow_record(at, check);
    return flow_end_stage(at, record, NULL, JUDGED(VERDICT_UNKNOWN), &err);
}

/* In a sweep this waits while another point runs the same stage. */
static json_t *recall(struct position at, json_t *subject)
{
    AUTO_ERROR(err);
    json_t *request = json_make("{ss sO}", "method", "api_flow_recall", "arguments", subject);
    return client_data_of(flow_follow(at, request, &err), &err);
}

struct outcome flow_reuse(struct position at, const json_t *stage)
{
    AUTO_FREE char *group = xasprintf("%s%s", json_get_text(stage, "name"), at.suffix);
    at.group = group;
    flow_release(at);
    AUTO_JSON json_t *subject = describe(at, stage);
    AUTO_JSON json_t *entry = *json_get_text(subject, "key") ? recall(at, subject) : NULL;
    AUTO_JSON json_t *recalled =
        json_get(entry, "stages") && !has_begun(at) ? stages_of(at, entry) : NULL;
    at.recalled = recalled;
    at.not_reused = json_get(entry, "reason");
    struct outcome outcome = flow_walk(at, json_get(stage, "stage"));
    json_copy_members(subject, entry, "entry", NULL);
    if (!recalled)
        outcome = remember(at, subject, outcome);
    flow_release(at);
    return outcome;
}
