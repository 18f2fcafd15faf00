#include "design/logic.h"

#include "base/str.h"

#include <ctype.h>

/* This bounds the depth of every recursion over a function. */
#define MAX_TERMS 2000

static const char *const symbols[] = {[LOGIC_XOR] = "^", [LOGIC_AND] = "&*", [LOGIC_OR] = "|+"};

struct parser {
    struct arena *arena;
    const char *at, *fault;
    unsigned terms;
};

static const struct logic *make(struct arena *arena, struct logic logic)
{
    return memcpy(arena_alloc(arena, sizeof logic), &logic, sizeof logic);
}

const struct logic *logic_name(struct arena *arena, const char *name)
{
    return make(arena, (struct logic){LOGIC_NAME, name});
}

const struct logic *logic_not(struct arena *arena, const struct logic *logic)
{
    return logic->op == LOGIC_NOT ? logic->left
                                  : make(arena, (struct logic){LOGIC_NOT, .left = logic});
}

const struct logic *logic_join(struct arena *arena, enum logic_op op, const struct logic *left,
                               const struct logic *right)
{
    return left && right ? make(arena, (struct logic){op, NULL, left, right}) : left ?: right;
}

static char peek(struct parser *p)
{
    while (isspace((unsigned char)*p->at))
        p->at++;
    return *p->at;
}

static bool take(struct parser *p, const char *any_of)
{
    bool found = peek(p) && strchr(any_of, *p->at);
    p->at += found;
    return found;
}

static const struct logic *fail(struct parser *p, const char *fault)
{
    p->fault = fault;
    return NULL;
}

/* A name may be in escaped quotes, which is how one starts with a digit. */
static const struct logic *parse_name(struct parser *p)
{
    const char *close = str_starts(p->at, "\\\"") ? strstr(p->at + 2, "\\\"") : NULL;
    const char *start = close ? p->at + 2 : p->at;
    size_t length = close ? (size_t)(close - start) : strcspn(start, " \t\r\n\f\v()!'^&*|+;~,\"");
    if (!length)
        return fail(p, "a pin's name is missing");
    p->at = close ? close + 2 : start + length;
    if (!close && length == 1 && (*start == '0' || *start == '1'))
        return make(p->arena, (struct logic){*start == '0' ? LOGIC_ZERO : LOGIC_ONE});
    return logic_name(p->arena, arena_text(p->arena, start, length));
}

static const struct logic *parse_level(struct parser *p, enum logic_op op);

static const struct logic *parse_term(struct parser *p)
{
    if (++p->terms > MAX_TERMS)
        return fail(p, "it has more than 2000 terms");
    if (take(p, "!")) {
        const struct logic *operand = parse_term(p);
        return operand ? logic_not(p->arena, operand) : NULL;
    }
    bool nested = take(p, "(");
    const struct logic *term = nested ? parse_level(p, LOGIC_OR) : parse_name(p);
    if (term && nested && !take(p, ")"))
        return fail(p, "a ')' is missing");
    while (term && take(p, "'"))
        term = logic_not(p->arena, term);
    return term;
}

/* Two terms side by side are an AND. */
static const struct logic *parse_level(struct parser *p, enum logic_op op)
{
    const struct logic *left = NULL;
    do {
        const struct logic *right = op == LOGIC_XOR ? parse_term(p) : parse_level(p, op - 1);
        if (!right)
            return NULL;
        left = logic_join(p->arena, op, left, right);
    } while (take(p, symbols[op]) || (op == LOGIC_AND && !strchr("|+);", peek(p))));
    return left;
}

const struct logic *logic_parse(struct arena *arena, const char *text, struct error *err)
{
    struct parser p = {arena, text, "it goes on after its end"};
    const struct logic *logic = parse_level(&p, LOGIC_OR);
    take(&p, ";");
    if (!logic || peek(&p))
        return FAIL_NULL(err, E_ARGUMENT_ERROR, "\"%.80s\" is not a function: %s", text, p.fault);
    return logic;
}

void logic_write(struct buf *out, const struct logic *logic)
{
    if (logic->op == LOGIC_NOT) {
        buf_putc(out, '!');
        logic_write(out, logic->left);
    } else if (logic->right) {
        buf_putc(out, '(');
        logic_write(out, logic->left);
        buf_putc(out, *symbols[logic->op]);
        logic_write(out, logic->right);
        buf_putc(out, ')');
    } else {
        buf_puts(out, logic->name ?: logic->op == LOGIC_ONE ? "1" : "0");
    }
}

const struct logic *logic_rename(struct arena *arena, const struct logic *logic,
                                 const char *(*rename)(const char *name, void *context),
                                 void *context)
{
    if (!logic)
        return NULL;
    return make(arena, (struct logic){logic->op, logic->name ? rename(logic->name, context) : NULL,
                                      logic_rename(arena, logic->left, rename, context),
                                      logic_rename(arena, logic->right, rename, context)});
}

bool logic_all_names(const struct logic *logic, bool (*test)(const char *name, void *context),
                     void *context)
{
    return !logic || ((!logic->name || test(logic->name, context)) &&
                      logic_all_names(logic->left, test, context) &&
                      logic_all_names(logic->right, test, context));
}

static unsigned place_of(const struct logic_inputs *inputs, const char *name)
{
    unsigned place = 0;
    while (place < inputs->count && !str_eq(inputs->names[place], name))
        place++;
    return place;
}

static bool add_input(const char *name, void *context)
{
    struct logic_inputs *inputs = context;
    unsigned place = place_of(inputs, name);
    if (place == inputs->count && place < LOGIC_MAX_INPUTS)
        inputs->names[inputs->count++] = name;
    return place < LOGIC_MAX_INPUTS;
}

bool logic_collect(const struct logic *logic, struct logic_inputs *inputs)
{
    return logic_all_names(logic, add_input, inputs);
}

bool logic_value(const struct logic *logic, const struct logic_inputs *inputs, unsigned row)
{
    bool left = logic->left && logic_value(logic->left, inputs, row);
    bool right = logic->right && logic_value(logic->right, inputs, row);
    switch (logic->op) {
    case LOGIC_NAME:
        return (row & ((1U << inputs->count) - 1)) >> place_of(inputs, logic->name) & 1;
    case LOGIC_NOT:
        return !left;
    case LOGIC_XOR:
        return left != right;
    case LOGIC_AND:
        return left && right;
    case LOGIC_OR:
        return left || right;
    default:
        return logic->op == LOGIC_ONE;
    }
}

struct literal logic_literal(const struct logic *logic)
{
    struct logic_inputs inputs = {0};
    if (!logic || !logic_collect(logic, &inputs))
        return (struct literal){0};
    bool inverted = logic_value(logic, &inputs, 0);
    for (unsigned i = 0, rows = 1U << inputs.count; i < inputs.count; i++) {
        unsigned row = 0;
        while (row < rows && logic_value(logic, &inputs, row) == ((row >> i & 1) != inverted))
            row++;
        if (row == rows)
            return (struct literal){inputs.names[i], inverted};
    }
    return (struct literal){0};
}
