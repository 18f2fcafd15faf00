/* The server's hold on one keeper, or one branch in a keeper, across connections and restarts.
 * wire/link.h has the messages. */
#pragma once

#include "base/json.h"

struct tether;

struct tether_handlers {
    /* What a fresh keeper is to be. The tether takes it over. */
    json_t *(*spec)(void *context);
    /* The keeper has dialled in, perhaps again: send it the op that it is to be running. */
    void (*connected)(void *context);
    /* Besides the keeper's own there is {type: "place", state, text, error?}, which says where a
     * keeper stands that is not connected. With `error`, `gone` follows. */
    void (*message)(void *context, json_t *message);
    /* The keeper has died, and the tether is freed. With `op_unseen`, it is certain that the keeper
     * never read the last op, as it was sent on this connection. */
    void (*gone)(void *context, bool op_unseen);
    /* For a remote keeper: {owner}, with `state_folder` or a job's `folder`, and `for_start` also
     * {request, spec}, as in a place_order. The tether takes it over. */
    json_t *(*describe)(void *context, bool for_start);
};

/* Starts listening for keepers. One that no tether claims is dismissed. */
bool tether_listen(struct error *err);

/* For the HTTP route of remote keepers, in place of a reply. */
struct evhttp_request;
void tether_accept(struct evhttp_request *request);

struct tether *tether_start(const char *place, const struct tether_handlers *handlers,
                            void *context, struct error *err);
/* For a branch, which the parent's keeper starts when it is sent a ticket with tether_id(). */
struct tether *tether_branch(const struct tether *parent, const struct tether_handlers *handlers,
                             void *context);
/* After a restart. NULL when the id is not known. A keeper that died meanwhile is reported by
 * `gone`, after any result that it left. */
struct tether *tether_resume(const char *id, const struct tether_handlers *handlers, void *context);

/* Ends the keeper's work, and calls `ended`, which may be NULL, once its processes are gone. The
 * handlers are called no more. */
void tether_dismiss(struct tether *tether, void (*ended)(void *context), void *context);

/* For a place that has changed the handle of the keeper with that id. */
void tether_store_handle(const char *id, const json_t *handle);

size_t tether_count(void);
const char *tether_id(const struct tether *tether);
/* The latest `place` message, or NULL. */
const json_t *tether_news(const struct tether *tether);
/* The LINK_EDITION of a connected keeper. */
int tether_edition(const struct tether *tether);
bool tether_is_connected(const struct tether *tether);
/* Whether a remote keeper has yet to start or is cut off, so that only its place can end it. */
bool tether_is_out_of_reach(const struct tether *tether);
/* False when the keeper has missed three heartbeats. */
bool tether_is_responsive(const struct tether *tether);
/* Does nothing while the keeper is away. */
void tether_send(struct tether *tether, const json_t *message);
void tether_send_cancel(struct tether *tether, const char *op_id);
