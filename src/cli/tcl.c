/* Tcl has no Unix sockets, TLS or JSON, and a tool's shell may refuse an extension, so the Tcl
 * package talks to this over pipes. Each line, either way, is the hex of a dict's UTF-8. */
#include "base/str.h"
#include "base/tcl_data.h"
#include "base/yaml.h"
#include "cli/remote.h"

static const char request_schema[] =
    "{type: object, properties: {metadata: {type: object, properties: {\n"
    "  timeout: {type: number}, async: {type: boolean}}}}}";

struct relay {
    struct client *client;
    json_t *tools;   /* by instance */
    json_t *schemas; /* by "TOOL METHOD" */
};

static const char *tool_of(struct relay *relay, const char *instance_id, struct error *err)
{
    if (instance_id && !json_get(relay->tools, instance_id)) {
        AUTO_JSON json_t *records =
            client_call(relay->client, "api_list_instances", NULL, NULL, err);
        json_object_clear(relay->tools);
        JSON_EACH(record, records)
            json_object_set(relay->tools, json_get_text(record, "instance_id"),
                            json_get(record, "tool"));
    }
    return json_get_text(relay->tools, instance_id ?: "");
}

/* A Tcl value has no type, so it takes the one that the method declares. */
static const json_t *schema_of(struct relay *relay, const json_t *request, struct error *err)
{
    const char *tool = tool_of(relay, json_get_text(request, "instance_id"), err);
    const char *method = json_get_text_or(request, "method", "");
    AUTO_FREE char *key = xasprintf("%s %s", tool ?: "", method);
    if (!err->code && !json_get(relay->schemas, key)) {
        AUTO_JSON json_t *spec =
            client_call(relay->client, "api_method_detail", NULL,
                        json_make("{ss ss*}", "method", method, "tool", tool), err);
        if (spec)
            json_put(
                relay->schemas, key,
                json_make("{ss sO}", "type", "object", "properties", json_get(spec, "params")));
    }
    return json_get(relay->schemas, key);
}

static json_t *arguments_of(struct relay *relay, const json_t *request, struct error *err)
{
    const char *words = json_get_text_or(request, "arguments", "");
    const json_t *schema = *words ? schema_of(relay, request, err) : NULL;
    if (err->code)
        return NULL;
    AUTO_JSON json_t *typed = schema ? tcl_data_read(words, strlen(words), schema, err) : NULL;
    const char *exact = json_get_text_or(request, "json", "{}");
    AUTO_JSON json_t *arguments = err->code ? NULL : json_parse(exact, strlen(exact), err);
    if (!json_is_object(arguments))
        return FAIL_NULL(err, E_ARGUMENT_ERROR, "%s",
                         arguments ? "-json takes an object" : err->message);
    json_object_update(arguments, typed);
    return TAKE(arguments);
}

static json_t *answer(struct relay *relay, const struct buf *text, const json_t *schema,
                      struct error *err)
{
    AUTO_JSON json_t *request = tcl_data_read(buf_text(text), text->length, schema, err);
    if (!request)
        return FAIL_NULL(err, E_ARGUMENT_ERROR, "%s", err->message);
    json_t *arguments = arguments_of(relay, request, err);
    if (!arguments)
        return NULL;
    json_put(request, "arguments", arguments);
    json_object_del(request, "json");
    if (client_is_local(relay->client))
        remote_anchor_folders(request, json_get_text_or(request, "here", "."));
    json_object_del(request, "here");
    return client_exchange(relay->client, request, err);
}

static enum exit_status tcl(const struct invocation *invocation)
{
    AUTO_CLIENT struct client *client = client_new("tcl");
    AUTO_JSON json_t *schema = yaml_literal(request_schema);
    AUTO_JSON json_t *tools = json_object(), *schemas = json_object();
    struct relay relay = {client, tools, schemas};
    AUTO_FREE char *line = NULL;
    for (size_t room = 0; getline(&line, &room, stdin) > 0;) {
        AUTO_ERROR(err);
        AUTO_BUF(text);
        AUTO_BUF(hex);
        if (!str_add_unhex(&text, line, strcspn(line, "\n")))
            return command_misuse(invocation, "this is for 'package require hacoo' to run");
        AUTO_JSON json_t *response = answer(&relay, &text, schema, &err);
        if (!response)
            response = json_make("{ss so}", "status", "error", "error", json_from_error(&err));
        buf_truncate(&text, 0);
        tcl_data_write(&text, response);
        str_add_hex(&hex, text.data, text.length);
        puts(buf_text(&hex));
        fflush(stdout);
    }
    return EXIT_DONE;
}

static struct command entry = {
    .name = "tcl",
    .summary = "Relay the calls of the Tcl package, which starts this itself",
    .run = tcl,
};
REGISTER_COMMAND(entry)
