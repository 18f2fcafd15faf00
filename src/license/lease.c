#include "license/lease.h"

#include "base/str.h"

#include <math.h>

static const char *const state_names[] = {"ended", "queued", "held", "noticed", "evicted"};

const char *lease_state_name(enum lease_state state)
{
    return state_names[state];
}

enum lease_priority lease_priority_parse(const char *name)
{
    return str_eq(name, "high")  ? PRIORITY_HIGH
           : str_eq(name, "low") ? PRIORITY_LOW
                                 : PRIORITY_NORMAL;
}

struct lease_pool *lease_pool(struct lease_book *book, const char *feature)
{
    struct lease_pool *pool;
    HASH_FIND_STR(book->pools, feature, pool);
    if (pool)
        return pool;
    pool = NEW(struct lease_pool);
    pool->feature = xstrdup(feature);
    HASH_ADD_KEYPTR(hh, book->pools, pool->feature, strlen(feature), pool);
    return pool;
}

long lease_pool_capacity(const struct lease_pool *pool)
{
    if (!pool->follows)
        return pool->seats;
    long left = pool->known && pool->issued > pool->outside ? pool->issued - pool->outside : 0;
    return left < pool->seats ? left : pool->seats;
}

long lease_seats_in(const struct lease *lease, const struct lease_pool *pool)
{
    const struct lease_need *need = lease->needs;
    while (need->pool && need->pool != pool)
        need++;
    return need->seats;
}

void lease_pool_observe(struct lease_book *book, struct lease_pool *pool, long issued, long in_use,
                        double settled_at)
{
    long ours = 0;
    for (const struct lease *lease = book->leases; lease; lease = lease->hh.next)
        if (lease->state >= LEASE_HELD && lease->granted_at <= settled_at)
            ours += lease_seats_in(lease, pool);
    pool->known = true;
    pool->issued = issued;
    pool->outside = in_use > ours ? in_use - ours : 0;
    pool->doubtful = pool->outside && ours < pool->held;
}

struct lease *lease_find(const struct lease_book *book, const char *id)
{
    struct lease *lease = NULL;
    if (id)
        HASH_FIND_STR(book->leases, id, lease);
    return lease;
}

static struct lease *add(struct lease_book *book, json_t *order, json_int_t number,
                         double queued_at)
{
    const json_t *features = json_get(order, "features");
    struct lease *lease = NEW(struct lease);
    *lease = (struct lease){
        .order = json_incref(order),
        .id = json_get_text(order, "id"),
        .owner = json_get_text(order, "owner"),
        .work = json_get_text(order, "work"),
        .priority = lease_priority_parse(json_get_text(order, "priority")),
        .needs = xcalloc(json_object_size(features) + 1, sizeof *lease->needs),
        .state = LEASE_QUEUED,
        .number = number,
        .queued_at = queued_at,
    };
    /* A priority is a head start, so whoever has waited for longer than that is passed by nobody.
     */
    lease->rank = queued_at - lease->priority * book->aging_sec;
    struct lease_need *need = lease->needs;
    JSON_EACH_PAIR(feature, seats, features)
        *need++ = (struct lease_need){lease_pool(book, feature), (long)json_integer_value(seats)};
    book->last_number = number > book->last_number ? number : book->last_number;
    book->last_arrival = fmax(book->last_arrival, queued_at);
    HASH_ADD_KEYPTR(hh, book->leases, lease->id, strlen(lease->id), lease);
    return lease;
}

struct lease *lease_request(struct lease_book *book, json_t *order, double now)
{
    /* A clock that is set back must not let a newcomer in ahead. */
    struct lease *lease = add(book, order, book->last_number + 1, fmax(now, book->last_arrival));
    book->changed(book->context, "requested", lease);
    return lease;
}

void lease_renew(struct lease_book *book, struct lease *lease, double life_sec, double now)
{
    lease->expires = now + life_sec;
    book->changed(book->context, "renewed", lease);
}

void lease_evict(struct lease_book *book, struct lease *lease)
{
    if (lease->state != LEASE_NOTICED)
        return;
    lease->state = LEASE_EVICTED;
    book->changed(book->context, "preempted", lease);
}

void lease_spare(struct lease_book *book, struct lease *lease, double until)
{
    if (lease->state < LEASE_NOTICED)
        return;
    lease->state = LEASE_HELD;
    lease->spared_until = until;
    str_set(&lease->claimant, NULL);
    book->changed(book->context, "spared", lease);
}

static void forget(struct lease_book *book, struct lease *lease)
{
    HASH_DEL(book->leases, lease);
    json_decref(lease->order);
    free(lease->needs);
    free(lease->claimant);
    free(lease);
}

void lease_end(struct lease_book *book, struct lease *lease, const char *event)
{
    for (struct lease_need *need = lease->needs; lease->state >= LEASE_HELD && need->pool; need++)
        need->pool->held -= need->seats;
    lease->state = LEASE_ENDED;
    book->changed(book->context, event, lease);
    struct lease *claimant = lease_find(book, lease->claimant);
    if (claimant && claimant->state == LEASE_QUEUED && !claimant->owed) {
        claimant->owed = true;
        book->changed(book->context, "promoted", claimant);
    }
    forget(book, lease);
}

json_t *lease_record(const struct lease *lease)
{
    return json_make("{sO ss sI sf sf sf sf sf ss* sb}", "order", lease->order, "state",
                     state_names[lease->state], "number", lease->number, "queued_at",
                     lease->queued_at, "granted_at", lease->granted_at, "expires", lease->expires,
                     "grace_ends", lease->grace_ends, "spared_until", lease->spared_until,
                     "claimant", lease->claimant, "owed", lease->owed);
}

void lease_load(struct lease_book *book, const json_t *record)
{
    struct lease *lease =
        add(book, json_get(record, "order"), json_get_integer(record, "number", 0),
            json_get_number(record, "queued_at", 0));
    for (size_t state = 0; state < COUNT(state_names); state++)
        if (str_eq(json_get_text(record, "state"), state_names[state]))
            lease->state = (enum lease_state)state;
    lease->granted_at = json_get_number(record, "granted_at", 0);
    lease->expires = json_get_number(record, "expires", 0);
    lease->grace_ends = json_get_number(record, "grace_ends", 0);
    lease->spared_until = json_get_number(record, "spared_until", 0);
    lease->claimant = xstrdup(json_get_text(record, "claimant"));
    lease->owed = json_get_flag(record, "owed");
    for (struct lease_need *need = lease->needs; lease->state >= LEASE_HELD && need->pool; need++)
        need->pool->held += need->seats;
}

void lease_book_free(struct lease_book *book)
{
    while (book->leases)
        forget(book, book->leases);
    struct lease_pool *pool = book->pools;
    HASH_CLEAR(hh, book->pools);
    while (pool) {
        AUTO_FREE struct lease_pool *done = pool;
        pool = pool->hh.next;
        free(done->feature);
    }
}
