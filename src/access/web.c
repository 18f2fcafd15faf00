/* The web page: its files, which are built in, signing in, and its calls.
 *
 * A session is a bearer token and not a cookie, since a browser sends cookies to every port of a
 * host, and other users may have servers there. */
#include "api/web.h"
#include "access/http.h"
#include "base/clock.h"
#include "base/digest.h"
#include "base/str.h"
#include "gateway/gateway.h"
#include "gateway/method.h"
#include "gateway/tokens.h"

#include <event2/buffer.h>

#define FILES_PATH "/page/"
#define MAX_SIGN_IN_BYTES 1024
/* A read that a session repeats is audited again after this long. */
#define REPEAT_SECONDS 600
#define MAX_REMEMBERED_READS 4096

static const struct {
    const char *name, *content;
} files[] = {
#include "web_files.inc"
};

static const char *type_of(const char *name)
{
    return str_ends(name, ".js")    ? "text/javascript; charset=utf-8"
           : str_ends(name, ".css") ? "text/css; charset=utf-8"
           : str_ends(name, ".svg") ? "image/svg+xml"
                                    : "text/html; charset=utf-8";
}

static void send_file(struct evhttp_request *request, const char *name)
{
    http_set_header(request, "Content-Security-Policy",
                    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
                    "img-src 'self' data:; base-uri 'none'; form-action 'none'; "
                    "frame-ancestors 'none'; require-trusted-types-for 'script'; "
                    "trusted-types 'none'");
    http_set_header(request, "Cross-Origin-Opener-Policy", "same-origin");
    http_set_header(request, "Cross-Origin-Resource-Policy", "same-origin");
    http_set_header(request, "X-Content-Type-Options", "nosniff");
    http_set_header(request, "Referrer-Policy", "same-origin");
    http_set_header(request, "Cache-Control", "no-cache");
    for (size_t i = 0; i < COUNT(files); i++) {
        if (str_eq(files[i].name, name)) {
            http_reply(request, 200, type_of(name), files[i].content, strlen(files[i].content));
            return;
        }
    }
    http_reply_json(request, 404, NULL);
}

static void serve_index(struct evhttp_request *request)
{
    send_file(request, "index.html");
}

static void serve_file(struct evhttp_request *request)
{
    send_file(request,
              evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request)) + strlen(FILES_PATH));
}

static void serve_sign_in(struct evhttp_request *request)
{
    AUTO_ERROR(err);
    char code[MAX_SIGN_IN_BYTES + 1] = "";
    evbuffer_copyout(evhttp_request_get_input_buffer(request), code, MAX_SIGN_IN_BYTES);
    AUTO_JSON json_t *session = web_sign_in(code, &err);
    http_set_header(request, "Cache-Control", "no-store");
    if (session)
        http_reply_json(request, 200, session);
    else
        http_refuse(request, 401, &err);
}

/* The reads that are in the audit log since `since`. */
static struct {
    json_t *keys;
    double since;
} audited;

struct call {
    struct evhttp_request *request;
    struct digest key; /* empty unless it may be repeated without a line */
};

/* Equal for a session's reads of the same records, and for the pages of one log. */
static struct digest key_of(const char *token, const json_t *body)
{
    const struct caller *caller = tokens_authenticate(token, NULL);
    const struct method *method = method_find(NULL, json_get_text_or(body, "method", ""));
    if (!caller || !tokens_is_session(caller) || !method || method_writes(method) ||
        str_eq(method->name, "api_file_get"))
        return (struct digest){0};
    AUTO_JSON json_t *asked = json_deep_copy(body);
    if (str_eq(method->name, "api_task_log"))
        json_object_del(json_get(asked, "arguments"), "offset");
    AUTO_BUF(text);
    buf_puts(&text, caller->token_id);
    json_write(&text, asked);
    return digest_of(text.data, text.length);
}

static void send_response(void *context, json_t *response)
{
    AUTO_FREE struct call *call = context;
    if (*call->key.hex && !json_get(response, "error"))
        json_put(audited.keys, call->key.hex, json_true());
    http_set_header(call->request, "Cache-Control", "no-store");
    http_reply_json(call->request, 200, response);
}

static void call_parsed(void *request, json_t *body, const struct error *err)
{
    if (!body) {
        http_refuse(request, 400, err);
        return;
    }
    if (!audited.keys || clock_steady() > audited.since + REPEAT_SECONDS ||
        json_object_size(audited.keys) > MAX_REMEMBERED_READS) {
        json_decref(audited.keys);
        audited.keys = json_object();
        audited.since = clock_steady();
    }
    struct call *call = NEW(struct call);
    *call = (struct call){request, key_of(http_bearer_token(request), body)};
    gateway_call(&(struct origin){"web", http_bearer_token(request),
                                  .is_audited_read = json_get(audited.keys, call->key.hex) != NULL,
                                  .reply = send_response, .context = call,
                                  .connection = http_connection(request)},
                 body);
}

static void serve_call(struct evhttp_request *request)
{
    http_parse_body(request, call_parsed, request);
}

static struct route routes[] = {
    {"/", EVHTTP_REQ_GET, .is_open = true, .serve = serve_index},
    {FILES_PATH, EVHTTP_REQ_GET, .is_open = true, .is_folder = true, .serve = serve_file},
    {"/web/session", EVHTTP_REQ_POST, .is_open = true, .serve = serve_sign_in},
    {"/web/call", EVHTTP_REQ_POST, .serve = serve_call},
};
REGISTER_ROUTES(routes)
