#include "keeper/uplink.h"

#include "base/clock.h"
#include "base/fs.h"
#include "base/str.h"
#include "keeper/dialler.h"
#include "keeper/remote_home.h"
#include "keeper/transfer.h"
#include "wire/link.h"

#include <limits.h>
#include <poll.h>
#include <unistd.h>

#define LAST_WORDS_SECONDS 86400
#define GOODBYE_SECONDS 2
#define HURRIED_TICK_MS 5

struct uplink {
    json_t *launch_info, *spec;
    bool wants_spec;
    struct channel *channel;
    double last_dial;
    double waiting_since; /* when the server was last here, or the last op ended */
    json_t *running, *next;
    json_t *last_result, *state;
    bool cancelled, dismissed;

    /* For a remote keeper. */
    struct transfer *transfer;
    struct dialler dialler;
    json_t *welcome;
    char *began; /* the last op that it began */
    double last_heard, last_sent;
    bool welcomed, result_sent, result_stored, gave_up, leaving;
};

static void hang_up(struct uplink *uplink)
{
    channel_close(TAKE(uplink->channel));
    if (uplink->welcomed || !uplink->transfer)
        uplink->waiting_since = clock_steady();
    uplink->welcomed = false;
}

static void send_message(struct uplink *uplink, const json_t *message)
{
    if (!uplink->channel || !message)
        return;
    double began = clock_steady();
    if (!channel_send(uplink->channel, message))
        hang_up(uplink);
    uplink->last_sent = clock_steady();
    uplink->last_heard += uplink->last_sent - began; /* it could not listen meanwhile */
}

/* A stranger may send the server only a hello. */
static void tell(struct uplink *uplink, const json_t *message)
{
    if (uplink->welcomed || !uplink->transfer)
        send_message(uplink, message);
}

static double heartbeat_seconds(const struct uplink *uplink)
{
    return json_get_number(uplink->welcome, "heartbeat_interval_s", 5);
}

static void give_up(struct uplink *uplink)
{
    uplink->dismissed = uplink->gave_up = true;
    if (uplink->transfer || !uplink->last_result)
        return;
    AUTO_FREE char *path = fs_join(json_get_text(uplink->launch_info, "folder"),
                                   json_get_text(uplink->launch_info, "id"));
    AUTO_FREE char *text = json_text(uplink->last_result);
    fs_replace(path, text, strlen(text), 0600, NULL);
}

static void say_hello(struct uplink *uplink)
{
    AUTO_JSON json_t *hello = json_make("{ss si sb}", "type", "hello", "version", LINK_VERSION,
                                        "fresh", uplink->wants_spec && !uplink->spec);
    json_put(hello, "edition", json_integer(LINK_EDITION));
    json_copy_members(hello, uplink->launch_info, "id", "secret", "credential", NULL);
    char host[HOST_NAME_MAX + 1] = "";
    if (uplink->transfer && gethostname(host, sizeof host - 1) == 0)
        json_put_text(hello, "host", host);
    uplink->last_heard = clock_steady();
    send_message(uplink, hello);
}

static void dial(struct uplink *uplink)
{
    const char *address = json_get_text(uplink->launch_info, "address");
    double now = clock_steady();
    if (!uplink->transfer && now - uplink->last_dial < UPLINK_TICK_MS / 2e3)
        return;
    uplink->last_dial = now;
    uplink->channel =
        uplink->transfer ? dialler_try(&uplink->dialler, address) : channel_dial(address, NULL);
    if (uplink->channel) {
        say_hello(uplink);
    } else if (!uplink->transfer && !fs_exists(json_get_text(uplink->launch_info, "folder"))) {
        uplink->dismissed = true; /* the home was deleted, so no server will come back */
    } else if (!uplink->running &&
               now - uplink->waiting_since > json_get_number(uplink->launch_info, "patience", 0)) {
        give_up(uplink);
    }
}

struct uplink *uplink_new(const json_t *launch_info, bool wants_spec)
{
    struct uplink *uplink = NEW(struct uplink);
    uplink->launch_info = json_deep_copy(launch_info);
    uplink->wants_spec = wants_spec;
    uplink->waiting_since = clock_steady();
    if (json_get(launch_info, "remote_home"))
        uplink->transfer = transfer_new(uplink->launch_info);
    dial(uplink);
    return uplink;
}

void uplink_free(struct uplink *uplink)
{
    channel_close(uplink->channel);
    dialler_end(&uplink->dialler);
    transfer_free(uplink->transfer);
    free(uplink->began);
    json_t *owned[] = {uplink->launch_info, uplink->spec,  uplink->running, uplink->next,
                       uplink->last_result, uplink->state, uplink->welcome};
    for (size_t i = 0; i < COUNT(owned); i++)
        json_decref(owned[i]);
    free(uplink);
}

const json_t *uplink_launch_info(const struct uplink *uplink)
{
    return uplink->launch_info;
}

static bool same_id(const json_t *a, const json_t *b)
{
    return str_eq(json_get_text(a, "id"), json_get_text(b, "id"));
}

/* A remote keeper's result follows its files. */
static void ship(struct uplink *uplink)
{
    if (uplink->transfer && !uplink->welcomed)
        return;
    AUTO_JSON json_t *request = uplink->transfer ? transfer_next(uplink->transfer) : NULL;
    send_message(uplink, request);
    if (uplink->result_sent || (uplink->transfer && transfer_is_busy(uplink->transfer)))
        return;
    uplink->result_sent = true;
    send_message(uplink, uplink->last_result);
}

static void send_result(struct uplink *uplink, json_t **op, json_t *result)
{
    json_put_text(result, "type", "result");
    json_copy_members(result, *op, "id", NULL);
    json_decref(TAKE(*op));
    json_decref(uplink->last_result);
    size_t limit = (size_t)json_get_integer(uplink->welcome, "max_bytes", 0);
    uplink->last_result = uplink->transfer && op == &uplink->running
                              ? transfer_end_op(uplink->transfer, result, limit)
                              : json_incref(result);
    uplink->result_sent = uplink->result_stored = false;
    ship(uplink);
}

static void take_op(struct uplink *uplink, json_t *op)
{
    if (same_id(op, uplink->last_result)) {
        uplink->result_sent = false;
    } else if (!same_id(op, uplink->running) && str_is_name(json_get_text_or(op, "id", ""))) {
        json_decref(uplink->next);
        uplink->next = json_incref(op);
    }
}

static void take_cancel(struct uplink *uplink, const json_t *cancel)
{
    if (same_id(cancel, uplink->running))
        uplink->cancelled = true;
    if (same_id(cancel, uplink->next)) {
        struct error stopped = {E_CANCELLED, "it had not begun"};
        AUTO_JSON json_t *result = json_make("{so}", "error", json_from_error(&stopped));
        send_result(uplink, &uplink->next, result);
    }
}

static void take_welcome(struct uplink *uplink, json_t *welcome)
{
    json_t *spec = uplink->spec ? NULL : json_get(welcome, "spec");
    if (spec)
        uplink->spec = uplink->transfer ? remote_home_adapt_spec(uplink->launch_info, spec)
                                        : json_incref(spec);
    if (uplink->transfer) {
        json_object_del(welcome, "spec");
        json_object_del(uplink->launch_info, "credential");
        json_decref(uplink->welcome);
        uplink->welcome = json_incref(welcome);
        uplink->welcomed = true;
        uplink->result_sent = uplink->result_stored;
        channel_set_patience(uplink->channel, LINK_SILENCE_SECONDS(heartbeat_seconds(uplink)));
        transfer_reconnected(uplink->transfer);
        dialler_reset(&uplink->dialler);
    }
    send_message(uplink, uplink->state);
}

static void send_pong(struct uplink *uplink)
{
    AUTO_JSON json_t *pong = json_make("{ss}", "type", "pong");
    tell(uplink, pong);
}

static void take_message(struct uplink *uplink, json_t *message)
{
    const char *type = json_get_text(message, "type");
    if (str_eq(type, "op")) {
        take_op(uplink, message);
    } else if (str_eq(type, "cancel")) {
        take_cancel(uplink, message);
    } else if (str_eq(type, "ping")) {
        send_pong(uplink);
    } else if (str_eq(type, "welcome")) {
        take_welcome(uplink, message);
    } else if (str_eq(type, "moved") && uplink->transfer) {
        transfer_take_answer(uplink->transfer, message);
    } else if (str_eq(type, "stored")) {
        uplink->result_stored = uplink->result_stored || same_id(message, uplink->last_result);
    } else if (str_eq(type, "dismiss")) {
        uplink->dismissed = true;
        uplink->gave_up = false;
    }
}

/* The server's pings may be stuck behind a large message, so a keeper speaks up unasked. */
static void keep_alive(struct uplink *uplink)
{
    double now = clock_steady(), interval = heartbeat_seconds(uplink);
    if (now - uplink->last_heard > LINK_SILENCE_SECONDS(interval) &&
        poll(&(struct pollfd){uplink_fd(uplink), POLLIN}, 1, 0) == 0)
        hang_up(uplink);
    else if (now - uplink->last_sent > 1.5 * interval)
        send_pong(uplink);
}

int uplink_fd(const struct uplink *uplink)
{
    return uplink->channel ? channel_fd(uplink->channel) : -1;
}

void uplink_tend(struct uplink *uplink, bool readable)
{
    if (!uplink->channel) {
        if (!uplink->dismissed || uplink->leaving)
            dial(uplink);
        return;
    }
    if (readable && !channel_fill(uplink->channel))
        hang_up(uplink);
    if (readable)
        uplink->last_heard = clock_steady();
    for (json_t *message; uplink->channel && (message = channel_next(uplink->channel));) {
        take_message(uplink, message);
        json_decref(message);
    }
    ship(uplink);
    if (uplink->transfer && uplink->channel)
        keep_alive(uplink);
}

static int tick_ms(const struct uplink *uplink)
{
    if (uplink->transfer && (uplink->channel ? transfer_is_busy(uplink->transfer)
                                             : uplink->dialler.dialling && !uplink->welcome))
        return HURRIED_TICK_MS;
    /* Connected and with nothing to run, a keeper has no reason to wake often. */
    return UPLINK_TICK_MS * (uplink->channel && !uplink->running ? 10 : 1);
}

bool uplink_wait(struct uplink *uplink, int other_fd)
{
    struct pollfd fds[] = {{uplink_fd(uplink), POLLIN}, {other_fd, POLLIN}};
    poll(fds, COUNT(fds), tick_ms(uplink));
    uplink_tend(uplink, fds[0].revents);
    return fds[1].revents;
}

json_t *uplink_await_spec(struct uplink *uplink)
{
    while (!uplink->spec && !uplink->dismissed)
        uplink_wait(uplink, -1);
    return uplink->dismissed ? NULL : uplink->spec;
}

json_t *uplink_begin(struct uplink *uplink)
{
    if (uplink->next && uplink->transfer) {
        str_set(&uplink->began, json_get_text(uplink->next, "id"));
        transfer_begin_op(uplink->transfer, uplink->next);
    }
    return uplink->running = TAKE(uplink->next);
}

void uplink_finish(struct uplink *uplink, json_t *result)
{
    uplink->cancelled = false;
    uplink->waiting_since = clock_steady();
    send_result(uplink, &uplink->running, result);
}

void uplink_progress(struct uplink *uplink, const char *text)
{
    AUTO_JSON json_t *message =
        json_make("{ss so}", "type", "progress", "text", json_from_text(text));
    json_copy_members(message, uplink->running, "id", NULL);
    if (uplink->running)
        tell(uplink, message);
}

void uplink_announce(struct uplink *uplink, json_t *state)
{
    json_put_text(state, "type", "state");
    if (json_equal(state, uplink->state))
        return;
    json_decref(uplink->state);
    uplink->state = json_incref(state);
    tell(uplink, state);
}

static bool fetch(struct uplink *uplink, const char *name, const char *destination,
                  struct error *err)
{
    AUTO_ERROR(failure);
    transfer_fetch(uplink->transfer, name, destination, &failure);
    while (transfer_is_fetching(uplink->transfer) && !uplink_cancelled(uplink))
        uplink_wait(uplink, -1);
    if (transfer_is_fetching(uplink->transfer))
        error_set(&failure, E_CANCELLED, "its saved state was still being fetched");
    transfer_stop_fetching(uplink->transfer);
    return !failure.code || FAIL(err, failure.code, "%s", failure.message);
}

bool uplink_fetch(struct uplink *uplink, const char *saved, struct error *err)
{
    return !uplink->transfer || transfer_holds(saved) || fetch(uplink, basename(saved), NULL, err);
}

bool uplink_fetch_input(struct uplink *uplink, const char *hash, const char *destination)
{
    return uplink->transfer && fetch(uplink, hash, destination, NULL);
}

void uplink_leave(struct uplink *uplink)
{
    if (!uplink->transfer)
        return;
    double deadline = clock_steady() + LAST_WORDS_SECONDS;
    uplink->leaving = true;
    while (uplink->gave_up && uplink->last_result && !uplink->result_stored &&
           clock_steady() < deadline)
        uplink_wait(uplink, -1);
    uplink->leaving = false;
    uplink->dismissed = true;
    AUTO_JSON json_t *bye = json_make("{ss ss*}", "type", "bye", "began", uplink->began);
    send_message(uplink, bye);
    /* To close with bytes unread would reset the connection, and the goodbye with it. */
    for (deadline = clock_steady() + GOODBYE_SECONDS; uplink->channel && clock_steady() < deadline;)
        uplink_wait(uplink, -1);
}

bool uplink_cancelled(const struct uplink *uplink)
{
    return uplink->cancelled || uplink->dismissed;
}

bool uplink_dismissed(const struct uplink *uplink)
{
    return uplink->dismissed;
}
