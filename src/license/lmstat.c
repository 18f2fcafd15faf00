/* Asks each licence server how many seats are in use. lmstat is slow and can hang, so it runs under
 * a time limit and a worker reads it. Whatever is not a count makes a pool unknown. */
#include "license/lmstat.h"
#include "base/capture.h"
#include "base/clock.h"
#include "base/config.h"
#include "base/fs.h"
#include "base/loop.h"
#include "base/str.h"
#include "license/license.h"
#include "license/pools.h"
#include "report/report.h"

SETTINGS("lmutil_bin: {type: string, default: lmutil}\n"
         "lmstat_interval_s: {type: number, minimum: 0.01, default: 30}\n"
         "lmstat_timeout_s: {type: number, minimum: 0.01, default: 20}\n"
         "lmstat_settle_s: {type: number, minimum: 0, default: 30}")

#define READING_THREADS 8

struct query {
    char *server;
    double began, limit;
    json_t *features; /* as the report lists them */
    struct error err;
};

static struct {
    struct worker *worker;
    struct timer *timer;
    json_t *busy; /* by server */
} lmstat;

static void parse(void *parser, const char *bytes, size_t length)
{
    report_feed(parser, bytes, length);
}

static void run_query(void *context)
{
    struct query *query = context;
    const char *named = json_get_text(config(), "lmutil_bin");
    AUTO_FREE char *path = strchr(named, '/') ? config_in_home(named) : xstrdup(named);
    AUTO_FREE char *program = fs_find_program(path);
    AUTO_REPORT_PARSER struct report_parser *parser = report_open(NULL, NULL);
    AUTO_CAPTURE(capture, .deadline = clock_steady() + query->limit, .take = parse,
                 .context = parser);
    const char *const argv[] = {program, "lmstat", "-a", "-c", query->server, NULL};
    if (!program)
        error_set(&query->err, E_BACKEND_ERROR, "%s was not found; set HACOO_LMUTIL_BIN", path);
    else if (capture_run(&capture, argv, &query->err) && capture.ending)
        error_set(&query->err, E_TIMEOUT, "lmstat did not answer within %g s", query->limit);
    AUTO_JSON json_t *result = query->err.code ? NULL : report_finish(parser);
    query->features = json_incref(json_get(json_get(result, "metrics"), "features"));
}

/* A feature that several vendor daemons or servers list has the seats of them all. */
static json_t *count_of(const json_t *listed, const char *feature)
{
    json_int_t issued = 0, in_use = 0;
    bool counted = false;
    JSON_EACH(entry, listed) {
        if (!str_eq(json_get_text(entry, "feature"), feature))
            continue;
        if (json_get_flag(entry, "uncounted"))
            return json_object();
        counted = counted || json_get(entry, "licenses_issued");
        issued += json_get_integer(entry, "licenses_issued", 0);
        in_use += json_get_integer(entry, "licenses_in_use", 0);
    }
    return counted ? json_make("{sI sI}", "licenses_issued", issued, "licenses_in_use", in_use)
                   : NULL;
}

static void take_answer(void *context)
{
    AUTO_FREE struct query *query = context;
    AUTO_JSON json_t *servers = license_pools_by_server();
    if (!query->err.code)
        error_set(&query->err, E_BACKEND_ERROR,
                  "lmstat gives no count of it; is %s up, and does it serve this feature?",
                  query->server);
    JSON_EACH(name, json_get(servers, query->server)) {
        AUTO_JSON json_t *seen = count_of(query->features, json_string_value(name));
        license_pool_observe(json_string_value(name), seen, seen ? NULL : query->err.message,
                             query->began - json_get_number(config(), "lmstat_settle_s", 0));
    }
    license_settle();
    json_object_del(lmstat.busy, query->server);
    json_decref(query->features);
    error_clear(&query->err);
    free(query->server);
}

static void ask_servers(UNUSED void *context)
{
    AUTO_JSON json_t *servers = license_pools_by_server();
    JSON_EACH_PAIR(server, features, servers) {
        if (json_get(lmstat.busy, server))
            continue;
        json_put(lmstat.busy, server, json_true());
        struct query *query = NEW(struct query);
        *query = (struct query){xstrdup(server), clock_wall(),
                                json_get_number(config(), "lmstat_timeout_s", 0)};
        if (!lmstat.worker)
            lmstat.worker = worker_new(READING_THREADS);
        worker_run(lmstat.worker, run_query, take_answer, query);
    }
    if (json_object_size(servers))
        timer_start(lmstat.timer, json_get_number(config(), "lmstat_interval_s", 0));
}

void license_lmstat_poll(void)
{
    if (!lmstat.timer) {
        lmstat.timer = timer_new(ask_servers, NULL);
        lmstat.busy = json_object();
    }
    timer_start(lmstat.timer, 0);
}
