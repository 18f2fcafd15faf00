/* Finds declarations by their words alone: a two-state type, and then the names outside brackets
 * up to the end of the list. */
#include "base/str.h"
#include "design/syntax.h"

#include <ctype.h>

#define WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$"

struct scan {
    const char *rest;
    struct buf token; /* a word, a string or one character; empty at the end */
    json_t *types;    /* the names of two-state types */
};

static void advance(struct scan *scan)
{
    const char *at = scan->rest;
    for (;; at++) {
        if (str_starts(at, "/*") && strstr(at + 2, "*/"))
            at = strstr(at + 2, "*/") + 1;
        else if (str_starts(at, "//"))
            at += strcspn(at, "\n") - 1;
        else if (!isspace((unsigned char)*at))
            break;
    }
    size_t length = *at == '\\' ? strcspn(at, " \t\n") : strspn(at, WORD) ?: *at != '\0';
    while (*at == '"' && at[length] && !strchr("\"\n", at[length++]))
        length += at[length - 1] == '\\' && at[length];
    scan->token.length = 0;
    buf_add(&scan->token, at + (*at == '\\' && length > 1), length - (*at == '\\' && length > 1));
    scan->rest = at + length;
}

static bool at(const struct scan *scan, const char *token)
{
    return str_eq(buf_text(&scan->token), token);
}

static bool at_one_of(const struct scan *scan, const char *characters)
{
    return scan->token.length == 1 && strchr(characters, *scan->token.data);
}

static bool at_name(const struct scan *scan)
{
    return scan->token.length &&
           (isalpha((unsigned char)*scan->token.data) || *scan->token.data == '_');
}

/* Passes one token, or all that a bracket holds. */
static void skip(struct scan *scan)
{
    size_t depth = 0;
    do {
        depth += at_one_of(scan, "([{");
        depth -= depth && at_one_of(scan, ")]}");
        advance(scan);
    } while (depth && scan->token.length);
}

static bool read_type(struct scan *scan);

/* A packed structure is two-state if all its members are, and in any other each is what it is. */
static bool read_structure(struct scan *scan)
{
    bool is_packed = false, all = true, any = false;
    for (; scan->token.length && !at_one_of(scan, "{;"); advance(scan))
        is_packed |= at(scan, "packed");
    while (at_one_of(scan, "{;")) {
        advance(scan);
        if (at(scan, "}"))
            break;
        bool is_two_state = read_type(scan);
        all &= is_two_state;
        any |= is_two_state;
        while (scan->token.length && !at_one_of(scan, ";}"))
            skip(scan);
    }
    advance(scan);
    return is_packed ? all : any;
}

/* Passes a type, or else one token. */
static bool read_type(struct scan *scan)
{
    if (at(scan, "struct") || at(scan, "union"))
        return read_structure(scan);
    bool is_enum = at(scan, "enum"), is_two_state = json_get(scan->types, buf_text(&scan->token));
    advance(scan);
    if (is_enum) {
        is_two_state = at(scan, "{") || json_get(scan->types, buf_text(&scan->token));
        while (scan->token.length && !at_one_of(scan, "{;"))
            skip(scan);
        skip(scan);
    }
    return is_two_state;
}

/* In a list of ports, a word that another follows begins the next declaration. */
static void read_names(struct scan *scan, json_t *names)
{
    while (at(scan, "signed") || at(scan, "unsigned") || at(scan, "["))
        skip(scan);
    while (at_name(scan) && !at(scan, "input") && !at(scan, "output") && !at(scan, "inout") &&
           !json_get(scan->types, buf_text(&scan->token))) {
        AUTO_JSON json_t *name = json_from_text(buf_text(&scan->token));
        do
            skip(scan);
        while (at(scan, "["));
        if (!at_one_of(scan, ",;=)"))
            return;
        json_object_set(names, json_string_value(name), json_true());
        while (scan->token.length && !at_one_of(scan, ",;)"))
            skip(scan);
        if (!at(scan, ","))
            return;
        advance(scan);
    }
}

/* These declare nothing that keeps a value, and may use the name of something that does. */
static bool skip_scope(struct scan *scan)
{
    const char *end = at(scan, "function") ? "endfunction" : at(scan, "task") ? "endtask" : NULL;
    if (at(scan, "for")) {
        advance(scan);
        skip(scan);
        return true;
    }
    while (end && scan->token.length && !at(scan, end))
        advance(scan);
    return end;
}

json_t *syntax_two_state_names(const char *text)
{
    AUTO_JSON json_t *types = json_make("{sb sb sb sb sb}", "bit", true, "byte", true, "shortint",
                                        true, "int", true, "longint", true);
    json_t *modules = json_object(), *names = NULL;
    struct scan scan = {text, .types = types};
    advance(&scan);
    while (scan.token.length) {
        bool is_typedef = at(&scan, "typedef"), is_module = at(&scan, "module");
        if (is_typedef || is_module)
            advance(&scan);
        if (is_module) {
            names = json_object();
            json_object_set_new_nocheck(modules, buf_text(&scan.token), names);
        } else if (!skip_scope(&scan) && read_type(&scan)) {
            read_names(&scan, is_typedef ? types : names);
        }
    }
    buf_free(&scan.token);
    return modules;
}
