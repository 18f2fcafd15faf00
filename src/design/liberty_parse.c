/* Liberty as kits really write it: semicolons may be missing, and functions unquoted. Nearly all of
 * a library is quoted numbers, so strings stay where they are in the text. */
#include "base/fs.h"
#include "base/str.h"
#include "design/design_file.h"
#include "design/liberty.h"

#include <ctype.h>

#define MAX_DEPTH 32
#define MAX_INCLUDES 10000
#define BLANKS " \t\r\n\f\v"
#define OPERATORS "+-*/|&^"

struct parser {
    struct arena *arena;
    json_t *included;
    struct error *err;
    const char *file;
    char *at;
    unsigned line, depth;
    /* Where a string first ran over a line's end. That is allowed, but if a fault follows, the
     * likely cause is a missing quote there. */
    unsigned runaway_line;
    struct buf word, values;
};

static bool parse_statements(struct parser *p, const struct liberty *group, struct liberty ***tail);

static bool is_in(char byte, const char *set)
{
    return byte && strchr(set, byte);
}

static bool fail_at(struct parser *p, unsigned line, const char *cause)
{
    if (p->runaway_line) {
        line = p->runaway_line;
        cause = "a string lacks its closing quote";
    }
    return FAIL(p->err, E_ARGUMENT_ERROR, "%s:%u: %s", p->file, line, cause);
}

static bool expected(struct parser *p, const char *what, const char *name)
{
    int length = (int)strcspn(p->at, "\r\n");
    AUTO_FREE char *cause =
        *p->at ? xasprintf("expected %s '%.60s', but found '%.*s'", what, name,
                           length < 30 ? length : 30, p->at)
               : xasprintf("the file is cut short; expected %s '%.60s'", what, name);
    return fail_at(p, p->line, cause);
}

/* The length of a backslash that joins two lines, with the line's end; else 0. */
static size_t continuation(const char *at)
{
    size_t length = *at == '\\' ? 1 + strspn(at + 1, " \t\r") : 0;
    return length && at[length] == '\n' ? length + 1 : 0;
}

static bool starts_comment(const char *at)
{
    return at[0] == '/' && (at[1] == '*' || at[1] == '/');
}

static bool skip_blanks(struct parser *p)
{
    for (;;) {
        while (isspace((unsigned char)*p->at))
            p->line += *p->at++ == '\n';
        if (*p->at == '\\' && continuation(p->at)) {
            p->at++;
        } else if (!starts_comment(p->at)) {
            return true;
        } else if (p->at[1] == '/') {
            p->at += strcspn(p->at, "\r\n");
        } else {
            const char *end = strstr(p->at + 2, "*/");
            if (!end)
                return fail_at(p, p->line, "this comment is never closed");
            while (p->at < end + 2)
                p->line += *p->at++ == '\n';
        }
    }
}

static const char *parse_string(struct parser *p)
{
    unsigned first_line = p->line;
    char *start = ++p->at, *end = start;
    for (;;) {
        size_t length = strcspn(p->at, "\"\\\n"), joined = continuation(p->at + length);
        char stop = p->at[length];
        if (!joined && stop == '\\')
            length += p->at[length + 1] ? 2 : 1;
        length += stop == '\n';
        if (end != p->at)
            memmove(end, p->at, length);
        end += length;
        p->at += length + joined;
        if (stop == '"')
            break;
        if (!stop) {
            fail_at(p, first_line, "the file is cut short inside this string");
            return NULL;
        }
        if (stop == '\n' && !p->runaway_line)
            p->runaway_line = p->line;
        p->line += joined || stop == '\n';
    }
    p->at++;
    *end = '\0';
    return start;
}

/* In a value, a colon may stand inside a word, as in D[3:0]. */
static size_t word_length(const char *at, bool in_value)
{
    size_t length = 0;
    for (;; length++) {
        length += strcspn(at + length, BLANKS "(){};,\"=:/\\");
        const char *stop = at + length;
        bool goes_on = (*stop == '/' && !starts_comment(stop)) ||
                       (*stop == '\\' && stop[1] && !is_in(stop[1], BLANKS "\"(){};,=:/\\")) ||
                       (*stop == ':' && in_value && length && isalnum((unsigned char)stop[1]));
        if (!goes_on)
            return length;
    }
}

/* Without a semicolon, a value ends where a term follows another with no operator between. */
static bool value_goes_on(const struct parser *p, unsigned open, bool wants_term)
{
    if (*p->at == '(' || *p->at == ')')
        return *p->at == '(' || open;
    if (*p->at != '"' && !word_length(p->at, true))
        return false;
    return open || wants_term || is_in(*p->at, OPERATORS "'");
}

static const char *parse_value(struct parser *p, const char *name)
{
    const char *first = NULL;
    unsigned open = 0, terms = 0;
    buf_truncate(&p->word, 0);
    for (bool wants_term = true; value_goes_on(p, open, wants_term); terms++) {
        bool quoted = *p->at == '"';
        const char *term = quoted ? parse_string(p) : p->at;
        if (!term)
            return NULL;
        size_t length = quoted ? 0 : is_in(*term, "()") ? 1 : word_length(term, true);
        p->at += length;
        open += quoted ? 0 : (*term == '(') - (*term == ')');
        wants_term = !quoted && is_in(term[length - 1], OPERATORS "!(");
        if (terms)
            buf_printf(&p->word, "%s ", terms == 1 && first ? first : "");
        if (quoted && !terms)
            first = term;
        else
            buf_add(&p->word, term, quoted ? strlen(term) : length);
        if (!skip_blanks(p))
            return NULL;
    }
    if (!terms || open) {
        expected(p, open ? "')' in the value of" : "a value for", name);
        return NULL;
    }
    return terms == 1 && first ? first : arena_text(p->arena, p->word.data, p->word.length);
}

static bool add_value(struct parser *p, struct liberty *node)
{
    const char *value = parse_value(p, node->name);
    buf_add(&p->values, &value, sizeof value);
    node->count++;
    return value;
}

static bool parse_list(struct parser *p, struct liberty *node)
{
    while (*p->at != ')') {
        if (!*p->at || is_in(*p->at, "{};:"))
            return expected(p, "')' to close", node->name);
        if (!add_value(p, node))
            return false;
        p->at += *p->at == ',';
        if (!skip_blanks(p))
            return false;
    }
    p->at++;
    return skip_blanks(p);
}

static bool parse_statement(struct parser *p, struct liberty *node)
{
    if (!skip_blanks(p))
        return false;
    if (!is_in(*p->at, ":=("))
        return expected(p, "':' or '(' after", node->name);
    node->form = *p->at++ == '(' ? LIBERTY_COMPLEX : LIBERTY_SIMPLE;
    buf_truncate(&p->values, 0);
    if (!skip_blanks(p) || !(node->form == LIBERTY_SIMPLE ? add_value : parse_list)(p, node))
        return false;
    node->values = ARENA_NEW(p->arena, const char *, node->count ?: 1);
    node->values[0] = "";
    memcpy(node->values, buf_text(&p->values), p->values.length);
    if (node->form == LIBERTY_SIMPLE || *p->at != '{')
        return true;
    p->at++;
    node->form = LIBERTY_GROUP;
    if (++p->depth > MAX_DEPTH)
        return fail_at(p, node->line, "groups are nested too deeply; a '}' is probably missing");
    struct liberty **tail = &node->children;
    bool parsed = parse_statements(p, node, &tail);
    p->depth--;
    return parsed;
}

/* Parses a whole text with the arena, depth and error of `outer`. */
static bool parse_text(const struct parser *outer, const char *name, char *text, size_t length,
                       struct liberty ***tail)
{
    struct parser p = {outer->arena, outer->included, outer->err, .line = 1, .depth = outer->depth};
    p.file = arena_text(p.arena, name, strlen(name));
    p.at = design_file_text(name, "Liberty", text, length, p.err);
    if (!p.at)
        return false;
    bool parsed = parse_statements(&p, NULL, tail);
    buf_free(&p.word);
    buf_free(&p.values);
    return parsed;
}

/* A timer looks for the file in its working folder, so that comes before the including file's. */
static bool include(struct parser *p, const struct liberty *node, struct liberty ***tail)
{
    if (node->count != 1)
        return fail_at(p, node->line, "include_file takes one file's name");
    if (!p->included || p->depth >= MAX_DEPTH || json_array_size(p->included) >= MAX_INCLUDES)
        return fail_at(p, node->line, "too many files are included; does one include itself?");
    AUTO_FREE char *folder = fs_parent(p->file);
    AUTO_FREE char *path = fs_join(fs_exists(node->values[0]) ? "." : folder, node->values[0]);
    size_t length;
    char *text = design_file_read(p->arena, path, &length, p->err);
    if (!text)
        return LIBERTY_FAIL(node, p->err, "%s", p->err->message);
    json_array_append_new(p->included, json_from_text(path));
    p->depth++;
    bool parsed = parse_text(p, path, text, length, tail);
    p->depth--;
    return parsed;
}

static bool fail_unclosed(struct parser *p, const struct liberty *group)
{
    AUTO_FREE char *cause =
        xasprintf("%s: %.60s (%.60s) of line %u is not closed",
                  *p->at ? "a '}' is missing" : "the file is cut short, or lacks a '}'",
                  group->name, group->values[0], group->line);
    return fail_at(p, p->line - (p->at[-1] == '\n'), cause);
}

/* Up to the brace that closes `group`, or without one to the end of the text. */
static bool parse_statements(struct parser *p, const struct liberty *group, struct liberty ***tail)
{
    while (skip_blanks(p)) {
        if (!*p->at)
            return !group || fail_unclosed(p, group);
        if (*p->at == '}') {
            p->at++;
            return group || fail_at(p, p->line, "this '}' closes no group");
        }
        if (*p->at == ';') {
            p->at++;
            continue;
        }
        size_t length = word_length(p->at, false);
        if (!length)
            return expected(p, "an attribute or a group in", group ? group->name : "the file");
        struct liberty *node = ARENA_NEW(p->arena, struct liberty, 1);
        *node =
            (struct liberty){arena_text(p->arena, p->at, length), .file = p->file, .line = p->line};
        p->at += length;
        if (!p->depth && !str_eq(node->name, "library") && !str_eq(node->name, "include_file")) {
            AUTO_FREE char *cause = xasprintf(
                "expected 'library', but found '%.40s'; this is not Liberty, or a '}' came early",
                node->name);
            return fail_at(p, node->line, cause);
        }
        if (group && str_eq(node->name, "cell") && *p->at != ':' && str_eq(group->name, "cell"))
            return fail_unclosed(p, group);
        if (!parse_statement(p, node))
            return false;
        if (!str_eq(node->name, "include_file")) {
            **tail = node;
            *tail = &node->next;
        } else if (!include(p, node, tail)) {
            return false;
        }
    }
    return false;
}

static const struct liberty *parse_file(const struct parser *p, const char *name, char *text,
                                        size_t length)
{
    struct liberty *root = ARENA_NEW(p->arena, struct liberty, 1), **tail = &root->children;
    if (!parse_text(p, name, text, length, &tail))
        return NULL;
    if (!liberty_next(root->children, "library"))
        return FAIL_NULL(p->err, E_ARGUMENT_ERROR, "%s:1: the file holds no library", name);
    return root;
}

const struct liberty *liberty_read(struct arena *arena, const char *path, json_t *included,
                                   struct error *err)
{
    size_t length;
    char *text = design_file_read(arena, path, &length, err);
    return text ? parse_file(&(struct parser){arena, included, err}, path, text, length) : NULL;
}

const struct liberty *liberty_parse(struct arena *arena, const char *name, const char *text,
                                    size_t length, struct error *err)
{
    return parse_file(&(struct parser){arena, NULL, err}, name, arena_text(arena, text, length),
                      length);
}
