/* The tokens of Verilog. Comments, attributes and directives lie between them. */
#pragma once

#include "design/verilog.h"

enum token_kind {
    TOKEN_END, /* also after a failure of the lexer's own */
    TOKEN_WORD,
    TOKEN_ESCAPED,
    TOKEN_NUMBER,
    TOKEN_OTHER /* one character, a string or a macro */
};

struct lexer {
    struct verilog *design;
    struct verilog_file *file;
    struct error *err;
    /* The present token. An escaped name's text starts after its backslash. */
    enum token_kind kind;
    const char *text;
    size_t length;
    unsigned line;
    /* Bit n is set when a branch has been taken of the `ifdef that lies n levels out. */
    unsigned long long taken;
    unsigned depth;
    bool has_failed;
};

void lexer_next(struct lexer *lexer);
/* Whether the token is that keyword or symbol. */
bool lexer_is(const struct lexer *lexer, const char *text);
/* The same, and moves past it if so. */
bool lexer_accept(struct lexer *lexer, const char *text);
/* The same, and fails if not. */
bool lexer_expect(struct lexer *lexer, const char *text);
/* Each sets the error, with file and line, and gives false. */
bool lexer_expected(struct lexer *lexer, const char *what);
bool lexer_fail(struct lexer *lexer, unsigned line, const char *format, ...) PRINTF(3, 4);
/* Records that the text from `start` to the end of the token is not for timers. */
struct verilog_span *lexer_mark(struct lexer *lexer, const char *start);
