/* A keeper process, or one branch in it, as the server knows it across connections and restarts.
 * wire/link.h has the messages. */
#pragma once

#include "wire/op.h"

struct keeper;

struct keeper_handlers {
    /* What a fresh keeper is to be. The caller takes it over. */
    json_t *(*spec)(void *context);
    /* The keeper has dialled in, perhaps again: send it the op that it is to be running. */
    void (*connected)(void *context);
    /* Besides the keeper's own there is {type: "place", state, text, error?}, which says where a
     * keeper stands that is not connected. With `error`, `gone` follows. */
    void (*message)(void *context, json_t *message);
    /* The keeper has died, and its struct is freed. With `op_unseen`, it is certain that the keeper
     * never read the last op, as it was sent on this connection. */
    void (*gone)(void *context, bool op_unseen);
    /* For a remote keeper: {owner}, with `state_folder` or a job's `folder`, and `for_start` also
     * {request, spec}, as in a place_order. The caller takes it over. */
    json_t *(*describe)(void *context, bool for_start);
};

/* Starts listening for keepers. One that no instance or job claims is dismissed. */
bool keeper_listen(struct error *err);

/* For the HTTP route of remote keepers, in place of a reply. */
struct evhttp_request;
void keeper_accept(struct evhttp_request *request);

struct keeper *keeper_start(const char *place, const struct keeper_handlers *handlers,
                            void *context, struct error *err);
/* For a branch, which the parent's keeper starts when it is sent a launch info with keeper_id(). */
struct keeper *keeper_branch(const struct keeper *parent, const struct keeper_handlers *handlers,
                             void *context);
/* After a restart. NULL when the id is not known. A keeper that died meanwhile is reported by
 * `gone`, after any result that it left. */
struct keeper *keeper_resume(const char *id, const struct keeper_handlers *handlers, void *context);

/* Ends the keeper's work, and calls `ended`, which may be NULL, once its processes are gone. The
 * handlers are called no more. */
void keeper_dismiss(struct keeper *keeper, void (*ended)(void *context), void *context);

/* For a place that has changed the handle of the keeper with that id. */
void keeper_store_handle(const char *id, const json_t *handle);

size_t keeper_count(void);
const char *keeper_id(const struct keeper *keeper);
/* The latest `place` message, or NULL. */
const json_t *keeper_news(const struct keeper *keeper);
/* The LINK_EDITION of a connected keeper. */
int keeper_edition(const struct keeper *keeper);
bool keeper_is_connected(const struct keeper *keeper);
/* Whether a remote keeper has yet to start or is cut off, so that only its place can end it. */
bool keeper_is_out_of_reach(const struct keeper *keeper);
/* False when the keeper has missed three heartbeats. */
bool keeper_is_responsive(const struct keeper *keeper);
/* These do nothing while the keeper is away. */
void keeper_send_op(struct keeper *keeper, const struct op *op);
void keeper_send_cancel(struct keeper *keeper, const char *op_id);
