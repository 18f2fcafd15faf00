/* A quarter of the descriptors is kept for keepers and files, and a part for strangers. A user may
 * take one more while they have fewer than are left, so that some always remain for the next. */
#include "wire/connection.h"

#include "base/clock.h"
#include "base/config.h"
#include "base/loop.h"
#include "base/str.h"
#include "wire/connection_internal.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/listener.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <utlist.h>

SETTINGS("max_connections_per_user: {type: integer, minimum: 1, default: 512}")

#define MIN_RESERVE 64
#define MAX_STRANGERS 1024
/* No more than this many are dropped in a second, which gives each the time to show a token. */
#define STRANGERS_A_SECOND 1024.0

struct resting {
    struct evconnlistener *listener;
    struct resting *next;
};

static struct account strangers = {.user = ""}, *accounts = &strangers;
static struct connection *by_stream;
static struct resting *resting;
static struct timer *doorman;

static long descriptors(void)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    return (long)MIN(files.rlim_cur, INT_MAX);
}

static long max_strangers(void)
{
    long share = descriptors() / 8;
    return MIN(share, MAX_STRANGERS);
}

static long left_for_users(void)
{
    long all = descriptors(), admitted = (long)HASH_COUNT(by_stream) - strangers.count;
    return all - MAX(all / 4, MIN_RESERVE) - max_strangers() - admitted;
}

struct account *connection_accounts(void)
{
    return accounts;
}

static void join(struct connection *connection, struct account *account)
{
    connection->account = account;
    DL_APPEND(account->connections, connection);
    account->count++;
    account->unsent += connection->unsent;
}

static void leave(struct connection *connection)
{
    struct account *account = connection->account;
    DL_DELETE(account->connections, connection);
    account->count--;
    account->unsent -= connection->unsent;
    if (account == &strangers && resting)
        timer_start(doorman, 0);
}

void connection_abandon(struct connection *connection)
{
    if (!connection || connection->abandoned)
        return;
    connection_forget_backlog(connection);
    struct evbuffer *output = bufferevent_get_output(connection->stream);
    bufferevent_disable(connection->stream, EV_READ | EV_WRITE);
    shutdown(bufferevent_getfd(connection->stream), SHUT_RDWR);
    evbuffer_unfreeze(output, true);
    evbuffer_drain(output, SIZE_MAX);
}

void connection_drop(struct connection *connection)
{
    connection_abandon(connection);
    bufferevent_trigger_event(connection->stream, BEV_EVENT_READING | BEV_EVENT_ERROR,
                              BEV_TRIG_DEFER_CALLBACKS);
}

static void make_way(UNUSED void *context)
{
    long staying = 0, most = max_strangers();
    struct connection *oldest = NULL;
    for (struct connection *one = strangers.connections; one; one = one->next)
        if (!one->abandoned && !staying++)
            oldest = one;
    if (oldest && staying >= most) {
        double grace = oldest->opened_at + (double)most / STRANGERS_A_SECOND - clock_steady();
        if (grace <= 0)
            connection_drop(oldest);
        timer_start(doorman, grace);
        return;
    }
    while (resting) {
        AUTO_FREE struct resting *first = resting;
        resting = first->next;
        evconnlistener_enable(first->listener);
    }
}

struct connection *connection_open(struct bufferevent *stream, struct evconnlistener *listener)
{
    struct connection *connection = NEW(struct connection);
    *connection = (struct connection){stream, .opened_at = clock_steady(), .holds = 1};
    HASH_ADD_PTR(by_stream, stream, connection);
    join(connection, &strangers);
    connection_watch_backlog(connection);
    if (strangers.count < max_strangers())
        return connection;
    evconnlistener_disable(listener);
    struct resting *entry = NEW(struct resting);
    entry->listener = listener;
    LL_PREPEND(resting, entry);
    doorman = doorman ?: timer_new(make_way, NULL);
    timer_start(doorman, 0);
    return connection;
}

struct connection *connection_of(const struct bufferevent *stream)
{
    struct connection *connection;
    HASH_FIND_PTR(by_stream, &stream, connection);
    return connection;
}

size_t connection_count(void)
{
    return HASH_COUNT(by_stream);
}

struct connection *connection_hold(struct connection *connection)
{
    if (connection)
        connection->holds++;
    return connection;
}

void connection_release(struct connection *connection)
{
    if (connection && --connection->holds == 0)
        free(connection);
}

void connection_close(struct connection *connection)
{
    if (!connection)
        return;
    connection_forget_backlog(connection);
    leave(connection);
    HASH_DEL(by_stream, connection);
    connection->stream = NULL;
    connection_release(connection);
}

static bool belongs(const struct account *account, enum connection_kind kind, const char *user)
{
    return account->kind == kind && str_eq(account->user, user);
}

static struct account *account_of(enum connection_kind kind, const char *user)
{
    struct account *account = accounts;
    while (account && !belongs(account, kind, user))
        account = account->next;
    if (!account) {
        account = NEW(struct account);
        *account = (struct account){xstrdup(user), kind};
        LL_PREPEND(accounts, account);
    }
    return account;
}

bool connection_admit(struct connection *connection, enum connection_kind kind, const char *user,
                      struct error *err)
{
    if (!connection || belongs(connection->account, kind, user))
        return true;
    struct account *account = account_of(kind, user);
    if (kind == CONNECTION_CLIENT &&
        account->count >= json_get_integer(config(), "max_connections_per_user", 0))
        return FAIL(err, E_QUOTA_EXCEEDED,
                    "you have %ld connections open, which is max_connections_per_user; close some",
                    account->count);
    if (kind != CONNECTION_KEEPER && account->count >= left_for_users())
        return FAIL(err, E_QUOTA_EXCEEDED,
                    "you have %ld connections open, and the server has no more for you; close "
                    "some, or have an admin raise its limit of open files",
                    account->count);
    leave(connection);
    join(connection, account);
    return true;
}

const char *connection_user(const struct connection *connection)
{
    return connection ? connection->account->user : "";
}
