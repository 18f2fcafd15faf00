/* A tether's life. While its keeper is not connected, only the place can say whether it lives. */
#include "base/clock.h"
#include "base/config.h"
#include "base/digest.h"
#include "base/fs.h"
#include "base/loop.h"
#include "base/str.h"
#include "runtime/children.h"
#include "runtime/endpoint.h"
#include "runtime/tether_internal.h"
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
/* A remote place may be out of reach. Its keeper is dismissed if it ever dials again. */
#define ABANDON_SECONDS 30.0

static struct tether *tethers;

struct tether *tether_all(void)
{
    return tethers;
}

struct tether *tether_find(const char *id)
{
    struct tether *tether;
    HASH_FIND_STR(tethers, id, tether);
    return tether;
}

void tether_send_type(struct peer *peer, const char *type)
{
    AUTO_JSON json_t *message = json_make("{ss}", "type", type);
    peer_send(peer, message);
}

static bool shares_keeper(const struct tether *tether)
{
    for (const struct tether *other = tethers; other; other = other->hh.next)
        if (other != tether &&
            json_equal(json_get(other->row, "secret_hash"), json_get(tether->row, "secret_hash")))
            return true;
    return false;
}

void tether_disconnect(struct tether *tether)
{
    struct peer *peer = TAKE(tether->peer);
    if (!peer)
        return;
    tether->last_heard = peer_last_heard(peer);
    peer_set_context(peer, NULL);
    peer_close(peer);
}

static void finish(struct tether *tether)
{
    HASH_DEL(tethers, tether);
    tether_disconnect(tether);
    children_reap();
    if (tether->place->forget && !shares_keeper(tether))
        tether->place->forget(json_get(tether->row, "handle"));
    if (!tether->dismissed_at) {
        db_exec("DELETE FROM tethers WHERE id = ?", "s", tether->id);
        tether->handlers->gone(tether->context, tether->op_unseen);
    } else if (tether->ended) {
        tether->ended(tether->context);
    }
    timer_free(tether->check);
    json_decref(tether->row);
    json_decref(tether->news);
    free(tether->op_id);
    free(tether->id);
    free(tether);
}

static void deliver_last_words(struct tether *tether)
{
    AUTO_FREE char *folder = place_local_folder(), *path = fs_join(folder, tether->id);
    AUTO_JSON json_t *result = json_load_file(path, 0, NULL);
    if (result && !tether->dismissed_at)
        tether->handlers->message(tether->context, result);
    if (result && db_commit())
        unlink(path);
}

void tether_report(struct tether *tether, struct place_status status)
{
    if (!status.state || tether->dismissed_at)
        return;
    AUTO_JSON json_t *news = json_make("{ss ss so}", "type", "place", "state", status.state, "text",
                                       json_from_text(status.reason ?: status.state));
    if (status.ended)
        json_put(news, "error",
                 json_make("{ss sO}", "code", error_code_name(status.code ?: E_BACKEND_ERROR),
                           "message", json_get(news, "text")));
    if (json_equal(news, tether->news))
        return;
    json_decref(tether->news);
    tether->news = json_incref(news);
    tether->handlers->message(tether->context, news);
}

static bool has_dialled(const struct tether *tether)
{
    return !str_starts(json_get_text(tether->row, "secret_hash"), UNCLAIMED);
}

/* The place knows nothing of the link, and its news may be older than the link's. */
static void report_absence(struct tether *tether, struct place_status status)
{
    AUTO_FREE char *reason = NULL;
    bool runs = str_eq(status.state, "running");
    bool should_be_here =
        !status.ended && (runs || !status.state || str_eq(status.state, "queued"));
    if (tether->place->remote && has_dialled(tether) && should_be_here) {
        status.state = tether_is_responsive(tether) ? NULL : "unreachable";
        status.reason = "its machine does not answer; it goes on when the link is back";
    } else if (runs) {
        status.state = "starting";
        reason = xasprintf("%s, and its keeper has yet to reach %s",
                           status.reason ?: "it is running", endpoint_url());
        status.reason = reason;
    }
    tether_report(tether, status);
}

static void check_keeper(void *context)
{
    struct tether *tether = context;
    json_t *handle = json_get(tether->row, "handle");
    struct place_status status =
        tether->left ? (struct place_status){.ended = true} : tether->place->status(handle);
    report_absence(tether, status);
    if (status.ended) {
        if (!tether->place->remote)
            deliver_last_words(tether);
        finish(tether);
        return;
    }
    double waited = tether->dismissed_at ? clock_steady() - tether->dismissed_at : 0;
    bool overdue = waited > DISMISSAL_SECONDS;
    if ((tether->dismissed_at && (overdue || !tether->peer) && shares_keeper(tether)) ||
        (tether->place->remote && waited > ABANDON_SECONDS)) {
        finish(tether);
        return;
    }
    if (overdue || (tether->dismissed_at && tether->place->remote && !tether->peer))
        tether->place->stop(handle);
    timer_start(tether->check, tether->check_delay);
    tether->check_delay = fmin(tether->check_delay * 1.5, LAST_CHECK_SECONDS);
}

void tether_watch(struct tether *tether, double delay)
{
    tether->check_delay = fmax(delay, FIRST_CHECK_SECONDS);
    timer_start(tether->check, delay);
}

static struct tether *add(const char *id, json_t *row, const struct tether_handlers *handlers,
                          void *context)
{
    struct tether *tether = NEW(struct tether);
    *tether = (struct tether){xstrdup(id), row, place_find(json_get_text(row, "place"), NULL),
                              handlers, context};
    tether->check = timer_new(check_keeper, tether);
    tether->last_heard = clock_steady();
    HASH_ADD_KEYPTR(hh, tethers, tether->id, strlen(id), tether);
    return tether;
}

static struct tether *add_new(const char *id, json_t *row, const struct tether_handlers *handlers,
                              void *context)
{
    db_exec("INSERT INTO tethers VALUES (?, ?, ?, ?)", "sOOO", id, json_get(row, "secret_hash"),
            json_get(row, "place"), json_get(row, "handle"));
    struct tether *tether = add(id, row, handlers, context);
    tether_watch(tether, LAST_CHECK_SECONDS);
    return tether;
}

struct tether *tether_start(const char *named, const struct tether_handlers *handlers,
                            void *context, struct error *err)
{
    const struct place *place = place_find(named, err);
    if (!place)
        return NULL;
    AUTO_FREE char *id = random_id("keep-", 12), *secret = random_id("", 48);
    AUTO_JSON json_t *ticket =
        json_make("{ss ss sO}", "id", id, place->remote ? "credential" : "secret", secret,
                  "patience", json_get(config(), "idle_timeout_s"));
    AUTO_JSON json_t *work = place->remote ? handlers->describe(context, true) : NULL;
    AUTO_FREE char *address = place->remote ? endpoint_link_address(LINK_PATH) : NULL;
    json_put_text(ticket, "address", address);
    struct place_order order = {place_argument(named), json_get_text(work, "owner"),
                                json_get(work, "request"), json_get(work, "spec")};
    json_t *handle = place->start(&order, ticket, err);
    if (!handle)
        return NULL;
    json_t *hash = json_format("%s%s", place->remote ? UNCLAIMED : "", digest_of_text(secret).hex);
    struct tether *tether = add_new(
        id, json_make("{so ss so}", "secret_hash", hash, "place", place->name, "handle", handle),
        handlers, context);
    if (place->remote)
        tether_watch(tether, 0);
    return tether;
}

void tether_store_handle(const char *id, const json_t *handle)
{
    db_exec("UPDATE tethers SET handle = ? WHERE id = ?", "Os", handle, id);
}

struct tether *tether_branch(const struct tether *parent, const struct tether_handlers *handlers,
                             void *context)
{
    AUTO_FREE char *id = random_id("keep-", 12);
    return add_new(id, json_incref(parent->row), handlers, context);
}

struct tether *tether_resume(const char *id, const struct tether_handlers *handlers, void *context)
{
    json_t *row = id ? db_row("SELECT * FROM tethers WHERE id = ?", "s", id) : NULL;
    struct tether *tether = row ? add(id, row, handlers, context) : NULL;
    if (tether)
        tether_watch(tether, 0);
    return tether;
}

void tether_dismiss(struct tether *tether, void (*ended)(void *context), void *context)
{
    db_exec("DELETE FROM tethers WHERE id = ?", "s", tether->id);
    tether->dismissed_at = clock_steady();
    tether->ended = ended;
    tether->context = context;
    if (tether->peer)
        tether_send_type(tether->peer, "dismiss");
    tether_watch(tether, tether->peer ? DISMISSAL_SECONDS : FIRST_CHECK_SECONDS);
}

size_t tether_count(void)
{
    return HASH_COUNT(tethers);
}

const char *tether_id(const struct tether *tether)
{
    return tether->id;
}

const json_t *tether_news(const struct tether *tether)
{
    return tether->news;
}

int tether_edition(const struct tether *tether)
{
    return tether->edition;
}

bool tether_is_connected(const struct tether *tether)
{
    return tether->peer != NULL;
}

bool tether_is_responsive(const struct tether *tether)
{
    double interval = json_get_number(config(), "heartbeat_interval_s", 0);
    double heard = tether->peer ? peer_last_heard(tether->peer) : tether->last_heard;
    return clock_steady() - heard < LINK_SILENCE_SECONDS(interval);
}

bool tether_is_out_of_reach(const struct tether *tether)
{
    return tether->place->remote && !tether->peer &&
           (!has_dialled(tether) || !tether_is_responsive(tether));
}

void tether_send(struct tether *tether, const json_t *message)
{
    tether->op_was_last = str_eq(json_get_text(message, "type"), "op");
    if (tether->op_was_last && !str_eq(tether->op_id, json_get_text(message, "id"))) {
        str_set(&tether->op_id, json_get_text(message, "id"));
        tether->shipped = 0;
    }
    if (tether->peer)
        peer_send(tether->peer, message);
}

void tether_send_cancel(struct tether *tether, const char *op_id)
{
    AUTO_JSON json_t *cancel = json_make("{ss ss}", "type", "cancel", "id", op_id);
    tether_send(tether, cancel);
}
