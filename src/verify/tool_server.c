#include "verify/tool_server.h"

#include "base/digest.h"
#include "base/fs.h"
#include "base/str.h"
#include "wire/mcp.h"
#include "wire/socket.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <fcntl.h>
#include <unistd.h>

#define MAX_BODY_BYTES (16 << 20)
#define MAX_OPEN_CALLS 64
#define MAX_HEADER_BYTES (64 << 10)
/* For the last answer to leave. */
#define LINGER_MICROSECONDS 20000

struct tool_server {
    struct supervisor *supervisor;
    char *url, *token;
    struct event_base *base;
    struct evhttp *http;
    struct event *waker;
    int ended[2]; /* a pipe of calls that have their reply; NULL asks the loop to stop */
    size_t open_calls;
    bool is_stopping;
    pthread_t thread;
};

/* Each has a thread of its own, so that a long check holds up no other. Only the loop's thread
 * touches `post`, which libevent keeps until it is answered, even if the client has gone. */
struct call {
    struct tool_server *server;
    struct evhttp_request *post;
    json_t *message;
    struct mcp_request request;
    struct mcp_answer reply;
    pthread_t thread;
};

static struct mcp_answer call_tool(struct supervisor *supervisor, const struct mcp_request *request)
{
    AUTO_ERROR(err);
    const char *name = json_get_text(request->params, "name");
    json_t *given = json_get(request->params, "arguments");
    AUTO_JSON json_t *arguments = given ? json_incref(given) : json_object();
    AUTO_FREE char *text = name ? tools_call(supervisor, name, arguments, &err) : NULL;
    if (!name || err.code == E_UNREGISTERED_METHOD)
        return mcp_error(request, MCP_INVALID_PARAMS, "there is no such tool; see tools/list");
    return mcp_result(request,
                      json_make("{s[{ss so}] sb}", "content", "type", "text", "text",
                                json_from_text(text ? text : err.message), "isError", !text),
                      false);
}

static struct mcp_answer answer(struct supervisor *supervisor, const struct mcp_request *request)
{
    const char *method = request->method;
    if (!request->id || !method)
        return (struct mcp_answer){NULL, 202};
    if (str_eq(method, request->stateless ? "server/discover" : "initialize"))
        return mcp_result(request, mcp_introduction(request, "Call RoleInfo and then CurrentTips."),
                          true);
    if (str_eq(method, "ping") && !request->stateless)
        return mcp_result(request, json_object(), false);
    if (str_eq(method, "tools/list"))
        return mcp_result(request, json_make("{so}", "tools", tools_list(supervisor)), true);
    return str_eq(method, "tools/call")
               ? call_tool(supervisor, request)
               : mcp_error(request, MCP_METHOD_NOT_FOUND, "there is no method '%.80s'", method);
}

static const char *header(struct evhttp_request *request, const char *name)
{
    return evhttp_find_header(evhttp_request_get_input_headers(request), name);
}

/* Hashes are compared, so the time that it takes tells nothing. */
static bool shows_token(const char *text, const char *prefix, const char *token)
{
    return str_starts(text, prefix) &&
           str_eq(digest_of_text(text + strlen(prefix)).hex, digest_of_text(token).hex);
}

/* Gives the refusal, or one with no status if the request is good. */
static struct mcp_answer admit(struct call *call)
{
    const struct tool_server *server = call->server;
    struct evhttp_request *post = call->post;
    const struct mcp_request unread = {0};
    const char *query = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(post));
    if (!shows_token(query, "token=", server->token) &&
        !shows_token(header(post, "Authorization"), "Bearer ", server->token))
        return (struct mcp_answer){
            mcp_error(&unread, MCP_INVALID_REQUEST, "use the whole URL that hacoo verify printed")
                .message,
            401};
    if (evhttp_request_get_command(post) != EVHTTP_REQ_POST)
        return (struct mcp_answer){NULL, 405};
    AUTO_ERROR(err);
    struct evbuffer *body = evhttp_request_get_input_buffer(post);
    json_t *message = call->message =
        json_parse((const char *)evbuffer_pullup(body, -1) ?: "", evbuffer_get_length(body), &err);
    if (!message)
        return mcp_error(&unread, MCP_PARSE_ERROR, "%s", err.message);
    const struct mcp_headers headers = {header(post, "MCP-Protocol-Version"),
                                        header(post, "Mcp-Method"), header(post, "Mcp-Name")};
    struct mcp_answer refusal;
    if (!mcp_read(message, &headers, &call->request, &refusal))
        return refusal;
    return (struct mcp_answer){
        NULL, server->is_stopping || server->open_calls == MAX_OPEN_CALLS ? 503 : 0};
}

static void send_reply(struct call *call)
{
    AUTO_JSON json_t *message = call->reply.message;
    AUTO_FREE char *text = message ? json_text(message) : NULL;
    if (text) {
        evhttp_add_header(evhttp_request_get_output_headers(call->post), "Content-Type",
                          "application/json");
        evbuffer_add(evhttp_request_get_output_buffer(call->post), text, strlen(text));
    }
    evhttp_send_reply(call->post, call->reply.status, NULL, NULL);
    json_decref(call->message);
    free(call);
}

static void wake(const struct tool_server *server, const struct call *call)
{
    if (!fs_write_all(server->ended[1], &call, sizeof call))
        abort();
}

static void *run_call(void *context)
{
    struct call *call = context;
    call->reply = answer(call->server->supervisor, &call->request);
    wake(call->server, call);
    return NULL;
}

static void serve(struct evhttp_request *post, void *context)
{
    struct call *call = NEW(struct call);
    *call = (struct call){context, post};
    call->reply = admit(call);
    if (call->reply.status) {
        send_reply(call);
        return;
    }
    call->server->open_calls++;
    if (pthread_create(&call->thread, NULL, run_call, call) != 0)
        abort();
}

static void take_ended(int fd, UNUSED short events, void *context)
{
    struct tool_server *server = context;
    struct call *call;
    if (read(fd, &call, sizeof call) != sizeof call)
        return;
    server->is_stopping |= !call;
    if (call) {
        pthread_join(call->thread, NULL);
        server->open_calls--;
        send_reply(call);
    }
    if (server->is_stopping && !server->open_calls)
        event_base_loopexit(server->base, &(struct timeval){0, LINGER_MICROSECONDS});
}

static void *run_loop(void *base)
{
    event_base_dispatch(base);
    return NULL;
}

struct tool_server *tool_server_start(struct supervisor *supervisor, int port, struct error *err)
{
    AUTO_FREE char *address = socket_address("127.0.0.1", port);
    int fd = socket_listen(address, err);
    if (fd < 0)
        return NULL;
    struct tool_server *server = NEW(struct tool_server);
    server->supervisor = supervisor;
    server->token = xstrdup(json_get_text(supervisor->state, "token"));
    server->url = xasprintf("http://127.0.0.1:%d/mcp?token=%s", socket_port(fd), server->token);
    server->base = mem_check(event_base_new());
    server->http = mem_check(evhttp_new(server->base));
    evhttp_set_max_body_size(server->http, MAX_BODY_BYTES);
    evhttp_set_max_headers_size(server->http, MAX_HEADER_BYTES);
    evhttp_set_cb(server->http, "/mcp", serve, server);
    evhttp_accept_socket(server->http, fd);
    if (pipe2(server->ended, O_CLOEXEC) != 0)
        abort();
    server->waker = mem_check(
        event_new(server->base, server->ended[0], EV_READ | EV_PERSIST, take_ended, server));
    if (event_add(server->waker, NULL) != 0 ||
        pthread_create(&server->thread, NULL, run_loop, server->base) != 0)
        abort();
    return server;
}

const char *tool_server_url(const struct tool_server *server)
{
    return server->url;
}

void tool_server_stop(struct tool_server *server)
{
    if (!server)
        return;
    wake(server, NULL);
    pthread_join(server->thread, NULL);
    event_free(server->waker);
    close(server->ended[0]);
    close(server->ended[1]);
    evhttp_free(server->http);
    event_base_free(server->base);
    free(server->url);
    free(server->token);
    free(server);
}
