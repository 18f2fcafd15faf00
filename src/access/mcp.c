#include "access/mcp.h"

#include "access/mcp_listing.h"
#include "access/mcp_team.h"
#include "access/mcp_tools.h"
#include "base/str.h"
#include "gateway/tokens.h"
#include "wire/bulk.h"
#include "wire/connection.h"
#include "wire/write_later.h"

#define MAX_BATCH 100
/* A batch's answers are held until its last is there. Past these, large ones are left out. */
#define MAX_BATCH_BYTES (16 << 20)
#define MAX_BYTES_OF_BATCHES (32 << 20)
#define SMALL_ANSWER_BYTES (16 << 10)

static const char instructions[] =
    "Most jobs are one call. For example:\n"
    "hacoo_close_timing "
    "{\"design_path\":[\"rtl/a.v\"],\"top\":\"a\",\"sdc\":\"a.sdc\",\"pdk\":\"osu018\"}\n"
    "synthesizes, optimizes, signs off and proves, and answers with verdict, metrics and what to "
    "try next. If a call gives a task_id, wait once: hacoo_task_status {task_id, wait_sec:3600}. "
    "For files, hacoo_call has api_file_list {path}, api_file_search {pattern, glob}, "
    "api_file_read {path, from_line, to_line} and api_file_patch {path, old, new}. For other work, "
    "hacoo_spawn_instance starts a tool, and hacoo_list_methods {tool} shows its methods. Only a "
    "verdict of pass is a pass. Times are in ns, and negative slack is a violation.";

struct call {
    struct mcp_origin origin;
    json_t *message;
    struct mcp_request request;
    const struct method *method;
    int progress_count;
    json_t *result; /* NULL if there is nobody left to take it */
};

static void finish(const struct mcp_origin *origin, struct mcp_answer answer)
{
    origin->finish(origin->context, answer);
    json_decref(answer.message);
}

static json_t *progress_token(const struct mcp_request *request)
{
    json_t *token = json_get(json_get(request->params, "_meta"), "progressToken");
    return json_is_string(token) || json_is_number(token) ? token : NULL;
}

static void call_progressed(void *context, const char *task_id, const char *text)
{
    struct call *call = context;
    AUTO_JSON json_t *notification = json_make(
        "{ss ss s{sO si so}}", "jsonrpc", "2.0", "method", "notifications/progress", "params",
        "progressToken", progress_token(&call->request), "progress", ++call->progress_count,
        "message", json_format("%s: %s", task_id, text ? text : "running"));
    call->origin.notify(call->origin.context, notification);
}

static void make_result(void *context, const json_t *response)
{
    struct call *call = context;
    call->result = mcp_tools_result(call->method, response);
}

static void send_result(void *context)
{
    AUTO_FREE struct call *call = context;
    finish(&call->origin, call->result ? mcp_result(&call->request, call->result, false)
                                       : (struct mcp_answer){NULL, 202});
    connection_release(call->origin.connection);
    json_decref(call->message);
}

static void call_answered(void *context, json_t *response)
{
    struct call *call = context;
    write_later_work(response, call->origin.connection, make_result, send_result, call);
}

static void call_tool(const struct mcp_origin *origin, json_t *message,
                      const struct mcp_request *request)
{
    const char *name = json_get_text_or(request->params, "name", "");
    json_t *given = json_get(request->params, "arguments");
    AUTO_JSON json_t *arguments = given ? json_incref(given) : json_object();
    const struct method *method;
    AUTO_JSON json_t *body =
        json_is_object(arguments) ? mcp_tools_request(name, arguments, &method) : NULL;
    if (!body) {
        finish(origin, json_is_object(arguments)
                           ? mcp_error(request, MCP_INVALID_PARAMS,
                                       "there is no tool '%.80s'; see tools/list", name)
                           : mcp_error(request, MCP_INVALID_PARAMS, "arguments must be an object"));
        return;
    }
    json_object_update(json_get(body, "metadata"), (json_t *)origin->metadata);
    bool names_its_id = json_get(body, "request_id");
    if (!names_its_id && origin->request_id)
        json_put_text(body, "request_id", origin->request_id);

    struct call *call = NEW(struct call);
    *call = (struct call){*origin, json_incref(message), *request, method};
    connection_hold(origin->connection);
    gateway_call(
        &(struct origin){origin->via, origin->token, !names_its_id, call_answered,
                         progress_token(request) && origin->notify ? call_progressed : NULL, call,
                         origin->handle, .connection = origin->connection},
        body);
}

/* hacoo sends no log messages, so any level will do. */
static struct mcp_answer set_log_level(const struct mcp_request *request)
{
    AUTO_JSON json_t *levels = json_make("[ssssssss]", "debug", "info", "notice", "warning",
                                         "error", "critical", "alert", "emergency");
    return json_has_text(levels, json_get_text(request->params, "level"))
               ? mcp_result(request, json_object(), false)
               : mcp_error(request, MCP_INVALID_PARAMS,
                           "level must be one of syslog's, such as info");
}

static struct mcp_answer answer_at_once(const struct mcp_request *request, const char *token)
{
    const char *method = request->method;
    if (str_eq(method, request->stateless ? "server/discover" : "initialize"))
        return mcp_result(request, mcp_introduction(request, instructions), true);
    if (!request->stateless && str_eq(method, "ping"))
        return mcp_result(request, json_object(), false);
    if (!request->stateless && str_eq(method, "logging/setLevel"))
        return set_log_level(request);
    if (str_ends(method, "/list") && !str_empty(json_get_text(request->params, "cursor")))
        return mcp_error(request, MCP_INVALID_PARAMS, "a list has one page; send no cursor");
    if (str_eq(method, "tools/list"))
        return mcp_result(request,
                          json_make("{so}", "tools", mcp_listing(tokens_authenticate(token, NULL))),
                          true);
    if (str_eq(method, "completion/complete"))
        return mcp_result(request, json_make("{s{s[]}}", "completion", "values"), false);
    struct mcp_answer answer = mcp_team_answer(request, token);
    return answer.message
               ? answer
               : mcp_error(request, MCP_METHOD_NOT_FOUND, "there is no method '%.80s'", method);
}

static void serve_one(const struct mcp_origin *origin, json_t *message)
{
    struct mcp_request request;
    struct mcp_answer refusal;
    if (!mcp_read(message, origin->headers, &request, &refusal))
        finish(origin, refusal);
    else if (!request.id || !request.method)
        finish(origin, (struct mcp_answer){NULL, 202});
    else if (str_eq(request.method, "tools/call"))
        call_tool(origin, message, &request);
    else
        finish(origin,
               answer_at_once(&request, origin->token ?: json_get_text(origin->metadata, "token")));
}

struct batch {
    struct mcp_origin origin;
    json_t *answers;
    size_t waiting, bytes;
};

static size_t bytes_of_batches;

/* An answer has its data twice: as one text, and as it is. */
static size_t weight_of(const json_t *message)
{
    const json_t *result = json_get(message, "result");
    size_t text =
        json_string_length(json_get(json_array_get(json_get(result, "content"), 0), "text"));
    return text + bulk_long_bytes(result);
}

static void keep_answer(struct batch *batch, json_t *message)
{
    size_t bytes = weight_of(message);
    if (bytes > SMALL_ANSWER_BYTES &&
        (batch->bytes >= MAX_BATCH_BYTES || bytes_of_batches >= MAX_BYTES_OF_BATCHES)) {
        struct mcp_answer refusal =
            mcp_error(&(struct mcp_request){.id = json_get(message, "id")}, MCP_INVALID_REQUEST,
                      "the call ran, but the batch has no room for its answer; send calls with "
                      "large answers by themselves");
        json_array_append_new(batch->answers, refusal.message);
        return;
    }
    batch->bytes += bytes;
    bytes_of_batches += bytes;
    json_array_append(batch->answers, message);
}

static void batch_part_finished(void *context, struct mcp_answer answer)
{
    struct batch *batch = context;
    keep_answer(batch, answer.message);
    if (--batch->waiting)
        return;
    bytes_of_batches -= batch->bytes;
    AUTO_JSON json_t *answers = batch->answers;
    batch->origin.finish(batch->origin.context, json_array_size(answers)
                                                    ? (struct mcp_answer){answers, 200}
                                                    : (struct mcp_answer){NULL, 202});
    free(batch);
}

static void serve_batch(const struct mcp_origin *origin, json_t *messages)
{
    struct batch *batch = NEW(struct batch);
    *batch = (struct batch){*origin, json_array(), json_array_size(messages)};
    JSON_EACH(message, messages) {
        AUTO_FREE char *id =
            origin->request_id ? xasprintf("%s.%zu", origin->request_id, message_index) : NULL;
        serve_one(&(struct mcp_origin){origin->via, origin->token, origin->headers,
                                       origin->metadata, id, batch_part_finished, .context = batch,
                                       .connection = origin->connection},
                  message);
    }
}

void mcp_serve(const struct mcp_origin *origin, json_t *message, const struct error *err)
{
    const struct mcp_request unread = {0};
    if (!message)
        finish(origin, mcp_error(&unread, MCP_PARSE_ERROR, "%s", err->message));
    else if (json_array_size(message) > MAX_BATCH)
        finish(origin,
               mcp_error(&unread, MCP_INVALID_REQUEST, "a batch may have %d messages", MAX_BATCH));
    else if (json_array_size(message) && !mcp_allows_batch(message, origin->headers))
        finish(origin, mcp_error(&unread, MCP_INVALID_REQUEST,
                                 "this revision has no batches; send each message by itself"));
    else if (json_array_size(message))
        serve_batch(origin, message);
    else
        serve_one(origin, message);
}
