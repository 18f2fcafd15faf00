/* One agent's knowledge file and its index. For the index's thread only.
 *
 * People edit and merge these files anywhere, and git replaces them, so no descriptor is kept and
 * any change that is not our own append rebuilds the index. How often a lesson was reused goes to a
 * journal of its own, so that a search never dirties a working tree.
 *
 * A lesson's `rank` orders it by standing (reuse, confirmation) and then by line. It is also its
 * row in the full-text index, so the best matches of a term are the last, and a search reads only
 * those. */
#pragma once

#include "store/sql.h"

struct lesson_file {
    const char *agent;
    char *path;
    struct sql *sql;
};

#define AUTO_LESSON_FILE(name) CLEANUP(lesson_file_close) struct lesson_file name = {0}

/* The caller frees it. This one is for any thread. */
char *lesson_file_path(const char *agent);

/* Brings the index up to date with the file. `agent` is in the roster. */
bool lesson_file_open(struct lesson_file *lesson_file, const char *agent, struct error *err);
void lesson_file_close(struct lesson_file *lesson_file);

/* Rows of a statement in which "%1$s" starts the names of the agent's tables:
 * %1$s_lessons (rank, id, line, offset, length, status, reuse, terms), %1$s_terms, and
 * %1$s_problems (line, problem). The parameters are as for sql_rows(). */
json_t *lesson_file_rows(const struct lesson_file *lesson_file, const char *statement,
                         const char *format, ...);
/* The lessons for rows of %1$s_lessons, with their present status and reuse_count. */
json_t *lesson_file_fetch(const struct lesson_file *lesson_file, const json_t *rows);

/* Adds a lesson or a review to the file, and returns once it is on the disk. */
bool lesson_file_append(struct lesson_file *lesson_file, const json_t *line, struct error *err);
/* Counts one more use of each lesson, also in its `reuse_count`. */
void lesson_file_count_reuse(struct lesson_file *lesson_file, json_t *lessons);
