#include "device/server_link.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/str.h"
#include "device/ask.h"
#include "device/notice.h"
#include "wire/channel.h"
#include "wire/device.h"
#include "wire/device_key.h"
#include "wire/url.h"

#include <limits.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <unistd.h>

#define GREETING_SECONDS 15
#define FIRST_RETRY_SECONDS 0.25
#define LONGEST_RETRY_SECONDS 30
#define BEATS_PER_HEALTH_REPORT 6

#define AUTO_CHANNEL CLEANUP(hang_up)

static struct {
    json_t *identity;
    struct mailbox *inbox, *outbox;
    pthread_t thread;
    atomic_bool closing;
    double began;
} state;

static void hang_up(struct channel **channel)
{
    channel_close(*channel);
}

static bool say(struct channel *channel, json_t *message)
{
    bool sent = channel_send(channel, message);
    json_decref(message);
    return sent;
}

/* The server's words are for the owner's terminal. */
static void read_refusal(const json_t *message, struct error *err)
{
    AUTO_BUF(words);
    notice_add_visible(&words, json_get_text_or(message, "message", ""));
    error_set(err, error_code_parse(json_get_text_or(message, "code", "")), "%s", buf_text(&words));
}

static json_t *exchange(struct channel *channel, json_t *message, const char *expected,
                        struct error *err)
{
    double deadline = clock_steady() + GREETING_SECONDS;
    AUTO_JSON json_t *answer = NULL;
    for (bool open = say(channel, message); !(answer = channel_next(channel)) && open;) {
        int left = (int)fmax(0, (deadline - clock_steady()) * 1000);
        open = poll(&(struct pollfd){channel_fd(channel), POLLIN}, 1, left) > 0 &&
               channel_fill(channel);
    }
    if (str_eq(json_get_text(answer, "type"), expected))
        return TAKE(answer);
    if (!str_eq(json_get_text(answer, "type"), "error"))
        return FAIL_NULL(err, E_GATEWAY_ERROR, "the server did not send its %s", expected);
    read_refusal(answer, err);
    return NULL;
}

/* Without TLS, on loopback, any user of the machine could take a port that the server has left. */
static bool check_server(const json_t *identity, const char *nonce, const json_t *challenge,
                         struct error *err)
{
    AUTO_URL(url, json_get_text(identity, "address"));
    AUTO_FREE char *text = device_server_statement(nonce, url.authority);
    return !str_eq(url.scheme, "ws") ||
           device_key_verify(json_get_text(identity, "server_key"), text,
                             json_get_text_or(challenge, "signature", "")) ||
           FAIL(err, E_UNAUTHORIZED,
                "what answers at %s is not the server that invited this device", url.authority);
}

static json_t *greet(struct channel *channel, const json_t *identity, const char *secret,
                     struct error *err)
{
    const char *key = json_get_text(identity, "key");
    AUTO_FREE char *public_key = device_key_public(key), *nonce = random_id("", 32);
    char name[HOST_NAME_MAX + 1] = "";
    gethostname(name, sizeof name - 1);
    json_t *hello =
        json_make("{ss si ss ss* so}", "type", "register", "version", DEVICE_VERSION, "nonce",
                  nonce, "publicKey", public_key, "name", json_from_text(name));
    json_copy_members(hello, identity, "agentId", "personaId", "userId", "shares", NULL);
    if (secret)
        json_put_text(hello, "invite", secret);
    AUTO_JSON json_t *challenge = exchange(channel, hello, "challenge", err);
    if (!challenge || !check_server(identity, nonce, challenge, err))
        return NULL;
    AUTO_FREE char *signature = device_key_sign(key, json_get_text_or(challenge, "nonce", ""));
    return exchange(channel, json_make("{ss ss*}", "type", "proof", "signature", signature),
                    "welcome", err);
}

json_t *server_link_enrol(const json_t *identity, const char *secret, struct error *err)
{
    AUTO_CHANNEL struct channel *channel = channel_dial(json_get_text(identity, "address"), err);
    return channel ? greet(channel, identity, secret, err) : NULL;
}

static json_t *health_report(void)
{
    struct rusage usage;
    double load = 0;
    getrusage(RUSAGE_SELF, &usage);
    getloadavg(&load, 1);
    return json_make("{ss sf sI sf}", "type", "health_report", "uptime",
                     round(clock_steady() - state.began), "memory",
                     (json_int_t)usage.ru_maxrss * 1024, "load", load);
}

static bool take(struct channel *channel, json_t *message, unsigned *beats, struct error *err)
{
    const char *type = json_get_text(message, "type");
    if (str_eq(type, "error")) {
        read_refusal(message, err);
        return false;
    }
    if (!str_eq(type, "ping")) {
        mailbox_post(state.inbox, json_deep_copy(message));
        return true;
    }
    return say(channel, json_make("{ss sI}", "type", "heartbeat", "ts",
                                  (json_int_t)(clock_wall() * 1000))) &&
           (++*beats % BEATS_PER_HEALTH_REPORT || say(channel, health_report()));
}

static bool send_outbox(struct channel *channel)
{
    AUTO_JSON json_t *messages = mailbox_empty(state.outbox);
    JSON_EACH(message, messages)
        if (json_is_object(message) && !channel_send(channel, message))
            return false;
    return true;
}

static void converse(struct channel *channel, double patience, struct error *err)
{
    unsigned beats = 0;
    error_set(err, E_GATEWAY_ERROR, "the connection was lost");
    channel_set_patience(channel, patience);
    bool open = say(channel, health_report());
    for (double heard = clock_steady(); open;) {
        for (json_t *message; open && (message = channel_next(channel)); json_decref(message))
            open = take(channel, message, &beats, err);
        bool is_last = state.closing;
        double left = heard + patience - clock_steady();
        if (!open || !send_outbox(channel) || is_last || left <= 0)
            return;
        struct pollfd fds[] = {{channel_fd(channel), POLLIN}, {mailbox_fd(state.outbox), POLLIN}};
        poll(fds, COUNT(fds), (int)(left * 1000) + 1);
        if (fds[0].revents) {
            heard = clock_steady();
            open = channel_fill(channel);
        }
    }
    /* A refusal may arrive in the same breath as the close. */
    AUTO_JSON json_t *last = channel_next(channel);
    if (str_eq(json_get_text(last, "type"), "error"))
        read_refusal(last, err);
}

/* Whether the server welcomed the device. `err` says how the call ended. */
static bool call_server(struct error *err)
{
    const char *address = json_get_text(state.identity, "address");
    AUTO_CHANNEL struct channel *channel = channel_dial(address, err);
    json_t *welcome = channel ? greet(channel, state.identity, NULL, err) : NULL;
    if (!welcome)
        return false;
    double interval = fmin(json_get_number(welcome, "heartbeat_sec", 10), 3600);
    ask_mention("online at %.*s", (int)strcspn(address, "#"), address);
    mailbox_post(state.inbox, welcome);
    converse(channel, DEVICE_SILENT_BEATS * interval + 1, err);
    return true;
}

/* Waits a random part of the time, so that a restarted server's devices do not call at once. */
static void rest(double seconds)
{
    unsigned char chance = UCHAR_MAX;
    if (getrandom(&chance, sizeof chance, 0) < 0)
        chance = UCHAR_MAX;
    double until = clock_steady() + seconds * (0.5 + 0.5 * chance / UCHAR_MAX);
    while (!state.closing && clock_steady() < until) {
        poll(&(struct pollfd){mailbox_fd(state.outbox), POLLIN}, 1,
             (int)fmax(1, (until - clock_steady()) * 1000));
        json_decref(mailbox_empty(state.outbox));
    }
}

static void *keep_calling(UNUSED void *context)
{
    AUTO_FREE char *complaint = NULL;
    for (double delay = FIRST_RETRY_SECONDS; !state.closing;) {
        AUTO_ERROR(err);
        double began = clock_steady();
        bool was_online = call_server(&err);
        if (err.code == E_DENIED) {
            json_t *refusal = json_from_error(&err);
            json_put_text(refusal, "type", "error");
            mailbox_post(state.inbox, refusal);
            break;
        }
        if (!state.closing && (was_online || !str_eq(complaint, err.message)))
            ask_mention("offline, and trying again: %s", err.message);
        str_set(&complaint, err.message);
        /* Only a connection that lasted shows that all is well again. */
        if (was_online && clock_steady() - began > delay)
            delay = FIRST_RETRY_SECONDS;
        rest(delay);
        delay = fmin(delay * 1.5, LONGEST_RETRY_SECONDS);
    }
    return NULL;
}

bool server_link_open(const json_t *identity, struct mailbox *inbox, struct error *err)
{
    state.identity = json_deep_copy(identity);
    state.inbox = inbox;
    state.outbox = mailbox_new();
    state.began = clock_steady();
    return pthread_create(&state.thread, NULL, keep_calling, NULL) == 0 ||
           FAIL(err, E_GATEWAY_ERROR, "cannot start a thread");
}

void server_link_send(json_t *message)
{
    mailbox_post(state.outbox, message);
}

void server_link_close(void)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    state.closing = true;
    mailbox_post(state.outbox, json_null());
    pthread_timedjoin_np(state.thread, NULL, &deadline);
}
