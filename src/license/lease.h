/* Who holds and who awaits licence seats. It is pure: time is passed in, and each change leaves
 * through one callback, so a simulation runs the very code that the server does.
 *
 * The book keeps three invariants:
 *
 * 1. A pool's `held` is the sum of the seats of the leases that are granted. A lease gets all the
 *    seats that it asks for at once or none, so two requests cannot each hold half and wait.
 * 2. No seat is granted beyond a pool's capacity. A preempted lease keeps its seats until its work
 *    has really ended, since the tool holds the vendor's licence until then.
 * 3. Every change is passed to `changed` before anything acts on it, so a book that is loaded
 *    again after a crash has each lease that anybody was told of.
 *
 * Only lease_settle() grants a lease or gives notice. The other functions record what happened. */
#pragma once

#include "base/json.h"

#include <uthash.h>

enum lease_priority {
    PRIORITY_LOW,
    PRIORITY_NORMAL,
    PRIORITY_HIGH,
};

enum lease_state {
    LEASE_ENDED,
    LEASE_QUEUED,
    LEASE_HELD,
    LEASE_NOTICED, /* held, but wanted by another, and the grace time runs */
    LEASE_EVICTED, /* held until its work, which must now end, is gone */
};

struct lease_pool {
    char *feature;
    long seats, held;
    /* Of a pool that follows a licence server, which is unknown until it has been observed. */
    bool follows, known;
    long issued, outside;
    bool doubtful; /* some of `outside` may be ours */

    long spare; /* during lease_settle(): free, and not kept for anyone ahead in the queue */
    UT_hash_handle hh;
};

struct lease_need {
    struct lease_pool *pool;
    long seats;
};

struct lease {
    /* {id, owner, features: {NAME: seats}, priority, life_sec, wait_sec?, work?, preemptible?,
     * preemptions?}, and whatever else its maker wants kept. With no `wait_sec` it waits for ever.
     */
    json_t *order;
    const char *id, *owner, *work;
    enum lease_priority priority;
    struct lease_need *needs; /* ends in an empty entry */

    enum lease_state state;
    json_int_t number; /* of arrival */
    double queued_at, granted_at, expires, grace_ends, spared_until;
    char *claimant; /* the lease that it is to make way for */
    bool owed;      /* a holder has made way for it */

    double rank;                   /* the lowest is served first */
    const struct lease *chosen_by; /* during lease_settle() */
    UT_hash_handle hh;
};

struct lease_book {
    double aging_sec; /* waiting this long is worth one step of priority */
    double grace_sec;
    long max_preemptions;
    /* Must store lease_record(), or for one that has ended delete it, and not call back in. */
    void (*changed)(void *context, const char *event, const struct lease *lease);
    /* Whether a lease with `work` is to be renewed. */
    bool (*work_lives)(void *context, const struct lease *lease);
    void *context;

    struct lease_pool *pools;
    struct lease *leases; /* after lease_settle(), those that wait are in the order of service */
    json_int_t last_number;
    double last_arrival;
};

void lease_book_free(struct lease_book *book);

/* Made, with no seats, if there is none. Set its `seats` and `follows` at will. */
struct lease_pool *lease_pool(struct lease_book *book, const char *feature) NONNULL_RESULT;
/* How many seats leases may hold in all just now. */
long lease_pool_capacity(const struct lease_pool *pool);
/* What the licence server says. A lease granted after `settled_at` may not have checked out yet,
 * so its seats are not taken to be among those in use. */
void lease_pool_observe(struct lease_book *book, struct lease_pool *pool, long issued, long in_use,
                        double settled_at);

struct lease *lease_request(struct lease_book *book, json_t *order, double now) NONNULL_RESULT;
struct lease *lease_find(const struct lease_book *book, const char *id);
long lease_seats_in(const struct lease *lease, const struct lease_pool *pool);
void lease_renew(struct lease_book *book, struct lease *lease, double life_sec, double now);
/* For a lease under notice: its work will go before the grace time is over, or cannot go at all
 * and is left alone until `until`. */
void lease_evict(struct lease_book *book, struct lease *lease);
void lease_spare(struct lease_book *book, struct lease *lease, double until);
/* Frees the lease. `event` says why. */
void lease_end(struct lease_book *book, struct lease *lease, const char *event);

/* Expires, grants and preempts, and gives the time by which it must be called again. */
double lease_settle(struct lease_book *book, double now);

json_t *lease_record(const struct lease *lease);
void lease_load(struct lease_book *book, const json_t *record);

enum lease_priority lease_priority_parse(const char *name);
const char *lease_state_name(enum lease_state state);
