#include "gateway/method.h"

#include "adapter/adapter.h"
#include "base/schema.h"
#include "base/str.h"
#include "base/yaml.h"
#include "runtime/instance.h"

static struct method **methods;
static size_t count;

static void add(struct method *method)
{
    methods = xrealloc(methods, (count + 2) * sizeof *methods);
    methods[count++] = method;
    methods[count] = NULL;
}

void method_register(struct method *table, size_t length)
{
    for (size_t i = 0; i < length; i++)
        add(&table[i]);
}

static void call_tool(struct task *task)
{
    struct op *op = op_new(OP_CALL, json_make("{sO sO}", "method", json_get(task->record, "method"),
                                              "arguments", task->arguments));
    op->list_files = json_get(task->record, "run_id");
    instance_submit(instance_find(task->instance_id, NULL), task, op);
}

static void add_tool_method(const char *tool, const char *name, const json_t *definition)
{
    bool reads = str_eq(json_get_text(definition, "effect"), "none");
    const char *needs = json_get_text(definition, "needs");
    struct method *method = NEW(struct method);
    *method = (struct method){
        .name = name,
        .summary = json_get_text(definition, "summary"),
        .details = json_get_text(definition, "details"),
        .capability = str_eq(name, "api_eval") || str_eq(needs, "script") ? CAN_WRITE | CAN_SCRIPT
                      : str_eq(needs, "admin")                            ? CAN_WRITE | CAN_ADMIN
                      : reads                                             ? CAN_READ
                                                                          : CAN_WRITE,
        .start = call_tool,
        .resumable = true,
        .tool = tool,
        .definition = definition,
        .schema = schema_of_params(json_get(definition, "params")),
    };
    add(method);
}

static int compare(const void *left, const void *right)
{
    const struct method *a = *(struct method *const *)left, *b = *(struct method *const *)right;
    int by_tool = strcmp(a->tool ? a->tool : "", b->tool ? b->tool : "");
    return by_tool ? by_tool : strcmp(a->name, b->name);
}

void method_build_registry(void)
{
    for (size_t i = 0; i < count; i++) {
        AUTO_JSON json_t *params = yaml_literal(methods[i]->params ? methods[i]->params : "");
        methods[i]->schema = schema_of_params(params);
    }
    JSON_EACH_PAIR(tool, adapter, adapter_all())
        JSON_EACH_PAIR(name, definition, json_get(adapter, "methods"))
            add_tool_method(tool, name, definition);
    qsort(methods, count, sizeof *methods, compare);
}

struct method *const *method_all(void)
{
    return methods;
}

const struct method *method_find(const char *tool, const char *name)
{
    struct method wanted = {.name = name, .tool = tool}, *key = &wanted;
    struct method **found = bsearch(&key, methods, count, sizeof *methods, compare);
    return found ? *found : NULL;
}

const struct method *method_find_in_any_tool(const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (methods[i]->tool && str_eq(methods[i]->name, name))
            return methods[i];
    return NULL;
}

void method_explain_unknown(const char *tool, const char *name, struct error *err)
{
    AUTO_JSON json_t *names = json_array();
    for (size_t i = 0; i < count; i++)
        if (!tool || !methods[i]->tool || str_eq(methods[i]->tool, tool))
            json_array_append_new(names, json_string(methods[i]->name));
    AUTO_FREE char *hint = json_suggest(names, name);
    error_set(err, E_UNREGISTERED_METHOD, "%s has no method '%.80s'.%s api_list_method lists them",
              tool ? tool : "hacoo", name, hint);
}

bool method_writes(const struct method *method)
{
    return method->capability != CAN_READ && !method->only_reads;
}

static json_t *describe_params(const struct method *method, bool in_detail)
{
    json_t *params = json_object();
    JSON_EACH_PAIR(name, schema, json_get(method->schema, "properties")) {
        json_t *param =
            json_make("{sO? sb sO?}", "type", json_get(schema, "type"), "required",
                      json_get_flag(schema, "required"), "default", json_get(schema, "default"));
        if (in_detail)
            json_object_update_missing(param, schema);
        json_put(params, name, param);
    }
    return params;
}

json_t *method_describe(const struct method *method, bool in_detail)
{
    AUTO_JSON json_t *needed = capabilities_list(method->capability);
    json_t *spec =
        json_make("{ss ss sO ss ss? so}", "name", method->name, "description", method->summary,
                  "capability", json_array_get(needed, json_array_size(needed) - 1), "kind",
                  method->tool ? "tool" : "generic", "tool", method->tool, "params",
                  describe_params(method, in_detail));
    if (method->tool)
        json_copy_members(spec, adapter_find(method->tool, NULL), "tested", NULL);
    if (!in_detail)
        return spec;
    json_copy_members(spec, method->definition, "effect", "returns", NULL);
    if (method->definition)
        json_copy_members(spec, adapter_find(method->tool, NULL), "checkpoint", NULL);
    if (method->returns)
        json_put_text(spec, "returns", method->returns);
    if (method->details)
        json_put_text(spec, "details", method->details);
    if (method->mcp.name)
        json_put_text(spec, "mcp_tool", method->mcp.name);
    return spec;
}
