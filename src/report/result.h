/* The parts of a ToolResult that one reading and a merge of several build alike. */
#pragma once

#include "report/check.h"

#define RESULT_MAX_MESSAGES 8

/* Takes one entry from each array in turn, so that every check shows on the first page. */
json_t *result_interleave(const json_t *arrays, size_t offset, size_t limit);
/* Sets `groups` to the largest of them, and `groups_total`. */
void result_put_groups(json_t *result, json_t *groups, size_t limit);
/* "setup: 3 violations; drc: at least 1000 violations", or "clean: setup, hold", or `doubt`. */
json_t *result_reason(enum verdict verdict, const json_t *checks, const char *doubt);
/* Sets `violations_total` and `capped` from `checks`. */
void result_put_total(json_t *result, const json_t *checks);
/* Sets `not_covered`, if the result is a pass and the list has anything. */
void result_put_not_covered(json_t *result, json_t *list);
