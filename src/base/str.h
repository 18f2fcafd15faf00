/* Small string helpers. A returned `char *` is the caller's to free. */
#pragma once

#include "base/buf.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* True when both are non-NULL and equal. */
bool str_eq(const char *a, const char *b);
bool str_starts(const char *text, const char *prefix);
bool str_ends(const char *text, const char *suffix);
bool str_empty(const char *text); /* NULL or "" */

/* The place of `name` among `names`, as for an enum's names; or else `otherwise`. */
size_t str_index(const char *const *names, size_t count, const char *name, size_t otherwise);

/* Cuts white space from both ends, in place, and returns the new start. */
char *str_trim(char *text);
/* What follows a byte-order mark, or all of `text`. */
const char *str_without_mark(const char *text);
/* The number of the line that holds the byte at `offset`. */
size_t str_line_at(const char *text, size_t offset);
/* Frees `*slot` and stores a copy of `text` there. */
void str_set(char **slot, const char *text);
/* The whole of `text` as a finite number. */
bool str_to_number(const char *text, double *number);
/* 1, true, yes or on, or their opposites, in any case. */
bool str_to_switch(const char *text, bool *value);

/* 1 to 64 letters, digits and "_.-@", starting with a letter or digit: safe as a file name. */
bool str_is_name(const char *text);
/* How many single-character edits apart two words are, for "did you mean". */
size_t str_distance(const char *a, const char *b);

void str_add_hex(struct buf *out, const void *bytes, size_t length);
bool str_add_unhex(struct buf *out, const char *hex, size_t length);
void str_add_base64(struct buf *out, const void *bytes, size_t length);
bool str_add_unbase64(struct buf *out, const char *text, size_t length);

/* How many of the first bytes are valid UTF-8 with no NUL. */
size_t str_utf8_span(const char *bytes, size_t length);
/* Adds `bytes` as valid UTF-8: NUL and each stray byte become U+FFFD. */
void str_add_utf8(struct buf *out, const char *bytes, size_t length);
