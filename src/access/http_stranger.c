#include "access/http_stranger.h"

#include "base/str.h"
#include "gateway/tokens.h"
#include "wire/connection.h"
#include "wire/frame.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/http.h>

#define HEADER "Authorization:"
/* evhttp sets no bound on a chunk's first line, or on what is sent while an answer lies unread. */
#define MAX_HELD_BYTES (2 * STRANGER_BODY_BYTES)
#define MAX_HELD_WITH_TOKEN (MESSAGE_MAX_BYTES + MAX_HELD_BYTES)

/* evhttp takes only whole lines, and after this has looked, so no header is missed. */
static const struct caller *shown_caller(struct evbuffer *input)
{
    char text[HTTP_MAX_HEADER_BYTES + 1];
    ssize_t length = evbuffer_copyout(input, text, sizeof text - 1);
    text[length > 0 ? length : 0] = '\0';
    for (char *rest = text, *line; (line = strsep(&rest, "\n")) && rest;)
        if (strncasecmp(line, HEADER, strlen(HEADER)) == 0)
            return tokens_authenticate(tokens_in_header(str_trim(line + strlen(HEADER))), NULL);
    return NULL;
}

/* NULL once a WebSocket, which has bounds of its own, has taken the stream over. The first bytes
 * of all arrive on a stream that is still evhttp's, and so show its callback. */
static struct evhttp_connection *link_of(struct bufferevent *stream)
{
    static bufferevent_event_cb of_evhttp;
    bufferevent_event_cb present;
    void *connection;
    bufferevent_getcb(stream, NULL, NULL, &present, &connection);
    of_evhttp = of_evhttp ?: present;
    return present == of_evhttp ? connection : NULL;
}

static void bound_input(struct evbuffer *input, struct bufferevent *stream, size_t most)
{
    if (evbuffer_get_length(input) > most)
        bufferevent_trigger_event(stream, BEV_EVENT_READING | BEV_EVENT_ERROR,
                                  BEV_TRIG_DEFER_CALLBACKS);
}

static void known_input_changed(struct evbuffer *input, const struct evbuffer_cb_info *change,
                                void *stream)
{
    if (change->n_added)
        bound_input(input, stream, MAX_HELD_WITH_TOKEN);
}

static void input_changed(struct evbuffer *input, const struct evbuffer_cb_info *change,
                          void *stream)
{
    if (!change->n_added)
        return;
    struct evhttp_connection *link = link_of(stream);
    const struct caller *caller = link ? shown_caller(input) : NULL;
    if (!link) {
        evbuffer_remove_cb(input, input_changed, stream);
    } else if (caller) {
        /* If it is one too many, its request is refused once that is whole. */
        connection_admit(connection_of(stream), CONNECTION_CLIENT, caller->user, NULL);
        evhttp_connection_set_max_body_size(link, MESSAGE_MAX_BYTES);
        evbuffer_remove_cb(input, input_changed, stream);
        mem_check(evbuffer_add_cb(input, known_input_changed, stream));
    } else {
        bound_input(input, stream, MAX_HELD_BYTES);
    }
}

void http_stranger_watch(struct bufferevent *stream)
{
    mem_check(evbuffer_add_cb(bufferevent_get_input(stream), input_changed, stream));
}
