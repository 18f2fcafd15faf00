#include "gateway/request.h"

#include "base/digest.h"
#include "base/schema.h"
#include "base/str.h"
#include "base/yaml.h"
#include "gateway/gate.h"
#include "gateway/tokens.h"
#include "team/decision_link.h"

#define LONG_STRING_BYTES 4096
#define LABEL "{type: string, maxLength: 200}"
#define SECONDS "{type: number, minimum: 0, maximum: 1e9}"

static const char body_schema[] =
    "type: object\n"
    "additionalProperties: true\n"
    "properties:\n"
    "  method: {type: string, required: true, maxLength: 200}\n"
    "  arguments: {type: object}\n"
    "  instance_id: " LABEL "\n"
    "  request_id: {type: [string, integer], maxLength: 200}\n"
    "  version: {type: [string, number]}\n"
    "  metadata:\n"
    "    type: object\n"
    "    additionalProperties: true\n"
    "    properties:\n"
    "      token: {type: string}\n"
    "      async: {type: boolean}\n"
    "      timeout: " SECONDS "\n"
    "      wait_sec: " SECONDS "\n"
    "      agent: " LABEL "\n"
    "      run_id: " LABEL "\n"
    "      decision_id: " LABEL "\n"
    "      after: " LABEL "\n"
    "      client: " LABEL "\n"
    "      narrow:\n"
    "        type: object\n"
    "        properties:\n"
    "          capabilities: {type: array, items: {enum: [read, write, script]}}\n"
    "          roots: {type: array, maxItems: 64, items: {type: string, minLength: 1,\n"
    "                                                     maxLength: 4096}}\n"
    "          workdir: {type: string}\n"
    "          agent: " LABEL "\n"
    "          for_agent: {type: boolean}\n";

static const char *label(const json_t *object, const char *key)
{
    const json_t *value = json_get(object, key);
    return json_is_string(value) && json_string_length(value) <= 200 ? json_string_value(value)
                                                                     : "";
}

static void read_id(struct request *request)
{
    json_t *given = json_get(request->body, "request_id");
    request->has_own_id = json_is_integer(given) || *label(request->body, "request_id");
    if (request->has_own_id) {
        request->id = json_is_string(given) ? json_incref(given)
                                            : json_format("%lld", json_integer_value(given));
        return;
    }
    AUTO_FREE char *made = random_id("req-", 16);
    request->id = json_string_nocheck(made);
}

static bool check_version(const json_t *version, struct error *err)
{
    const char *text = json_string_value(version);
    char *end = NULL;
    double number = text ? strtod(text, &end) : json_number_value(version);
    return (number < 2 && (str_empty(text) || end != text)) ||
           FAIL(err, E_PROTOCOL_ERROR,
                "this server speaks version 1 of the protocol; send that, or none");
}

bool request_read(struct request *request, json_t *body, struct error *err)
{
    static json_t *schema;
    if (!schema)
        schema = yaml_literal(body_schema);
    bool ok = body && schema_check(schema, body, NULL, err);
    const json_t *metadata = json_get(body, "metadata");
    json_t *arguments = json_get(body, "arguments");
    *request = (struct request){
        .body = json_incref(body),
        .method_name = label(body, "method"),
        .instance_id = label(body, "instance_id"),
        .agent = label(metadata, "agent"),
        .run_id = label(metadata, "run_id"),
        .client = label(metadata, "client"),
        .async = json_get_flag(metadata, "async"),
        .timeout = json_get_number(metadata, "timeout", -1),
        .wait_sec = json_get_number(metadata, "wait_sec", -1),
        .arguments = json_is_object(arguments) ? json_incref(arguments) : json_object(),
    };
    read_id(request);
    if (body && !ok)
        return FAIL(err, E_PROTOCOL_ERROR,
                    "%s. A request is {method, arguments, instance_id, request_id, metadata}",
                    err->message);
    return ok && check_version(json_get(body, "version"), err);
}

bool request_authenticate(struct request *request, struct caller *known, const char *token,
                          struct error *err)
{
    const json_t *metadata = json_get(request->body, "metadata"),
                 *wish = json_get(metadata, "narrow");
    struct caller *caller =
        known ?: tokens_authenticate(token ?: json_get_text(metadata, "token"), err);
    if (!caller)
        return false;
    struct caller *narrowed = wish ? caller_narrow(caller, wish, err) : NULL;
    request->caller = narrowed ? narrowed : caller_hold(caller);
    if (request->caller->agent)
        request->agent = request->caller->agent;
    return narrowed || !wish;
}

/* A platform method takes its instance among the arguments, or beside them like a tool's method. */
static bool admit_platform_call(struct request *request, struct error *err)
{
    bool takes_instance = json_get(json_get(request->method->schema, "properties"), "instance_id");
    if (takes_instance && *request->instance_id && !json_get(request->arguments, "instance_id"))
        json_put_text(request->arguments, "instance_id", request->instance_id);
    if (!gate_check_call(request->caller, request->method, request->arguments, err))
        return false;
    request->instance_id = takes_instance ? label(request->arguments, "instance_id") : "";
    const char *id = takes_instance ? json_get_text(request->arguments, "instance_id") : NULL;
    return !id || request->method->instance_may_have_ended ||
           gate_find_instance(request->caller, id, err);
}

static bool admit_tool_call(struct request *request, struct error *err)
{
    const char *name = request->method_name;
    const struct instance *instance = instance_find(request->instance_id, NULL);
    if (!instance && !method_find_in_any_tool(name)) {
        method_explain_unknown(NULL, name, err);
        return false;
    }
    if (!*request->instance_id)
        return FAIL(
            err, E_NO_INSTANCE,
            "%s is a tool's method, so it needs an instance_id; api_spawn_instance gives one",
            name);
    if (!(instance = gate_find_instance(request->caller, request->instance_id, err)))
        return false;
    if (!(request->method = method_find(instance->tool, name))) {
        method_explain_unknown(instance->tool, name, err);
        return false;
    }
    return gate_check_call(request->caller, request->method, request->arguments, err);
}

/* The tool of its instance, or the one that it would start; else NULL. */
static const char *tool_used(const struct request *request)
{
    const struct method *method = request->method;
    if (*request->instance_id && !method->instance_may_have_ended)
        return instance_find(request->instance_id, NULL)->tool;
    return method_writes(method) && !method->tool_is_label
               ? json_get_text(request->arguments, "tool")
               : NULL;
}

static bool admit_agent(struct request *request, struct error *err)
{
    const char *tool = tool_used(request);
    const char *named = label(json_get(request->body, "metadata"), "decision_id");
    if (!gate_check_agent(request->caller, request->agent, request->method, tool, err) ||
        (tool && !decision_link_find(request->caller, named, request->agent, request->run_id,
                                     &request->decision, err)))
        return false;
    if (!*request->run_id)
        request->run_id = json_get_text_or(request->decision, "run_id", "");
    return true;
}

bool request_admit(struct request *request, struct error *err)
{
    request->method = method_find(NULL, request->method_name);
    return (request->method ? admit_platform_call(request, err) : admit_tool_call(request, err)) &&
           admit_agent(request, err);
}

/* A long string stands as its hash, which is several times quicker than writing it as JSON. */
static json_t *abridged(json_t *value)
{
    size_t length = json_string_length(value);
    if (length > LONG_STRING_BYTES)
        return json_make("{ss}", "sha256", digest_of(json_string_value(value), length).hex);
    json_t *copy = json_copy(value);
    JSON_EACH(item, value)
        json_array_set_new(copy, item_index, abridged(item));
    JSON_EACH_PAIR(key, member, value)
        json_put(copy, key, abridged(member));
    return copy;
}

struct digest request_fingerprint(const struct request *request)
{
    AUTO_JSON json_t *brief = abridged(request->arguments);
    AUTO_FREE char *arguments = json_dumps(brief, JSON_COMPACT | JSON_SORT_KEYS);
    AUTO_BUF(all);
    buf_add(&all, request->method_name, strlen(request->method_name) + 1);
    buf_add(&all, request->instance_id, strlen(request->instance_id) + 1);
    buf_puts(&all, arguments);
    if (request->bytes)
        buf_puts(
            &all,
            digest_of(json_string_value(request->bytes), json_string_length(request->bytes)).hex);
    return digest_of(all.data, all.length);
}

void request_free(struct request *request)
{
    caller_release(request->caller);
    json_decref(request->decision);
    json_decref(request->arguments);
    json_decref(request->id);
    json_decref(request->body);
}
