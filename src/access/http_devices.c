/* The devices' routes. The two for callers are the gateway's methods in a plainer shape. */
#include "access/http.h"
#include "base/str.h"
#include "gateway/gateway.h"
#include "place/device_link.h"
#include "place/device_order.h"
#include "wire/device.h"

#include <event2/keyvalq_struct.h>

#define LISTED_HISTORY 20
/* A person is slower than a caller cares to wait, so by default that wait is only for the device to
 * have asked them. */
#define READ_ONLY_WAIT_SECONDS 30
#define APPROVAL_WAIT_SECONDS 1

static int status_of(const json_t *error)
{
    switch (error_code_parse(json_get_text(error, "code"))) {
    case E_ARGUMENT_ERROR:
    case E_PROTOCOL_ERROR:
        return 400;
    case E_NOT_FOUND:
        return 404;
    case E_QUOTA_EXCEEDED:
        return 429;
    case E_GATEWAY_ERROR:
        return 503;
    default:
        return 403;
    }
}

static void send_plainly(void *request, json_t *response)
{
    const json_t *error = json_get(response, "error");
    const char *id = json_get_text(response, "task_id");
    if (!error) {
        http_reply_json(request, 200, json_get(response, "data"));
        return;
    }
    /* An order that was taken, but came to nothing, is an answer and not a fault of the request. */
    AUTO_JSON json_t *ended = id ? device_order_row(id) : NULL;
    AUTO_JSON json_t *body =
        json_make("{ss? ss sb sO}", "task_id", id, "status",
                  json_get_text_or(ended, "status", "error"), "ok", false, "error", error);
    http_reply_json(request, ended ? 200 : status_of(error), body);
}

static void call(struct evhttp_request *request, json_t *body)
{
    gateway_call(&(struct origin){"http", http_bearer_token(request), .reply = send_plainly,
                                  .context = request, .connection = http_connection(request)},
                 body);
    json_decref(body);
}

static void serve_agents(struct evhttp_request *request)
{
    struct evkeyvalq query;
    evhttp_parse_query_str(evhttp_uri_get_query(evhttp_request_get_evhttp_uri(request)) ?: "",
                           &query);
    const char *user = evhttp_find_header(&query, "user");
    call(request,
         json_make("{ss s{so si}}", "method", "api_device_list", "arguments", "user",
                   json_from_text(str_empty(user) ? NULL : user), "history", LISTED_HISTORY));
    evhttp_clear_headers(&query);
}

static void command_parsed(void *request, json_t *given, const struct error *err)
{
    if (!given) {
        http_refuse(request, 400, err);
        return;
    }
    int wait = json_get_flag(given, "read_only") ? READ_ONLY_WAIT_SECONDS : APPROVAL_WAIT_SECONDS;
    json_t *body = json_make("{ss sO s{si}}", "method", "api_device_command", "arguments", given,
                             "metadata", "wait_sec", wait);
    json_object_set(json_get(body, "metadata"), "wait_sec", json_get(given, "wait_sec"));
    json_copy_members(body, given, "request_id", NULL);
    json_object_del(given, "wait_sec");
    json_object_del(given, "request_id");
    call(request, body);
}

static void serve_command(struct evhttp_request *request)
{
    http_parse_body(request, command_parsed, request);
}

static struct route routes[] = {
    {DEVICE_PATH, EVHTTP_REQ_GET, .is_open = true, .serve = device_link_accept},
    {"/api/agents", EVHTTP_REQ_GET, .serve = serve_agents},
    {"/api/command", EVHTTP_REQ_POST, .serve = serve_command},
};
REGISTER_ROUTES(routes)
