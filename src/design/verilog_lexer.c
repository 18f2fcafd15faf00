#include "design/verilog_lexer.h"

#include "base/str.h"
#include "design/array.h"

#include <ctype.h>

#define MAX_CONDITIONS 64
#define BLANKS " \t\r\n\f\v"

bool lexer_fail(struct lexer *lexer, unsigned line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *cause = xvasprintf(format, arguments);
    va_end(arguments);
    if (!lexer->has_failed)
        error_set(lexer->err, E_ARGUMENT_ERROR, "%s:%u: %s", lexer->file->name, line, cause);
    return false;
}

/* Ends the text. The first cause stands, whatever the parser then says that it expected. */
static const char *give_up(struct lexer *lexer, const char *cause)
{
    lexer_fail(lexer, lexer->line, "%s", cause);
    lexer->has_failed = true;
    return "";
}

static struct verilog_span *add_span(struct verilog_file *file, const char *start, const char *end)
{
    while (file->span_count && file->spans[file->span_count - 1].start >= start)
        file->span_count--;
    APPEND(file->spans, file->span_count) = (struct verilog_span){start, end};
    return &file->spans[file->span_count - 1];
}

struct verilog_span *lexer_mark(struct lexer *lexer, const char *start)
{
    return add_span(lexer->file, start, lexer->text + lexer->length);
}

static const char *counting_lines(struct lexer *lexer, const char *from, const char *to)
{
    for (; from < to; from++)
        lexer->line += *from == '\n';
    return to;
}

static const char *word_end(const char *at)
{
    while (isalnum((unsigned char)*at) || *at == '_' || *at == '$')
        at++;
    return at;
}

static const char *string_end(const char *at)
{
    for (at++; *at && *at != '"' && *at != '\n'; at++)
        at += *at == '\\' && at[1] && at[1] != '\n';
    return at + (*at == '"');
}

/* There may be blanks around a constant's base, as in 4 'h f. */
static const char *number_end(const char *at)
{
    at += strspn(at, "0123456789_");
    const char *base = at + strspn(at, " \t");
    if (*base != '\'')
        return at;
    base += 1 + (tolower((unsigned char)base[1]) == 's');
    if (!*base || !strchr("bodhBODH", *base))
        return base;
    at = base + 1 + strspn(base + 1, " \t");
    return at + strspn(at, "0123456789abcdefABCDEFxXzZ?_");
}

static const char *skip_attribute(struct lexer *lexer, const char *start)
{
    const char *at = start + 2;
    while (*at && !(at[0] == '*' && at[1] == ')'))
        at = *at == '"' ? string_end(at) : at + 1;
    return *at ? counting_lines(lexer, start, at + 2) : give_up(lexer, "this (* has no *)");
}

static bool is_word(const char *start, const char *end, const char *word)
{
    return strlen(word) == (size_t)(end - start) && memcmp(start, word, strlen(word)) == 0;
}

/* The entry of the macro that is named after a directive. `*at` moves past the name. */
static struct name_entry *macro_after(struct lexer *lexer, const char **at)
{
    const char *name = *at + strspn(*at, " \t");
    *at = word_end(name);
    return name_table_add(&lexer->design->macros, &lexer->design->arena, name,
                          (size_t)(*at - name));
}

/* The `else, `elsif or `endif that ends the branch in which `at` lies, or the end of the text. */
static const char *branch_end(const char *at)
{
    for (unsigned depth = 0; *(at += strcspn(at, "`/\""));) {
        const char *end = word_end(at + 1);
        bool closes = is_word(at, end, "`endif");
        if (!depth && (closes || is_word(at, end, "`else") || is_word(at, end, "`elsif")))
            break;
        depth += is_word(at, end, "`ifdef") + is_word(at, end, "`ifndef") - closes;
        at = str_starts(at, "//")   ? strchrnul(at, '\n')
             : str_starts(at, "/*") ? strstr(at + 2, "*/") ?: strchr(at, '\0')
             : *at == '"' ? string_end(at)
                                    : end;
    }
    return at;
}

static const char *skip_condition(struct lexer *lexer, const char *start, const char *at)
{
    bool negates = is_word(start, at, "`ifndef"), skips = false;
    if (negates || is_word(start, at, "`ifdef")) {
        if (++lexer->depth > MAX_CONDITIONS)
            return give_up(lexer, "`ifdef is nested too deeply");
        lexer->taken <<= 1;
    } else if (!lexer->depth) {
        return give_up(lexer, "there is no `ifdef before this");
    }
    if (is_word(start, at, "`endif")) {
        lexer->depth--;
        lexer->taken >>= 1;
    } else {
        bool holds = is_word(start, at, "`else") || (macro_after(lexer, &at)->value > 0) != negates;
        skips = !holds || lexer->taken & 1;
        lexer->taken |= holds;
    }
    if (skips && !*(at = branch_end(at)))
        return give_up(lexer, "this condition has no `endif");
    add_span(lexer->file, start, at);
    return counting_lines(lexer, start, at);
}

/* Gives `start` itself for the use of a macro, which is a token. */
static const char *skip_directive(struct lexer *lexer, const char *start)
{
    static const char *const conditions[] = {"`ifdef", "`ifndef", "`elsif", "`else", "`endif"};
    static const char *const bare[] = {"`celldefine", "`endcelldefine", "`resetall",
                                       "`nounconnected_drive", "`end_keywords"};
    static const char *const lines[] = {
        "`define", "`undef",  "`timescale",      "`default_nettype",  "`include",
        "`line",   "`pragma", "`begin_keywords", "`unconnected_drive"};
    const char *end = word_end(start + 1), *at = end;
    for (size_t i = 0; i < COUNT(conditions); i++)
        if (is_word(start, end, conditions[i]))
            return skip_condition(lexer, start, end);
    for (size_t i = 0; i < COUNT(bare); i++)
        if (is_word(start, end, bare[i]))
            return end;
    if (is_word(start, end, "`define") || is_word(start, end, "`undef"))
        macro_after(lexer, &at)->value = start[1] == 'd';
    for (size_t i = 0; i < COUNT(lines); i++) {
        if (!is_word(start, end, lines[i]))
            continue;
        for (; *at && *at != '\n' && !str_starts(at, "/*"); at++)
            at += str_starts(at, "\\\n") ? 1 : str_starts(at, "\\\r\n") ? 2 : 0;
        return counting_lines(lexer, start, at);
    }
    return start;
}

static const char *skip_blanks(struct lexer *lexer, const char *at)
{
    for (const char *end;; at = end) {
        while (isspace((unsigned char)*at))
            lexer->line += *at++ == '\n';
        if (at[0] == '/' && at[1] == '/')
            end = strchrnul(at, '\n');
        else if (at[0] == '/' && at[1] == '*')
            end = (end = strstr(at + 2, "*/")) ? counting_lines(lexer, at, end + 2)
                                               : give_up(lexer, "this /* has no */");
        else if (at[0] == '(' && at[1] == '*' && at[2 + strspn(at + 2, BLANKS)] != ')')
            end = skip_attribute(lexer, at);
        else if (at[0] != '`' || (end = skip_directive(lexer, at)) == at)
            return at;
    }
}

void lexer_next(struct lexer *lexer)
{
    const char *at = skip_blanks(lexer, lexer->text + lexer->length), *end = at + 1;
    lexer->kind = TOKEN_OTHER;
    if (isalpha((unsigned char)*at) || *at == '_') {
        lexer->kind = TOKEN_WORD;
        end = word_end(at);
    } else if (*at == '\\' && at[1] && !isspace((unsigned char)at[1])) {
        lexer->kind = TOKEN_ESCAPED;
        at++;
        end = at + strcspn(at, BLANKS);
    } else if (isdigit((unsigned char)*at) || *at == '\'') {
        lexer->kind = TOKEN_NUMBER;
        end = number_end(at);
    } else if (*at == '"' || *at == '`') {
        end = *at == '"' ? string_end(at) : word_end(at + 1);
    } else if (!*at) {
        lexer->kind = TOKEN_END;
        end = at = lexer->depth ? give_up(lexer, "an `endif is missing") : at;
    }
    lexer->text = at;
    lexer->length = (size_t)(end - at);
}

bool lexer_is(const struct lexer *lexer, const char *text)
{
    return *lexer->text == *text && lexer->kind != TOKEN_ESCAPED &&
           is_word(lexer->text, lexer->text + lexer->length, text);
}

bool lexer_accept(struct lexer *lexer, const char *text)
{
    if (!lexer_is(lexer, text))
        return false;
    lexer_next(lexer);
    return true;
}

bool lexer_expected(struct lexer *lexer, const char *what)
{
    if (lexer->kind == TOKEN_END)
        return lexer_fail(lexer, lexer->line, "expected %s, but the file is cut short", what);
    bool is_operator = lexer->kind == TOKEN_OTHER && strchr("~!&|^+-*/?<>@", *lexer->text);
    return lexer_fail(lexer, lexer->line, "expected %s, but found '%.*s'%s", what,
                      lexer->length < 60 ? (int)lexer->length : 60, lexer->text,
                      is_operator ? "; this is not a gate-level netlist, so synthesize it first"
                                  : "");
}

bool lexer_expect(struct lexer *lexer, const char *text)
{
    if (lexer_accept(lexer, text))
        return true;
    AUTO_FREE char *quoted = xasprintf("'%s'", text);
    return lexer_expected(lexer, quoted);
}
