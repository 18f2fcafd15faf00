#include "license/pools.h"

#include "base/clock.h"
#include "base/config.h"
#include "base/str.h"
#include "server/audit.h"
#include "server/caller.h"
#include "server/metrics.h"
#include "store/db.h"

#include <math.h>

SETTINGS("license_pools: {type: object, additionalProperties:"
         " {type: object, properties: {" LICENSE_POOL_PROPERTIES "}}}")

#define UNLIMITED_SEATS 1000000000L

/* By feature: {seats?, lmstat?, problem?}, and the totals since the start. */
static json_t *pools;
static struct lease_book book;

struct lease_book *license_book(void)
{
    return &book;
}

json_t *license_describe(const struct lease *lease)
{
    json_t *record = json_make("{ss}", "state", lease_state_name(lease->state));
    json_copy_members(record, lease->order, "id", "owner", "tool", "work", "features", "priority",
                      "preemptions", "spared_because", NULL);
    double waited = (lease->granted_at ? lease->granted_at : clock_wall()) - lease->queued_at;
    json_put(record, "waited_sec", json_real(round(fmax(waited, 0) * 1e3) / 1e3));
    json_put(record, "expires", lease->granted_at ? json_real(lease->expires) : NULL);
    if (lease->claimant)
        json_object_update_new(record, json_make("{ss sf}", "wanted_by", lease->claimant,
                                                 "grace_ends", lease->grace_ends));
    return record;
}

static json_t *in_settings(const char *feature)
{
    return json_get(json_get(config(), "license_pools"), feature);
}

static void define(const char *feature, const json_t *definition)
{
    struct lease_pool *pool = lease_pool(&book, feature);
    json_t *entry = json_make("{si sf si}", "grants", 0, "waited_sec", 0.0, "preemptions", 0);
    json_t *before = json_get(pools, feature);
    json_copy_members(entry, before, "grants", "waited_sec", "preemptions", NULL);
    json_copy_members(entry, definition, "seats", "lmstat", NULL);
    pool->follows = json_get(entry, "lmstat");
    pool->seats = (long)json_get_integer(entry, "seats", pool->follows ? UNLIMITED_SEATS : 0);
    if (json_equal(json_get(before, "lmstat"), json_get(entry, "lmstat")))
        json_copy_members(entry, before, "problem", NULL);
    else
        pool->known = pool->doubtful = false;
    json_put(pools, feature, entry);
    if (!definition)
        json_object_del(pools, feature);
}

static bool check_definition(const char *feature, const json_t *definition, struct error *err)
{
    return json_get(definition, "seats") || json_get(definition, "lmstat") ||
           FAIL(err, E_ARGUMENT_ERROR,
                "the licence pool %s needs `seats`, or the server to follow as `lmstat`", feature);
}

bool license_pools_load(struct error *err)
{
    pools = json_object();
    JSON_EACH_PAIR(feature, definition, json_get(config(), "license_pools")) {
        if (!check_definition(feature, definition, err))
            return false;
        define(feature, definition);
    }
    AUTO_JSON json_t *rows = db_rows("SELECT * FROM license_pools", "");
    JSON_EACH(row, rows) {
        const char *feature = json_get_text(row, "feature");
        const json_t *then = json_get(row, "settings"), *now = in_settings(feature);
        if (then == now || json_equal(then, now))
            define(feature, json_get(row, "definition"));
        else
            db_exec("DELETE FROM license_pools WHERE feature = ?", "s", feature);
    }
    return true;
}

static bool check_unused(const char *feature, struct error *err)
{
    const struct lease_pool *pool = license_pool_find(feature, err);
    for (const struct lease *lease = book.leases; pool && lease; lease = lease->hh.next)
        if (lease_seats_in(lease, pool))
            return FAIL(err, E_DENIED,
                        "%s still holds or awaits %s; set its seats to 0 and let it empty first",
                        lease->owner, feature);
    return pool != NULL;
}

bool license_pool_set(const char *feature, json_t *definition, struct error *err)
{
    if (!(definition ? check_definition(feature, definition, err) : check_unused(feature, err)))
        return false;
    db_exec("REPLACE INTO license_pools VALUES (?, ?, ?)", "sO?O?", feature, definition,
            in_settings(feature));
    define(feature, definition);
    return true;
}

struct lease_pool *license_pool_find(const char *feature, struct error *err)
{
    if (json_get(pools, feature))
        return lease_pool(&book, feature);
    AUTO_FREE char *nearest = err ? json_suggest(pools, feature) : NULL;
    return FAIL_NULL(err, E_LICENSE_UNAVAILABLE,
                     "there is no licence pool '%.80s'; an admin makes one with "
                     "api_license_pool_set.%s",
                     feature, nearest ? nearest : "");
}

json_t *license_pools_by_server(void)
{
    json_t *servers = json_object();
    JSON_EACH_PAIR(feature, entry, pools) {
        const char *server = json_get_text(entry, "lmstat");
        if (server && !json_get(servers, server))
            json_put(servers, server, json_array());
        if (server)
            json_array_append_new(json_get(servers, server), json_string(feature));
    }
    return servers;
}

void license_pool_observe(const char *feature, const json_t *seen, const char *problem,
                          double settled_at)
{
    struct lease_pool *pool = lease_pool(&book, feature), before = *pool;
    json_t *entry = json_get(pools, feature);
    bool is_first = !pool->known && !json_get(entry, "problem");
    pool->known = false;
    if (seen)
        lease_pool_observe(&book, pool,
                           (long)json_get_integer(seen, "licenses_issued", UNLIMITED_SEATS),
                           (long)json_get_integer(seen, "licenses_in_use", 0), settled_at);
    json_put_text(entry, "problem", problem);
    if (is_first || pool->known != before.known || pool->issued != before.issued ||
        pool->outside != before.outside) {
        AUTO_FREE char *standing = license_pool_standing(feature);
        audit_event("license_pool_observed", OWNER_USER,
                    json_make("{ss sb so}", "feature", feature, "known", pool->known, "standing",
                              json_from_text(standing)));
    }
}

void license_pools_count(const char *event, const struct lease *lease)
{
    const char *total = str_eq(event, "granted")     ? "grants"
                        : str_eq(event, "preempted") ? "preemptions"
                                                     : NULL;
    for (const struct lease_need *need = lease->needs; total && need->pool; need++) {
        json_t *entry = json_get(pools, need->pool->feature);
        json_put(entry, total, json_integer(json_get_integer(entry, total, 0) + 1));
        if (str_eq(event, "granted"))
            json_put(entry, "waited_sec",
                     json_real(json_get_number(entry, "waited_sec", 0) +
                               fmax(lease->granted_at - lease->queued_at, 0)));
    }
}

static const char *problem_of(const json_t *entry)
{
    return json_get_text_or(entry, "problem", "lmstat has not answered yet");
}

static json_t *describe(const struct lease_pool *pool, const json_t *entry)
{
    bool unknown = pool->follows && !pool->known;
    long seats =
        pool->follows && pool->known && pool->issued < pool->seats ? pool->issued : pool->seats;
    long left = lease_pool_capacity(pool) - pool->held;
    json_t *record = json_make(
        "{so? si so? so? s[] s[]}", "seats", seats == UNLIMITED_SEATS ? NULL : json_integer(seats),
        "in_use", (int)pool->held, "free",
        unknown || seats == UNLIMITED_SEATS ? NULL : json_integer(left > 0 ? left : 0), "outside",
        unknown ? NULL : json_integer(pool->follows ? pool->outside : 0), "holders", "queue");
    json_copy_members(record, entry, "lmstat", "grants", "waited_sec", "preemptions", NULL);
    if (unknown)
        json_put_text(record, "problem", problem_of(entry));
    double longest = 0;
    for (const struct lease *lease = book.leases; lease; lease = lease->hh.next) {
        if (!lease_seats_in(lease, pool))
            continue;
        json_t *shown = license_describe(lease);
        if (lease->state == LEASE_QUEUED)
            longest = fmax(longest, json_get_number(shown, "waited_sec", 0));
        json_array_append_new(json_get(record, lease->state == LEASE_QUEUED ? "queue" : "holders"),
                              shown);
    }
    json_put(record, "waiting",
             json_integer((json_int_t)json_array_size(json_get(record, "queue"))));
    json_put(record, "longest_wait_sec", json_real(longest));
    return record;
}

json_t *license_pools_describe(void)
{
    json_t *records = json_object();
    JSON_EACH_PAIR(feature, entry, pools)
        json_put(records, feature, describe(lease_pool(&book, feature), entry));
    return records;
}

char *license_pool_standing(const char *feature)
{
    AUTO_JSON json_t *pool = describe(lease_pool(&book, feature), json_get(pools, feature));
    if (json_get(pool, "problem"))
        return xasprintf("the use of %s is unknown (%s)", feature, json_get_text(pool, "problem"));
    if (!json_get(pool, "seats"))
        return xasprintf("%s is uncounted", feature);
    return xasprintf("%s has %lld seats, %lld leased, %lld taken outside hacoo and %lld waiting",
                     feature, json_get_integer(pool, "seats", 0),
                     json_get_integer(pool, "in_use", 0), json_get_integer(pool, "outside", 0),
                     json_get_integer(pool, "waiting", 0));
}

static void write_pools(struct buf *out)
{
    static const char *const metrics[][4] = {
        {"seats", "hacoo_license_seats", "gauge", "Seats in the pool."},
        {"in_use", "hacoo_license_in_use", "gauge", "Seats that leases hold."},
        {"free", "hacoo_license_free", "gauge", "Free seats; absent while that is unknown."},
        {"outside", "hacoo_license_outside", "gauge", "Seats taken outside hacoo."},
        {"waiting", "hacoo_license_waiting", "gauge", "Requests in the queue."},
        {"longest_wait_sec", "hacoo_license_longest_wait_seconds", "gauge", "The oldest's wait."},
        {"grants", "hacoo_license_grants_total", "counter", "Leases granted."},
        {"waited_sec", "hacoo_license_wait_seconds_total", "counter", "How long those waited."},
        {"preemptions", "hacoo_license_preemptions_total", "counter", "Holders told to end."},
    };
    AUTO_JSON json_t *records = license_pools_describe();
    for (size_t i = 0; json_object_size(records) && i < COUNT(metrics); i++) {
        metrics_declare(out, metrics[i][1], metrics[i][2], metrics[i][3]);
        JSON_EACH_PAIR(feature, record, records)
            if (json_get(record, metrics[i][0]))
                metrics_sample(out, metrics[i][1], "feature", feature,
                               json_get_number(record, metrics[i][0], 0));
    }
}
METRICS(write_pools)
