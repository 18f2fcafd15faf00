#include "license/license.h"

#include "base/clock.h"
#include "base/config.h"
#include "base/digest.h"
#include "base/loop.h"
#include "base/str.h"
#include "license/pools.h"
#include "server/audit.h"
#include "store/db.h"

#include <math.h>

SETTINGS("license_aging_s: {type: number, minimum: 0, default: 600}\n"
         "license_grace_s: {type: number, minimum: 0, default: 10}\n"
         "license_max_preemptions: {type: integer, minimum: 0, default: 3}")

#define MAX_LEASES_PER_USER 1000
#define SPARED_SECONDS 60
/* After a restart, time for a keeper that was already dismissed to hear so and end its tool. */
#define ORPHAN_SECONDS 2

static struct {
    json_t *holds; /* how many, by lease id */
    struct timer *settling, *telling, *orphans;
    void (**watchers)(void);
    size_t watcher_count;
} leases;

void license_add_watcher(void (*changed)(void))
{
    leases.watchers = xrealloc(leases.watchers, (leases.watcher_count + 1) * sizeof changed);
    leases.watchers[leases.watcher_count++] = changed;
}

static void tell_watchers(UNUSED void *context)
{
    for (size_t i = 0; i < leases.watcher_count; i++)
        leases.watchers[i]();
}

void license_tell_watchers(void)
{
    timer_start(leases.telling, 0);
}

static void record_change(UNUSED void *context, const char *event, const struct lease *lease)
{
    if (lease->state == LEASE_ENDED)
        db_exec("DELETE FROM leases WHERE id = ?", "s", lease->id);
    else
        db_exec("REPLACE INTO leases VALUES (?, ?)", "so", lease->id, lease_record(lease));
    AUTO_FREE char *name = xasprintf("license_%s", event);
    audit_event(name, lease->owner, json_make("{so}", "lease", license_describe(lease)));
    license_pools_count(event, lease);
    license_tell_watchers();
}

static bool work_lives(UNUSED void *context, const struct lease *lease)
{
    return leases.orphans || json_get(leases.holds, lease->id);
}

static void settle(UNUSED void *context)
{
    double now = clock_wall(), next = lease_settle(license_book(), now);
    if (isfinite(next))
        timer_start(leases.settling, fmax(next - now, 0.001));
}

void license_settle(void)
{
    settle(NULL);
}

static json_int_t add_holds(const char *id, int more)
{
    if (!leases.holds)
        leases.holds = json_object();
    json_int_t count = json_get_integer(leases.holds, id, 0) + more;
    if (count > 0)
        json_put(leases.holds, id, json_integer(count));
    else
        json_object_del(leases.holds, id);
    return count;
}

void license_hold(const char *id)
{
    if (id)
        add_holds(id, 1);
}

void license_leave(const char *id)
{
    if (id)
        add_holds(id, -1);
}

void license_let_go(const char *id)
{
    struct lease *lease = id && add_holds(id, -1) <= 0 ? lease_find(license_book(), id) : NULL;
    if (!lease)
        return;
    lease_end(license_book(), lease, lease->state == LEASE_QUEUED ? "withdrawn" : "released");
    license_settle();
}

char *license_request(const json_t *order, struct error *err)
{
    int count = 0;
    for (const struct lease *lease = license_book()->leases; lease; lease = lease->hh.next)
        count += str_eq(lease->owner, json_get_text(order, "owner"));
    if (count >= MAX_LEASES_PER_USER)
        return FAIL_NULL(err, E_QUOTA_EXCEEDED,
                         "you hold or await %d leases; release some with api_license_release",
                         count);
    char *id = random_id("lease-", 12);
    AUTO_JSON json_t *own = json_deep_copy(order);
    json_put_text(own, "id", id);
    if (json_get(order, "subject")) {
        AUTO_JSON json_t *row = db_row("SELECT times FROM preemptions WHERE subject = ?", "O",
                                       json_get(order, "subject"));
        json_put(own, "preemptible", json_true());
        json_put(own, "preemptions", json_integer(json_get_integer(row, "times", 0)));
    }
    license_hold(id);
    lease_request(license_book(), own, clock_wall());
    license_settle();
    return id;
}

enum lease_state license_state(const char *id)
{
    const struct lease *lease = lease_find(license_book(), id);
    return lease ? lease->state : LEASE_ENDED;
}

char *license_progress(const char *id)
{
    const struct lease *lease = lease_find(license_book(), id);
    if (!lease || lease->state == LEASE_HELD)
        return NULL;
    AUTO_FREE char *features = json_join(json_get(lease->order, "features"), " and ");
    if (lease->state == LEASE_QUEUED)
        return xasprintf("waiting for a licence of %s", features);
    return xasprintf("work of higher priority needs the licence of %s; it is preempted within %g s",
                     features, license_book()->grace_sec);
}

void license_hand_over(const char *id, const char *work)
{
    struct lease *lease = lease_find(license_book(), id);
    if (!lease)
        return;
    json_object_update_new(lease->order, json_make("{ss sb}", "work", work, "preemptible", true));
    lease->work = json_get_text(lease->order, "work");
    record_change(NULL, "handed_over", lease);
}

void license_give_way(const char *id, const char *subject)
{
    struct lease *lease = lease_find(license_book(), id);
    if (!lease)
        return;
    lease_evict(license_book(), lease);
    db_exec("INSERT INTO preemptions VALUES (?, 1) ON CONFLICT (subject) DO UPDATE SET times = "
            "times + 1",
            "s", subject);
}

void license_stay(const char *id, const char *reason)
{
    struct lease *lease = lease_find(license_book(), id);
    if (!lease)
        return;
    json_put_text(lease->order, "spared_because", reason);
    lease_spare(license_book(), lease, clock_wall() + SPARED_SECONDS);
    license_settle();
}

void license_forget_preemptions(const char *subject)
{
    db_exec("DELETE FROM preemptions WHERE subject = ?", "s?", subject);
}

static void release_orphans(UNUSED void *context)
{
    timer_free(TAKE(leases.orphans));
    struct lease *lease, *next;
    HASH_ITER(hh, license_book()->leases, lease, next)
        if ((lease->work || lease->state == LEASE_QUEUED) && !work_lives(NULL, lease))
            lease_end(license_book(), lease, "released");
    license_settle();
}

bool license_load(struct error *err)
{
    *license_book() = (struct lease_book){
        json_get_number(config(), "license_aging_s", 0),
        json_get_number(config(), "license_grace_s", 0),
        (long)json_get_integer(config(), "license_max_preemptions", 0), record_change, work_lives};
    leases.settling = timer_new(settle, NULL);
    leases.telling = timer_new(tell_watchers, NULL);
    leases.orphans = timer_new(release_orphans, NULL);
    AUTO_JSON json_t *rows = db_rows("SELECT record FROM leases", "");
    JSON_EACH(row, rows)
        lease_load(license_book(), json_get(row, "record"));
    timer_start(leases.settling, 0);
    license_tell_watchers();
    timer_start(leases.orphans, ORPHAN_SECONDS);
    return license_pools_load(err);
}
