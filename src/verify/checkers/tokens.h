/* Verilog text as words, with no preprocessing. A word is a name, a directive, a string or one
 * other character. Comments are passed over. */
#pragma once

#include "base/buf.h"

struct tokens {
    const char *text;
    size_t length;
    size_t start, end, line; /* of the present word */
    bool spaced;             /* white space or a comment came before it */
    struct buf word;
};

/* `text` must outlive them. */
struct tokens tokens_of(const struct buf *text);
void tokens_free(struct tokens *tokens);

/* Moves to the next word. False at the end of the text. */
bool tokens_next(struct tokens *tokens);
/* The same, but false too at the end of a line that no backslash continues. */
bool tokens_next_on_line(struct tokens *tokens);
const char *tokens_word(const struct tokens *tokens);

/* Whether that word comes next. */
bool tokens_follows(const struct tokens *tokens, const char *word);
/* Moves to the `)` that closes the `(` which comes next. */
void tokens_skip_brackets(struct tokens *tokens);
