/* jansson takes a string a character at a time, which would be most of the cost of a file's piece.
 * So long strings are written around it, and read around it if they are base64. */
#pragma once

#include "base/json.h"

typedef json_t *bulk_parser(const char *text, size_t length, struct error *err);

/* Gives what `parse` would give for `text`. */
json_t *bulk_parse(const char *text, size_t length, bulk_parser *parse, struct error *err);
/* The bytes in its long strings, whatever they hold. */
size_t bulk_long_bytes(const json_t *value);
/* Writes what json_write() would. */
void bulk_write(struct buf *out, const json_t *value);
