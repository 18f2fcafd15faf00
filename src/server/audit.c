#include "server/audit.h"

#include "base/allowance.h"
#include "base/clock.h"
#include "base/config.h"
#include "base/fs.h"
#include "base/log.h"
#include "base/str.h"
#include "server/audit_chain.h"
#include "server/news.h"
#include "store/db.h"
#include "store/index.h"
#include "store/journal.h"
#include "store/segments.h"

SETTINGS("audit_log: {type: string, default: logs/hacoo-audit.jsonl}\n"
         "audit_rotate_mb: {type: number, minimum: 0.002, default: 256}")

#define MAX_BACKLOG_BYTES (8 << 20)
/* The index catches up in a lull, or when it has fallen this far behind. */
#define LULL_SECONDS 1.0
#define MAX_UNINDEXED_LINES 500000

/* The most selective first. */
static const char *const indexed[] = {"request_id", "task_id", "run_id", "instance_id",
                                      "agent",      "method",  "user",   "status"};

static void index_line(struct sql *sql, const json_t *record, const struct file_line *line)
{
    if (!record)
        return;
    AUTO_JSON json_t *row =
        json_make("[IIIf]", (json_int_t)line->offset, (json_int_t)line->length,
                  json_get_integer(record, "seq", 0), json_get_number(record, "ts", 0));
    for (size_t i = 0; i < COUNT(indexed); i++) {
        json_t *value = json_get(record, indexed[i]);
        json_array_append(row, json_string_length(value) ? value : json_null());
    }
    json_decref(sql_query(sql, "INSERT INTO audit VALUES (?,?,?,?, ?,?,?,?,?,?,?,?)", row, NULL));
}

static struct index_source source = {
    .name = "audit",
    .reset = "DROP TABLE IF EXISTS audit;"
             "CREATE TABLE audit (offset INTEGER PRIMARY KEY, length, seq, ts, request_id,"
             " task_id, run_id, instance_id, agent, method, user, status);"
             "CREATE INDEX audit_user ON audit (user);"
             "CREATE INDEX audit_method ON audit (method);"
             "CREATE INDEX audit_agent ON audit (agent) WHERE agent IS NOT NULL;"
             "CREATE INDEX audit_run ON audit (run_id) WHERE run_id IS NOT NULL;"
             "CREATE INDEX audit_instance ON audit (instance_id) WHERE instance_id IS NOT NULL;"
             "CREATE INDEX audit_request ON audit (request_id) WHERE request_id IS NOT NULL;"
             "CREATE INDEX audit_task ON audit (task_id) WHERE task_id IS NOT NULL",
    .add = index_line,
};

static struct {
    struct journal *journal; /* NULL when the log is off */
    struct chain chain;
    json_int_t seen_by_timer, indexed_to;
    size_t rotate_bytes;
    struct timer *lull;
} audit;

static void index_in_lull(UNUSED void *context)
{
    json_int_t seq = audit.chain.seq;
    if (seq != audit.seen_by_timer && seq - audit.indexed_to < MAX_UNINDEXED_LINES) {
        audit.seen_by_timer = seq;
        timer_start(audit.lull, LULL_SECONDS);
        return;
    }
    audit.indexed_to = seq;
    audit_anchor();
    index_refresh(&source);
}

bool audit_open(struct error *err)
{
    if (str_eq(json_get_text(config(), "audit_log"), "off"))
        return true;
    source.path = config_path("audit_log");
    audit.rotate_bytes = (size_t)(json_get_number(config(), "audit_rotate_mb", 0) * 1e6);
    /* Made now, so that every sandbox hides it from the start. */
    AUTO_FREE char *parts = segments_folder(source.path);
    if (!fs_make_folders(parts, 0700, err))
        return false;
    audit.chain = chain_resume(source.path);
    AUTO_JSON json_t *anchor =
        db_row("SELECT * FROM audit_head WHERE path = ?", "o", json_from_text(source.path));
    if (json_get_integer(anchor, "seq", 0) > audit.chain.seq) {
        /* Going on from the anchor keeps the gap in sight for good. */
        log_line("%s lacks its last lines; 'hacoo audit verify' will say so", source.path);
        audit.chain.seq = json_get_integer(anchor, "seq", 0);
        snprintf(audit.chain.hash.hex, sizeof audit.chain.hash.hex, "%s",
                 json_get_text(anchor, "hash"));
    }
    audit.indexed_to = audit.chain.seq;
    audit.lull = timer_new(index_in_lull, NULL);
    return (audit.journal = journal_open(source.path, err)) != NULL;
}

void audit_append(const json_t *entry)
{
    if (!audit.journal || journal_backlog(audit.journal) > 2 * MAX_BACKLOG_BYTES)
        return;
    if (journal_size(audit.journal) > audit.rotate_bytes && !journal_backlog(audit.journal) &&
        journal_rotate(audit.journal))
        audit_event(CHAIN_ROTATED, "", json_object());
    AUTO_BUF(line);
    buf_room(&line, 1024);
    long long ms = (long long)(clock_wall() * 1e3 + 0.5);
    buf_printf(&line, "{\"ts\":%lld.%03lld", ms / 1000, ms % 1000);
    size_t joint = line.length;
    json_write(&line, entry);
    line.data[joint] = ',';
    buf_truncate(&line, line.length - 1);
    if (audit.chain.seq == audit.indexed_to)
        timer_start(audit.lull, LULL_SECONDS);
    chain_seal(&audit.chain, &line);
    journal_append(audit.journal, line.data, line.length);
}

void audit_event(const char *event, const char *user, json_t *details)
{
    AUTO_JSON json_t *entry =
        json_make("{ss ss ss ss ss ss ss ss}", "event", event, "request_id", "", "user", user,
                  "role", "", "agent", "", "run_id", "", "method", "", "status", "ok");
    json_object_update_new(entry, details);
    audit_append(entry);
    news_tell(user, event);
}

json_t *audit_latest(void)
{
    bool all_written = audit.journal && !journal_backlog(audit.journal);
    return all_written ? json_make("{sI ss}", "seq", audit.chain.seq, "hash", audit.chain.hash.hex)
                       : json_object();
}

void audit_anchor(void)
{
    if (audit.journal && !journal_backlog(audit.journal))
        db_exec("REPLACE INTO audit_head VALUES (?, ?, ?)", "oIs", json_from_text(source.path),
                audit.chain.seq, audit.chain.hash.hex);
}

bool audit_has_room(bool for_write, struct error *err)
{
    return !audit.journal || (!for_write && journal_backlog(audit.journal) < MAX_BACKLOG_BYTES) ||
           journal_has_room(audit.journal, err);
}

static bool is_on(struct error *err)
{
    return source.path || FAIL(err, E_NOT_FOUND, "there is no audit log: HACOO_AUDIT_LOG is off");
}

json_t *audit_query(const json_t *filter, struct error *err)
{
    static const char *const bounds[][2] = {
        {"since", "ts >="}, {"until", "ts <="}, {"before_seq", "seq <"}};
    struct sql *sql = is_on(err) ? index_catch_up(&source, err) : NULL;
    if (!sql)
        return NULL;
    AUTO_BUF(query);
    AUTO_JSON json_t *parameters = json_array();
    buf_puts(&query, "SELECT * FROM (SELECT offset, length FROM audit WHERE 1");
    index_add_conditions(&query, parameters, filter, indexed, COUNT(indexed));
    for (size_t i = 0; i < COUNT(bounds); i++)
        if (json_array_append(parameters, json_get(filter, bounds[i][0])) == 0)
            buf_printf(&query, " AND %s ?", bounds[i][1]);
    buf_puts(&query, " ORDER BY offset DESC LIMIT ?) ORDER BY offset");
    json_array_append_new(parameters, json_integer(json_get_integer(filter, "limit", 100)));
    AUTO_JSON json_t *rows = sql_query(sql, query.data, parameters, err);
    return rows ? index_fetch(&source, rows) : NULL;
}

json_t *audit_verify(const json_t *anchor, struct error *err)
{
    return is_on(err) ? chain_verify(source.path, anchor, err) : NULL;
}

static void tell_excess(long count)
{
    audit_event("refusals_counted", AUDIT_ANONYMOUS,
                json_make("{ss sI}", "status", "error", "count", (json_int_t)count));
}

bool audit_allows_stranger(void)
{
    static struct allowance for_strangers = {tell_excess};
    return allowance_take(&for_strangers);
}
