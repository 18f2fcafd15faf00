/* The text of a file of design data, however it was saved. */
#pragma once

#include "base/error.h"
#include "design/arena.h"

#define DESIGN_FILE_MAX_BYTES ((size_t)2 << 30)

/* The bytes of a file, which may be gzipped, with a NUL after them. They live in the arena. */
char *design_file_read(struct arena *arena, const char *path, size_t *length, struct error *err);

/* Where the text starts, past any byte-order mark. Line ends that are lone returns become newlines.
 * Fails, with `name` and a line, on what is not text; `format` says what it should have been. */
char *design_file_text(const char *name, const char *format, char *bytes, size_t length,
                       struct error *err);
