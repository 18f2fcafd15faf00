/* The connections of keepers. A local one is hacoo's own process. A remote one may be anything that
 * holds its secret, so each message is vetted, and it reaches only its own tether's handlers. */
#include "base/clock.h"
#include "base/config.h"
#include "base/digest.h"
#include "base/fs.h"
#include "base/log.h"
#include "base/loop.h"
#include "base/str.h"
#include "runtime/tether_internal.h"
#include "store/db.h"
#include "store/durable.h"
#include "wire/frame.h"
#include "wire/link.h"
#include "wire/socket.h"

#define MIN_SECRET_LENGTH 32

static struct timer *heartbeat;

/* The keeper chooses the lasting secret, so a welcome that is lost on the way costs nothing. */
static void exchange_credential(struct tether *tether, const json_t *hello)
{
    const char *secret = json_get_text_or(hello, "secret", "");
    AUTO_FREE char *offered =
        xasprintf(UNCLAIMED "%s", digest_of_text(json_get_text_or(hello, "credential", "")).hex);
    if (!str_eq(offered, json_get_text(tether->row, "secret_hash")) ||
        strlen(secret) < MIN_SECRET_LENGTH)
        return;
    json_put_text(tether->row, "secret_hash", digest_of_text(secret).hex);
    db_exec("UPDATE tethers SET secret_hash = ? WHERE id = ?", "Os",
            json_get(tether->row, "secret_hash"), tether->id);
}

static struct tether *identify(const json_t *hello, bool remote)
{
    struct tether *tether = tether_find(json_get_text_or(hello, "id", ""));
    if (!tether || tether->place->remote != remote || tether->left)
        return NULL;
    exchange_credential(tether, hello);
    struct digest secret = digest_of_text(json_get_text_or(hello, "secret", ""));
    return str_eq(secret.hex, json_get_text(tether->row, "secret_hash")) ? tether : NULL;
}

static void report_running(struct tether *tether, const char *host)
{
    const char *label = tether->place->status(json_get(tether->row, "handle")).label;
    AUTO_FREE char *reason = xasprintf("%s is running on %s", label ?: "it",
                                       str_is_name(host) ? host : "another machine");
    tether_report(tether, (struct place_status){false, "running", reason});
}

static void welcome(struct tether *tether, const json_t *hello)
{
    AUTO_JSON json_t *message = json_make("{ss}", "type", "welcome");
    if (json_get_flag(hello, "fresh"))
        json_put(message, "spec", tether->handlers->spec(tether->context));
    if (tether->place->remote) {
        /* Room for a job's files in base64. */
        size_t limit =
            MESSAGE_MAX_BYTES + (size_t)(json_get_number(config(), "max_job_output_mb", 0) * 1.4e6);
        peer_admit(tether->peer, limit);
        json_put(message, "max_bytes", json_integer((json_int_t)limit));
        json_copy_members(message, config(), "heartbeat_interval_s", NULL);
        report_running(tether, json_get_text_or(hello, "host", ""));
    }
    tether_send(tether, message);
    tether->handlers->connected(tether->context);
}

static void greet(struct peer *peer, const json_t *hello, bool remote)
{
    struct tether *tether = identify(hello, remote);
    if (json_get_integer(hello, "version", 0) > LINK_VERSION || !db_commit()) {
        peer_close(peer); /* it keeps its tool and dials again */
        return;
    }
    if (!tether || tether->dismissed_at)
        tether_send_type(peer, "dismiss");
    if (!tether) {
        if (remote)
            peer_close(peer);
        return;
    }
    tether_disconnect(tether);
    tether->peer = peer;
    tether->edition = (int)json_get_integer(hello, "edition", 1);
    peer_set_context(peer, tether);
    if (tether->dismissed_at)
        return;
    timer_stop(tether->check);
    welcome(tether, hello);
}

static void local_message(struct peer *peer, json_t *message, const struct error *err)
{
    struct tether *tether = peer_context(peer);
    if (!message) {
        log_line("dropping a keeper's link: %s", err->message ? err->message : "invalid JSON");
        peer_close(peer);
    } else if (!tether) {
        greet(peer, message, false);
    } else if (!tether->dismissed_at && !str_eq(json_get_text(message, "type"), "pong")) {
        tether->handlers->message(tether->context, message);
    }
}

static void let_leave(struct tether *tether)
{
    tether->left = true;
    tether_disconnect(tether);
    tether_watch(tether, 0);
}

/* Were it only dropped, it would dial again and say the same. */
static void expel(struct tether *tether, const char *fault)
{
    AUTO_FREE char *reason =
        xasprintf("the keeper was ended for a malformed message (%.200s); check that its machine "
                  "has this version of hacoo",
                  fault);
    log_line("%s: %s", tether->id, reason);
    tether_report(tether, (struct place_status){true, "failed", reason});
    tether_send_type(tether->peer, "dismiss");
    tether->place->stop(json_get(tether->row, "handle"));
    let_leave(tether);
}

struct receipt {
    struct peer *peer;
    json_t *message;
};

static void send_receipt(void *context)
{
    AUTO_FREE struct receipt *receipt = context;
    peer_send(receipt->peer, receipt->message);
    peer_release(receipt->peer);
    json_decref(receipt->message);
}

static void take_result(struct tether *tether, json_t *result)
{
    struct receipt *receipt = NEW(struct receipt);
    *receipt = (struct receipt){peer_hold(tether->peer), json_make("{ss sO}", "type", "stored",
                                                                   "id", json_get(result, "id"))};
    /* Files of those names here are other files, and must not vouch for a reuse of the call. */
    if (tether->place->own_tools)
        json_object_del(result, "files");
    if (str_eq(json_get_text(result, "id"), tether->op_id))
        tether->handlers->message(tether->context, result);
    durable_then(send_receipt, receipt);
}

static void remote_message(struct peer *peer, json_t *message, const struct error *fault)
{
    AUTO_ERROR(err);
    struct tether *tether = peer_context(peer);
    const char *type = json_get_text(message, "type");
    if (!tether && str_eq(type, "hello")) {
        greet(peer, message, true);
    } else if (!tether) {
        peer_close(peer);
    } else if (!message || !tether_vet(message, &err)) {
        expel(tether, message ? err.message : fault->message);
    } else if (str_eq(type, "bye")) {
        tether->op_unseen = !str_eq(json_get_text(message, "began"), tether->op_id);
        let_leave(tether);
    } else if (tether->dismissed_at || str_eq(type, "pong")) {
        return;
    } else if (str_eq(type, "put") || str_eq(type, "get")) {
        tether_move_file(tether, message);
    } else if (str_eq(type, "result")) {
        take_result(tether, message);
    } else {
        tether->handlers->message(tether->context, message);
    }
}

static void link_closed(struct peer *peer)
{
    struct tether *tether = peer_context(peer);
    if (!tether)
        return;
    tether->peer = NULL;
    tether->last_heard = peer_last_heard(peer);
    tether->op_unseen = tether->op_was_last && peer_was_reset(peer);
    tether_watch(tether, 0);
}

void tether_accept(struct evhttp_request *request)
{
    static const struct peer_handlers handlers = {remote_message, link_closed};
    peer_upgrade(request, &handlers);
}

static void send_heartbeats(UNUSED void *context)
{
    AUTO_JSON json_t *ping = json_make("{ss}", "type", "ping");
    for (struct tether *tether = tether_all(); tether; tether = tether->hh.next) {
        if (tether->peer && tether_is_responsive(tether))
            tether_send(tether, ping);
        else if (tether->peer && tether->place->remote)
            peer_close(tether->peer);
    }
    timer_start(heartbeat, json_get_number(config(), "heartbeat_interval_s", 0));
}

bool tether_listen(struct error *err)
{
    static const struct peer_handlers handlers = {local_message, link_closed, .trusted = true};
    AUTO_FREE char *address = place_local_address(), *folder = place_local_folder();
    AUTO_FREE char *logs = config_in_home("logs/tasks");
    if (!fs_make_folders(folder, 0700, err) || !fs_make_folders(logs, 0700, err))
        return false;
    int fd = socket_listen(address, err);
    if (fd < 0)
        return false;
    peer_listen(fd, NULL, &handlers);
    heartbeat = timer_new(send_heartbeats, NULL);
    send_heartbeats(NULL);
    return true;
}
