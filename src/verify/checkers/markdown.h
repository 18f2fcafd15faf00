/* Markdown as a reader sees it: comments are gone, and code holds no heading or tag. */
#pragma once

#include "verify/checkers/files.h"

/* One {text, code} for each line of the file, where `code` marks those of a fenced block. */
json_t *markdown_read(const struct check *check, const char *path, struct error *err);

/* 1 to 6 for a heading, else 0. */
int markdown_level(const json_t *line);
/* Words of two letters or more, but not tags or fillers such as TODO. Each character of a script
 * without blanks, such as Chinese, is one. */
size_t markdown_words(const char *text);

/* What stands between <name> and </name>, each time, outside code. */
json_t *markdown_elements(const json_t *lines, const char *name) NONNULL_RESULT;
