#include "verify/checkers/tokens.h"

#include "base/str.h"

#include <ctype.h>

struct tokens tokens_of(const struct buf *text)
{
    return (struct tokens){buf_text(text), text->length, .line = 1};
}

void tokens_free(struct tokens *tokens)
{
    buf_free(&tokens->word);
}

const char *tokens_word(const struct tokens *tokens)
{
    return buf_text(&tokens->word);
}

/* The length of the blank, comment or continued line end at `at`, or 0. */
static size_t gap_at(const char *at, bool within_line)
{
    if (str_starts(at, "//"))
        return strcspn(at, "\n");
    if (str_starts(at, "/*")) {
        const char *close = strstr(at + 2, "*/");
        return close ? (size_t)(close + 2 - at) : strlen(at);
    }
    if (str_starts(at, "\\\n") || str_starts(at, "\\\r\n"))
        return strcspn(at, "\n") + 1;
    return !*at || (isspace((unsigned char)*at) && !(within_line && *at == '\n'));
}

static bool is_of_name(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_' || letter == '$';
}

static size_t word_at(const char *at)
{
    size_t length = 1;
    if (*at == '\\')
        return strcspn(at, " \t\r\n");
    if (*at == '"') {
        while (at[length] && at[length] != '"' && at[length] != '\n')
            length += at[length] == '\\' && at[length + 1] ? 2 : 1;
        return length + (at[length] == '"');
    }
    while ((*at == '`' || is_of_name(*at)) && is_of_name(at[length]))
        length++;
    return length;
}

static bool advance(struct tokens *tokens, bool within_line)
{
    size_t at = tokens->end;
    for (size_t gap; at < tokens->length && (gap = gap_at(tokens->text + at, within_line));)
        at += gap;
    if (at == tokens->length || tokens->text[at] == '\n')
        return false;
    for (size_t i = tokens->start; i < at; i++)
        tokens->line += tokens->text[i] == '\n';
    tokens->spaced = at > tokens->end;
    tokens->start = at;
    tokens->end = at + word_at(tokens->text + at);
    tokens->word.length = 0;
    buf_add(&tokens->word, tokens->text + at, tokens->end - at);
    return true;
}

bool tokens_next(struct tokens *tokens)
{
    return advance(tokens, false);
}

bool tokens_next_on_line(struct tokens *tokens)
{
    return advance(tokens, true);
}

bool tokens_follows(const struct tokens *tokens, const char *word)
{
    CLEANUP(tokens_free) struct tokens ahead = *tokens;
    ahead.word = (struct buf){0};
    return tokens_next(&ahead) && str_eq(tokens_word(&ahead), word);
}

void tokens_skip_brackets(struct tokens *tokens)
{
    for (int depth = 0; tokens_next(tokens);) {
        depth += str_eq(tokens_word(tokens), "(") - str_eq(tokens_word(tokens), ")");
        if (depth == 0)
            return;
    }
}
