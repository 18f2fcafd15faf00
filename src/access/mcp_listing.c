#include "access/mcp_listing.h"

#include "base/schema.h"
#include "base/str.h"
#include "base/yaml.h"
#include "gateway/method.h"

static const char call_tool[] =
    "name: " MCP_CALL_TOOL "\n"
    "description: Call any method that hacoo_list_methods shows\n"
    "inputSchema:\n"
    "  type: object\n"
    "  properties:\n"
    "    instance_id: {type: string, description: Only for a tool's method}\n"
    "    method: {type: string}\n"
    "    arguments: {type: object}\n"
    "    wait_sec: {type: number}\n"
    "    timeout: {type: number}\n"
    "    async_: {type: boolean}\n"
    "    request_id: {type: string}\n"
    "    agent: {type: string}\n"
    "    run_id: {type: string}\n"
    "  required: [method]\n"
    "annotations: {destructiveHint: true, openWorldHint: true}\n";

static bool has_word(const char *words, const char *word)
{
    AUTO_FREE char *all = xasprintf(" %s ", words ?: ""), *one = xasprintf(" %s ", word);
    return strstr(all, one) != NULL;
}

/* Some clients refuse a list of types, and an array without `items`. */
static json_t *outline_of(const json_t *schema, bool explains)
{
    const json_t *type = json_get(schema, "type");
    json_t *outline = json_make("{sO*}", "type", json_array_get(type, 0) ?: type);
    json_copy_members(outline, schema, "enum", explains ? "description" : NULL, NULL);
    if (json_get(schema, "items"))
        json_put(outline, "items", outline_of(json_get(schema, "items"), false));
    return outline;
}

static json_t *input_schema(const struct method *method)
{
    json_t *properties = json_object();
    AUTO_JSON json_t *required = json_array();
    JSON_EACH_PAIR(name, schema, json_get(method->schema, "properties")) {
        const char *shown = str_eq(name, method->mcp.alias_for) ? method->mcp.alias : name;
        if (!method->mcp.lists || has_word(method->mcp.lists, name))
            json_put(properties, shown, outline_of(schema, has_word(method->mcp.explains, name)));
        if (json_get_flag(schema, "required"))
            json_array_append_new(required, json_string(shown));
    }
    if (method->mcp.may_wait)
        json_put(properties, "wait_sec", json_make("{ss}", "type", "number"));
    return json_make("{ss so sO*}", "type", "object", "properties", properties, "required",
                     json_array_size(required) ? required : NULL);
}

static json_t *describe(const struct method *method)
{
    bool writes = method_writes(method);
    json_t *tool =
        json_make("{ss ss so s{sb sb}}", "name", method->mcp.name, "description", method->summary,
                  "inputSchema", input_schema(method), "annotations",
                  writes ? "destructiveHint" : "readOnlyHint", !writes || method->mcp.destroys,
                  "openWorldHint", method->mcp.reaches_out);
    if (method->mcp.output)
        json_put(
            tool, "outputSchema",
            json_make("{ss so}", "type", "object", "properties", yaml_literal(method->mcp.output)));
    return tool;
}

static void add_tools(json_t *tools, const struct caller *caller, bool main_jobs)
{
    for (struct method *const *at = method_all(); *at; at++)
        if ((*at)->mcp.name && (*at)->mcp.is_main == main_jobs &&
            (!caller || caller_can(caller, (*at)->capability)))
            json_array_append_new(tools, describe(*at));
}

json_t *mcp_listing(const struct caller *caller)
{
    json_t *tools = json_array();
    add_tools(tools, caller, true);
    json_array_append_new(tools, yaml_literal(call_tool));
    add_tools(tools, caller, false);
    return tools;
}
