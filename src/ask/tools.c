/* The model sees what any MCP client would, except that no call is left running: a batch run has
 * nothing else to do, and a verdict that nobody fetched would not count. */
#include "ask/tools.h"

#include "base/str.h"

/* How soon an interruption is noticed. */
#define FOLLOW_SECONDS 0.5

json_t *ask_tools_request(struct ask_tools *tools, const char *method, json_t *params,
                          struct error *err)
{
    AUTO_JSON json_t *frame =
        json_make("{s{ss si ss so} s{sf sb}}", "mcp", "jsonrpc", "2.0", "id", 1, "method", method,
                  "params", params, "metadata", "wait_sec", FOLLOW_SECONDS, "async", false);
    AUTO_JSON json_t *answer = client_exchange(tools->client, frame, err);
    const json_t *message = json_get(answer, "mcp") ? json_get(answer, "mcp") : answer;
    if (answer && !json_get(message, "result"))
        json_to_error(json_get(message, "error"), err);
    return json_incref(json_get(message, "result"));
}

/* The method that a tool call stands for: {method, arguments, instance_id?}. */
static json_t *describe_call(const char *name, const json_t *given)
{
    static const char *const options[] = {"method",   "arguments", "timeout", "async_",    "async",
                                          "wait_sec", "agent",     "run_id",  "request_id"};
    json_t *arguments = json_deep_copy(given), *call = json_make("{so}", "arguments", arguments);
    for (size_t i = 0; str_eq(name, "hacoo_call") && i < COUNT(options); i++)
        json_object_del(arguments, options[i]);
    json_object_update(arguments, json_get(given, "arguments"));
    if (str_eq(name, "hacoo_call"))
        json_put_text(call, "method", json_get_text_or(given, "method", name));
    else if (str_eq(name, "bridge_execute"))
        json_put_text(call, "method", "api_bridge_execute");
    else
        json_put(
            call, "method",
            json_format("api_%s", str_starts(name, "hacoo_") ? name + strlen("hacoo_") : name));
    if (!str_empty(json_get_text(arguments, "instance_id")))
        json_copy_members(call, arguments, "instance_id", NULL);
    return call;
}

static bool changes_design(const struct ask_tools *tools, const json_t *call)
{
    const char *method = json_get_text(call, "method");
    const char *tool = json_get_text(tools->instances, json_get_text(call, "instance_id"));
    AUTO_ERROR(err);
    AUTO_JSON json_t *detail =
        client_call(tools->client, "api_method_detail", NULL,
                    json_make("{ss ss*}", "method", method, "tool", tool), &err);
    return str_eq(method, "api_rollback") || str_eq(json_get_text(detail, "effect"), "state");
}

static void note_result(struct ask_tools *tools, const json_t *call, const json_t *data)
{
    const char *method = json_get_text(call, "method");
    const char *instance_id = json_get_text(call, "instance_id");
    if (str_eq(method, "api_spawn_instance") || str_eq(method, "api_branch"))
        json_put_text(tools->instances, json_get_text_or(data, "instance_id", ""),
                      json_get_text(data, "tool"));
    else if (str_eq(method, "api_release_instance") && instance_id)
        json_object_del(tools->instances, instance_id);
    else if (str_eq(method, "api_license_acquire"))
        json_array_append(tools->leases, json_get(data, "id"));
    if (evidence_has_pass(tools->evidence, instance_id) && changes_design(tools, call))
        evidence_outdate(tools->evidence, instance_id, method);
    evidence_add_result(tools->evidence, call, data);
}

static char *note_failure(struct ask_tools *tools, const json_t *call, char *text)
{
    evidence_add_failure(tools->evidence, call, text);
    return text;
}

static char *error_text(const struct error *err)
{
    return xasprintf("ERROR %s: %s", error_code_name(err->code), err->message);
}

static json_t *await_task(struct ask_tools *tools, const char *task_id, struct error *err)
{
    for (;;) {
        if (tools->should_stop(tools))
            json_decref(client_call(tools->client, "api_task_cancel", NULL,
                                    json_make("{ss}", "task_id", task_id), err));
        AUTO_JSON json_t *record =
            client_call(tools->client, "api_task_status", NULL,
                        json_make("{ss sf}", "task_id", task_id, "wait_sec", FOLLOW_SECONDS), err);
        if (json_get(record, "error"))
            return FAIL_NULL(err, error_code_parse(json_get_text(record, "error_code")),
                             "%s\nhacoo_task_log %s has the tool's output",
                             json_get_text(record, "error"), task_id);
        if (!record || json_get(record, "result"))
            return json_incref(json_get(record, "result"));
    }
}

char *ask_tools_call(void *context, const char *name, json_t *arguments)
{
    struct ask_tools *tools = context;
    AUTO_ERROR(err);
    AUTO_JSON json_t *call = describe_call(name, arguments);
    AUTO_JSON json_t *result = ask_tools_request(
        tools, "tools/call", json_make("{ss sO}", "name", name, "arguments", arguments), &err);
    const char *text = json_get_text_or(json_array_get(json_get(result, "content"), 0), "text", "");
    if (!result || json_get_flag(result, "isError"))
        return note_failure(tools, call, result ? xstrdup(text) : error_text(&err));

    const json_t *shown = json_get(result, "structuredContent");
    const json_t *data = json_get(shown, "elapsed_ms") ? json_get(shown, "data") : shown;
    bool goes_on = str_eq(json_get_text(data, "status"), "running") &&
                   json_get_text(data, "task_id") &&
                   !str_starts(json_get_text(call, "method"), "api_task_");
    if (!goes_on) {
        note_result(tools, call, data);
        return xstrdup(text);
    }
    AUTO_JSON json_t *outcome = await_task(tools, json_get_text(data, "task_id"), &err);
    if (!outcome)
        return note_failure(tools, call, error_text(&err));
    note_result(tools, call, json_get(outcome, "data"));
    json_copy_members(outcome, data, "task_id", NULL);
    return json_text(outcome);
}

void ask_tools_release(struct ask_tools *tools)
{
    AUTO_ERROR(gone_already);
    JSON_EACH_PAIR(id, tool, tools->instances)
        json_decref(client_call(tools->client, "api_release_instance", id, NULL, &gone_already));
    JSON_EACH(id, tools->leases)
        json_decref(client_call(tools->client, "api_license_release", NULL,
                                json_make("{sO}", "id", id), &gone_already));
}
