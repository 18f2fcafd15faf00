/* Serves MCP for any transport. There is no session: each message is answered by itself. */
#pragma once

#include "gateway/gateway.h"
#include "wire/mcp.h"

struct mcp_origin {
    const char *via;
    /* These four are read only during mcp_serve(), and may be NULL. */
    const char *token;
    const struct mcp_headers *headers;
    const json_t *metadata; /* added to each request's */
    const char *request_id; /* for a call that names none */

    /* Called exactly once. It borrows the message, which is NULL when there is nothing to say. */
    void (*finish)(void *context, struct mcp_answer answer);
    void (*notify)(void *context, json_t *notification);
    void *context;
    /* As in struct origin. */
    struct exchange **handle;
    struct connection *connection;
};

/* `message` is a request, a notification or a batch; or NULL, with `err` saying why. */
void mcp_serve(const struct mcp_origin *origin, json_t *message, const struct error *err);
