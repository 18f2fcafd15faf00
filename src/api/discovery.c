/* Finding out what is there, a step at a time: tools, then methods, then one method in full. */
#include "adapter/adapter.h"
#include "adapter/site.h"
#include "adapter/spec.h"
#include "base/config.h"
#include "base/fs.h"
#include "base/str.h"
#include "gateway/method.h"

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

static json_t *list_methods(struct task *task, struct error *err)
{
    const char *tool = json_get_text(task->arguments, "tool");
    const char *kind = json_get_text(task->arguments, "kind");
    if (tool && !adapter_find(tool, err))
        return NULL;
    bool detail = json_get_flag(task->arguments, "detail");
    bool brief = json_get_flag(task->arguments, "brief") && !detail;
    json_t *specs = json_array();
    AUTO_JSON json_t *named = json_object();
    for (struct method *const *at = method_all(); *at; at++) {
        const struct method *method = *at;
        if ((tool && method->tool && !str_eq(tool, method->tool)) ||
            (kind && !str_eq(kind, method->tool ? "tool" : "generic")))
            continue;
        if (!brief || (tool && method->tool)) {
            json_array_append_new(specs, method_describe(method, detail));
        } else if (caller_can(task->caller, method->capability) && !json_get(named, method->name)) {
            json_put(named, method->name, json_true());
            json_array_append_new(specs, json_make("{ss ss*}", "name", method->name, "description",
                                                   tool || method->tool ? NULL : method->summary));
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
        .summary = "The platform's methods, and those of one tool or all",
        .capability = CAN_READ,
        .params = "tool: {type: string, description: Give it to keep the answer short}\n"
                  "kind: {type: string, enum: [generic, tool]}\n"
                  "detail: {type: boolean}\n"
                  "brief: {type: boolean, description: Mostly names; the default over MCP}",
        .returns = "A list of `name, description, capability, kind, tool, params`. A tool's method "
                   "also has `tested`: what its adapter has run against.",
        .run = list_methods,
        .mcp = {"hacoo_list_methods", .switched_on = "brief"},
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
