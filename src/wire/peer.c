#include "wire/peer.h"

#include "base/clock.h"
#include "base/loop.h"
#include "wire/connection.h"
#include "wire/frame.h"
#include "wire/listener.h"
#include "wire/parse_later.h"
#include "wire/tls.h"
#include "wire/websocket.h"
#include "wire/write_later.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <event2/http.h>
#include <string.h>

#define STALL_SECONDS 30
#define LINGER_SECONDS 2
#define MAX_UNSENT_BYTES (4 << 20)
#define MAX_HOLDS 1024
/* Frames above this size share one budget while they arrive. */
#define SMALL_FRAME_BYTES (64 << 10)
#define LARGE_FRAMES_BUDGET (256 << 20)

struct peer {
    struct bufferevent *stream;
    const struct peer_handlers *handlers;
    void *context;
    struct connection *counted; /* NULL for a trusted peer */
    int holds;
    int writing;       /* answers that are being turned into bytes */
    size_t budgeted;   /* its part of the large frames' budget */
    size_t discarding; /* what is left of a refused frame */
    size_t parsing;    /* the length of the frame that is being parsed, with its header */
    json_t *bytes;     /* what follows the JSON in that frame, or NULL */
    double last_heard;
    bool reading, timed, input_ended, closed, reset, encrypted;

    /* For a WebSocket. */
    struct evhttp_connection *connection; /* which owns the stream */
    struct websocket *websocket;
    struct evbuffer *frames;
    struct timer *stranger;
    size_t limit;
};

static size_t budget_used;

static void read_frames(struct peer *peer);

static void set_budget(struct peer *peer, size_t bytes)
{
    budget_used += bytes - peer->budgeted;
    peer->budgeted = bytes;
}

struct peer *peer_hold(struct peer *peer)
{
    peer->holds++;
    return peer;
}

static size_t unsent(const struct peer *peer)
{
    return evbuffer_get_length(bufferevent_get_output(peer->stream));
}

static void destroy(UNUSED struct bufferevent *stream, void *context)
{
    AUTO_FREE struct peer *peer = context;
    if (!peer->connection) {
        connection_close(peer->counted);
        bufferevent_free(peer->stream);
        return;
    }
    evhttp_connection_free(peer->connection);
    websocket_free(peer->websocket);
    evbuffer_free(peer->frames);
}

static void linger_ended(struct bufferevent *stream, UNUSED short events, void *peer)
{
    destroy(stream, peer);
}

static bool has_last_words(const struct peer *peer)
{
    return peer->encrypted && unsent(peer) && unsent(peer) <= SMALL_FRAME_BYTES;
}

static void let_go(struct peer *peer)
{
    set_budget(peer, 0);
    if (!has_last_words(peer)) {
        destroy(peer->stream, peer);
        return;
    }
    bufferevent_setcb(peer->stream, NULL, destroy, linger_ended, peer);
    bufferevent_set_timeouts(peer->stream, NULL, &(struct timeval){LINGER_SECONDS, 0});
    bufferevent_enable(peer->stream, EV_WRITE);
}

static void send_bytes(struct peer *peer, struct buf *bytes)
{
    if (!bytes->length || !connection_make_room(peer->counted))
        return;
    /* Sending at once saves two epoll calls and a turn of the loop. */
    ssize_t sent = unsent(peer) || peer->encrypted
                       ? 0
                       : send(bufferevent_getfd(peer->stream), bytes->data, bytes->length,
                              MSG_NOSIGNAL | MSG_DONTWAIT);
    peer->reset = peer->reset || (sent < 0 && errno == EPIPE);
    size_t done = sent > 0 ? (size_t)sent : 0;
    if (done < bytes->length)
        write_later_hand_over(bytes, done, bufferevent_get_output(peer->stream));
}

void peer_release(struct peer *peer)
{
    if (peer->holds == 1 && peer->input_ended && !unsent(peer))
        peer_close(peer);
    if (--peer->holds == 0 && peer->closed) {
        let_go(peer);
    } else if (peer->holds == MAX_HOLDS / 2 && !peer->closed) {
        bufferevent_trigger(peer->stream, EV_READ, BEV_TRIG_DEFER_CALLBACKS);
    }
}

void peer_close(struct peer *peer)
{
    if (peer->closed)
        return;
    AUTO_BUF(goodbye);
    if (peer->websocket)
        websocket_send_close(peer->websocket, &goodbye);
    send_bytes(peer, &goodbye);
    peer->closed = true;
    timer_free(TAKE(peer->stranger));
    bufferevent_setcb(peer->stream, NULL, NULL, NULL, NULL);
    bufferevent_disable(peer->stream, EV_READ | EV_WRITE);
    if (!has_last_words(peer)) {
        shutdown(bufferevent_getfd(peer->stream), SHUT_RDWR);
        connection_abandon(peer->counted);
    }
    peer_hold(peer);
    if (peer->handlers->closed)
        peer->handlers->closed(peer);
    peer_release(peer);
}

void peer_set_context(struct peer *peer, void *context)
{
    peer->context = context;
}

void *peer_context(const struct peer *peer)
{
    return peer->context;
}

double peer_last_heard(const struct peer *peer)
{
    return peer->last_heard;
}

bool peer_was_reset(const struct peer *peer)
{
    return peer->reset && !peer->websocket; /* a proxy may reset what it has passed on */
}

void peer_send(struct peer *peer, const json_t *message)
{
    if (peer->closed)
        return;
    AUTO_BUF(bytes);
    if (peer->websocket)
        websocket_send(peer->websocket, message, &bytes);
    else
        frame_write(&bytes, message);
    send_bytes(peer, &bytes);
}

static void answer_written(void *context, struct buf *bytes)
{
    struct peer *peer = context;
    if (!peer->closed)
        send_bytes(peer, bytes);
    if (--peer->writing == 0 && !peer->closed && !peer->reading &&
        !(bufferevent_get_enabled(peer->stream) & EV_READ))
        bufferevent_trigger(peer->stream, EV_READ, BEV_TRIG_DEFER_CALLBACKS);
    peer_release(peer);
}

void peer_answer(struct peer *peer, const json_t *message)
{
    if (peer->closed)
        return;
    peer->writing++;
    write_later(message, peer->counted, frame_write_with_bytes, answer_written, peer_hold(peer));
}

struct connection *peer_connection(const struct peer *peer)
{
    return peer->counted;
}

static struct evbuffer *frames_of(const struct peer *peer)
{
    return peer->frames ?: bufferevent_get_input(peer->stream);
}

static void frame_parsed(void *context, json_t *message, const struct error *err)
{
    struct peer *peer = context;
    evbuffer_drain(frames_of(peer), peer->parsing);
    peer->parsing = 0;
    set_budget(peer, 0);
    AUTO_JSON json_t *bytes = TAKE(peer->bytes);
    if (bytes && json_is_object(message))
        json_object_set(message, "bytes", bytes);
    if (!peer->closed)
        peer->handlers->message(peer, message, err);
    read_frames(peer);
    peer_release(peer);
}

static bool has_room(struct peer *peer, size_t length)
{
    AUTO_ERROR(err);
    size_t limit = peer->limit;
    if (length <= SMALL_FRAME_BYTES || peer->budgeted || peer->websocket)
        return true;
    if (length > limit)
        error_set(&err, E_PROTOCOL_ERROR,
                  "the frame announces %zu bytes, over the limit of %zu; a frame is a 4-byte "
                  "big-endian length and then JSON, and large files go in pieces",
                  length, limit);
    else if (budget_used + length > LARGE_FRAMES_BUDGET && !peer->handlers->trusted)
        error_set(&err, E_QUOTA_EXCEEDED, "too many large messages are arriving; send it again");
    if (!err.code) {
        set_budget(peer, length);
        return true;
    }
    /* Its bytes are read and dropped, so that a client that is still sending gets to read this. */
    peer->discarding = FRAME_HEADER_BYTES + length;
    peer->handlers->message(peer, NULL, &err);
    if (length > limit && !unsent(peer))
        shutdown(bufferevent_getfd(peer->stream), SHUT_WR);
    return false;
}

static bool take_frame(struct peer *peer, struct evbuffer *input)
{
    size_t held = evbuffer_get_length(input);
    if (peer->discarding) {
        size_t dropped = held < peer->discarding ? held : peer->discarding;
        evbuffer_drain(input, dropped);
        return (peer->discarding -= dropped) == 0;
    }
    if (held < FRAME_HEADER_BYTES)
        return false;
    size_t length = frame_length(evbuffer_pullup(input, FRAME_HEADER_BYTES));
    if (!has_room(peer, length))
        return true;
    if (held < FRAME_HEADER_BYTES + length)
        return false;
    peer->parsing = FRAME_HEADER_BYTES + length;
    const char *text = (char *)evbuffer_pullup(input, (ssize_t)peer->parsing) + FRAME_HEADER_BYTES;
    const char *end = peer->handlers->takes_bytes ? memchr(text, '\0', length) : NULL;
    if (end) {
        peer->bytes = json_stringn_nocheck(end + 1, length - (size_t)(end + 1 - text));
        length = (size_t)(end - text);
    }
    parse_later(text, length, peer->handlers->trusted, frame_parsed, peer_hold(peer));
    return true;
}

/* A piece at a time, so that a greeting has raised the limit before much that follows is read. */
static bool unwrap(struct peer *peer)
{
    struct evbuffer *input = bufferevent_get_input(peer->stream);
    size_t length = peer->websocket ? evbuffer_get_contiguous_space(input) : 0;
    if (!length)
        return false;
    AUTO_BUF(frames);
    AUTO_BUF(reply);
    peer->input_ended = !websocket_receive(peer->websocket, evbuffer_pullup(input, (ssize_t)length),
                                           length, &frames, &reply);
    evbuffer_drain(input, peer->input_ended ? SIZE_MAX : length);
    evbuffer_add(peer->frames, buf_text(&frames), frames.length);
    send_bytes(peer, &reply);
    return true;
}

static void set_timed(struct peer *peer, bool timed)
{
    const struct timeval stall = {STALL_SECONDS, 0};
    if (timed != peer->timed && !peer->websocket)
        bufferevent_set_timeouts(peer->stream, timed ? &stall : NULL, NULL);
    peer->timed = timed;
}

static bool is_paused(const struct peer *peer)
{
    return peer->parsing || peer->writing || peer->holds >= MAX_HOLDS ||
           (unsent(peer) > MAX_UNSENT_BYTES && !peer->handlers->trusted);
}

static void read_frames(struct peer *peer)
{
    if (peer->reading || peer->closed)
        return;
    struct evbuffer *input = frames_of(peer);
    peer_hold(peer)->reading = true;
    while (!peer->closed && !is_paused(peer) && (take_frame(peer, input) || unwrap(peer))) {
    }
    if (peer->websocket && peer->input_ended && !peer->parsing)
        peer_close(peer);
    if (!peer->closed && !peer->input_ended) {
        if (is_paused(peer))
            bufferevent_disable(peer->stream, EV_READ);
        else if (!(bufferevent_get_enabled(peer->stream) & EV_READ))
            bufferevent_enable(peer->stream, EV_READ);
        set_timed(peer, evbuffer_get_length(input) || peer->discarding);
    }
    peer->reading = false;
    peer_release(peer);
}

static void stream_ready(UNUSED struct bufferevent *stream, void *peer)
{
    read_frames(peer);
}

static void bytes_arrived(UNUSED struct bufferevent *stream, void *context)
{
    struct peer *peer = context;
    peer->last_heard = clock_steady();
    read_frames(peer);
}

static void stream_ended(UNUSED struct bufferevent *stream, short events, void *context)
{
    struct peer *peer = peer_hold(context);
    peer->reset = peer->reset || ((events & BEV_EVENT_ERROR) && errno == ECONNRESET);
    if (events == (BEV_EVENT_EOF | BEV_EVENT_READING) && !peer->handlers->trusted &&
        !peer->websocket && !peer->encrypted)
        peer->input_ended = true;
    else if (!(events & BEV_EVENT_CONNECTED))
        peer_close(peer);
    peer_release(peer);
}

static struct peer *add(struct bufferevent *stream, const struct peer_handlers *handlers)
{
    struct peer *peer = NEW(struct peer);
    *peer = (struct peer){stream,
                          handlers,
                          .counted = connection_of(stream),
                          .last_heard = clock_steady(),
                          .encrypted = bufferevent_openssl_get_ssl(stream),
                          .limit = handlers->trusted ? FRAME_MAX_BYTES : MESSAGE_MAX_BYTES};
    bufferevent_setcb(stream, bytes_arrived, stream_ready, stream_ended, peer);
    bufferevent_enable(stream, EV_READ);
    return peer;
}

struct reception {
    struct tls_server *tls;
    const struct peer_handlers *handlers;
};

static void accepted(struct evconnlistener *listener, int fd, UNUSED struct sockaddr *address,
                     UNUSED int length, void *context)
{
    const struct reception *reception = context;
    struct bufferevent *stream =
        reception->tls ? tls_server_stream(reception->tls, fd)
                       : mem_check(bufferevent_socket_new(loop_base(), fd, BEV_OPT_CLOSE_ON_FREE));
    if (!reception->handlers->trusted)
        connection_open(stream, listener);
    set_timed(add(stream, reception->handlers), true);
}

void peer_listen(int fd, struct tls_server *tls, const struct peer_handlers *handlers)
{
    struct reception *reception = NEW(struct reception);
    *reception = (struct reception){tls, handlers};
    listener_new(fd, accepted, reception);
}

static void drop_stranger(void *peer)
{
    peer_close(peer);
}

struct peer *peer_upgrade(struct evhttp_request *request, const struct peer_handlers *handlers)
{
    AUTO_BUF(answer);
    if (!websocket_answer(request, &answer))
        return NULL;
    struct evhttp_connection *connection = evhttp_request_get_connection(request);
    struct peer *peer = add(evhttp_connection_get_bufferevent(connection), handlers);
    peer->connection = connection;
    peer->websocket = websocket_new(false, SMALL_FRAME_BYTES);
    peer->frames = mem_check(evbuffer_new());
    peer->stranger = timer_new(drop_stranger, peer);
    timer_start(peer->stranger, STALL_SECONDS);
    bufferevent_set_timeouts(peer->stream, NULL, &(struct timeval){STALL_SECONDS, 0});
    bufferevent_enable(peer->stream, EV_WRITE);
    send_bytes(peer, &answer);
    bufferevent_trigger(peer->stream, EV_READ, BEV_TRIG_DEFER_CALLBACKS);
    return peer;
}

void peer_admit(struct peer *peer, size_t max_message_bytes)
{
    timer_free(TAKE(peer->stranger));
    if (!*connection_user(peer->counted))
        connection_admit(peer->counted, CONNECTION_KEEPER, "", NULL);
    peer->limit = max_message_bytes;
    if (peer->websocket)
        websocket_set_limit(peer->websocket, max_message_bytes);
}
