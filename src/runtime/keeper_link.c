/* The connections of keepers. A local one is hacoo's own process. A remote one may be anything that
 * holds its secret, so each message is vetted, and it reaches only its own handlers. */
#include "base/clock.h"
#include "base/config.h"
#include "base/digest.h"
#include "base/fs.h"
#include "base/log.h"
#include "base/loop.h"
#include "base/str.h"
#include "runtime/keeper.h"
#include "runtime/keeper_internal.h"
#include "store/db.h"
#include "store/durable.h"
#include "wire/frame.h"
#include "wire/link.h"
#include "wire/socket.h"

#define MIN_SECRET_LENGTH 32

static struct timer *heartbeat;

/* The keeper chooses the lasting secret, so a welcome that is lost on the way costs nothing. */
static void exchange_credential(struct keeper *keeper, const json_t *hello)
{
    const char *secret = json_get_text_or(hello, "secret", "");
    AUTO_FREE char *offered =
        xasprintf(UNCLAIMED "%s", digest_of_text(json_get_text_or(hello, "credential", "")).hex);
    if (!str_eq(offered, json_get_text(keeper->row, "secret_hash")) ||
        strlen(secret) < MIN_SECRET_LENGTH)
        return;
    json_put_text(keeper->row, "secret_hash", digest_of_text(secret).hex);
    db_exec("UPDATE keepers SET secret_hash = ? WHERE id = ?", "Os",
            json_get(keeper->row, "secret_hash"), keeper->id);
}

static struct keeper *identify(const json_t *hello, bool remote)
{
    struct keeper *keeper = keeper_find(json_get_text_or(hello, "id", ""));
    if (!keeper || keeper->place->remote != remote || keeper->left)
        return NULL;
    exchange_credential(keeper, hello);
    struct digest secret = digest_of_text(json_get_text_or(hello, "secret", ""));
    return str_eq(secret.hex, json_get_text(keeper->row, "secret_hash")) ? keeper : NULL;
}

static void report_running(struct keeper *keeper, const char *host)
{
    const char *label = keeper->place->status(json_get(keeper->row, "handle")).label;
    AUTO_FREE char *reason = xasprintf("%s is running on %s", label ?: "it",
                                       str_is_name(host) ? host : "another machine");
    keeper_report(keeper, (struct place_status){false, "running", reason});
}

static void welcome(struct keeper *keeper, const json_t *hello)
{
    AUTO_JSON json_t *message = json_make("{ss}", "type", "welcome");
    if (json_get_flag(hello, "fresh"))
        json_put(message, "spec", keeper->handlers->spec(keeper->context));
    if (keeper->place->remote) {
        /* Room for a job's files in base64. */
        size_t limit =
            MESSAGE_MAX_BYTES + (size_t)(json_get_number(config(), "max_job_output_mb", 0) * 1.4e6);
        peer_admit(keeper->peer, limit);
        json_put(message, "max_bytes", json_integer((json_int_t)limit));
        json_copy_members(message, config(), "heartbeat_interval_s", NULL);
        report_running(keeper, json_get_text_or(hello, "host", ""));
    }
    keeper_send(keeper, message);
    keeper->handlers->connected(keeper->context);
}

static void greet(struct peer *peer, const json_t *hello, bool remote)
{
    struct keeper *keeper = identify(hello, remote);
    if (json_get_integer(hello, "version", 0) > LINK_VERSION || !db_commit()) {
        peer_close(peer); /* it keeps its tool and dials again */
        return;
    }
    if (!keeper || keeper->dismissed_at)
        keeper_send_type(peer, "dismiss");
    if (!keeper) {
        if (remote)
            peer_close(peer);
        return;
    }
    keeper_disconnect(keeper);
    keeper->peer = peer;
    keeper->edition = (int)json_get_integer(hello, "edition", 1);
    peer_set_context(peer, keeper);
    if (keeper->dismissed_at)
        return;
    timer_stop(keeper->check);
    welcome(keeper, hello);
}

static void local_message(struct peer *peer, json_t *message, const struct error *err)
{
    struct keeper *keeper = peer_context(peer);
    if (!message) {
        log_line("dropping a keeper's link: %s", err->message ? err->message : "invalid JSON");
        peer_close(peer);
    } else if (!keeper) {
        greet(peer, message, false);
    } else if (!keeper->dismissed_at && !str_eq(json_get_text(message, "type"), "pong")) {
        keeper->handlers->message(keeper->context, message);
    }
}

static void let_leave(struct keeper *keeper)
{
    keeper->left = true;
    keeper_disconnect(keeper);
    keeper_watch(keeper, 0);
}

/* Were it only dropped, it would dial again and say the same. */
static void expel(struct keeper *keeper, const char *fault)
{
    AUTO_FREE char *reason =
        xasprintf("the keeper was ended for a malformed message (%.200s); check that its machine "
                  "has this version of hacoo",
                  fault);
    log_line("%s: %s", keeper->id, reason);
    keeper_report(keeper, (struct place_status){true, "failed", reason});
    keeper_send_type(keeper->peer, "dismiss");
    keeper->place->stop(json_get(keeper->row, "handle"));
    let_leave(keeper);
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

static void take_result(struct keeper *keeper, json_t *result)
{
    struct receipt *receipt = NEW(struct receipt);
    *receipt = (struct receipt){peer_hold(keeper->peer), json_make("{ss sO}", "type", "stored",
                                                                   "id", json_get(result, "id"))};
    /* Files of those names here are other files, and must not vouch for a reuse of the call. */
    if (keeper->place->own_tools)
        json_object_del(result, "files");
    if (str_eq(json_get_text(result, "id"), keeper->op_id))
        keeper->handlers->message(keeper->context, result);
    durable_then(send_receipt, receipt);
}

static void remote_message(struct peer *peer, json_t *message, const struct error *fault)
{
    AUTO_ERROR(err);
    struct keeper *keeper = peer_context(peer);
    const char *type = json_get_text(message, "type");
    if (!keeper && str_eq(type, "hello")) {
        greet(peer, message, true);
    } else if (!keeper) {
        peer_close(peer);
    } else if (!message || !keeper_vet(message, &err)) {
        expel(keeper, message ? err.message : fault->message);
    } else if (str_eq(type, "bye")) {
        keeper->op_unseen = !str_eq(json_get_text(message, "began"), keeper->op_id);
        let_leave(keeper);
    } else if (keeper->dismissed_at || str_eq(type, "pong")) {
        return;
    } else if (str_eq(type, "put") || str_eq(type, "get")) {
        keeper_move_file(keeper, message);
    } else if (str_eq(type, "result")) {
        take_result(keeper, message);
    } else {
        keeper->handlers->message(keeper->context, message);
    }
}

static void link_closed(struct peer *peer)
{
    struct keeper *keeper = peer_context(peer);
    if (!keeper)
        return;
    keeper->peer = NULL;
    keeper->last_heard = peer_last_heard(peer);
    keeper->op_unseen = keeper->op_was_last && peer_was_reset(peer);
    keeper_watch(keeper, 0);
}

void keeper_accept(struct evhttp_request *request)
{
    static const struct peer_handlers handlers = {remote_message, link_closed};
    peer_upgrade(request, &handlers);
}

static void send_heartbeats(UNUSED void *context)
{
    AUTO_JSON json_t *ping = json_make("{ss}", "type", "ping");
    for (struct keeper *keeper = keeper_all(); keeper; keeper = keeper->hh.next) {
        if (keeper->peer && keeper_is_responsive(keeper))
            keeper_send(keeper, ping);
        else if (keeper->peer && keeper->place->remote)
            peer_close(keeper->peer);
    }
    timer_start(heartbeat, json_get_number(config(), "heartbeat_interval_s", 0));
}

bool keeper_listen(struct error *err)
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
