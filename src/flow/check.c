/* Finds a flow's mistakes, and the agents that it lacks, before any stage runs. */
#include "flow/flow.h"

#include "base/schema.h"
#include "base/str.h"
#include "flow/expression.h"
#include "flow/stages.h"

static const char template_schema[] =
    "type: object\n"
    "properties:\n"
    "  description: {type: string}\n"
    "  params: {type: object}\n"
    "  needs: {type: object, additionalProperties: {type: string}}\n"
    "  metrics: {type: object}\n"
    "  findings: {type: object}\n"
    "  advice: {type: array, items: {type: object, properties: {\n"
    "    when: {type: string, required: true}, text: {type: string, required: true}}}}\n"
    "  table: {type: object, additionalProperties: {type: object}}\n"
    "  stage: {type: array, items: {type: object}}\n"
    "  instances:\n"
    "    type: object\n"
    "    additionalProperties:\n"
    "      type: object\n"
    "      properties:\n"
    "        tool: {type: string, required: true}\n"
    "        workdir: {type: string}\n"
    "        inputs: {type: [array, string]}\n"
    "        sandbox: {type: [object, string]}\n"
    "        place: {type: string}\n"
    "        version: {type: string}\n";

struct survey {
    json_t *template;
    struct client *client; /* without one, agents and methods are not looked up */
    const json_t *params;
    const char *bound_agent;
    json_t *agents;  /* whether each is enabled */
    json_t *methods; /* by tool, then by name */
    json_t *taken;   /* every name so far, in any branch */
    char **where;
    struct error *err;
};

/* What holds for one stage. */
struct scope {
    const char *path, *agent, *instance;
    json_t *names;
    bool may_run;
};

static bool locate(const struct survey *survey, struct scope scope, const char *key)
{
    *survey->where = xasprintf("%s%s%s", scope.path, *scope.path ? "." : "", key);
    return false;
}

static bool check_expression(const struct survey *survey, struct scope scope, const json_t *stage,
                             const char *key)
{
    const char *text = json_get_text(stage, key);
    AUTO_JSON json_t *value = text ? expression_value(text, scope.names, survey->err) : NULL;
    return !text || value || locate(survey, scope, key);
}

static bool check_references(const struct survey *survey, struct scope scope, const json_t *stage,
                             const char *key)
{
    AUTO_JSON json_t *value = expression_fill(json_get(stage, key), scope.names, survey->err);
    return value || locate(survey, scope, key);
}

static bool check_known(const struct survey *survey, const json_t *known, const char *kind,
                        const char *name, enum error_code code)
{
    AUTO_FREE char *hint = json_object_get(known, name) ? NULL : json_suggest(known, name);
    return !hint || FAIL(survey->err, code, "there is no %s '%s'.%s", kind, name, hint);
}

static bool check_agent(const struct survey *survey, struct scope scope)
{
    if (!scope.agent)
        error_set(survey->err, E_ARGUMENT_ERROR, "a call runs as an agent; name one in `agent`");
    else if (!survey->client)
        return true;
    if (!scope.agent || !check_known(survey, survey->agents, "agent", scope.agent, E_NOT_FOUND))
        return locate(survey, scope, "agent");
    if (scope.may_run && !json_get_flag(survey->agents, scope.agent))
        return FAIL(survey->err, E_AGENT_DISABLED,
                    "the flow needs the agent %s, which is disabled; run 'hacoo agents enable %s'",
                    scope.agent, scope.agent);
    return !scope.may_run || !survey->bound_agent || str_eq(scope.agent, survey->bound_agent) ||
           FAIL(survey->err, E_AGENT_FORBIDDEN,
                "the flow needs the agent %s, and this token acts only as %s", scope.agent,
                survey->bound_agent);
}

static const json_t *methods_of(const struct survey *survey, const char *tool)
{
    if (json_get(survey->methods, tool))
        return json_get(survey->methods, tool);
    AUTO_JSON json_t *specs =
        client_call(survey->client, "api_list_method", NULL,
                    json_make("{ss*}", "tool", *tool ? tool : NULL), survey->err);
    json_t *by_name = specs ? json_object() : NULL;
    JSON_EACH(spec, specs)
        json_object_set(by_name, json_get_text(spec, "name"), spec);
    json_put(survey->methods, tool, by_name);
    return by_name;
}

/* A value with a reference in it is known only when the stage runs. */
static bool check_arguments(const struct survey *survey, struct scope scope, const json_t *params,
                            const json_t *args)
{
    JSON_EACH_PAIR(name, value, args) {
        AUTO_FREE char *key = xasprintf("args.%s", name), *text = json_text(value);
        if (!check_known(survey, params, "argument", name, E_ARGUMENT_ERROR))
            return locate(survey, scope, key);
        AUTO_JSON json_t *type =
            json_make("{sO*}", "type", json_get(json_get(params, name), "type"));
        AUTO_JSON json_t *schema = schema_of_params(NULL), *alone = json_make("{sO}", name, value);
        json_object_set(json_get(schema, "properties"), name, type);
        if (!strstr(text, "${") && !schema_check(schema, alone, NULL, survey->err))
            return locate(survey, scope, key);
    }
    JSON_EACH_PAIR(name, param, json_is_string(args) ? NULL : params) {
        if (json_get_flag(param, "required") && !json_get(args, name) &&
            !(scope.instance && str_eq(name, "instance_id"))) {
            error_set(survey->err, E_ARGUMENT_ERROR, "the argument %s is required", name);
            return locate(survey, scope, "args");
        }
    }
    return true;
}

static bool check_method(const struct survey *survey, struct scope scope, const json_t *stage)
{
    const char *method = json_get_text(stage, "call");
    const json_t *instances = json_get(survey->template, "instances");
    AUTO_JSON json_t *instance = expression_fill(
        scope.instance ? json_get(instances, scope.instance) : NULL, survey->params, NULL);
    if (!survey->client || !scope.may_run || strstr(method, "${"))
        return true;
    const json_t *methods = methods_of(survey, json_get_text_or(instance, "tool", ""));
    if (!methods || !check_known(survey, methods, "method", method, E_UNREGISTERED_METHOD))
        return locate(survey, scope, "call");
    return check_arguments(survey, scope, json_get(json_get(methods, method), "params"),
                           json_get(stage, "args"));
}

/* False only when the parameters alone rule the stage out. `*surely` is the opposite. */
static bool may_hold(const json_t *params, const json_t *stage, bool *surely)
{
    json_t *when = json_get(stage, "when");
    AUTO_JSON json_t *value = json_is_string(when)
                                  ? expression_value(json_string_value(when), params, NULL)
                                  : json_incref(when);
    *surely = !when || expression_is_true(value);
    return (*surely || !value) && !json_get_flag(stage, "skip") && !json_get_flag(stage, "ignore");
}

static bool may_have_items(const json_t *params, const json_t *stage)
{
    const char *list = json_get_text(stage, "for_each");
    AUTO_JSON json_t *items = list ? expression_value(list, params, NULL) : NULL;
    return !items || expression_is_true(items);
}

bool flow_may_run(const json_t *stage, const json_t *params)
{
    return may_hold(params, stage, &(bool){false}) && may_have_items(params, stage);
}

static bool enter(const struct survey *survey, struct scope *scope, const json_t *stage,
                  bool *surely)
{
    scope->agent = json_get_text_or(stage, "agent", scope->agent);
    scope->instance = json_get_text_or(stage, "instance", scope->instance);
    scope->may_run = may_hold(survey->params, stage, surely) &&
                     may_have_items(survey->params, stage) && scope->may_run;
    if (scope->instance && !check_known(survey, json_get(survey->template, "instances"),
                                        "entry of `instances` named", scope->instance, E_NOT_FOUND))
        return locate(survey, *scope, "instance");
    return check_expression(survey, *scope, stage, "when");
}

static bool check_call(const struct survey *survey, struct scope scope, const json_t *stage)
{
    if (!json_get(stage, "call")) {
        error_set(survey->err, E_ARGUMENT_ERROR,
                  "a flow's stage needs call, stage or parallel; 'hacoo verify' runs the stages "
                  "that are tasks for a model");
        return locate(survey, scope, "call");
    }
    return check_references(survey, scope, stage, "call") &&
           check_references(survey, scope, stage, "args") &&
           check_references(survey, scope, stage, "artifacts") &&
           check_references(survey, scope, stage, "covered") &&
           check_references(survey, scope, stage, "not_covered") &&
           check_expression(survey, scope, stage, "require") && check_agent(survey, scope) &&
           check_method(survey, scope, stage);
}

static bool check_choices(const struct survey *survey, struct scope scope, const json_t *stage)
{
    JSON_EACH(choice, json_get(stage, "choose")) {
        AUTO_FREE char *path = xasprintf("%s.choose[%zu]", scope.path, choice_index);
        AUTO_JSON json_t *chosen = stages_chosen(stage, choice);
        struct scope own = scope;
        own.path = path;
        bool surely;
        if (!enter(survey, &own, choice, &surely) || !check_call(survey, own, chosen))
            return false;
        scope.may_run = scope.may_run && !surely;
    }
    return true;
}

/* Each entry of `kit` is the arguments of api_pdk_check, with an optional `when`. */
static bool check_kit(const struct survey *survey, struct scope scope, const json_t *stage)
{
    JSON_EACH(entry, json_get(stage, "kit")) {
        AUTO_JSON json_t *filled = expression_fill(entry, survey->params, survey->err);
        AUTO_JSON json_t *args = json_object();
        bool surely;
        if (!filled || !check_expression(survey, scope, entry, "when"))
            return *survey->where ? false : locate(survey, scope, "kit");
        if (!survey->client || !scope.may_run || !may_hold(survey->params, entry, &surely))
            continue;
        JSON_EACH_PAIR(name, value, filled)
            if (!json_is_null(value) && !str_eq(name, "when"))
                json_object_set(args, name, value);
        AUTO_JSON json_t *answer =
            client_call(survey->client, "api_pdk_check", NULL, TAKE(args), survey->err);
        if (!answer)
            return FAIL(survey->err, survey->err->code, "for the stage %s, %s",
                        json_get_text(stage, "name"), survey->err->message);
    }
    return true;
}

static bool check_stage(const struct survey *survey, struct scope scope, const json_t *stage);

/* A branch does not see its siblings' results, which may not be there yet. */
static bool check_children(const struct survey *survey, struct scope scope, const json_t *stage)
{
    const char *key = stages_children_key(stage);
    AUTO_JSON json_t *before = json_copy(scope.names);
    JSON_EACH(child, json_get(stage, key)) {
        AUTO_FREE char *path =
            xasprintf("%s%s%s[%zu]", scope.path, *scope.path ? "." : "", key, child_index);
        AUTO_JSON json_t *names =
            json_get(stage, "parallel") ? json_copy(before) : json_incref(scope.names);
        if (!check_stage(survey,
                         (struct scope){path, scope.agent, scope.instance, names, scope.may_run},
                         child))
            return false;
        json_object_update_missing(scope.names, names);
    }
    return true;
}

static void declare_all(json_t *names, const json_t *stage)
{
    json_put(names, json_get_text(stage, "name"), NULL);
    JSON_EACH(child, json_get(stage, stages_children_key(stage)))
        declare_all(names, child);
}

/* Whether all that is in the stage goes to one instance, from its start to its end. */
static bool keeps_instance(const json_t *stage)
{
    static const char *const lists[] = {"stage", "parallel", "choose"};
    for (size_t i = 0; i < COUNT(lists); i++)
        JSON_EACH(child, json_get(stage, lists[i]))
            if (json_get(child, "instance") || json_get(child, "fresh") ||
                json_get(child, "release") || json_get(child, "reuse") || !keeps_instance(child))
                return false;
    return true;
}

static bool check_stage(const struct survey *survey, struct scope scope, const json_t *stage)
{
    const char *name = json_get_text(stage, "name");
    const json_t *loop = json_get(stage, "loop");
    bool surely, is_group = json_get(stage, stages_children_key(stage));
    if (!enter(survey, &scope, stage, &surely) ||
        !check_expression(survey, scope, stage, "for_each"))
        return false;
    const char *fault =
        json_object_get(survey->taken, name) ? "has the name of a parameter or of another stage"
        : strpbrk(name, "#[")                ? "has # or [ in its name"
        : json_get(stage, "with") && !json_get(stage, "use") ? "has `with`, and no `use`"
        : is_group && json_get(stage, "require") ? "is a group, and only a call has `require`"
        : json_get(stage, "reuse") &&
                !(scope.instance && json_get(stage, "stage") && keeps_instance(stage))
            ? "has `reuse`, which needs an `instance`, and under `stage` only calls to that one"
        : !scope.instance && (json_get(stage, "fresh") || json_get(stage, "release"))
            ? "has `fresh` or `release`, and no `instance`"
            : NULL;
    if (fault) {
        error_set(survey->err, E_ARGUMENT_ERROR, "the stage '%s' %s", name, fault);
        return locate(survey, scope, "name");
    }
    json_put(survey->taken, name, NULL);
    json_put(scope.names, name, NULL);
    if (loop)
        declare_all(scope.names, stage);
    return check_expression(survey, scope, loop, "until") &&
           check_references(survey, scope, loop, "max") && check_kit(survey, scope, stage) &&
           (is_group                    ? check_children(survey, scope, stage)
            : json_get(stage, "choose") ? check_choices(survey, scope, stage)
                                        : check_call(survey, scope, stage));
}

static bool check_params(const struct survey *survey, struct scope top)
{
    AUTO_JSON json_t *schema = yaml_literal(template_schema);
    if (!schema_check(schema, survey->template, survey->where, survey->err) ||
        !stages_check(survey->template, true, survey->where, survey->err))
        return false;
    JSON_EACH_PAIR(condition, message, json_get(survey->template, "needs")) {
        AUTO_JSON json_t *value = expression_value(condition, survey->params, survey->err);
        if (!value)
            return locate(survey, top, "needs");
        if (expression_is_true(value))
            continue;
        AUTO_JSON json_t *told = expression_fill(message, survey->params, NULL);
        return FAIL(survey->err, E_ARGUMENT_ERROR, "%s",
                    json_string_value(json_is_string(told) ? told : message));
    }
    top.names = (json_t *)survey->params;
    return check_references(survey, top, survey->template, "instances");
}

static bool check_advice(const struct survey *survey, struct scope top)
{
    JSON_EACH(advice, json_get(survey->template, "advice")) {
        AUTO_FREE char *path = xasprintf("advice[%zu]", advice_index);
        top.path = path;
        if (!check_expression(survey, top, advice, "when") ||
            !check_references(survey, top, advice, "text"))
            return false;
    }
    return true;
}

bool flow_check(json_t *template, const json_t *params, struct client *client, json_t *enabled,
                json_t *names, char **where, struct error *err)
{
    AUTO_JSON json_t *me = client ? client_call(client, "api_whoami", NULL, NULL, err) : NULL;
    AUTO_JSON json_t *team = me ? client_call(client, "api_list_agents", NULL, NULL, err) : NULL;
    AUTO_JSON json_t *agents = json_object(), *methods = json_object();
    JSON_EACH(agent, team) {
        json_object_set(agents, json_get_text(agent, "name"), json_get(agent, "enabled"));
        if (json_get_flag(agent, "enabled"))
            json_array_append(enabled, json_get(agent, "name"));
    }
    json_put(names, "item", NULL);
    json_put(names, "round", NULL);
    AUTO_JSON json_t *taken = json_copy(names);
    const struct survey survey = {
        template, client, params, json_get_text(me, "agent"), agents, methods, taken, where, err};
    const struct scope top = {"", .names = names, .may_run = true};
    return (team || !client) && check_params(&survey, top) &&
           check_children(&survey, top, template) &&
           check_references(&survey, top, template, "table") &&
           check_references(&survey, top, template, "metrics") &&
           check_references(&survey, top, template, "findings") && check_advice(&survey, top);
}
