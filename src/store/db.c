#include "store/db.h"

#include "base/config.h"
#include "base/home.h"
#include "base/log.h"
#include "base/loop.h"
#include "store/migrate.h"
#include "store/sql.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define RETRY_SECONDS 0.5
#define MIN_FREE_BYTES (256 << 10)
/* The log is folded into the file by the syncing thread, and by the loop only if that lags. */
#define FOLD_PAGES 500
#define FOLD_NOW_PAGES 8000

static struct {
    struct sql *sql;
    struct sql *folder; /* the syncing thread's connection */
    int wal_fd;
    json_t *uncommitted; /* [statement, parameters] for each change, to redo after a failure */
    struct error failure;
    bool refused; /* the open transaction lacks a change */
    struct timer *commit_timer;
    atomic_bool wants_folding;
} db;

static bool apply(const json_t *change)
{
    AUTO_ERROR(err);
    const char *statement = json_string_value(json_array_get(change, 0));
    sqlite3 *handle = sql_handle(db.sql);
    if (sqlite3_get_autocommit(handle))
        sql_exec(db.sql, "BEGIN", "");
    AUTO_JSON json_t *rows = sql_query(db.sql, statement, json_array_get(change, 1), &err);
    int reason = rows ? SQLITE_OK : sqlite3_errcode(handle);
    if (!rows)
        log_line("%s, in: %s", err.message, statement);
    return reason != SQLITE_FULL && reason != SQLITE_IOERR;
}

static void redo(void)
{
    sql_script(db.sql, "ROLLBACK", NULL);
    db.refused = false;
    JSON_EACH(change, db.uncommitted)
        db.refused = db.refused || !apply(change);
}

bool db_commit(void)
{
    if (!json_array_size(db.uncommitted))
        return true;
    bool failed_before = db.failure.code;
    error_set(&db.failure, E_GATEWAY_ERROR, "the disk refused a change");
    AUTO_JSON json_t *done = db.refused ? NULL : sql_query(db.sql, "COMMIT", NULL, &db.failure);
    if (done) {
        json_array_clear(db.uncommitted);
        error_clear(&db.failure);
        return true;
    }
    if (!failed_before)
        log_line("cannot commit, and will keep trying: %s", db.failure.message);
    redo();
    timer_stop(db.commit_timer);
    timer_start(db.commit_timer, RETRY_SECONDS);
    return false;
}

static void commit_when_due(UNUSED void *context)
{
    db_commit();
}

void db_exec(const char *statement, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    json_t *change = json_make("[so]", statement, sql_parameters(format, values));
    va_end(values);
    json_array_append_new(db.uncommitted, change);
    if (!apply(change))
        redo();
    if (!db.failure.code)
        timer_start(db.commit_timer, 0);
}

static json_t *select_rows(const char *statement, const char *format, va_list values)
{
    AUTO_ERROR(err);
    AUTO_JSON json_t *parameters = sql_parameters(format, values);
    json_t *rows = sql_query(db.sql, statement, parameters, &err);
    if (!rows) {
        /* To answer "no such row" here could run a write twice. */
        log_line("cannot read the state, so stopping: %s, in: %s", err.message, statement);
        abort();
    }
    return rows;
}

json_t *db_rows(const char *statement, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    json_t *rows = select_rows(statement, format, values);
    va_end(values);
    return rows;
}

json_t *db_row(const char *statement, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    AUTO_JSON json_t *rows = select_rows(statement, format, values);
    va_end(values);
    return json_incref(json_array_get(rows, 0));
}

size_t db_text_bytes(const char *table, const char *column, json_int_t rowid)
{
    sqlite3_blob *text = NULL;
    sqlite3_blob_open(sql_handle(db.sql), "main", table, column, rowid, false, &text);
    size_t bytes = (size_t)sqlite3_blob_bytes(text);
    sqlite3_blob_close(text);
    return bytes;
}

json_t *db_committed_row(const char *statement, const json_t *parameters, struct error *err)
{
    AUTO_FREE char *path = config_in_home(HOME_DATABASE);
    struct sql *sql = sql_open(path, err);
    AUTO_JSON json_t *rows = sql ? sql_query(sql, statement, parameters, err) : NULL;
    sql_close(sql);
    return json_incref(json_array_get(rows, 0));
}

bool db_has_room(struct error *err)
{
    struct statvfs disk;
    bool full = fstatvfs(db.wal_fd, &disk) == 0 && disk.f_blocks &&
                (geteuid() ? disk.f_bavail : disk.f_bfree) * disk.f_frsize < MIN_FREE_BYTES;
    if (!full && !db.refused && !db.failure.code)
        return true;
    return FAIL(err, E_GATEWAY_ERROR,
                "the server cannot store this call (%s), so it was not run; free some space in "
                "HACOO_HOME and call again",
                full || !db.failure.code ? "its disk is full" : db.failure.message);
}

static void fold_log(struct sql *sql)
{
    sqlite3_wal_checkpoint_v2(sql_handle(sql), NULL, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
}

static int log_grew(UNUSED void *context, UNUSED sqlite3 *handle, UNUSED const char *name,
                    int pages)
{
    if (pages > FOLD_NOW_PAGES)
        fold_log(db.sql);
    db.wants_folding = pages > FOLD_PAGES;
    return SQLITE_OK;
}

bool db_sync(void)
{
    if (fdatasync(db.wal_fd) != 0)
        return false;
    if (atomic_exchange(&db.wants_folding, false))
        fold_log(db.folder);
    return true;
}

static bool has_content(const char *path)
{
    struct stat status;
    return path && stat(path, &status) == 0 && status.st_size > 0;
}

/* Only a server writes these. A journal that the settings put elsewhere may be older than the home,
 * so there the index speaks for it. */
static bool home_has_journals(void)
{
    static const char *const signs[] = {"logs/hacoo-audit.jsonl", "index.db"};
    for (size_t i = 0; i < COUNT(signs); i++) {
        AUTO_FREE char *path = config_in_home(signs[i]);
        if (has_content(path))
            return true;
    }
    return false;
}

static bool refuse(const char *path, const char *fault, struct error *err)
{
    return FAIL(
        err, E_GATEWAY_ERROR,
        "%s, but a server has used this home, so its tokens, tasks and instances would be "
        "lost. Put %s back, or move %s away and run 'hacoo restore BACKUP'. With no backup, "
        "move it away to start afresh",
        fault, basename(path), config_home());
}

static bool open_state(const char *path, struct error *err)
{
    if (!home_has_journals())
        return (db.sql = sql_open(path, err)) != NULL;
    /* Before SQLite sees it, which would delete the log of an empty file. */
    if (!has_content(path))
        return refuse(path, HOME_DATABASE " is missing or empty", err);
    if (!(db.sql = sql_open(path, err)))
        return FAIL(err, err->code,
                    "%s. If it is damaged, move %s away and run 'hacoo restore BACKUP'",
                    err->message, config_home());
    AUTO_JSON json_t *tables = sql_rows(db.sql, "SELECT 1 FROM sqlite_master LIMIT 1", "");
    return json_array_size(tables) || refuse(path, HOME_DATABASE " holds nothing", err);
}

bool db_open(const char *path, struct error *err)
{
    if (!open_state(path, err) || !migrate(db.sql, err) || !(db.folder = sql_open(path, err)))
        return false;
    AUTO_FREE char *wal_path = xasprintf("%s-wal", path);
    db.wal_fd = open(wal_path, O_WRONLY | O_CLOEXEC);
    if (db.wal_fd < 0)
        return FAIL(err, E_GATEWAY_ERROR, "cannot open %s: %m", wal_path);
    sqlite3_wal_hook(sql_handle(db.sql), log_grew, NULL);
    db.uncommitted = json_array();
    db.commit_timer = timer_new(commit_when_due, NULL);
    return true;
}
