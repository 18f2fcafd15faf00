#include "access/mcp_tools.h"

#include "access/mcp_images.h"
#include "access/mcp_listing.h"
#include "base/str.h"
#include "base/yaml.h"
#include "wire/bulk.h"

static const struct method *find_method(const char *tool)
{
    for (struct method *const *method = method_all(); *method && !(*method)->tool; method++)
        if (str_eq((*method)->mcp.name, tool) || str_eq((*method)->mcp.also_named, tool))
            return *method;
    return NULL;
}

static void move_member(json_t *to, const char *new_key, json_t *from, const char *key)
{
    if (json_get(from, key))
        json_object_set(to, new_key, json_get(from, key));
    json_object_del(from, key);
}

/* Some clients send an object or a list as a string of JSON. */
static void unquote(json_t *holder, const char *key)
{
    const char *text = json_get_text(holder, key);
    AUTO_JSON json_t *value = text ? json_parse(text, strlen(text), NULL) : NULL;
    if (json_is_object(value) || json_is_array(value))
        json_object_set(holder, key, value);
}

static void complete_arguments(json_t *arguments, const struct method *method, bool with_defaults)
{
    JSON_EACH_PAIR(name, schema, method ? json_get(method->schema, "properties") : NULL) {
        const json_t *types = json_get(schema, "type");
        const char *type = json_string_value(json_array_get(types, 0) ?: types);
        if (str_eq(type, "object") || str_eq(type, "array"))
            unquote(arguments, name);
    }
    if (method && with_defaults && method->mcp.defaults)
        json_object_update_missing_new(arguments, yaml_literal(method->mcp.defaults));
}

/* To wait for a task must not itself give a task to wait for. */
static void choose_wait(json_t *metadata, json_t *arguments, const struct method *method)
{
    if (method && str_eq(method->name, "api_task_status")) {
        if (!json_get(arguments, "wait_sec"))
            move_member(arguments, "wait_sec", metadata, "wait_sec");
        json_object_del(metadata, "wait_sec");
    } else if (!json_get(metadata, "wait_sec")) {
        json_put(metadata, "wait_sec", json_integer(MCP_WAIT_SECONDS));
    }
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
    *method = str_eq(tool, MCP_CALL_TOOL) ? NULL : find_method(tool);
    if (!*method && !str_eq(tool, MCP_CALL_TOOL))
        return NULL;
    const json_t *own = *method ? json_get((*method)->schema, "properties") : NULL;
    json_t *metadata = json_object(), *body = json_make("{so}", "metadata", metadata);
    for (size_t i = 0; json_object_size(arguments) && i < COUNT(options); i++)
        if (!json_get(own, options[i][0]))
            move_member(metadata, options[i][1], arguments, options[i][0]);
    if (!json_get(own, "request_id"))
        move_member(body, "request_id", arguments, "request_id");

    if (*method) {
        if ((*method)->mcp.alias)
            move_member(arguments, (*method)->mcp.alias_for, arguments, (*method)->mcp.alias);
        complete_arguments(arguments, *method, true);
        choose_wait(metadata, arguments, *method);
        json_put_text(body, "method", (*method)->name);
        json_object_set(body, "arguments", arguments);
        return body;
    }
    move_member(body, "method", arguments, "method");
    move_member(body, "instance_id", arguments, "instance_id");
    unquote(arguments, "arguments");
    move_member(body, "arguments", arguments, "arguments");
    /* A model that puts a method's arguments beside `method` means them for the method. */
    if (!json_get(body, "arguments"))
        json_object_set(body, "arguments", arguments);
    else
        json_object_update_missing(json_get(body, "arguments"), arguments);
    const char *name = json_get_text_or(body, "method", "");
    const struct method *called = method_find(NULL, name) ?: method_find_in_any_tool(name);
    complete_arguments(json_get(body, "arguments"), called, called && !called->mcp.name);
    choose_wait(metadata, json_get(body, "arguments"), called);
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
