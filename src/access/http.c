#include "access/http.h"

#include "access/http_hosts.h"
#include "access/http_stranger.h"
#include "base/loop.h"
#include "base/str.h"
#include "gateway/gateway.h"
#include "gateway/tokens.h"
#include "server/endpoint.h"
#include "wire/bulk.h"
#include "wire/connection.h"
#include "wire/listener.h"
#include "wire/tls.h"
#include "wire/write_later.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <utlist.h>

#define IDLE_SECONDS 120

static struct route *routes;
static struct evconnlistener *listener;

void http_register(struct route *table, size_t count)
{
    for (size_t i = 0; i < count; i++)
        LL_PREPEND(routes, &table[i]);
}

struct connection *http_connection(struct evhttp_request *request)
{
    struct evhttp_connection *link = evhttp_request_get_connection(request);
    return link ? connection_of(evhttp_connection_get_bufferevent(link)) : NULL;
}

const char *http_header(struct evhttp_request *request, const char *name)
{
    return evhttp_find_header(evhttp_request_get_input_headers(request), name);
}

void http_set_header(struct evhttp_request *request, const char *name, const char *value)
{
    evhttp_add_header(evhttp_request_get_output_headers(request), name, value);
}

const char *http_bearer_token(struct evhttp_request *request)
{
    return tokens_in_header(http_header(request, "Authorization"));
}

void http_parse_body(struct evhttp_request *request, parsed_fn *parsed, void *context)
{
    struct evbuffer *body = evhttp_request_get_input_buffer(request);
    parse_later((const char *)evbuffer_pullup(body, -1), evbuffer_get_length(body), false, parsed,
                context);
}

struct reply {
    struct evhttp_request *request;
    int status;
};

static void send_reply(void *context, struct buf *body)
{
    AUTO_FREE struct reply *reply = context;
    if (reply->status == 401)
        http_set_header(reply->request, "WWW-Authenticate", "Bearer");
    if (connection_make_room(http_connection(reply->request)))
        write_later_hand_over(body, 0, evhttp_request_get_output_buffer(reply->request));
    evhttp_send_reply(reply->request, reply->status, NULL, NULL);
}

static struct reply *begin_reply(struct evhttp_request *request, int status, const char *type)
{
    struct reply *reply = NEW(struct reply);
    *reply = (struct reply){request, status};
    if (type)
        http_set_header(request, "Content-Type", type);
    return reply;
}

void http_reply(struct evhttp_request *request, int status, const char *type, const char *body,
                size_t length)
{
    AUTO_BUF(bytes);
    buf_add(&bytes, body, length);
    send_reply(begin_reply(request, status, type), &bytes);
}

void http_reply_json(struct evhttp_request *request, int status, const json_t *body)
{
    if (body)
        write_later(body, http_connection(request), bulk_write, send_reply,
                    begin_reply(request, status, "application/json"));
    else
        http_reply(request, status, NULL, "", 0);
}

static void send_refusal(void *context, json_t *response)
{
    const struct reply *refusal = context;
    http_reply_json(refusal->request, refusal->status, response);
}

void http_refuse(struct evhttp_request *request, int status, const struct error *err)
{
    gateway_refuse(&(struct origin){"http", http_bearer_token(request), .reply = send_refusal,
                                    .context = &(struct reply){request, status}},
                   err);
}

void http_events_start(struct evhttp_request *request)
{
    struct evhttp_connection *connection = evhttp_request_get_connection(request);
    http_set_header(request, "Content-Type", "text/event-stream");
    http_set_header(request, "Cache-Control", "no-store");
    http_set_header(request, "X-Accel-Buffering", "no");
    /* A client says nothing while it listens, so only a stalled write may time out. */
    if (connection)
        bufferevent_set_timeouts(evhttp_connection_get_bufferevent(connection), NULL,
                                 &(struct timeval){IDLE_SECONDS, 0});
    evhttp_send_reply_start(request, 200, NULL);
}

static void write_event(struct buf *out, const json_t *message)
{
    buf_puts(out, "event: message\ndata: ");
    bulk_write(out, message);
    buf_puts(out, "\n\n");
}

static void send_event(struct evhttp_request *request, struct buf *bytes)
{
    if (!connection_make_room(http_connection(request)))
        return;
    struct evbuffer *event = mem_check(evbuffer_new());
    write_later_hand_over(bytes, 0, event);
    evhttp_send_reply_chunk(request, event);
    evbuffer_free(event);
}

void http_events_send(struct evhttp_request *request, const json_t *message)
{
    AUTO_BUF(bytes);
    write_event(&bytes, message);
    send_event(request, &bytes);
}

static void end_events(void *request, struct buf *last)
{
    struct evhttp_connection *connection = evhttp_request_get_connection(request);
    if (last)
        send_event(request, last);
    if (connection)
        evhttp_connection_set_timeout(connection, IDLE_SECONDS);
    evhttp_send_reply_end(request);
}

void http_events_end(struct evhttp_request *request, const json_t *last)
{
    if (last)
        write_later(last, http_connection(request), write_event, end_events, request);
    else
        end_events(request, NULL);
}

static void serve(const struct route *route, struct evhttp_request *request)
{
    AUTO_ERROR(err);
    const struct caller *caller =
        route->is_open ? NULL : tokens_authenticate(http_bearer_token(request), &err);
    if (route->is_open || (caller && connection_admit(http_connection(request), CONNECTION_CLIENT,
                                                      caller->user, &err)))
        route->serve(request);
    else
        http_refuse(request, caller ? 429 : 401, &err);
}

static void dispatch(struct evhttp_request *request, UNUSED void *context)
{
    AUTO_ERROR(err);
    if (!http_hosts_check(http_header(request, "Host"), http_header(request, "Origin"), &err)) {
        http_refuse(request, 403, &err);
        return;
    }
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    const struct route *other_verb = NULL;
    for (const struct route *route = routes; route; route = route->next) {
        if (!(route->is_folder ? str_starts(path, route->path) : str_eq(route->path, path)))
            continue;
        if (route->verb != evhttp_request_get_command(request)) {
            other_verb = route;
            continue;
        }
        serve(route, request);
        return;
    }
    if (other_verb)
        http_set_header(request, "Allow", other_verb->verb == EVHTTP_REQ_POST ? "POST" : "GET");
    http_reply_json(request, other_verb ? 405 : 404, NULL);
}

static void link_closed(UNUSED struct evhttp_connection *link, void *connection)
{
    connection_close(connection);
}

/* evhttp makes its connection only after it has been given the stream, and tells nobody. */
static void watch_for_close(UNUSED int fd, UNUSED short events, void *stream)
{
    void *link;
    bufferevent_getcb(stream, NULL, NULL, NULL, &link);
    evhttp_connection_set_closecb(link, link_closed, connection_of(stream));
}

static struct bufferevent *new_stream(struct event_base *base, void *tls)
{
    struct bufferevent *stream =
        tls ? tls_server_stream(tls, -1)
            : mem_check(bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE));
    event_base_once(base, -1, EV_TIMEOUT, watch_for_close, stream, NULL);
    connection_open(stream, listener);
    http_stranger_watch(stream);
    return stream;
}

void http_listen(int fd)
{
    http_hosts_init(fd);
    struct evhttp *http = mem_check(evhttp_new(loop_base()));
    evhttp_set_max_body_size(http, STRANGER_BODY_BYTES);
    evhttp_set_max_headers_size(http, HTTP_MAX_HEADER_BYTES);
    evhttp_set_timeout(http, IDLE_SECONDS);
    evhttp_set_flags(http, EVHTTP_SERVER_LINGERING_CLOSE);
    evhttp_set_default_content_type(http, NULL);
    evhttp_set_allowed_methods(http, UINT16_MAX);
    evhttp_set_gencb(http, dispatch, NULL);
    evhttp_set_bevcb(http, new_stream, endpoint_tls());
    evhttp_bind_listener(http, listener = listener_new(fd, NULL, NULL));
}
