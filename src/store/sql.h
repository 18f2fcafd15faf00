/* An SQLite connection that speaks JSON. One connection serves one thread at a time.
 *
 * Parameters are given as a json_pack() format without its brackets, and are always bound, never
 * spliced. Arrays and objects are stored as text, and a column declared JSON_TEXT is read back as
 * JSON. A row is an object by column name. */
#pragma once

#include "base/json.h"

struct sql;

struct sql *sql_open(const char *path, struct error *err);
/* The same for a file that can be made again: it is checked, and emptied if it is damaged. */
struct sql *sql_open_or_empty(const char *path, struct error *err);
void sql_close(struct sql *sql);
/* Whether a statement has found the file corrupt. */
bool sql_is_damaged(const struct sql *sql);
struct sqlite3 *sql_handle(struct sql *sql);

/* Runs several statements that take no parameters. */
bool sql_script(struct sql *sql, const char *statements, struct error *err);
/* Runs one statement with an array of parameters, and gives its rows. */
json_t *sql_query(struct sql *sql, const char *statement, const json_t *parameters,
                  struct error *err);
/* The same, but a failure is logged and gives no rows. */
json_t *sql_rows(struct sql *sql, const char *statement, const char *format, ...);
void sql_exec(struct sql *sql, const char *statement, const char *format, ...);

json_t *sql_parameters(const char *format, va_list values);
