/* The real scheduler under random load. Around it are a store that loses what was not committed,
 * and work that starts on a committed grant and uses its seats whatever the scheduler believes. */
#include "base/str.h"
#include "license/lease.h"

#include <math.h>
#include <setjmp.h>

#include <cmocka.h>

#define OPERATIONS 100000
#define AGING_SECONDS 60
#define MAX_LEASES 24
#define MAX_PREEMPTIONS 2
#define LONGEST_LIFE 40
/* Far above any honest wait, and far below the length of the run. */
#define STARVED_SECONDS 1500

static const char *const features[] = {"A", "B", "C"};
static const long seats[] = {1, 3, 6};

static struct {
    struct lease_book book;
    json_t *written, *committed; /* records by id */
    json_t *running;             /* by id: {features, expires?} */
    json_t *counts;              /* by event */
    unsigned short seed[3];
    double now, due, longest_wait;
} world;

static long roll(long sides)
{
    return nrand48(world.seed) % sides;
}

static void count(const char *event)
{
    json_put(world.counts, event, json_integer(json_get_integer(world.counts, event, 0) + 1));
}

static void check_notice(const struct lease *lease)
{
    const struct lease *claimant = lease_find(&world.book, lease->claimant);
    assert_true(lease->priority < claimant->priority && claimant->state == LEASE_QUEUED);
    assert_true(json_get_flag(lease->order, "preemptible"));
    assert_true(json_get_integer(lease->order, "preemptions", 0) < MAX_PREEMPTIONS);
    bool lacks = false;
    for (const struct lease_need *need = claimant->needs; need->pool; need++)
        lacks |=
            lease_seats_in(lease, need->pool) && need->pool->held + need->seats > need->pool->seats;
    assert_true(lacks || lease->state == LEASE_EVICTED);
}

/* Unless a holder made way for it, a grant takes no seat that one ahead of it could use. */
static void check_turn(const struct lease *lease)
{
    for (const struct lease *other = world.book.leases; other; other = other->hh.next) {
        double head_start = ((double)lease->priority - (double)other->priority) * AGING_SECONDS;
        bool is_ahead = other->priority == lease->priority
                            ? other->number < lease->number
                            : other->queued_at + head_start < lease->queued_at - 1e-6;
        if (other->state != LEASE_QUEUED || !is_ahead || lease->owed)
            continue;
        for (const struct lease_need *need = lease->needs; need->pool; need++)
            assert_true(need->pool->held + lease_seats_in(other, need->pool) <= need->pool->seats);
    }
}

static void changed(UNUSED void *context, const char *event, const struct lease *lease)
{
    count(event);
    if (str_eq(event, "noticed"))
        check_notice(lease);
    if (str_eq(event, "granted")) {
        check_turn(lease);
        world.longest_wait = fmax(world.longest_wait, world.now - lease->queued_at);
    }
    if (lease->state == LEASE_ENDED)
        json_object_del(world.written, lease->id);
    else
        json_put(world.written, lease->id, lease_record(lease));
}

static bool work_lives(UNUSED void *context, const struct lease *lease)
{
    return json_get(json_get(world.running, lease->id), "features");
}

static void start_server(void)
{
    lease_book_free(&world.book);
    world.book = (struct lease_book){AGING_SECONDS, 5, MAX_PREEMPTIONS, changed, work_lives};
    for (size_t i = 0; i < COUNT(features); i++)
        lease_pool(&world.book, features[i])->seats = seats[i];
    json_decref(world.written);
    world.written = json_copy(world.committed);
    JSON_EACH_PAIR(id, stored, world.committed) {
        AUTO_FREE char *text = json_text(stored);
        AUTO_JSON json_t *record = json_parse(text, strlen(text), NULL);
        lease_load(&world.book, record);
        AUTO_JSON json_t *again = lease_record(lease_find(&world.book, id));
        assert_true(json_equal(again, record));
    }
}

static void check_use(void)
{
    long used[COUNT(features)] = {0};
    JSON_EACH_PAIR(id, work, world.running) {
        if (json_get_number(work, "expires", INFINITY) <= world.now)
            continue;
        for (size_t i = 0; i < COUNT(features); i++)
            used[i] += (long)json_get_integer(json_get(work, "features"), features[i], 0);
    }
    for (size_t i = 0; i < COUNT(features); i++)
        assert_in_range(used[i], 0, seats[i]);
}

static void commit(void)
{
    json_decref(world.committed);
    world.committed = json_copy(world.written);
    for (const struct lease *lease = world.book.leases; lease; lease = lease->hh.next) {
        if (lease->state == LEASE_QUEUED) {
            assert_true(world.now - lease->queued_at < STARVED_SECONDS);
            continue;
        }
        if (!json_get(world.running, lease->id))
            json_put(world.running, lease->id,
                     json_make("{sO}", "features", json_get(lease->order, "features")));
        if (!lease->work)
            json_put(json_get(world.running, lease->id), "expires", json_real(lease->expires));
    }
    /* What has stopped and has no lease can be forgotten. */
    const char *id;
    json_t *work;
    void *next;
    json_object_foreach_safe(world.running, next, id, work)
        if (!json_get(world.committed, id) &&
            (!json_get(work, "features") ||
             json_get_number(work, "expires", INFINITY) <= world.now))
            json_object_del(world.running, id);
    check_use();
}

static void request(long number)
{
    static const char *const priorities[] = {"low", "normal", "normal", "high"};
    json_t *wanted = json_object();
    for (long left = roll(4) ? 1 : 3; left; left--) {
        long i = roll(COUNT(features));
        json_put(wanted, features[i], json_integer(roll(4) ? 1 : 1 + roll(seats[i])));
    }
    AUTO_JSON json_t *order =
        json_make("{so so}", "id", json_format("l%ld", number), "features", wanted);
    json_put_text(order, "priority", priorities[roll(COUNT(priorities))]);
    json_put(order, "life_sec", json_integer(1 + roll(LONGEST_LIFE)));
    if (!roll(4))
        json_put(order, "wait_sec", json_integer(roll(30)));
    if (roll(4))
        json_object_update_new(order, json_make("{ss sb si}", "work", "w", "preemptible", true,
                                                "preemptions", (int)roll(MAX_PREEMPTIONS + 1)));
    lease_request(&world.book, order, world.now);
}

/* Any lease, or by preference one that is to make way, else one that holds. */
static struct lease *pick(bool any)
{
    struct lease *picked = NULL;
    long best = 0;
    for (struct lease *lease = world.book.leases; lease; lease = lease->hh.next) {
        long score = 1 + roll(1000) + (any ? 0 : 500 * (long)lease->state);
        if (score > best) {
            best = score;
            picked = lease;
        }
    }
    return picked;
}

static void stop_work(const struct lease *lease)
{
    json_put(world.running, lease->id, json_object());
}

static void operate(long number)
{
    long kind = roll(100);
    struct lease *lease = pick(kind % 8 == 0);
    if (kind < 40 && HASH_COUNT(world.book.leases) < MAX_LEASES) {
        request(number);
    } else if (kind < 60 || !lease) {
        world.now = fmin(world.now + (double)roll(4000) / 1e3, world.due);
    } else if (kind < 80) {
        if (lease->state != LEASE_QUEUED)
            stop_work(lease);
        lease_end(&world.book, lease, "released");
    } else if (lease->state == LEASE_QUEUED) {
        return;
    } else if (kind < 86) {
        stop_work(lease); /* and nobody is told */
    } else if (kind < 92 && !lease->work) {
        lease_renew(&world.book, lease, LONGEST_LIFE, world.now);
    } else if (kind < 95) {
        lease_spare(&world.book, lease, world.now + 20);
    } else {
        lease_evict(&world.book, lease);
    }
}

static void settle(void)
{
    world.due = lease_settle(&world.book, world.now);
    assert_true(world.due > world.now);
}

/* With no new requests and all work dying unannounced, expiry alone must serve and clear all. */
static void drain(void)
{
    for (int round = 0; world.book.leases; round++) {
        assert_true(round < 3 * MAX_LEASES);
        for (const struct lease *lease = world.book.leases; lease; lease = lease->hh.next)
            if (lease->state != LEASE_QUEUED)
                stop_work(lease);
        world.now += LONGEST_LIFE;
        settle();
    }
    commit();
    assert_int_equal(json_object_size(world.committed), 0);
    for (const struct lease_pool *pool = world.book.pools; pool; pool = pool->hh.next)
        assert_int_equal(pool->held, 0);
}

static void seats_are_never_overdrawn_or_leaked(UNUSED void **state)
{
    AUTO_JSON json_t *counts = world.counts = json_object();
    world.running = json_object();
    world.committed = json_object();
    world.seed[0] = 2027;
    world.now = 1;
    world.due = INFINITY;
    start_server();
    for (long number = 0; number < OPERATIONS; number++) {
        operate(number);
        settle();
        if (!roll(100)) {
            count("crashed");
            world.now += (double)roll(20);
            start_server();
            settle();
        }
        commit();
    }
    drain();
    AUTO_FREE char *text = json_text(counts);
    print_message("%s in %.0f s; longest wait %.0f s\n", text, world.now, world.longest_wait);
    static const char *const exercised[] = {"granted",   "refused",  "expired",
                                            "renewed",   "noticed",  "spared",
                                            "preempted", "promoted", "crashed"};
    for (size_t i = 0; i < COUNT(exercised); i++)
        assert_true(json_get_integer(counts, exercised[i], 0) > 100);
    assert_true(world.now > 10 * STARVED_SECONDS);
    lease_book_free(&world.book);
    json_decref(world.written);
    json_decref(world.committed);
    json_decref(world.running);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(seats_are_never_overdrawn_or_leaked)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
