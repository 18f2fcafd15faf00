/* The HTTP listener. Host and Origin are checked before any route sees a request. */
#pragma once

#include "wire/parse_later.h"

#include <event2/http.h>

struct connection;

struct route {
    const char *path;
    enum evhttp_cmd_type verb;
    bool is_open;   /* it needs no bearer token, or checks one itself */
    bool is_folder; /* it serves every path that starts with its own */
    /* Must reply exactly once, even if the client has left. */
    void (*serve)(struct evhttp_request *request);
    struct route *next;
};

#define REGISTER_ROUTES(table)                                      \
    __attribute__((constructor)) static void register_##table(void) \
    {                                                               \
        http_register(table, COUNT(table));                         \
    }

void http_register(struct route *table, size_t count);
void http_listen(int fd);

/* NULL once the client has left. */
struct connection *http_connection(struct evhttp_request *request);
const char *http_header(struct evhttp_request *request, const char *name);
/* NULL when there is none. */
const char *http_bearer_token(struct evhttp_request *request);
void http_parse_body(struct evhttp_request *request, parsed_fn *parsed, void *context);

void http_set_header(struct evhttp_request *request, const char *name, const char *value);
void http_reply(struct evhttp_request *request, int status, const char *type, const char *body,
                size_t length);
/* A NULL `body` sends none. */
void http_reply_json(struct evhttp_request *request, int status, const json_t *body);
/* Audits the refusal, and replies with it in the shape of a response. */
void http_refuse(struct evhttp_request *request, int status, const struct error *err);

/* A stream of server-sent events: start it, send any number, and end it in place of a reply. */
void http_events_start(struct evhttp_request *request);
void http_events_send(struct evhttp_request *request, const json_t *message);
/* `last` is one more to send first, or NULL. */
void http_events_end(struct evhttp_request *request, const json_t *last);
