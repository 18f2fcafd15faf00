/* As much of Yosys's text format as the checkers need. */
#pragma once

#include "base/json.h"

/* Calls `visit` for each wire, cell and parameter of a module in RTLIL text, and for each parameter
 * and connection of a cell. `words` is the statement, `source` its "file:line" or "". */
struct rtlil_statement {
    const char *module, *cell, *source;
    const json_t *words;
    long last_column; /* which tells apart the properties of one line */
    const char
        *property; /* "assert", "assume", "cover" or so, once for each such cell; else NULL */
};
void rtlil_walk(const char *text, void (*visit)(void *context, const struct rtlil_statement *),
                void *context);
/* A word of a statement, or "". A negative index counts from the end. */
const char *rtlil_word(const json_t *words, int index);
/* Splits a line at blanks. */
json_t *rtlil_words(const char *line) NONNULL_RESULT;
/* A name without the backslash that marks it as the user's. */
const char *rtlil_name(const char *word);
