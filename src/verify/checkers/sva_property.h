/* One property of SystemVerilog as a block of shift registers and an immediate statement. */
#pragma once

#include "base/json.h"

/* A property's words are as in tokens.h, each with a blank before it if it had one. */
struct sva_property {
    const char *verb; /* assert, assume or cover */
    const json_t *words;
    const json_t *default_clock, *default_disable; /* words too, or NULL */
    size_t number;                                 /* makes its names unique */
};

/* Adds one line of Verilog. Otherwise it gives the construct that it lacks, for the caller to free.
 */
char *sva_property_write(struct buf *out, const struct sva_property *property);

/* The word at an index without its blank, or "". */
const char *sva_word(const json_t *words, size_t index);
/* The index of the bracket that closes the one at `open`, or else the number of words. */
size_t sva_closing(const json_t *words, size_t open);
json_t *sva_slice(const json_t *words, size_t start, size_t end) NONNULL_RESULT;
