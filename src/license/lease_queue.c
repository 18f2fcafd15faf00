/* One walk down the queue decides everything. A lease gets all its seats or none, and one that must
 * wait keeps the free seats that it wants from those behind it, so a large request cannot starve.
 * Who is to make way for whom is worked out afresh each time, so no notice outlives its reason. */
#include "base/str.h"
#include "license/lease.h"

#include <math.h>

static double life_of(const struct lease *lease)
{
    return json_get_number(lease->order, "life_sec", 0);
}

static double gives_up_at(const struct lease *lease, double now)
{
    double wait = json_get_number(lease->order, "wait_sec", INFINITY);
    return wait > 0 ? lease->queued_at + wait : now;
}

static long free_seats(const struct lease_pool *pool)
{
    return lease_pool_capacity(pool) - pool->held;
}

static void expire(struct lease_book *book, double now)
{
    struct lease *lease, *next;
    HASH_ITER(hh, book->leases, lease, next) {
        if (lease->state == LEASE_QUEUED || lease->expires > now)
            continue;
        if (lease->work && book->work_lives(book->context, lease))
            lease_renew(book, lease, life_of(lease), now);
        else
            lease_end(book, lease, "expired");
    }
}

static int compare_turns(const struct lease *a, const struct lease *b)
{
    if (a->owed != b->owed)
        return a->owed ? -1 : 1;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return a->number < b->number ? -1 : 1;
}

static bool fits(const struct lease *lease)
{
    for (const struct lease_need *need = lease->needs; need->pool; need++)
        if (need->seats > need->pool->spare)
            return false;
    return true;
}

/* One that would not fit even if every holder left keeps nobody waiting. */
static bool could_fit(const struct lease *lease)
{
    for (const struct lease_need *need = lease->needs; need->pool; need++)
        if (need->seats > lease_pool_capacity(need->pool))
            return false;
    return true;
}

static void grant(struct lease_book *book, struct lease *lease, double now)
{
    for (const struct lease_need *need = lease->needs; need->pool; need++) {
        need->pool->held += need->seats;
        need->pool->spare -= need->seats;
    }
    lease->state = LEASE_HELD;
    lease->granted_at = now;
    lease->expires = now + life_of(lease);
    book->changed(book->context, "granted", lease);
}

/* How little it costs to take this holder's seats, where 0 means that they may not be taken. */
static int ease(const struct lease_book *book, const struct lease *holder,
                const struct lease *waiter, const struct lease_pool *pool, double now)
{
    if (holder->state < LEASE_HELD || holder->chosen_by || !lease_seats_in(holder, pool))
        return 0;
    const struct lease *claimant = lease_find(book, holder->claimant);
    if (claimant && claimant != waiter && claimant->state == LEASE_QUEUED)
        return 0;
    if (holder->state == LEASE_EVICTED)
        return 4;
    if (claimant == waiter)
        return 3;
    /* One that was served while the waiter was already there has won its turn fairly. */
    bool may = holder->priority < waiter->priority && !pool->doubtful &&
               holder->granted_at <= waiter->queued_at && holder->spared_until <= now &&
               json_get_flag(holder->order, "preemptible") &&
               json_get_integer(holder->order, "preemptions", 0) < book->max_preemptions;
    return may ? PRIORITY_HIGH - (int)holder->priority : 0;
}

/* Of equals the youngest, which has done the least. */
static struct lease *next_victim(struct lease_book *book, const struct lease *waiter,
                                 const struct lease_pool *pool, double now)
{
    struct lease *best = NULL;
    int best_ease = 0;
    for (struct lease *holder = book->leases; holder; holder = holder->hh.next) {
        int its_ease = ease(book, holder, waiter, pool, now);
        if (its_ease > best_ease ||
            (best && its_ease == best_ease && holder->granted_at >= best->granted_at)) {
            best = holder;
            best_ease = its_ease;
        }
    }
    return best;
}

/* Marks holders whose seats together would let the waiter in. False when there are not enough. */
static bool choose_victims(struct lease_book *book, const struct lease *waiter, double now)
{
    for (const struct lease_need *need = waiter->needs; need->pool; need++) {
        long lack = need->seats - need->pool->spare;
        if (lack > 0 && free_seats(need->pool) >= need->seats)
            return false;
        for (struct lease *holder = book->leases; holder; holder = holder->hh.next)
            lack -= holder->chosen_by == waiter ? lease_seats_in(holder, need->pool) : 0;
        while (lack > 0) {
            struct lease *victim = next_victim(book, waiter, need->pool, now);
            if (!victim)
                return false;
            victim->chosen_by = waiter;
            lack -= lease_seats_in(victim, need->pool);
        }
    }
    return true;
}

static void keep_seats_for(struct lease_book *book, const struct lease *waiter, double now)
{
    bool preempts = waiter->priority == PRIORITY_HIGH;
    if (preempts && !choose_victims(book, waiter, now)) {
        preempts = false;
        for (struct lease *holder = book->leases; holder; holder = holder->hh.next)
            if (holder->chosen_by == waiter)
                holder->chosen_by = NULL;
    }
    /* A pool that is over its size stays so, unless the victims make up for that too. */
    for (const struct lease_need *need = waiter->needs; need->pool; need++)
        if (need->pool->spare > 0 || preempts)
            need->pool->spare -= need->pool->spare > need->seats ? need->seats : need->pool->spare;
}

static void serve_queue(struct lease_book *book, double now)
{
    for (struct lease_pool *pool = book->pools; pool; pool = pool->hh.next)
        pool->spare = free_seats(pool);
    HASH_SORT(book->leases, compare_turns);
    struct lease *lease, *next;
    HASH_ITER(hh, book->leases, lease, next) {
        if (lease->state != LEASE_QUEUED)
            continue;
        if (fits(lease))
            grant(book, lease, now);
        else if (gives_up_at(lease, now) <= now)
            lease_end(book, lease, "refused");
        else if (could_fit(lease))
            keep_seats_for(book, lease, now);
    }
}

static void update_notice(struct lease_book *book, struct lease *holder, double now)
{
    const struct lease *waiter = TAKE(holder->chosen_by);
    if (waiter && !str_eq(holder->claimant, waiter->id)) {
        if (holder->state == LEASE_HELD) {
            holder->state = LEASE_NOTICED;
            holder->grace_ends = now + book->grace_sec;
        }
        str_set(&holder->claimant, waiter->id);
        book->changed(book->context, "noticed", holder);
    }
    if (holder->state == LEASE_NOTICED && !waiter)
        lease_spare(book, holder, 0);
    else if (holder->state == LEASE_NOTICED && holder->grace_ends <= now)
        lease_evict(book, holder);
}

static double next_moment(const struct lease *lease, double now)
{
    if (lease->state == LEASE_QUEUED)
        return gives_up_at(lease, now);
    double other = lease->state == LEASE_NOTICED ? lease->grace_ends : lease->spared_until;
    return other > now ? fmin(other, lease->expires) : lease->expires;
}

double lease_settle(struct lease_book *book, double now)
{
    expire(book, now);
    serve_queue(book, now);
    double next = INFINITY;
    for (struct lease *lease = book->leases; lease; lease = lease->hh.next) {
        update_notice(book, lease, now);
        next = fmin(next, next_moment(lease, now));
    }
    return next;
}
