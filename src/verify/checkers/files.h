/* The workspace as checkers read it. The agent decides what is there, so a link out of it, a pipe
 * or a huge file is refused. Paths are relative to the workspace. */
#pragma once

#include "verify/checkers/check.h"

#define FILES_MAX_BYTES (16 << 20)
/* The schema of an argument that names files. */
#define FILES_SCHEMA "type: [string, array], items: {type: string}, minItems: 1, minLength: 1"

/* The files that a pattern, or an array of them, names: a path, else a glob, where ** spans
 * folders, else a regular expression on base names. Each pattern's matches are sorted. */
json_t *files_matching(const struct check *check, const json_t *patterns) NONNULL_RESULT;
/* The same for an argument, refusing a pattern that matches nothing. */
json_t *files_of(const struct check *check, const char *argument);
/* All files below a folder, but for those in hidden folders. */
json_t *files_below(const struct check *check, const char *folder) NONNULL_RESULT;

/* Those of `files` that the agent has yet to read. */
json_t *files_unread(const struct check *check, const json_t *files) NONNULL_RESULT;

bool files_exist(const struct check *check, const char *path);
/* Whether the agent cannot change it. */
bool files_protected(const struct check *check, const char *path);
/* Whether it lies in {OUT}. */
bool files_in_output(const struct check *check, const char *path);

/* For a reader that gives no verdict: a file that may not be read is an error. */
bool files_read(const struct checker_context *context, const char *path, struct buf *out,
                struct error *err);
/* Opens one of any size, or gives -1. */
int files_open(const struct checker_context *context, const char *path, struct error *err);
/* As files_read(), but refusing such a file. */
bool files_read_bytes(const struct check *check, const char *path, struct buf *out,
                      struct error *err);
/* A text's lines, as UTF-8 without a byte-order mark or line ends. */
json_t *files_read_lines(const struct check *check, const char *path, struct error *err);
json_t *files_split_lines(const char *text) NONNULL_RESULT;

/* Reads "3-5,9" as [[3, 5], [9, 9]], refusing lines that a file of `line_count` lacks. */
json_t *files_ranges(const struct check *check, const char *text, size_t line_count);
/* Checks that "path" or "path:3-5,9" names lines that exist. */
bool files_check_citation(const struct check *check, const char *citation, struct error *err);
