/* slang's tree is elaborated and typed. It refers to a symbol as "ADDRESS NAME". */
#include "base/str.h"
#include "design/syntax.h"

#include <ctype.h>
#include <uthash.h>

#define INTEGER_BITS 32

struct entry {
    struct syntax_symbol symbol;
    long long address;
    const json_t *declaration;
    UT_hash_handle hh;
};

struct reader {
    struct arena *arena;
    struct entry *entries;
    const char *module;
    bool is_in_subroutine;
};

static struct syntax *convert(struct reader *reader, const json_t *ast);

static bool is(const json_t *ast, const char *kind)
{
    return str_eq(json_get_text(ast, "kind"), kind);
}

static struct entry *entry_at(struct reader *reader, long long address)
{
    struct entry *entry;
    HASH_FIND(hh, reader->entries, &address, sizeof address, entry);
    if (!entry) {
        entry = ARENA_NEW(reader->arena, struct entry, 1);
        entry->address = address;
        entry->symbol.name = "";
        HASH_ADD(hh, reader->entries, address, sizeof address, entry);
    }
    return entry;
}

static struct entry *referred_to(struct reader *reader, const json_t *ast, const char *key)
{
    return entry_at(reader, strtoll(json_get_text_or(ast, key, "0"), NULL, 10));
}

/* The text of a type, such as "logic signed[3:0]", with typedefs looked up. */
static const char *type_of(struct reader *reader, const json_t *ast)
{
    const char *type = json_get_text_or(ast, "type", "");
    for (const json_t *alias; isdigit((unsigned char)*type) &&
                              (alias = entry_at(reader, strtoll(type, NULL, 10))->declaration);)
        type = json_get_text_or(alias, "target", "");
    return type;
}

static bool is_short_signed(const char *type)
{
    const char *range = strstr(type, " signed");
    char *end;
    if (!range)
        return str_eq(type, "byte") || str_eq(type, "shortint");
    if (!(range = strchr(range, '[')))
        return true;
    long left = strtol(range + 1, &end, 10);
    return labs(left - (*end ? strtol(end + 1, NULL, 10) : 0)) + 1 < INTEGER_BITS;
}

/* As in 12, -4'sd3 or 2'b10. */
static struct syntax *from_literal(struct reader *reader, const char *text)
{
    const char *base = strchr(text, '\'');
    if (base)
        base += 1 + (base[1] == 's');
    char *end;
    long long value = !base || !*base ? strtoll(text, &end, 10)
                                      : strtoll(base + 1, &end,
                                                *base == 'b'   ? 2
                                                : *base == 'h' ? 16
                                                               : 10);
    return *end ? syntax_new(reader->arena, SYNTAX_OTHER)
                : syntax_constant(reader->arena, base && *text == '-' ? -value : value);
}

/* Appends the named members of `ast`. The list ends in NULL. */
static struct syntax *make(struct reader *reader, enum syntax_kind kind, const json_t *ast, ...)
{
    struct syntax *node = syntax_new(reader->arena, kind);
    va_list keys;
    va_start(keys, ast);
    for (const char *key; (key = va_arg(keys, const char *));)
        syntax_add(node, convert(reader, json_get(ast, key)));
    va_end(keys);
    return node;
}

static struct syntax *convert_members(struct reader *reader, const json_t *ast)
{
    struct syntax *node = syntax_new(reader->arena, SYNTAX_OTHER);
    JSON_EACH(item, ast)
        syntax_add(node, convert(reader, item));
    JSON_EACH_PAIR(key, member, ast)
        if (json_is_array(member) || json_is_object(member))
            syntax_add(node, convert(reader, member));
    return node;
}

static struct syntax *convert_name(struct reader *reader, const json_t *ast)
{
    struct syntax *name = syntax_new(reader->arena, SYNTAX_NAME);
    name->symbol = &referred_to(reader, ast, "symbol")->symbol;
    return name;
}

static struct syntax *convert_select(struct reader *reader, const json_t *ast)
{
    const json_t *value = json_get(ast, "value"), *index = json_get(ast, "selector");
    struct syntax *name = convert(reader, value), *select;
    if (index) {
        select = convert(reader, index);
        bool is_array = strstr(type_of(reader, value), "$[") ||
                        strstr(json_get_text_or(value, "type", ""), "$[");
        select->is_short_signed = is_array && is_short_signed(type_of(reader, index));
        if (name->symbol)
            name->symbol->is_array |= is_array;
    } else if (is(ast, "MemberAccess")) {
        select = syntax_member(reader->arena, json_get_text_or(ast, "member", ""));
    } else {
        const char *way = json_get_text(ast, "selectionKind");
        select = make(reader, SYNTAX_RANGE, ast, "left", "right", NULL);
        select->operation = str_eq(way, "IndexedUp")     ? "+:"
                            : str_eq(way, "IndexedDown") ? "-:"
                                                         : NULL;
    }
    if (name->kind != SYNTAX_NAME)
        name = syntax_add(syntax_new(reader->arena, SYNTAX_OTHER), name);
    return syntax_add(name, select);
}

static struct syntax *as_operator(struct syntax *node, const json_t *ast)
{
    static const char *const operations[][2] = {
        {"Add", "+"},
        {"Subtract", "-"},
        {"Multiply", "*"},
        {"Divide", "/"},
        {"Mod", "%"},
        {"Power", "**"},
        {"LessThan", "<"},
        {"LessThanEqual", "<="},
        {"GreaterThan", ">"},
        {"GreaterThanEqual", ">="},
        {"Equality", "=="},
        {"Inequality", "!="},
        {"Minus", "-"},
        {"LogicalNot", "!"},
        {"LogicalAnd", "&&"},
        {"LogicalOr", "||"},
        {"LogicalShiftLeft", "<<"},
        {"LogicalShiftRight", ">>"},
        {"Preincrement", "+"},
        {"Postincrement", "+"},
        {"Predecrement", "-"},
        {"Postdecrement", "-"},
    };
    for (size_t i = 0; i < COUNT(operations); i++) {
        if (str_eq(json_get_text(ast, "op"), operations[i][0])) {
            node->kind = SYNTAX_OPERATOR;
            node->operation = operations[i][1];
        }
    }
    return node;
}

static struct syntax *convert_unary(struct reader *reader, const json_t *ast)
{
    struct syntax *value = as_operator(make(reader, SYNTAX_OTHER, ast, "operand", NULL), ast);
    if (!str_ends(json_get_text_or(ast, "op", ""), "crement"))
        return value;
    syntax_add(value, syntax_constant(reader->arena, 1));
    return syntax_add(make(reader, SYNTAX_ASSIGN, ast, "operand", NULL), value);
}

static struct syntax *convert_binary(struct reader *reader, const json_t *ast)
{
    return as_operator(make(reader, SYNTAX_OTHER, ast, "left", "right", NULL), ast);
}

/* In `a += b`, the right side is the whole sum, with a reference in place of `a`. */
static struct syntax *convert_assignment(struct reader *reader, const json_t *ast)
{
    struct syntax *node = make(reader, SYNTAX_ASSIGN, ast, "left", "right", NULL);
    node->is_deferred = json_get_flag(ast, "isNonBlocking");
    struct syntax *placeholder = json_get(ast, "op") ? node->last->first : NULL;
    if (placeholder) {
        struct syntax *operand = placeholder->next;
        *placeholder = *convert(reader, json_get(ast, "left"));
        placeholder->next = operand;
    }
    return node;
}

static struct syntax *convert_conversion(struct reader *reader, const json_t *ast)
{
    return convert(reader, json_get(ast, "operand"));
}

static struct syntax *convert_condition(struct reader *reader, const json_t *ast)
{
    bool is_statement = is(ast, "Conditional");
    struct syntax *node = make(reader, is_statement ? SYNTAX_IF : SYNTAX_OPERATOR,
                               json_array_get(json_get(ast, "conditions"), 0), "expr", NULL);
    node->operation = "?";
    syntax_add(node, convert(reader, json_get(ast, is_statement ? "ifTrue" : "left")));
    const json_t *other = json_get(ast, is_statement ? "ifFalse" : "right");
    return other ? syntax_add(node, convert(reader, other)) : node;
}

static struct syntax *convert_case(struct reader *reader, const json_t *ast)
{
    struct syntax *subject = make(reader, SYNTAX_OTHER, ast, "expr", NULL);
    struct syntax *node = syntax_add(syntax_new(reader->arena, SYNTAX_CASE), subject);
    JSON_EACH(item, json_get(ast, "items")) {
        syntax_add(subject, convert(reader, json_get(item, "expressions")));
        syntax_add(node, convert(reader, json_get(item, "stmt")));
    }
    node->has_default = json_get(ast, "defaultCase");
    return node->has_default ? syntax_add(node, convert(reader, json_get(ast, "defaultCase")))
                             : node;
}

static struct syntax *convert_loop(struct reader *reader, const json_t *ast)
{
    return make(reader, SYNTAX_LOOP, ast, "initializers", is(ast, "ForLoop") ? "stopExpr" : "cond",
                "steps", "body", NULL);
}

static struct syntax *convert_call(struct reader *reader, const json_t *ast)
{
    const char *callee = json_get_text_or(ast, "subroutine", "$");
    struct syntax *call = convert(reader, json_get(ast, "arguments"));
    if (*callee != '$') {
        call->kind = SYNTAX_CALL;
        call->symbol = &referred_to(reader, ast, "subroutine")->symbol;
    } else if (str_eq(json_get_text(ast, "type"), "void") || str_eq(callee, "$bits") ||
               str_eq(callee, "$size")) {
        return syntax_new(reader->arena, SYNTAX_OTHER);
    }
    return call;
}

static struct syntax *convert_event(struct reader *reader, const json_t *ast)
{
    return make(reader, SYNTAX_EVENT, ast, "expr", NULL);
}

static enum syntax_trigger trigger_of(const json_t *timing)
{
    JSON_EACH(event, json_get(timing, "events"))
        if (trigger_of(event) == TRIGGER_EDGE)
            return TRIGGER_EDGE;
    return is(timing, "ImplicitEvent")                                          ? TRIGGER_READS
           : timing && str_eq(json_get_text_or(timing, "edge", "None"), "None") ? TRIGGER_LIST
                                                                                : TRIGGER_EDGE;
}

static struct syntax *as_process(struct reader *reader, enum syntax_trigger trigger,
                                 struct syntax *body)
{
    struct syntax *process = syntax_add(syntax_new(reader->arena, SYNTAX_PROCESS), body);
    process->trigger = trigger;
    process->module = reader->module;
    return process;
}

static struct syntax *convert_block(struct reader *reader, const json_t *ast)
{
    const char *kind = json_get_text_or(ast, "procedureKind", "");
    const json_t *body = json_get(ast, "body");
    if (!str_starts(kind, "Always"))
        return syntax_new(reader->arena, SYNTAX_OTHER);
    bool is_comb = str_eq(kind, "AlwaysComb") || str_eq(kind, "AlwaysLatch");
    return as_process(reader, is_comb ? TRIGGER_COMB : trigger_of(json_get(body, "timing")),
                      convert(reader, body));
}

static struct syntax *convert_continuous(struct reader *reader, const json_t *ast)
{
    return as_process(reader, TRIGGER_CONTINUOUS, convert(reader, json_get(ast, "assignment")));
}

static struct syntax *convert_instance(struct reader *reader, const json_t *ast)
{
    struct syntax *node = syntax_new(reader->arena, SYNTAX_OTHER);
    JSON_EACH(connection, json_get(ast, "connections"))
        syntax_add(node, as_process(reader, TRIGGER_CONTINUOUS,
                                    convert(reader, json_get(connection, "expr"))));
    const char *outer = reader->module;
    reader->module = json_get_text_or(json_get(ast, "body"), "name", "");
    syntax_add(node, convert(reader, json_get(ast, "body")));
    reader->module = outer;
    return node;
}

static struct syntax *initialize(struct reader *reader, struct entry *entry)
{
    struct syntax *name = syntax_new(reader->arena, SYNTAX_NAME);
    name->symbol = &entry->symbol;
    struct syntax *assign = syntax_add(syntax_new(reader->arena, SYNTAX_ASSIGN), name);
    return syntax_add(assign, convert(reader, json_get(entry->declaration, "initializer")));
}

static struct syntax *convert_local(struct reader *reader, const json_t *ast)
{
    struct entry *entry = referred_to(reader, ast, "symbol");
    return entry->symbol.is_signal ? syntax_new(reader->arena, SYNTAX_OTHER)
                                   : initialize(reader, entry);
}

static struct syntax *convert_declaration(struct reader *reader, const json_t *ast)
{
    struct entry *entry = entry_at(reader, json_get_integer(ast, "addr", 0));
    struct syntax_symbol *symbol = &entry->symbol;
    entry->declaration = ast;
    symbol->name = json_get_text_or(ast, "name", "");
    if (is(ast, "Parameter")) {
        symbol->is_parameter = true;
        symbol->definition = from_literal(reader, json_get_text_or(ast, "value", "?"));
    } else if (is(ast, "Subroutine")) {
        reader->is_in_subroutine = true;
        symbol->is_task = str_eq(json_get_text(ast, "subroutineKind"), "Task");
        symbol->definition = make(reader, SYNTAX_OTHER, ast, "members", "body", NULL);
        reader->is_in_subroutine = false;
    } else if (!is(ast, "TypeAlias")) {
        symbol->is_signal =
            !reader->is_in_subroutine && !str_eq(json_get_text(ast, "lifetime"), "Automatic");
    }
    return is(ast, "Net") && json_get(ast, "initializer")
               ? as_process(reader, TRIGGER_CONTINUOUS, initialize(reader, entry))
               : syntax_new(reader->arena, SYNTAX_OTHER);
}

static struct syntax *convert_nothing(struct reader *reader, UNUSED const json_t *ast)
{
    return syntax_new(reader->arena, SYNTAX_OTHER);
}

static const struct {
    const char *kind;
    struct syntax *(*convert)(struct reader *reader, const json_t *ast);
} converters[] = {
    {"NamedValue", convert_name},
    {"HierarchicalValue", convert_name},
    {"Conversion", convert_conversion},
    {"ElementSelect", convert_select},
    {"RangeSelect", convert_select},
    {"MemberAccess", convert_select},
    {"UnaryOp", convert_unary},
    {"BinaryOp", convert_binary},
    {"Assignment", convert_assignment},
    {"ConditionalOp", convert_condition},
    {"Conditional", convert_condition},
    {"Case", convert_case},
    {"ForLoop", convert_loop},
    {"WhileLoop", convert_loop},
    {"Call", convert_call},
    {"SignalEvent", convert_event},
    {"ProceduralBlock", convert_block},
    {"ContinuousAssign", convert_continuous},
    {"Instance", convert_instance},
    {"VariableDeclaration", convert_local},
    {"Net", convert_declaration},
    {"Variable", convert_declaration},
    {"ModportPort", convert_declaration},
    {"Parameter", convert_declaration},
    {"Subroutine", convert_declaration},
    {"TypeAlias", convert_declaration},
    {"ImmediateAssertion", convert_nothing},
    {"ConcurrentAssertion", convert_nothing},
};

static struct syntax *convert(struct reader *reader, const json_t *ast)
{
    const char *kind = json_get_text(ast, "kind"), *constant = json_get_text(ast, "constant");
    if (constant || str_eq(kind, "IntegerLiteral"))
        return from_literal(reader, constant ?: json_get_text_or(ast, "value", "?"));
    if (json_get_flag(ast, "isUninstantiated"))
        return convert_nothing(reader, ast);
    for (size_t i = 0; kind && i < COUNT(converters); i++)
        if (str_eq(kind, converters[i].kind))
            return converters[i].convert(reader, ast);
    return convert_members(reader, ast);
}

struct syntax *syntax_from_slang(struct arena *arena, const json_t *dump)
{
    struct reader reader = {arena, .module = ""};
    struct syntax *design = convert(&reader, dump);
    HASH_CLEAR(hh, reader.entries);
    return design;
}
