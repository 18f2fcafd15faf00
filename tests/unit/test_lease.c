/* The scheduler's rules, one at a time. test_lease_simulation.c has them all at once. */
#include "base/str.h"
#include "base/yaml.h"
#include "license/lease.h"

#include <setjmp.h>

#include <cmocka.h>

#define AGING 100
#define GRACE 10

static struct lease_book book;
static double now;

static void ignore(UNUSED void *context, UNUSED const char *event, UNUSED const struct lease *lease)
{
}

static bool lives(UNUSED void *context, const struct lease *lease)
{
    return !str_eq(lease->work, "dead");
}

static int open_book(UNUSED void **state)
{
    book = (struct lease_book){AGING, GRACE, 2, ignore, lives};
    now = 1;
    lease_pool(&book, "A")->seats = lease_pool(&book, "B")->seats = 1;
    lease_pool(&book, "C")->seats = 3;
    return 0;
}

static int close_book(UNUSED void **state)
{
    lease_book_free(&book);
    return 0;
}

static void pass(double seconds)
{
    lease_settle(&book, now += seconds);
}

static void ask(const char *text)
{
    AUTO_JSON json_t *order = yaml_literal(text);
    AUTO_JSON json_t *usual =
        yaml_literal("{features: {A: 1}, life_sec: 1000, work: w, preemptible: true}");
    json_object_update_missing(order, usual);
    lease_request(&book, order, now += 0.01);
    pass(0);
}

static void end(const char *id)
{
    lease_end(&book, lease_find(&book, id), "released");
    pass(0);
}

/* The first letter of the state of the leases a, b, c..., with - for one that has ended. */
static void expect(const char *states)
{
    AUTO_BUF(seen);
    for (char id[] = "a"; seen.length < strlen(states); id[0]++) {
        const struct lease *lease = lease_find(&book, id);
        buf_putc(&seen, (char)(lease ? *lease_state_name(lease->state) : '-'));
    }
    assert_string_equal(seen.data, states);
}

static void priority_comes_first_and_then_arrival(UNUSED void **state)
{
    ask("{id: a, preemptible: false}");
    ask("{id: b, priority: low}");
    ask("{id: c}");
    ask("{id: d}");
    ask("{id: e, priority: high}");
    end("a");
    expect("-qqqh");
    end("e");
    expect("-qhq-");
    end("c");
    expect("-q-h-");
}

static void a_long_wait_beats_priority_and_is_not_undone_by_preemption(UNUSED void **state)
{
    ask("{id: a, priority: high}");
    ask("{id: b, priority: low}");
    pass(2 * AGING);
    ask("{id: c, priority: high}");
    pass(1);
    end("a");
    pass(GRACE);
    expect("-hq");
}

static void features_come_together_and_small_requests_cannot_starve_that(UNUSED void **state)
{
    ask("{id: a}");
    ask("{id: b, features: {A: 1, B: 1}}");
    assert_int_equal(lease_pool(&book, "B")->held, 0);
    ask("{id: c, features: {B: 1}}");
    ask("{id: d, features: {C: 1}}");
    expect("hqqh");
    end("a");
    expect("-hqh");
}

static void a_request_that_cannot_fit_blocks_nobody(UNUSED void **state)
{
    lease_pool(&book, "A")->seats = 0;
    ask("{id: a, features: {A: 1, B: 1}}");
    ask("{id: b, features: {B: 1}}");
    expect("qh");
}

static void only_living_work_is_renewed(UNUSED void **state)
{
    ask("{id: a, life_sec: 5}");
    ask("{id: b, features: {B: 1}, life_sec: 5, work: dead}");
    ask("{id: c, features: {C: 1}, life_sec: 5, work: null}");
    ask("{id: d, wait_sec: 3}");
    ask("{id: e, wait_sec: 0}");
    expect("hhhq-");
    pass(5);
    expect("h----");
}

static void the_seat_passes_on_only_when_the_victim_is_gone(UNUSED void **state)
{
    ask("{id: a}");
    ask("{id: b, priority: low}");
    pass(3 * AGING);
    ask("{id: c, priority: high}");
    pass(GRACE - 1);
    expect("nqq");
    pass(1);
    expect("eqq");
    pass(5000);
    expect("eqq");
    end("a");
    expect("-qh");
}

static void the_lowest_and_youngest_goes_and_only_with_no_seat_free(UNUSED void **state)
{
    ask("{id: a, features: {C: 1}, priority: low}");
    ask("{id: b, features: {C: 1}, priority: low}");
    ask("{id: c, features: {C: 1}, priority: high}");
    expect("hhh");
    end("c");
    ask("{id: c, features: {C: 1}}");
    ask("{id: d, features: {C: 1}, priority: high}");
    expect("hnhq");
    ask("{id: e, features: {C: 1}, priority: high}");
    expect("nnhqq");
    end("c");
    expect("nh-hq");
    end("e");
    expect("hh-h-");
}

static void nobody_is_preempted_in_vain_or_past_the_cap(UNUSED void **state)
{
    ask("{id: a}");
    ask("{id: b, features: {B: 1}, preemptions: 2}");
    ask("{id: c, features: {A: 1, B: 1}, priority: high}");
    expect("hhq");
    end("b");
    expect("n-q");
}

static void a_holder_that_cannot_go_passes_the_notice_on(UNUSED void **state)
{
    ask("{id: a, features: {C: 2}}");
    ask("{id: b, features: {C: 1}}");
    ask("{id: c, features: {C: 1}, priority: high}");
    lease_spare(&book, lease_find(&book, "b"), now + 60);
    pass(0);
    expect("nhq");
}

static void seats_outside_count_and_unknown_is_not_free(UNUSED void **state)
{
    struct lease_pool *pool = lease_pool(&book, "C");
    pool->follows = true;
    ask("{id: a, features: {C: 1}}");
    expect("q");
    lease_pool_observe(&book, pool, 2, 1, now);
    pass(0);
    /* The one seat in use may now be a's own, so the other may well be free. */
    lease_pool_observe(&book, pool, 2, 1, now - 30);
    ask("{id: b, features: {C: 1}, priority: high}");
    expect("hq");
    lease_pool_observe(&book, pool, 2, 2, now);
    pass(0);
    expect("nq");
    lease_pool_observe(&book, pool, 2, 1, now);
    pass(0);
    expect("hh");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_book, close_book)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(priority_comes_first_and_then_arrival),
        TEST(a_long_wait_beats_priority_and_is_not_undone_by_preemption),
        TEST(features_come_together_and_small_requests_cannot_starve_that),
        TEST(a_request_that_cannot_fit_blocks_nobody),
        TEST(only_living_work_is_renewed),
        TEST(the_seat_passes_on_only_when_the_victim_is_gone),
        TEST(the_lowest_and_youngest_goes_and_only_with_no_seat_free),
        TEST(nobody_is_preempted_in_vain_or_past_the_cap),
        TEST(a_holder_that_cannot_go_passes_the_notice_on),
        TEST(seats_outside_count_and_unknown_is_not_free),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
