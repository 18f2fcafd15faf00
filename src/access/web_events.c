/* Tells open pages which kinds of thing have changed. It carries no records: a page reads those
 * through the gateway. Changes gather between ticks, so a reader's backlog cannot grow with them,
 * and with no page open there is no tick. */
#include "access/http.h"
#include "base/loop.h"
#include "base/str.h"
#include "gateway/tokens.h"
#include "runtime/task.h"
#include "server/news.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <utlist.h>

#define TICK_SECONDS 0.25
/* An empty message after this many silent ticks keeps proxies from hanging up. */
#define MAX_SILENT_TICKS 60
#define MAX_UNREAD_BYTES 4096
#define MAX_STREAMS_PER_USER 32

enum {
    WORK,
    LOG
};

static const struct {
    const char *name;
    const char *word; /* in the names of its methods and events */
    bool is_shared;   /* every user may read it */
} topics[] = {
    [WORK] = {"work"},
    [LOG] = {"log"},
    {"approvals", "approval_"},
    {"approvals", "waiver_"},
    {"agents", "api_agent"},
    {"devices", "device_"},
    {"licenses", "license_", true},
    {"knowledge", "knowledge_", true},
};

struct stream {
    struct evhttp_request *request;
    struct caller *caller;
    unsigned changed; /* a bit for each topic */
    int silent_ticks;
    char *task_id, *task_seen; /* the task that it follows, and how far that had got */
    struct stream *prev, *next;
};

static struct stream *streams;
static struct timer *ticker;

static void hear(const char *owner, const char *what)
{
    unsigned own = 1U << WORK, shared = 0;
    for (size_t i = 0; i < COUNT(topics); i++) {
        if (topics[i].word && strstr(what, topics[i].word)) {
            own |= 1U << i;
            shared |= topics[i].is_shared || !owner ? 1U << i : 0;
        }
    }
    for (struct stream *stream = streams; stream; stream = stream->next)
        stream->changed |= owner && caller_owns(stream->caller, owner) ? own : shared;
}

/* A keeper writes the log, so the server hears nothing of it. */
static void look_at_task(struct stream *stream)
{
    const struct task *task = stream->task_id ? task_find(stream->task_id) : NULL;
    if (!task || !caller_owns(stream->caller, task->owner))
        return;
    AUTO_FREE char *path = task_log_path(task->id);
    struct stat status;
    AUTO_FREE char *now = xasprintf("%lld %s", stat(path, &status) ? 0LL : status.st_size,
                                    task->progress ? task->progress : "");
    if (!str_eq(now, stream->task_seen))
        stream->changed |= 1U << LOG;
    str_set(&stream->task_seen, now);
}

static void send_changes(struct stream *stream)
{
    AUTO_JSON json_t *names = json_array();
    for (size_t i = 0; i < COUNT(topics); i++)
        if (stream->changed & 1U << i && !json_has_text(names, topics[i].name))
            json_array_append_new(names, json_string(topics[i].name));
    http_events_send(stream->request, names);
    stream->changed = 0;
    stream->silent_ticks = 0;
}

static void end_stream(struct stream *stream)
{
    http_events_end(stream->request, NULL);
    DL_DELETE(streams, stream);
    caller_release(stream->caller);
    free(stream->task_id);
    free(stream->task_seen);
    free(stream);
}

static void tend(struct stream *stream)
{
    struct evhttp_connection *connection = evhttp_request_get_connection(stream->request);
    if (!connection || !tokens_authenticate(http_bearer_token(stream->request), NULL)) {
        end_stream(stream);
        return;
    }
    struct bufferevent *socket = evhttp_connection_get_bufferevent(connection);
    if (evbuffer_get_length(bufferevent_get_output(socket)) > MAX_UNREAD_BYTES) {
        shutdown(bufferevent_getfd(socket), SHUT_RDWR);
        return;
    }
    look_at_task(stream);
    if (stream->changed || ++stream->silent_ticks > MAX_SILENT_TICKS)
        send_changes(stream);
}

static void tick(UNUSED void *context)
{
    struct stream *stream, *next;
    DL_FOREACH_SAFE(streams, stream, next)
        tend(stream);
    if (streams)
        timer_start(ticker, TICK_SECONDS);
    else
        news_listen(NULL);
}

static bool admit(const struct caller *caller, struct error *err)
{
    int count = 0;
    for (const struct stream *stream = streams; stream; stream = stream->next)
        count += str_eq(stream->caller->user, caller->user);
    if (!caller_can(caller, CAN_READ))
        return FAIL(err, E_UNAUTHORIZED, "updates need the capability read");
    return count < MAX_STREAMS_PER_USER ||
           FAIL(err, E_QUOTA_EXCEEDED, "you have %d pages open; close one", count);
}

/* The query, if any, is the id of a task whose log the page shows. */
static void serve(struct evhttp_request *request)
{
    AUTO_ERROR(err);
    struct caller *caller = tokens_authenticate(http_bearer_token(request), &err);
    if (!caller || !admit(caller, &err)) {
        http_refuse(request, err.code == E_QUOTA_EXCEEDED ? 429 : 403, &err);
        return;
    }
    if (!ticker)
        ticker = timer_new(tick, NULL);
    if (!streams)
        timer_start(ticker, TICK_SECONDS);
    struct stream *stream = NEW(struct stream);
    stream->request = request;
    stream->caller = caller_hold(caller);
    stream->task_id = xstrdup(evhttp_uri_get_query(evhttp_request_get_evhttp_uri(request)));
    DL_APPEND(streams, stream);
    news_listen(hear);
    http_events_start(request);
    send_changes(stream);
}

static struct route routes[] = {{"/web/events", EVHTTP_REQ_GET, .serve = serve}};
REGISTER_ROUTES(routes)
