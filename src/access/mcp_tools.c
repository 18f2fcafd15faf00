#include "access/mcp_tools.h"

#include "access/mcp_images.h"
#include "base/schema.h"
#include "base/str.h"
#include "base/yaml.h"
#include "wire/bulk.h"

#define CALL_TOOL "hacoo_call"
#define DEFAULT_WAIT_SECONDS 20

static const char call_params[] =
    "instance_id: {type: string, description: Leave out for a platform method}\n"
    "method: {type: string, required: true}\n"
    "arguments: {type: object}\n"
    "wait_sec: {type: number, default: 20, description: After this long you get a task_id and the "
    "call goes on}\n"
    "timeout: {type: number, description: Seconds after which the call is stopped and undone}\n"
    "async_: {type: boolean}\n"
    "request_id: {type: string, description: A write repeated with the same one runs once}\n"
    "agent: {type: string}\n"
    "run_id: {type: string}\n";

static json_t *describe(const char *name, const char *summary, const json_t *schema, bool reads)
{
    json_t *tool = json_make("{ss ss so}", "name", name, "description", summary, "inputSchema",
                             schema_to_standard(schema));
    if (reads)
        json_put(tool, "annotations", json_make("{sb}", "readOnlyHint", true));
    return tool;
}

static json_t *describe_method(const struct method *method)
{
    AUTO_JSON json_t *params = json_object();
    JSON_EACH_PAIR(name, schema, json_get(method->schema, "properties"))
        json_object_set(params, str_eq(name, method->mcp.alias_for) ? method->mcp.alias : name,
                        schema);
    /* Rarely used and long; hacoo_method_detail has them in full. */
    if (json_get(params, "sandbox"))
        json_put(params, "sandbox",
                 json_make("{ss ss}", "type", "object", "description",
                           "Limits: cpu_cores, memory_gb, timeout_sec and more"));
    if (json_get(params, "license"))
        json_put(
            params, "license",
            json_make("{ss ss}", "type", "object", "description", "feature, priority, wait_sec"));
    if (method->mcp.may_wait)
        json_put(params, "wait_sec",
                 json_make("{ss si}", "type", "number", "default", DEFAULT_WAIT_SECONDS));
    AUTO_JSON json_t *schema = schema_of_params(params);
    return describe(method->mcp.name, method->summary, schema, !method_writes(method));
}

json_t *mcp_tools_list(void)
{
    AUTO_JSON json_t *params = yaml_literal(call_params), *schema = schema_of_params(params);
    json_t *tools = json_make(
        "[o]", describe(CALL_TOOL, "Call any method that hacoo_list_methods shows", schema, false));
    for (struct method *const *method = method_all(); *method; method++)
        if ((*method)->mcp.name)
            json_array_append_new(tools, describe_method(*method));
    return tools;
}

static const struct method *find_method(const char *tool)
{
    for (struct method *const *method = method_all(); *method && !(*method)->tool; method++)
        if (str_eq((*method)->mcp.name, tool))
            return *method;
    return NULL;
}

static void move_member(json_t *to, const char *new_key, json_t *from, const char *key)
{
    if (json_get(from, key))
        json_object_set(to, new_key, json_get(from, key));
    json_object_del(from, key);
}

json_t *mcp_tools_request(const char *tool, json_t *arguments, const struct method **method)
{
    static const char *const options[][2] = {{"wait_sec", "wait_sec"},
                                             {"timeout", "timeout"},
                                             {"async_", "async"},
                                             {"async", "async"},
                                             {"agent", "agent"},
                                             {"run_id", "run_id"},
                                             {"decision_id", "decision_id"}};
    *method = str_eq(tool, CALL_TOOL) ? NULL : find_method(tool);
    if (!*method && !str_eq(tool, CALL_TOOL))
        return NULL;
    const json_t *own = *method ? json_get((*method)->schema, "properties") : NULL;
    json_t *metadata = json_object(), *body = json_make("{so}", "metadata", metadata);
    /* A method that has a wait_sec of its own is left to do its own waiting. */
    if (!json_get(own, "wait_sec"))
        json_put(metadata, "wait_sec", json_integer(DEFAULT_WAIT_SECONDS));
    for (size_t i = 0; json_object_size(arguments) && i < COUNT(options); i++)
        if (!json_get(own, options[i][0]))
            move_member(metadata, options[i][1], arguments, options[i][0]);
    if (!json_get(own, "request_id"))
        move_member(body, "request_id", arguments, "request_id");

    if (*method) {
        if ((*method)->mcp.alias)
            move_member(arguments, (*method)->mcp.alias_for, arguments, (*method)->mcp.alias);
        if ((*method)->mcp.switched_on && !json_get(arguments, (*method)->mcp.switched_on))
            json_put(arguments, (*method)->mcp.switched_on, json_true());
        json_put_text(body, "method", (*method)->name);
        json_object_set(body, "arguments", arguments);
        return body;
    }
    move_member(body, "method", arguments, "method");
    move_member(body, "instance_id", arguments, "instance_id");
    move_member(body, "arguments", arguments, "arguments");
    /* A model that puts a method's arguments beside `method` means them for the method. */
    if (json_object_size(arguments) && !json_get(body, "arguments"))
        json_object_set(body, "arguments", arguments);
    else
        json_object_update_missing(json_get(body, "arguments"), arguments);
    return body;
}

static json_t *text_result(json_t *text)
{
    return json_make("{s[{ss so}]}", "content", "type", "text", "text", text);
}

static json_t *error_result(const json_t *response)
{
    const json_t *error = json_get(response, "error");
    AUTO_BUF(text);
    buf_printf(&text, "ERROR %s: %s", json_get_text(error, "code"),
               json_get_text(error, "message"));
    if (*json_get_text(response, "text"))
        buf_printf(&text, "\n%s", json_get_text(response, "text"));
    JSON_EACH(artifact, json_get(response, "artifacts"))
        if (str_eq(json_get_text(artifact, "kind"), "log"))
            buf_printf(&text, "\nhacoo_task_log %s has the tool's whole output",
                       json_get_text(artifact, "name"));
    json_t *result = text_result(json_from_text(text.data));
    json_put(result, "isError", json_true());
    return result;
}

static json_t *shown_part(const struct method *method, const json_t *response)
{
    json_t *data = json_object_get(response, "data");
    bool pending = json_get_flag(response, "pending");
    if (method && !method->mcp.envelope) {
        json_t *shown = json_copy(data);
        if (pending || method->mcp.note)
            json_put_text(shown, "note",
                          pending ? json_get_text(response, "text") : method->mcp.note);
        return shown;
    }
    json_t *shown = json_object();
    json_copy_members(shown, response, "data", "text", "artifacts", "elapsed_ms", "task_id", NULL);
    return shown;
}

json_t *mcp_tools_result(const struct method *method, const json_t *response)
{
    if (json_get(response, "error"))
        return error_result(response);
    AUTO_JSON json_t *whole = shown_part(method, response), *images = json_array();
    AUTO_JSON json_t *shown = mcp_images_take(whole, images);
    AUTO_BUF(text);
    bulk_write(&text, shown);
    json_t *result = text_result(json_stringn_nocheck(text.data, text.length));
    json_array_extend(json_get(result, "content"), images);
    if (json_is_object(shown))
        json_object_set(result, "structuredContent", shown);
    json_put(result, "isError", json_false());
    return result;
}
