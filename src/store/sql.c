#include "store/sql.h"

#include "base/log.h"
#include "base/str.h"

#include <sqlite3.h>
#include <unistd.h>
#include <uthash.h>

struct prepared {
    char *text;
    sqlite3_stmt *statement;
    UT_hash_handle hh;
};

struct sql {
    sqlite3 *handle;
    struct prepared *prepared;
    bool damaged;
};

static void set_error(struct sql *sql, struct error *err)
{
    int reason = sqlite3_errcode(sql->handle);
    sql->damaged = sql->damaged || reason == SQLITE_CORRUPT || reason == SQLITE_NOTADB;
    error_set(err, E_GATEWAY_ERROR, "%s: %s", sqlite3_db_filename(sql->handle, "main"),
              sqlite3_errmsg(sql->handle));
}

struct sql *sql_open(const char *path, struct error *err)
{
    struct sql *sql = NEW(struct sql);
    /* unix-excl keeps the WAL's index in our memory, not in a shared mapping, so NFS works. */
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(path, &sql->handle, flags, "unix-excl") != SQLITE_OK)
        error_set(err, E_GATEWAY_ERROR, "cannot open %s: %s", path, sqlite3_errmsg(sql->handle));
    else if (sql_script(sql, "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL", err))
        return sql;
    sql_close(sql);
    return NULL;
}

struct sql *sql_open_or_empty(const char *path, struct error *err)
{
    struct sql *sql = sql_open(path, NULL);
    AUTO_JSON json_t *faults = sql ? sql_query(sql, "PRAGMA quick_check(1)", NULL, NULL) : NULL;
    if (str_eq(json_get_text(json_array_get(faults, 0), "quick_check"), "ok"))
        return sql;
    sql_close(sql);
    log_line("%s cannot be read, so it is built again", path);
    unlink(path);
    return sql_open(path, err);
}

bool sql_is_damaged(const struct sql *sql)
{
    return sql->damaged;
}

void sql_close(struct sql *sql)
{
    if (!sql)
        return;
    struct prepared *prepared, *next;
    HASH_ITER(hh, sql->prepared, prepared, next) {
        HASH_DEL(sql->prepared, prepared);
        sqlite3_finalize(prepared->statement);
        free(prepared->text);
        free(prepared);
    }
    sqlite3_close(sql->handle);
    free(sql);
}

struct sqlite3 *sql_handle(struct sql *sql)
{
    return sql->handle;
}

bool sql_script(struct sql *sql, const char *statements, struct error *err)
{
    if (sqlite3_exec(sql->handle, statements, NULL, NULL, NULL) == SQLITE_OK)
        return true;
    set_error(sql, err);
    return false;
}

static sqlite3_stmt *prepare(struct sql *sql, const char *text)
{
    struct prepared *prepared;
    HASH_FIND_STR(sql->prepared, text, prepared);
    if (prepared)
        return prepared->statement;
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(sql->handle, text, -1, &statement, NULL) != SQLITE_OK)
        return NULL;
    prepared = NEW(struct prepared);
    *prepared = (struct prepared){xstrdup(text), statement};
    HASH_ADD_KEYPTR(hh, sql->prepared, prepared->text, strlen(text), prepared);
    return statement;
}

static void bind(sqlite3_stmt *statement, int position, const json_t *value)
{
    if (json_is_string(value))
        sqlite3_bind_text(statement, position, json_string_value(value), -1, SQLITE_STATIC);
    else if (json_is_integer(value) || json_is_boolean(value))
        sqlite3_bind_int64(statement, position, json_integer_value(value) + json_is_true(value));
    else if (json_is_real(value))
        sqlite3_bind_double(statement, position, json_real_value(value));
    else if (!json_is_null(value))
        sqlite3_bind_text(statement, position, json_text(value), -1, free);
}

static json_t *column_value(sqlite3_stmt *statement, int column)
{
    int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_NULL)
        return json_null();
    if (type == SQLITE_INTEGER)
        return json_integer(sqlite3_column_int64(statement, column));
    if (type == SQLITE_FLOAT)
        return json_from_number(sqlite3_column_double(statement, column));
    const char *text = (const char *)sqlite3_column_text(statement, column);
    if (str_eq(sqlite3_column_decltype(statement, column), "JSON_TEXT"))
        return json_loads(text, JSON_DECODE_ANY, NULL);
    return json_from_text(text);
}

json_t *sql_query(struct sql *sql, const char *statement, const json_t *parameters,
                  struct error *err)
{
    sqlite3_stmt *query = prepare(sql, statement);
    if (!query) {
        set_error(sql, err);
        return NULL;
    }
    JSON_EACH(parameter, parameters)
        bind(query, (int)parameter_index + 1, parameter);
    AUTO_JSON json_t *rows = json_array();
    int status;
    while ((status = sqlite3_step(query)) == SQLITE_ROW) {
        json_t *row = json_object();
        for (int column = 0; column < sqlite3_column_count(query); column++)
            json_put(row, sqlite3_column_name(query, column), column_value(query, column));
        json_array_append_new(rows, row);
    }
    if (status != SQLITE_DONE)
        set_error(sql, err);
    sqlite3_reset(query);
    sqlite3_clear_bindings(query);
    return status == SQLITE_DONE ? TAKE(rows) : NULL;
}

json_t *sql_parameters(const char *format, va_list values)
{
    AUTO_FREE char *list = xasprintf("[%s]", format);
    return json_vmake(list, values);
}

static json_t *query_or_log(struct sql *sql, const char *statement, const char *format,
                            va_list values)
{
    AUTO_ERROR(err);
    AUTO_JSON json_t *parameters = sql_parameters(format, values);
    json_t *rows = sql_query(sql, statement, parameters, &err);
    if (!rows)
        log_line("%s, in: %s", err.message, statement);
    return rows ? rows : json_array();
}

json_t *sql_rows(struct sql *sql, const char *statement, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    json_t *rows = query_or_log(sql, statement, format, values);
    va_end(values);
    return rows;
}

void sql_exec(struct sql *sql, const char *statement, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    json_decref(query_or_log(sql, statement, format, values));
    va_end(values);
}
