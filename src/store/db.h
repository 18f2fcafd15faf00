/* The server's state, in SQLite. For the loop's thread only; see sql.h for parameters and rows.
 *
 * Changes gather in one transaction that is committed before the loop sleeps. A commit is safe
 * from a crash of the server; durable_then() waits until it is safe from a power cut too. A change
 * cannot fail: when the disk refuses, it is kept and tried again. */
#pragma once

#include "base/json.h"

/* Opens the file and applies the migrations in src/store/migrations that it lacks. One that
 * has lost its content is refused if the home has journals. */
bool db_open(const char *path, struct error *err);

void db_exec(const char *statement, const char *format, ...);
json_t *db_rows(const char *statement, const char *format, ...) NONNULL_RESULT;
/* The first row, or NULL. */
json_t *db_row(const char *statement, const char *format, ...);

/* How many bytes of text a row has in that column, which is found without reading them. */
size_t db_text_bytes(const char *table, const char *column, json_int_t rowid);
/* db_row() for any thread, through a connection of its own. It sees only what was committed. */
json_t *db_committed_row(const char *statement, const json_t *parameters, struct error *err);

/* Commits now, as is needed before anything is done that must not be done twice. */
bool db_commit(void);
/* Whether the disk has room for more and the last commit worked. */
bool db_has_room(struct error *err);
/* Flushes what was committed to the disk. It is for another thread. */
bool db_sync(void);
