/* What all connections from outside may take of the server: descriptors, and memory for answers
 * that have not been read. Each is counted to a user, or to the strangers until it shows who it is.
 *
 * A function that takes a connection also takes NULL, for one that has gone or is not counted. */
#pragma once

#include "base/error.h"
#include "wire/connection_kind.h"

struct bufferevent;
struct connection;
struct evconnlistener;

/* For each stream that `listener` has just accepted. While there are too many strangers the
 * listener rests, and the oldest is dropped: its stream reports an error. */
struct connection *connection_open(struct bufferevent *stream, struct evconnlistener *listener);
/* The stream's, or NULL. */
struct connection *connection_of(const struct bufferevent *stream);
/* Lets go of what it has not sent, and sends no more. */
void connection_abandon(struct connection *connection);
/* Before its stream is freed. */
void connection_close(struct connection *connection);
/* A held connection stays valid after it has closed, but cannot be admitted. */
struct connection *connection_hold(struct connection *connection);
void connection_release(struct connection *connection);

/* Counts it to `user` from now on, or fails with E_QUOTA_EXCEEDED when they have too many. */
bool connection_admit(struct connection *connection, enum connection_kind kind, const char *user,
                      struct error *err);
/* "" for a stranger. */
const char *connection_user(const struct connection *connection);

/* Call it before more is written. If too much lies unread, it drops connections, perhaps this one,
 * and then gives false. */
bool connection_make_room(struct connection *connection);

/* Of all connections. */
size_t connection_count(void);
size_t connection_unsent_bytes(void);

/* Room for an answer that is not yet in its stream. */
struct claim;
/* For one that is made and is being turned into bytes. NULL when the connection has gone, or is
 * dropped now because too many are. */
struct claim *connection_claim_now(struct connection *connection, size_t bytes);
/* Calls `granted` once there is room for `bytes`, and never before it has returned.
 * NULL when too many of the user's claims wait. The connection may not be NULL. */
struct claim *connection_claim(struct connection *connection, size_t bytes,
                               void (*granted)(void *context), void *context);
/* Granted or not. Takes NULL. */
void connection_end_claim(struct claim *claim);
