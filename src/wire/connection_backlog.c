/* Two bounds hold what lies unread. An answer whose size is known beforehand is not made until
 * there is room for it, which costs a slow reader nothing. Other answers come when they come, so
 * past a higher mark a connection is dropped; its client gets a write's answer by repeating the
 * request. */
#include "base/clock.h"
#include "base/config.h"
#include "base/log.h"
#include "base/loop.h"
#include "wire/connection.h"
#include "wire/connection_internal.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <utlist.h>

SETTINGS("max_unsent_mb: {type: integer, minimum: 16, default: 96}")

#define CONNECTION_BYTES (4 << 20)
/* A user with no more than this waits for no other. */
#define OWN_BYTES (2 << 20)
#define MAX_WAITING_CLAIMS 4096
/* After this long a connection that takes nothing, or a claim whose answer has not come, makes way
 * for a claim that waits. */
#define STALL_SECONDS 5
#define REVIEW_SECONDS 0.5

struct claim {
    struct connection *connection;
    struct account *account;
    size_t bytes, made;
    double granted_at; /* 0 while it waits */
    void (*granted)(void *context);
    void *context;
    struct claim *prev, *next;
};

static struct claim *waiting, *granted;
static size_t all_unsent, all_claimed, all_made;
static struct timer *reviewer;

static size_t max_unsent(void)
{
    return (size_t)json_get_integer(config(), "max_unsent_mb", 0) << 20;
}

size_t connection_unsent_bytes(void)
{
    return all_unsent;
}

static void review_soon(void)
{
    if (waiting)
        timer_start(reviewer, 0);
}

static void set_unsent(struct connection *connection, size_t bytes)
{
    connection->account->unsent += bytes - connection->unsent;
    all_unsent += bytes - connection->unsent;
    connection->unsent = bytes;
}

static void output_changed(struct evbuffer *output, const struct evbuffer_cb_info *change,
                           void *context)
{
    struct connection *connection = context;
    if (change->n_deleted || !connection->unsent)
        connection->moved_at = clock_steady();
    size_t before = connection->unsent;
    set_unsent(connection, evbuffer_get_length(output));
    if (before >> 20 > connection->unsent >> 20 || !connection->unsent)
        review_soon();
}

void connection_watch_backlog(struct connection *connection)
{
    mem_check(
        evbuffer_add_cb(bufferevent_get_output(connection->stream), output_changed, connection));
}

void connection_forget_backlog(struct connection *connection)
{
    evbuffer_remove_cb(bufferevent_get_output(connection->stream), output_changed, connection);
    set_unsent(connection, 0);
    connection->abandoned = true;
    review_soon();
}

static bool has_stalled(const struct connection *connection)
{
    return connection->unsent && clock_steady() - connection->moved_at > STALL_SECONDS;
}

/* One that has stalled, or else the one with most unsent. The account must have some. */
static struct connection *first_to_go(const struct account *account)
{
    struct connection *fullest = account->connections;
    for (struct connection *one = fullest; one; one = one->next) {
        if (has_stalled(one))
            return one;
        if (one->unsent > fullest->unsent)
            fullest = one;
    }
    return fullest;
}

static void drop_for_backlog(struct connection *connection)
{
    if (*connection->account->user)
        log_line("closed a connection of %s, who has too many answers unread",
                 connection->account->user);
    connection_drop(connection);
}

static struct account *heaviest_account(void)
{
    struct account *heaviest = connection_accounts();
    for (struct account *account = heaviest; account; account = account->next)
        if (account->unsent > heaviest->unsent)
            heaviest = account;
    return heaviest;
}

bool connection_make_room(struct connection *connection)
{
    if (!connection)
        return true;
    while (!connection->abandoned && all_unsent > OWN_BYTES) {
        size_t most = max_unsent();
        struct account *over = connection->account->unsent > most / 2 ? connection->account
                               : all_unsent > most                    ? heaviest_account()
                                                                      : NULL;
        if (!over)
            break;
        /* One answer may be larger than the bound, and is let through while it is being read. */
        struct connection *first = first_to_go(over);
        if (first != connection && first->unsent == over->unsent && !has_stalled(first))
            break;
        drop_for_backlog(first);
    }
    return !connection->abandoned;
}

static void set_claimed(struct claim *claim, size_t before, size_t bytes)
{
    claim->connection->claimed += bytes - before;
    claim->account->claimed += bytes - before;
    all_claimed += bytes - before;
    claim->bytes = bytes;
}

static void grant(struct claim *claim)
{
    claim->granted_at = clock_steady();
    set_claimed(claim, 0, claim->bytes);
    DL_APPEND(granted, claim);
}

static void stop_waiting(struct claim *claim)
{
    DL_DELETE(waiting, claim);
    claim->account->waiting_claims--;
}

static bool waits_for_own_reader(const struct claim *claim)
{
    return claim->connection->unsent + claim->connection->claimed >= CONNECTION_BYTES;
}

static bool user_is_full(const struct claim *claim, size_t most)
{
    return claim->account->unsent + claim->account->claimed >= most / 6;
}

static bool server_is_full(const struct claim *claim, size_t most)
{
    return all_unsent + all_claimed >= most / 2 &&
           claim->account->unsent + claim->account->claimed + claim->bytes > OWN_BYTES;
}

static struct claim *next_to_grant(size_t most)
{
    struct claim *claim = waiting;
    while (claim && (waits_for_own_reader(claim) || user_is_full(claim, most) ||
                     server_is_full(claim, most)))
        claim = claim->next;
    return claim;
}

/* Whether what the account's connections leave unread keeps a claim of another one waiting. */
static bool is_in_the_way(const struct account *account, size_t most)
{
    for (const struct claim *claim = waiting; claim; claim = claim->next)
        if (!waits_for_own_reader(claim) &&
            (claim->account == account || !user_is_full(claim, most)))
            return true;
    return false;
}

static void review(UNUSED void *context)
{
    size_t most = max_unsent();
    /* Its file system may hang, and until then it holds no memory. */
    for (struct claim *claim = granted; claim; claim = claim->next)
        if (!claim->made && clock_steady() - claim->granted_at > STALL_SECONDS)
            set_claimed(claim, claim->bytes, 0);
    for (struct claim *claim; (claim = next_to_grant(most));) {
        stop_waiting(claim);
        grant(claim);
        claim->granted(claim->context);
    }
    if (waiting)
        timer_start(reviewer, REVIEW_SECONDS);
    for (struct account *account = connection_accounts(); account; account = account->next) {
        if (account->unsent && has_stalled(first_to_go(account)) && is_in_the_way(account, most))
            drop_for_backlog(first_to_go(account));
    }
}

static struct claim *new_claim(struct connection *connection, size_t bytes)
{
    struct claim *claim = NEW(struct claim);
    *claim = (struct claim){connection_hold(connection), connection->account, bytes};
    return claim;
}

struct claim *connection_claim_now(struct connection *connection, size_t bytes)
{
    if (!connection || connection->abandoned)
        return NULL;
    size_t most = max_unsent(), made = connection->account->made;
    if (made > most / 2 || (made && all_made > most)) {
        drop_for_backlog(connection);
        return NULL;
    }
    struct claim *claim = new_claim(connection, bytes);
    claim->made = bytes;
    claim->account->made += bytes;
    all_made += bytes;
    grant(claim);
    return claim;
}

struct claim *connection_claim(struct connection *connection, size_t bytes,
                               void (*then)(void *context), void *context)
{
    if (connection->account->waiting_claims >= MAX_WAITING_CLAIMS)
        return NULL;
    struct claim *claim = new_claim(connection, bytes);
    claim->granted = then;
    claim->context = context;
    claim->account->waiting_claims++;
    DL_APPEND(waiting, claim);
    reviewer = reviewer ?: timer_new(review, NULL);
    review_soon();
    return claim;
}

void connection_end_claim(struct claim *claim)
{
    if (!claim)
        return;
    if (claim->granted_at) {
        set_claimed(claim, claim->bytes, 0);
        DL_DELETE(granted, claim);
    } else {
        stop_waiting(claim);
    }
    claim->account->made -= claim->made;
    all_made -= claim->made;
    connection_release(claim->connection);
    free(claim);
    review_soon();
}
