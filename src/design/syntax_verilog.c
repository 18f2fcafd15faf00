/* read_verilog prints its tree a node a line, with the children indented:
 *
 *     AST_WIRE <t.v:2.13-2.14> str='\q' logic signed
 *
 * Nothing in it is resolved, so names are looked up here. */
#include "base/str.h"
#include "design/syntax.h"

#include <stdint.h>
#include <uthash.h>

#define INTEGER_BITS 32

struct ast {
    const char *kind, *place, *name, *flags;
    size_t indent;
    bool is_attribute;
    struct ast *parent, *first, *last, *next;
};

#define AST_EACH(child, node) \
    for (const struct ast *child = (node)->first; child; child = child->next)

struct entry {
    struct syntax_symbol symbol;
    const struct ast *declaration;
    bool is_signed;
    UT_hash_handle hh;
};

struct scope {
    struct arena *arena;
    struct scope *outer;
    struct entry *entries;
    const char *module;
    bool is_in_subroutine;
};

static struct syntax *convert(struct scope *scope, const struct ast *ast);

/* Whether the node's kind is among the words, which each stand between spaces. */
static bool is(const struct ast *ast, const char *kinds)
{
    size_t length = ast ? strlen(ast->kind) : 0;
    for (const char *at = kinds + 1; length && (at = strstr(at, ast->kind)); at++)
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

/* Cuts "KIND <FILE:1.2-3.4> str='\NAME' FLAGS" into its parts. */
static void split_node(struct ast *ast, char *text)
{
    ast->kind = strsep(&text, " ");
    char *end = text ? strstr(text, "> ") ?: strrchr(text, '>') : NULL;
    if (!end)
        return;
    *end = '\0';
    char *line = strrchr(text, ':');
    if (line && line[1] != '0') {
        line[strcspn(line, ".")] = '\0';
        ast->place = text + 1;
    }
    ast->flags = ++end;
    char *name = str_starts(end, " str='") ? end + strlen(" str='") : NULL;
    if (name && (end = strstr(name, "' ") ?: strrchr(name, '\''))) {
        *end = '\0';
        ast->name =
            name + (str_starts(name, "$abstract\\") ? strlen("$abstract\\") : *name == '\\');
        ast->flags = end + 1;
    }
}

static struct ast *parse(struct arena *arena, char *dump)
{
    struct ast *root = ARENA_NEW(arena, struct ast, 1), *open = root;
    for (char *line; (line = strsep(&dump, "\n"));) {
        size_t indent = strspn(line, " ");
        bool is_attribute = str_starts(line + indent, "ATTR \\");
        if (!indent || (!is_attribute && !str_starts(line + indent, "AST_")))
            continue;
        struct ast *ast = ARENA_NEW(arena, struct ast, 1);
        *ast = (struct ast){"ATTR", NULL, line + indent + strlen("ATTR \\"), "", indent};
        if (!is_attribute) {
            ast->name = "";
            split_node(ast, line + indent + strlen("AST_"));
        }
        while (open->indent >= indent)
            open = open->parent;
        ast->parent = open;
        if (!is_attribute) {
            *(open->last ? &open->last->next : &open->first) = ast;
            open->last = ast;
        } else if (str_eq(ast->name, "always_comb:") || str_eq(ast->name, "always_latch:")) {
            open->flags = " comb";
        }
        open = ast;
    }
    return root;
}

static struct entry *find(const struct scope *scope, const char *name, size_t length)
{
    struct entry *entry = NULL;
    for (; scope && !entry; scope = scope->outer)
        HASH_FIND(hh, scope->entries, name, length, entry);
    return entry;
}

static struct entry *enter(struct scope *scope, const char *name)
{
    struct entry *entry;
    HASH_FIND_STR(scope->entries, name, entry);
    if (!entry) {
        entry = ARENA_NEW(scope->arena, struct entry, 1);
        entry->symbol.name = name;
        HASH_ADD_KEYPTR(hh, scope->entries, name, strlen(name), entry);
    }
    return entry;
}

static void declare(struct scope *scope, const struct ast *ast)
{
    if (!is(ast, " WIRE MEMORY PARAMETER LOCALPARAM GENVAR FUNCTION TASK TYPEDEF "))
        return;
    struct entry *entry = enter(scope, ast->name);
    const struct entry *type = is(ast->first, " WIRETYPE ")
                                   ? find(scope, ast->first->name, strlen(ast->first->name))
                                   : NULL;
    const struct ast *typed = is(ast, " TYPEDEF FUNCTION ") && ast->first ? ast->first : ast;
    entry->declaration = ast;
    entry->is_signed |= strstr(typed->flags, " signed") || (type && type->is_signed);
    entry->symbol.is_signal = is(ast, " WIRE MEMORY ") && !scope->is_in_subroutine;
    entry->symbol.is_array = is(typed, " MEMORY ") || (type && type->symbol.is_array);
    entry->symbol.is_parameter = is(ast, " PARAMETER LOCALPARAM ");
    entry->symbol.is_task = is(ast, " TASK ");
}

/* A value as RTLIL and the tree write it, most significant bit first. */
static struct syntax *from_bits(struct arena *arena, const char *bits, bool is_signed)
{
    size_t width = strspn(bits, "01xz?");
    long long value = is_signed && *bits == '1' ? -1 : 0;
    for (size_t i = 0; i < width; i++) {
        if (bits[i] > '1' || llabs(value) > INT32_MAX)
            return syntax_new(arena, SYNTAX_OTHER);
        value = value * 2 + bits[i] - '0';
    }
    return syntax_constant(arena, value);
}

static struct syntax *convert_all(struct scope *scope, struct syntax *node, const struct ast *first)
{
    for (; first; first = first->next)
        syntax_add(node, convert(scope, first));
    return node;
}

static struct syntax *convert_as(struct scope *scope, enum syntax_kind kind, const struct ast *ast)
{
    struct syntax *node = syntax_new(scope->arena, kind);
    node->place = ast->place;
    return convert_all(scope, node, ast->first);
}

/* `parameters` are lines of RTLIL, or NULL. */
static struct syntax *convert_scope(struct scope *outer, const struct ast *ast,
                                    const char *parameters)
{
    struct scope scope = {outer->arena, outer, NULL, outer->module,
                          outer->is_in_subroutine || is(ast, " FUNCTION TASK ")};
    AST_EACH(child, ast)
    declare(&scope, child);
    struct syntax *node = convert_as(&scope, SYNTAX_OTHER, ast);
    for (const char *at = parameters; at && str_starts(at, "\n  parameter \\");
         at = strchr(at + 1, '\n')) {
        const char *name = at + strlen("\n  parameter \\"), *value = name + strcspn(name, " \n");
        struct entry *entry = find(&scope, name, (size_t)(value - name));
        char *end;
        long long number = strtoll(value, &end, 10);
        if (entry)
            entry->symbol.definition =
                *value != ' ' || end == value ? NULL
                : *end == '\''
                    ? from_bits(scope.arena, end + 1 + (end[1] == 's'), number == INTEGER_BITS)
                    : syntax_constant(scope.arena, number);
    }
    HASH_CLEAR(hh, scope.entries);
    return node;
}

static bool is_integer_wide(const struct ast *ast)
{
    return strstr(ast->flags, "range=[31:0]") || strstr(ast->flags, "range=[63:0]");
}

/* An expression is signed if all its operands are, and as wide as the widest. */
static bool is_signed(const struct scope *scope, const struct ast *ast, bool *is_wide)
{
    if (is(ast, " IDENTIFIER FCALL ")) {
        const struct entry *entry = find(scope, ast->name, strlen(ast->name));
        if (!entry || !entry->declaration)
            return false;
        bool is_constant = entry->symbol.is_parameter || is(entry->declaration, " GENVAR ");
        *is_wide |= is_constant || is_integer_wide(entry->declaration);
        return is_constant ||
               (entry->is_signed && (is(ast, " FCALL ") || !ast->first || entry->symbol.is_array));
    }
    if (is(ast, " CONSTANT ")) {
        *is_wide |= is_integer_wide(ast);
        return strstr(ast->flags, " signed");
    }
    if (is(ast, " SHIFT_LEFT SHIFT_RIGHT SHIFT_SLEFT SHIFT_SRIGHT POW "))
        return is_signed(scope, ast->first, is_wide);
    if (!is(ast, " ADD SUB MUL DIV MOD NEG POS BIT_NOT BIT_AND BIT_OR BIT_XOR BIT_XNOR TERNARY "))
        return is(ast, " TO_SIGNED CAST_SIZE ") &&
               (is(ast, " TO_SIGNED ") || is_signed(scope, ast->last, &(bool){0}));
    AST_EACH(operand, ast)
    if (!(operand == ast->first && is(ast, " TERNARY ")) && !is_signed(scope, operand, is_wide))
        return false;
    return true;
}

static void add_selects(struct scope *scope, struct syntax *name, const struct ast *ast)
{
    AST_EACH(range, ast)
    {
        bool is_wide = false;
        if (is(range, " MULTIRANGE ")) {
            add_selects(scope, name, range);
        } else if (range->first && range->first == range->last) {
            syntax_add(name, convert(scope, range->first));
            name->last->is_short_signed = is_signed(scope, range->first, &is_wide) && !is_wide;
        } else if (range->first) {
            syntax_add(name, convert_as(scope, SYNTAX_RANGE, range));
        }
    }
}

/* A name that nothing declares is an implicit net if it is driven, and otherwise a constant from
 * elsewhere. */
static struct syntax *convert_name(struct scope *scope, const struct ast *ast)
{
    struct syntax *name = syntax_new(scope->arena, SYNTAX_NAME);
    struct entry *entry = find(scope, ast->name, strlen(ast->name));
    const char *dot = strchr(ast->name, '.');
    if (!entry && dot && (entry = find(scope, ast->name, (size_t)(dot - ast->name)))) {
        AUTO_FREE char *members = xstrdup(dot + 1);
        for (char *rest = members; rest;)
            syntax_add(name, syntax_member(scope->arena, strsep(&rest, ".")));
    }
    while (!entry && scope->outer->outer)
        scope = scope->outer;
    entry = entry ?: enter(scope, ast->name);
    if (!entry->declaration && ast == ast->parent->first && is(ast->parent, " ASSIGN ARGUMENT "))
        entry->symbol.is_signal = true;
    name->symbol = &entry->symbol;
    return name;
}

static struct syntax *convert_call(struct scope *scope, const struct ast *ast)
{
    struct entry *callee = find(scope, ast->name, strlen(ast->name));
    if (!callee || !callee->declaration) {
        bool is_known = str_eq(ast->name, "$clog2");
        /* $display and its kin leave nothing in the netlist, and $bits reads no value. */
        if (is(ast, " TCALL ") || str_eq(ast->name, "$bits") || str_eq(ast->name, "$size"))
            return syntax_new(scope->arena, SYNTAX_OTHER);
        struct syntax *node = convert_as(scope, is_known ? SYNTAX_OPERATOR : SYNTAX_OTHER, ast);
        node->operation = ast->name;
        return node;
    }
    struct syntax *call = syntax_new(scope->arena, SYNTAX_CALL);
    call->symbol = &callee->symbol;
    const struct ast *argument = ast->first;
    AST_EACH(port, callee->declaration)
    {
        if (!argument || !strstr(port->flags, " port="))
            continue;
        if (strstr(port->flags, " input"))
            syntax_add(call, convert(scope, argument));
        if (strstr(port->flags, " output"))
            syntax_add(call, syntax_add(syntax_new(scope->arena, SYNTAX_ASSIGN),
                                        convert(scope, argument)));
        argument = argument->next;
    }
    return call;
}

/* The parser writes an `if` as a `case` on a reduced condition. */
static struct syntax *convert_case(struct scope *scope, const struct ast *ast)
{
    bool is_if = is(ast->first, " REDUCE_BOOL ");
    struct syntax *node = syntax_new(scope->arena, is_if ? SYNTAX_IF : SYNTAX_CASE);
    struct syntax *subject = convert(scope, is_if ? ast->first->first : ast->first);
    syntax_add(node, is_if ? subject : syntax_add(syntax_new(scope->arena, SYNTAX_OTHER), subject));
    for (const struct ast *item = ast->first->next; item; item = item->next) {
        AST_EACH(part, item)
        {
            node->has_default |= is(part, " DEFAULT ");
            if (part == item->last || !is_if)
                syntax_add(part == item->last ? node : node->first, convert(scope, part));
        }
    }
    return node;
}

static struct syntax *convert_process(struct scope *scope, const struct ast *ast)
{
    struct syntax *process = syntax_new(scope->arena, SYNTAX_PROCESS);
    process->module = scope->module;
    process->place = ast->place ?: ast->first ? ast->first->place : NULL;
    if (!is(ast, " ALWAYS ")) {
        process->trigger = TRIGGER_CONTINUOUS;
        return syntax_add(
            process, convert_as(scope, is(ast, " ASSIGN ") ? SYNTAX_ASSIGN : SYNTAX_OTHER, ast));
    }
    process->trigger = str_eq(ast->flags, " comb") ? TRIGGER_COMB : TRIGGER_READS;
    AST_EACH(child, ast)
    {
        if (is(child, " POSEDGE NEGEDGE "))
            process->trigger = TRIGGER_EDGE;
        else if (is(child, " EDGE ") && process->trigger != TRIGGER_EDGE)
            process->trigger = TRIGGER_LIST;
        if (!process->place && child->first)
            process->place = child->first->place;
    }
    return convert_all(scope, process, ast->first);
}

static const char *operation_of(const struct ast *ast)
{
    static const char *const operations[][2] = {
        {"ADD", "+"},        {"SUB", "-"},       {"MUL", "*"},         {"DIV", "/"},
        {"MOD", "%"},        {"POW", "**"},      {"LT", "<"},          {"LE", "<="},
        {"GT", ">"},         {"GE", ">="},       {"EQ", "=="},         {"NE", "!="},
        {"NEG", "-"},        {"SELFSZ", "+"},    {"TERNARY", "?"},     {"LOGIC_NOT", "!"},
        {"LOGIC_AND", "&&"}, {"LOGIC_OR", "||"}, {"SHIFT_LEFT", "<<"}, {"SHIFT_RIGHT", ">>"},
    };
    for (size_t i = 0; i < COUNT(operations); i++)
        if (str_eq(ast->kind, operations[i][0]))
            return operations[i][1];
    return NULL;
}

static struct syntax *convert(struct scope *scope, const struct ast *ast)
{
    struct syntax *node;
    if (is(ast, " IDENTIFIER ")) {
        add_selects(scope, node = convert_name(scope, ast), ast);
    } else if (is(ast, " CONSTANT ") && strstr(ast->flags, "bits='")) {
        node = from_bits(scope->arena, strstr(ast->flags, "bits='") + strlen("bits='"),
                         strstr(ast->flags, " signed"));
    } else if (operation_of(ast)) {
        node = convert_as(scope, SYNTAX_OPERATOR, ast);
        node->operation = operation_of(ast);
    } else if (is(ast, " ASSIGN_EQ ASSIGN_LE ") && ast->first) {
        node = convert_as(scope, SYNTAX_ASSIGN, ast);
        node->is_deferred = is(ast, " ASSIGN_LE ");
    } else if (is(ast, " BLOCK GENBLOCK ")) {
        node = convert_scope(scope, ast, NULL);
    } else if (is(ast, " CASE GENCASE ") && ast->first) {
        node = convert_case(scope, ast);
    } else if (is(ast, " ALWAYS ASSIGN ARGUMENT ") && ast->first) {
        node = convert_process(scope, ast);
    } else if (is(ast, " FCALL TCALL ")) {
        node = convert_call(scope, ast);
    } else if (is(ast, " INITIAL WIRE MEMORY TYPEDEF ASSERT ASSUME COVER ")) {
        node = syntax_new(scope->arena, SYNTAX_OTHER);
    } else if (is(ast, " PARAMETER LOCALPARAM FUNCTION TASK ") && ast->first) {
        enter(scope, ast->name)->symbol.definition = is(ast, " FUNCTION TASK ")
                                                         ? convert_scope(scope, ast, NULL)
                                                         : convert(scope, ast->first);
        node = syntax_new(scope->arena, SYNTAX_OTHER);
    } else {
        node = convert_as(scope,
                          is(ast, " FOR GENFOR ") ? SYNTAX_LOOP
                          : is(ast, " GENIF ")    ? SYNTAX_IF
                          : is(ast, " EDGE ")     ? SYNTAX_EVENT
                                                  : SYNTAX_OTHER,
                          ast);
    }
    return node;
}

struct syntax *syntax_from_verilog(struct arena *arena, char *dump, const char *rtlil)
{
    struct scope modules = {arena};
    AST_EACH(ast, parse(arena, dump))
    enter(&modules, ast->name)->declaration = ast;
    struct syntax *design = syntax_new(arena, SYNTAX_OTHER);
    /* With parameters, a module's name is as in $paramod\fifo\DEPTH=4. */
    for (const char *at = rtlil; (at = strstr(at, "\nmodule ")); at++) {
        const char *name = at + strcspn(at, "\\") + 1;
        const struct entry *module = name[-1] ? find(&modules, name, strcspn(name, "\\\n")) : NULL;
        if (module)
            syntax_add(design, convert_scope(&(struct scope){arena, .module = module->symbol.name},
                                             module->declaration, strchr(name, '\n')));
    }
    HASH_CLEAR(hh, modules.entries);
    return design;
}
