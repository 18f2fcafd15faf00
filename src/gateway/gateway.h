/* The one way in. Every request is checked, audited, run as a task and answered here. */
#pragma once

#include "base/json.h"

/* A call that waits for its answer. */
struct exchange;
struct caller;
struct connection;

struct origin {
    const char *via;       /* the transport, for the audit log; a constant */
    const char *token;     /* the transport's own, or NULL */
    bool joins_duplicates; /* a write that equals one in flight waits for that one's result */
    /* Called exactly once, perhaps before gateway_call() returns. Borrows the response. */
    void (*reply)(void *context, json_t *response);
    /* If set, called about once a second while the task runs. */
    void (*progress)(void *context, const char *task_id, const char *text);
    void *context;
    /* If set, points to the exchange for as long as gateway_cancel() may be called. */
    struct exchange **handle;
    /* It repeats a read that has its audit line, and gets another only if it fails or is stored. */
    bool is_audited_read;
    struct connection *connection; /* where the answer goes, or NULL */
    /* Set when the server itself makes the call for a caller whom it has authenticated. It stands
     * in for the token, and every other check is made as for any call. */
    struct caller *caller;
    json_t *from_server; /* for the method, under that name in its task's record; or NULL */
    bool carries_bytes;  /* a request and its response may have `bytes` that are not text */
};

/* The response is {request_id, status, data, text, artifacts, error, elapsed_ms}. When the task
 * goes on, it also has `pending: true`, and the data is {task_id, status: "running"}. */
void gateway_call(const struct origin *origin, json_t *body);
/* Audits and answers a message that could not be read, or that the transport has refused. */
void gateway_refuse(const struct origin *origin, const struct error *err);
/* Stops the call's task, unless somebody else waits for it too or the token may not make the call.
 */
void gateway_cancel(struct exchange *exchange);
