/* Finding out what is there, a step at a time: tools, then methods, then one method in full. */
#include "adapter/adapter.h"
#include "adapter/site.h"
#include "adapter/spec.h"
#include "base/config.h"
#include "base/fs.h"
#include "base/str.h"
#include "gateway/method.h"
#include "team/policy.h"

static json_t *list_tools(UNUSED struct task *task, UNUSED struct error *err)
{
    json_t *names = json_array();
    JSON_EACH_PAIR(name, adapter, adapter_all())
        json_array_append_new(names, json_string(name));
    return names;
}

static json_t *describe_tool(const char *name, const json_t *adapter)
{
    AUTO_ERROR(missing);
    AUTO_JSON json_t *site = site_tool(name, NULL, NULL);
    AUTO_FREE char *program =
        site_find_program(name, json_get_text(adapter, "binary"), site, &missing);
    json_t *record = json_make("{ss sb sb}", "name", name, "installed", program != NULL,
                               "configured", json_object_size(site) > 0);
    json_copy_members(record, adapter, "summary", "tested", "checkpoint", NULL);
    AUTO_FREE char *answers = fs_join(json_get_text(adapter, "folder"), SPEC_KNOWN_ANSWERS);
    if (fs_exists(answers))
        json_put(record, "known_answers", json_true());
    if (!program)
        json_put_text(record, "problem", missing.message);
    return record;
}

static json_t *describe_tools(UNUSED struct task *task, UNUSED struct error *err)
{
    json_t *tools = json_array(), *pdks = json_array();
    JSON_EACH_PAIR(name, adapter, adapter_all())
        json_array_append_new(tools, describe_tool(name, adapter));
    JSON_EACH_PAIR(name, pdk, adapter_pdks())
        json_array_append_new(pdks, json_string(name));
    return json_make("{so so sO ss}", "tools", tools, "pdks", pdks, "faults", adapter_faults(),
                     "isolation", json_get_text_or(config(), "isolation", "native"));
}

/* Such as "path*, top*, corner", where a star marks what is required. */
static json_t *outline_params(const struct method *method)
{
    AUTO_BUF(names);
    JSON_EACH_PAIR(name, schema, json_get(method->schema, "properties"))
        buf_printf(&names, "%s%s%s", names.length ? ", " : "", name,
                   json_get_flag(schema, "required") ? "*" : "");
    return json_from_text(buf_text(&names));
}

/* Whether a platform method belongs beside a tool's: it takes an instance or a task, or nothing. */
static bool serves_instances(const struct method *method)
{
    const json_t *params = json_get(method->schema, "properties");
    return json_get(params, "instance_id") || json_get(params, "task_id") ||
           (!json_object_size(params) && method->mcp.name);
}

static json_t *usable_tools(const struct task *task)
{
    json_t *tools = json_object();
    JSON_EACH_PAIR(name, adapter, adapter_all()) {
        AUTO_JSON json_t *record = describe_tool(name, adapter);
        json_put(
            tools, name,
            json_boolean(json_get_flag(record, "installed") &&
                         policy_check_tool(task->caller, task->agent ?: "", name, false, NULL)));
    }
    return tools;
}

static bool is_offered(const struct caller *caller, const struct method *method, const char *tool,
                       const json_t *usable)
{
    if (!caller_can(caller, method->capability) || method->is_internal ||
        (method->is_for_people && caller->for_agent))
        return false;
    if (method->tool)
        return tool || json_get_flag(usable, method->tool);
    /* What is an MCP tool of its own is in that list already. */
    return tool ? serves_instances(method)
                : !method->mcp.name || method->mcp.is_main || method->mcp.envelope;
}

static json_t *list_methods(struct task *task, struct error *err)
{
    const char *tool = json_get_text(task->arguments, "tool");
    const char *kind = json_get_text(task->arguments, "kind");
    if (tool && !adapter_find(tool, err))
        return NULL;
    bool detail = json_get_flag(task->arguments, "detail");
    bool brief = json_get_flag(task->arguments, "brief") && !detail;
    json_t *specs = json_array();
    AUTO_JSON json_t *named = json_object(), *usable = brief && !tool ? usable_tools(task) : NULL;
    for (struct method *const *at = method_all(); *at; at++) {
        const struct method *method = *at;
        if ((tool && method->tool && !str_eq(tool, method->tool)) ||
            (kind && !str_eq(kind, method->tool ? "tool" : "generic")))
            continue;
        if (!brief) {
            json_array_append_new(specs, method_describe(method, detail));
        } else if (is_offered(task->caller, method, tool, usable) &&
                   !json_get(named, method->name)) {
            json_put(named, method->name, json_true());
            json_array_insert_new(specs, method->mcp.is_main ? 0 : json_array_size(specs),
                                  json_make("{ss ss so*}", "name", method->name, "description",
                                            method->summary, "params",
                                            tool && method->tool ? outline_params(method) : NULL));
        }
    }
    return specs;
}

static json_t *method_detail(struct task *task, struct error *err)
{
    const char *tool = json_get_text(task->arguments, "tool");
    const char *name = json_get_text(task->arguments, "method");
    if (tool && !adapter_find(tool, err))
        return NULL;
    const struct method *method = method_find(NULL, name);
    if (!method)
        method = tool ? method_find(tool, name) : method_find_in_any_tool(name);
    if (!method) {
        method_explain_unknown(tool, name, err);
        return NULL;
    }
    json_t *spec = method_describe(method, true), *others = json_array();
    JSON_EACH_PAIR(other, adapter, adapter_all())
        if (!str_eq(other, method->tool) && method_find(other, name))
            json_array_append_new(others, json_string(other));
    json_put(spec, "also_in", others);
    return spec;
}

static struct method methods[] = {
    {
        .name = "api_list_tools",
        .summary = "The names of the tools",
        .capability = CAN_READ,
        .returns = "A sorted list of names.",
        .run = list_tools,
    },
    {
        .name = "api_describe_tools",
        .summary = "What each tool is for and whether it is installed, and the PDKs",
        .capability = CAN_READ,
        .returns =
            "`tools` (name, summary, installed, problem, tested, checkpoint, known_answers), "
            "`pdks`, `isolation`, and in `faults` why an adapter was refused.",
        .run = describe_tools,
        .mcp = {"hacoo_list_tools"},
    },
    {
        .name = "api_list_method",
        .summary = "The methods of hacoo and its tools, or of one tool",
        .capability = CAN_READ,
        .params =
            "tool: {type: string, description: Give it to keep the answer short}\n"
            "kind: {type: string, enum: [generic, tool]}\n"
            "detail: {type: boolean}\n"
            "brief: {type: boolean, description: Only what you may call; the default over MCP}",
        .returns = "A list of `name, description, capability, kind, tool, params`. A tool's method "
                   "also has `tested`: what its adapter has run against.",
        .run = list_methods,
        .mcp = {"hacoo_list_methods", .defaults = "brief: true", .lists = "tool"},
    },
    {
        .name = "api_method_detail",
        .summary = "One method in full: its parameters' schemas and its result",
        .capability = CAN_READ,
        .params = "method: {type: string, required: true}\n"
                  "tool: {type: string, description: 'Default: the first tool that has it'}",
        .returns = "Its entry in `api_list_method`, with `returns`, `details` and `also_in`.",
        .run = method_detail,
        .mcp = {"hacoo_method_detail"},
    },
};
REGISTER_METHODS(methods)
