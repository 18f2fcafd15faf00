#include "design/syntax.h"

struct syntax *syntax_new(struct arena *arena, enum syntax_kind kind)
{
    struct syntax *node = ARENA_NEW(arena, struct syntax, 1);
    node->kind = kind;
    return node;
}

struct syntax *syntax_constant(struct arena *arena, long long value)
{
    struct syntax *node = syntax_new(arena, SYNTAX_CONSTANT);
    node->value = value;
    return node;
}

struct syntax *syntax_member(struct arena *arena, const char *name)
{
    unsigned hash = 0;
    for (; *name; name++)
        hash = hash * 131 + (unsigned char)*name;
    return syntax_constant(arena, hash >> 1);
}

struct syntax *syntax_add(struct syntax *parent, struct syntax *child)
{
    if (child) {
        *(parent->last ? &parent->last->next : &parent->first) = child;
        parent->last = child;
    }
    return parent;
}
