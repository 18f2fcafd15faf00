/* Makes journals quick to search. The index is a second database, index.db, on a thread of its own.
 * It follows each journal, and is built again when one was replaced, or the file is deleted or
 * damaged. */
#pragma once

#include "base/file_lines.h"
#include "base/loop.h"
#include "store/sql.h"

struct index_source {
    const char *name;
    const char *path;
    /* Drops the source's tables if they exist, and creates them. A change here rebuilds them. */
    const char *reset;
    /* Enters one complete line. `record` is NULL when it is not JSON. Runs on the index's thread.
     */
    void (*add)(struct sql *sql, const json_t *record, const struct file_line *line);
};

/* The worker on whose thread index_catch_up() may be called. */
struct worker *index_worker(void);

/* Enters what the journal has gained, and gives the connection to ask. */
struct sql *index_catch_up(const struct index_source *source, struct error *err);

/* Adds " AND column = ?" and its parameter for each of `columns` that `filter` has. Only the index
 * of the first is used, so put the most selective first. */
void index_add_conditions(struct buf *query, json_t *parameters, const json_t *filter,
                          const char *const *columns, size_t count);

/* The record at `offset`, `length` bytes long, for each row that has those columns. */
json_t *index_fetch(const struct index_source *source, const json_t *rows);

/* Catches up in the background, so that the next query has little to wait for. */
void index_refresh(const struct index_source *source);
