/* The server's end of a framed connection. A peer that is slow, silent or sends too much is paused
 * or dropped without cost to the others. */
#pragma once

#include "base/json.h"

struct peer;
struct connection;
struct evhttp_request;
struct tls_server;

struct peer_handlers {
    /* Borrows `message`. It is NULL when the frame was bad, and `err` says why. */
    void (*message)(struct peer *peer, json_t *message, const struct error *err);
    /* Called once, when no more can be sent or received. May be NULL. */
    void (*closed)(struct peer *peer);
    /* The other end is hacoo's own, so its messages may be larger than a client's. */
    bool trusted;
    /* A frame may have bytes after its JSON and a NUL. They become the message's `bytes`. */
    bool takes_bytes;
};

/* Accepts connections on a listening socket, from now until the server ends. `tls` may be
 * NULL. */
void peer_listen(int fd, struct tls_server *tls, const struct peer_handlers *handlers);

/* For an HTTP route, in place of a reply: makes the connection a WebSocket on which each message is
 * one JSON text. NULL, with 426 sent, when the request is no WebSocket handshake. No handler is
 * called before this returns.
 *
 * The peer is a stranger: it is dropped after 30 seconds, or for a message of over 64 KB. It is
 * also dropped whenever it reads nothing of what it is sent for 30 seconds. */
struct peer *peer_upgrade(struct evhttp_request *request, const struct peer_handlers *handlers);
/* It has proved who it is, so it may stay, and send messages of up to `max_message_bytes`. Unless
 * its connection has been counted to a user, it counts as a keeper's. */
void peer_admit(struct peer *peer, size_t max_message_bytes);

/* A held peer stays valid after it has closed, and stays open for its answers after the other end
 * has finished sending. */
struct peer *peer_hold(struct peer *peer);
void peer_release(struct peer *peer);

void peer_set_context(struct peer *peer, void *context);
void *peer_context(const struct peer *peer);

/* When its latest bytes arrived, on clock_steady(). */
double peer_last_heard(const struct peer *peer);
/* Whether the other end went away without reading all that it was sent. */
bool peer_was_reset(const struct peer *peer);

/* Both do nothing once the peer has closed. A short last message still goes out after a close. */
void peer_send(struct peer *peer, const json_t *message);
void peer_close(struct peer *peer);
/* peer_send() for a client's answer: a large one is made ready off the loop, and may be overtaken.
 */
void peer_answer(struct peer *peer, const json_t *message);

/* NULL for a trusted peer. */
struct connection *peer_connection(const struct peer *peer);
