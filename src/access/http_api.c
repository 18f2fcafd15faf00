/* The plain HTTP routes: calls, health and metrics. */
#include "access/http.h"
#include "base/str.h"
#include "gateway/gateway.h"
#include "gateway/tokens.h"
#include "server/metrics.h"
#include "wire/connection.h"

static void send_response(void *request, json_t *response)
{
    const json_t *error = json_get(response, "error");
    const char *code = json_get_text(error, "code");
    bool bad_token =
        str_eq(code, "UNAUTHORIZED") && str_starts(json_get_text(error, "message"), TOKEN_FAULT);
    http_reply_json(request,
                    bad_token                        ? 401
                    : str_eq(code, "PROTOCOL_ERROR") ? 400
                                                     : 200,
                    response);
}

static void call_parsed(void *request, json_t *body, const struct error *err)
{
    if (body)
        gateway_call(&(struct origin){"http", http_bearer_token(request), .reply = send_response,
                                      .context = request, .connection = http_connection(request)},
                     body);
    else
        http_refuse(request, 400, err);
}

static void serve_call(struct evhttp_request *request)
{
    http_parse_body(request, call_parsed, request);
}

static void serve_health(struct evhttp_request *request)
{
    AUTO_JSON json_t *health = json_make("{ss}", "status", "ok");
    http_reply_json(request, 200, health);
}

static void serve_metrics(struct evhttp_request *request)
{
    AUTO_BUF(text);
    metrics_write(&text);
    http_reply(request, 200, "text/plain; version=0.0.4", text.data, text.length);
}

static void write_connections(struct buf *out)
{
    metrics_declare(out, "hacoo_connections", "gauge", "Open connections, but local keepers'.");
    metrics_sample(out, "hacoo_connections", NULL, NULL, (double)connection_count());
    metrics_declare(out, "hacoo_unsent_bytes", "gauge", "Answers that wait to be read.");
    metrics_sample(out, "hacoo_unsent_bytes", NULL, NULL, (double)connection_unsent_bytes());
}
METRICS(write_connections)

static struct route routes[] = {
    {"/api/call", EVHTTP_REQ_POST, .is_open = true, .serve = serve_call},
    {"/healthz", EVHTTP_REQ_GET, .is_open = true, .serve = serve_health},
    {"/metrics", EVHTTP_REQ_GET, .serve = serve_metrics},
};
REGISTER_ROUTES(routes)
