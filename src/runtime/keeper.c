/* A keeper's life. While it is not connected, only the place can say whether it lives. */
#include "runtime/keeper.h"
#include "base/clock.h"
#include "base/config.h"
#include "base/digest.h"
#include "base/fs.h"
#include "base/loop.h"
#include "base/str.h"
#include "runtime/keeper_internal.h"
#include "server/children.h"
#include "server/endpoint.h"
#include "store/db.h"
#include "wire/link.h"

#include <math.h>
#include <unistd.h>

SETTINGS("heartbeat_interval_s: {type: number, minimum: 0.01, default: 5}\n"
         "idle_timeout_s: {type: number, minimum: 0.01, default: 1800}")

/* While a keeper is away its place is asked about it, soon at first and then less often. */
#define FIRST_CHECK_SECONDS 0.0005
#define LAST_CHECK_SECONDS 0.25
#define DISMISSAL_SECONDS 5.0
/* A remote place may be out of reach. The keeper is dismissed if it ever dials again. */
#define ABANDON_SECONDS 30.0

static struct keeper *keepers;

struct keeper *keeper_all(void)
{
    return keepers;
}

struct keeper *keeper_find(const char *id)
{
    struct keeper *keeper;
    HASH_FIND_STR(keepers, id, keeper);
    return keeper;
}

void keeper_send_type(struct peer *peer, const char *type)
{
    AUTO_JSON json_t *message = json_make("{ss}", "type", type);
    peer_send(peer, message);
}

static bool shares_process(const struct keeper *keeper)
{
    for (const struct keeper *other = keepers; other; other = other->hh.next)
        if (other != keeper &&
            json_equal(json_get(other->row, "secret_hash"), json_get(keeper->row, "secret_hash")))
            return true;
    return false;
}

void keeper_disconnect(struct keeper *keeper)
{
    struct peer *peer = TAKE(keeper->peer);
    if (!peer)
        return;
    keeper->last_heard = peer_last_heard(peer);
    peer_set_context(peer, NULL);
    peer_close(peer);
}

static void finish(struct keeper *keeper)
{
    HASH_DEL(keepers, keeper);
    keeper_disconnect(keeper);
    children_reap();
    if (keeper->place->forget && !shares_process(keeper))
        keeper->place->forget(json_get(keeper->row, "handle"));
    if (!keeper->dismissed_at) {
        db_exec("DELETE FROM keepers WHERE id = ?", "s", keeper->id);
        keeper->handlers->gone(keeper->context, keeper->op_unseen);
    } else if (keeper->ended) {
        keeper->ended(keeper->context);
    }
    timer_free(keeper->check);
    json_decref(keeper->row);
    json_decref(keeper->news);
    free(keeper->op_id);
    free(keeper->id);
    free(keeper);
}

static void deliver_last_words(struct keeper *keeper)
{
    AUTO_FREE char *folder = place_local_folder(), *path = fs_join(folder, keeper->id);
    AUTO_JSON json_t *result = json_load_file(path, 0, NULL);
    if (result && !keeper->dismissed_at)
        keeper->handlers->message(keeper->context, result);
    if (result && db_commit())
        unlink(path);
}

void keeper_report(struct keeper *keeper, struct place_status status)
{
    if (!status.state || keeper->dismissed_at)
        return;
    AUTO_JSON json_t *news = json_make("{ss ss so}", "type", "place", "state", status.state, "text",
                                       json_from_text(status.reason ?: status.state));
    if (status.ended)
        json_put(news, "error",
                 json_make("{ss sO}", "code", error_code_name(status.code ?: E_BACKEND_ERROR),
                           "message", json_get(news, "text")));
    if (json_equal(news, keeper->news))
        return;
    json_decref(keeper->news);
    keeper->news = json_incref(news);
    keeper->handlers->message(keeper->context, news);
}

static bool has_dialled(const struct keeper *keeper)
{
    return !str_starts(json_get_text(keeper->row, "secret_hash"), UNCLAIMED);
}

/* The place knows nothing of the link, and its news may be older than the link's. */
static void report_absence(struct keeper *keeper, struct place_status status)
{
    AUTO_FREE char *reason = NULL;
    bool runs = str_eq(status.state, "running");
    bool should_be_here =
        !status.ended && (runs || !status.state || str_eq(status.state, "queued"));
    if (keeper->place->remote && has_dialled(keeper) && should_be_here) {
        status.state = keeper_is_responsive(keeper) ? NULL : "unreachable";
        status.reason = "its machine does not answer; it goes on when the link is back";
    } else if (runs) {
        status.state = "starting";
        reason = xasprintf("%s, and its keeper has yet to reach %s",
                           status.reason ?: "it is running", endpoint_url());
        status.reason = reason;
    }
    keeper_report(keeper, status);
}

static void check_keeper(void *context)
{
    struct keeper *keeper = context;
    json_t *handle = json_get(keeper->row, "handle");
    struct place_status status =
        keeper->left ? (struct place_status){.ended = true} : keeper->place->status(handle);
    report_absence(keeper, status);
    if (status.ended) {
        if (!keeper->place->remote)
            deliver_last_words(keeper);
        finish(keeper);
        return;
    }
    double waited = keeper->dismissed_at ? clock_steady() - keeper->dismissed_at : 0;
    bool overdue = waited > DISMISSAL_SECONDS;
    if ((keeper->dismissed_at && (overdue || !keeper->peer) && shares_process(keeper)) ||
        (keeper->place->remote && waited > ABANDON_SECONDS)) {
        finish(keeper);
        return;
    }
    if (overdue || (keeper->dismissed_at && keeper->place->remote && !keeper->peer))
        keeper->place->stop(handle);
    timer_start(keeper->check, keeper->check_delay);
    keeper->check_delay = fmin(keeper->check_delay * 1.5, LAST_CHECK_SECONDS);
}

void keeper_watch(struct keeper *keeper, double delay)
{
    keeper->check_delay = fmax(delay, FIRST_CHECK_SECONDS);
    timer_start(keeper->check, delay);
}

static struct keeper *add(const char *id, json_t *row, const struct keeper_handlers *handlers,
                          void *context)
{
    struct keeper *keeper = NEW(struct keeper);
    *keeper = (struct keeper){xstrdup(id), row, place_find(json_get_text(row, "place"), NULL),
                              handlers, context};
    keeper->check = timer_new(check_keeper, keeper);
    keeper->last_heard = clock_steady();
    HASH_ADD_KEYPTR(hh, keepers, keeper->id, strlen(id), keeper);
    return keeper;
}

static struct keeper *add_new(const char *id, json_t *row, const struct keeper_handlers *handlers,
                              void *context)
{
    db_exec("INSERT INTO keepers VALUES (?, ?, ?, ?)", "sOOO", id, json_get(row, "secret_hash"),
            json_get(row, "place"), json_get(row, "handle"));
    struct keeper *keeper = add(id, row, handlers, context);
    keeper_watch(keeper, LAST_CHECK_SECONDS);
    return keeper;
}

struct keeper *keeper_start(const char *named, const struct keeper_handlers *handlers,
                            void *context, struct error *err)
{
    const struct place *place = place_find(named, err);
    if (!place)
        return NULL;
    AUTO_FREE char *id = random_id("keep-", 12), *secret = random_id("", 48);
    AUTO_JSON json_t *launch_info =
        json_make("{ss ss sO}", "id", id, place->remote ? "credential" : "secret", secret,
                  "patience", json_get(config(), "idle_timeout_s"));
    AUTO_JSON json_t *work = place->remote ? handlers->describe(context, true) : NULL;
    AUTO_FREE char *address = place->remote ? endpoint_link_address(LINK_PATH) : NULL;
    json_put_text(launch_info, "address", address);
    struct place_order order = {place_argument(named), json_get_text(work, "owner"),
                                json_get(work, "request"), json_get(work, "spec")};
    json_t *handle = place->start(&order, launch_info, err);
    if (!handle)
        return NULL;
    json_t *hash = json_format("%s%s", place->remote ? UNCLAIMED : "", digest_of_text(secret).hex);
    struct keeper *keeper = add_new(
        id, json_make("{so ss so}", "secret_hash", hash, "place", place->name, "handle", handle),
        handlers, context);
    if (place->remote)
        keeper_watch(keeper, 0);
    return keeper;
}

void keeper_store_handle(const char *id, const json_t *handle)
{
    db_exec("UPDATE keepers SET handle = ? WHERE id = ?", "Os", handle, id);
}

struct keeper *keeper_branch(const struct keeper *parent, const struct keeper_handlers *handlers,
                             void *context)
{
    AUTO_FREE char *id = random_id("keep-", 12);
    return add_new(id, json_incref(parent->row), handlers, context);
}

struct keeper *keeper_resume(const char *id, const struct keeper_handlers *handlers, void *context)
{
    json_t *row = id ? db_row("SELECT * FROM keepers WHERE id = ?", "s", id) : NULL;
    struct keeper *keeper = row ? add(id, row, handlers, context) : NULL;
    if (keeper)
        keeper_watch(keeper, 0);
    return keeper;
}

void keeper_dismiss(struct keeper *keeper, void (*ended)(void *context), void *context)
{
    db_exec("DELETE FROM keepers WHERE id = ?", "s", keeper->id);
    keeper->dismissed_at = clock_steady();
    keeper->ended = ended;
    keeper->context = context;
    if (keeper->peer)
        keeper_send_type(keeper->peer, "dismiss");
    keeper_watch(keeper, keeper->peer ? DISMISSAL_SECONDS : FIRST_CHECK_SECONDS);
}

size_t keeper_count(void)
{
    return HASH_COUNT(keepers);
}

const char *keeper_id(const struct keeper *keeper)
{
    return keeper->id;
}

const json_t *keeper_news(const struct keeper *keeper)
{
    return keeper->news;
}

int keeper_edition(const struct keeper *keeper)
{
    return keeper->edition;
}

bool keeper_is_connected(const struct keeper *keeper)
{
    return keeper->peer != NULL;
}

bool keeper_is_responsive(const struct keeper *keeper)
{
    double interval = json_get_number(config(), "heartbeat_interval_s", 0);
    double heard = keeper->peer ? peer_last_heard(keeper->peer) : keeper->last_heard;
    return clock_steady() - heard < LINK_SILENCE_SECONDS(interval);
}

bool keeper_is_out_of_reach(const struct keeper *keeper)
{
    return keeper->place->remote && !keeper->peer &&
           (!has_dialled(keeper) || !keeper_is_responsive(keeper));
}

void keeper_send(struct keeper *keeper, const json_t *message)
{
    keeper->op_was_last = false;
    if (keeper->peer)
        peer_send(keeper->peer, message);
}

void keeper_send_op(struct keeper *keeper, const struct op *op)
{
    AUTO_JSON json_t *message = op_to_message(op);
    if (!str_eq(keeper->op_id, op->id)) {
        str_set(&keeper->op_id, op->id);
        keeper->shipped = 0;
    }
    keeper_send(keeper, message);
    keeper->op_was_last = true;
}

void keeper_send_cancel(struct keeper *keeper, const char *op_id)
{
    AUTO_JSON json_t *cancel = json_make("{ss ss}", "type", "cancel", "id", op_id);
    keeper_send(keeper, cancel);
}
