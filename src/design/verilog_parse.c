/* Modules and their statements. Wires may be declared after they are used, so widths are settled at
 * the end of each module. */
#include "base/str.h"
#include "design/array.h"
#include "design/design_file.h"
#include "design/verilog_expression.h"

#define MAX_MODULE_BITS (1 << 28)

static const char *const directions[] = {"input", "output", "inout", NULL};
static const char *const net_kinds[] = {"wire", "tri", "reg",     "logic",   "uwire",
                                        "wand", "wor", "supply0", "supply1", NULL};
static const char *const ignored[] = {"parameter", "localparam",    "defparam", "specparam",
                                      "timeunit",  "timeprecision", NULL};
static const char *const behavior[] = {"always",  "always_ff", "always_comb", "always_latch",
                                       "initial", "generate",  "genvar",      "function",
                                       "task",    "integer",   "for",         "if",
                                       "case",    "begin",     "typedef",     NULL};

/* Which of the words the token is, counted from 1, or 0. */
static int which(const struct lexer *lexer, const char *const *words)
{
    for (int i = 0; words[i]; i++)
        if (lexer_is(lexer, words[i]))
            return i + 1;
    return 0;
}

static bool skip_past(struct lexer *lexer, const char *word)
{
    while (lexer->kind != TOKEN_END && !lexer_is(lexer, word) && !lexer_is(lexer, "endmodule"))
        lexer_next(lexer);
    return lexer_expect(lexer, word);
}

/* Parameters and delays, which start with #. They change no connection. */
static bool skip_parameters(struct lexer *lexer)
{
    const char *start = lexer->text;
    if (!lexer_accept(lexer, "#"))
        return true;
    for (int depth = 0; (depth += lexer_is(lexer, "(") - lexer_is(lexer, ")")) > 0;
         lexer_next(lexer))
        if (lexer->kind == TOKEN_END || lexer_is(lexer, "endmodule"))
            return lexer_expected(lexer, "')'");
    if (lexer->kind == TOKEN_NUMBER)
        lexer->length += strspn(lexer->text + lexer->length, ".0123456789");
    lexer_mark(lexer, start);
    lexer_next(lexer);
    return true;
}

static struct verilog_expression add_term(struct verilog_module *module, int wire)
{
    APPEND(module->terms, module->term_count) = (struct verilog_term){wire};
    return (struct verilog_expression){module->term_count - 1, 1};
}

static void add_assignment(struct verilog_module *module, struct verilog_expression target,
                           struct verilog_expression source, unsigned line)
{
    APPEND(module->assignments, module->assignment_count) =
        (struct verilog_assignment){target, source, line};
}

static bool parse_source(struct module_parser *parser, struct verilog_expression target)
{
    struct verilog_expression source;
    unsigned line = parser->lexer->line;
    if (!lexer_expect(parser->lexer, "=") || !parse_expression(parser, &source))
        return false;
    add_assignment(parser->module, target, source, line);
    return true;
}

static bool parse_assignments(struct module_parser *parser)
{
    struct lexer *lexer = parser->lexer;
    const char *start = lexer->text;
    int first = parser->module->assignment_count;
    bool concatenates = false;
    lexer_next(lexer);
    if (!skip_parameters(lexer))
        return false;
    do {
        struct verilog_expression target;
        concatenates |= lexer_is(lexer, "{");
        if (!parse_expression(parser, &target) || !parse_source(parser, target))
            return false;
    } while (lexer_accept(lexer, ","));
    if (concatenates) {
        struct verilog_span *span = lexer_mark(lexer, start);
        *span = (struct verilog_span){start, span->end, parser->module, first,
                                      parser->module->assignment_count - first};
    }
    return lexer_expect(lexer, ";");
}

/* What the keywords and the range of a declaration say of each name that follows them. */
struct declaration {
    enum direction direction;
    int supply; /* VERILOG_ZERO, VERILOG_ONE or 0 */
    struct verilog_term range;
};

static bool parse_declaration(struct lexer *lexer, struct declaration *declaration)
{
    *declaration = (struct declaration){(enum direction)which(lexer, directions)};
    if (declaration->direction)
        lexer_next(lexer);
    if (lexer_is(lexer, "supply0") || lexer_is(lexer, "supply1"))
        declaration->supply = lexer_is(lexer, "supply0") ? VERILOG_ZERO : VERILOG_ONE;
    if (which(lexer, net_kinds))
        lexer_next(lexer);
    if (lexer_is(lexer, "signed")) {
        lexer_mark(lexer, lexer->text);
        lexer_next(lexer);
    }
    return parse_select(lexer, &declaration->range);
}

/* Gives the wire, or -1. */
static int declare(struct module_parser *parser, const struct declaration *declaration)
{
    struct verilog_module *module = parser->module;
    const struct verilog_term *range = &declaration->range;
    unsigned line = parser->lexer->line;
    int index = parse_wire(parser);
    if (index < 0)
        return -1;
    struct verilog_wire *wire = &module->wires[index];
    if ((wire->is_bus && range->has_select &&
         (wire->left != range->left || wire->right != range->right)) ||
        (wire->direction && declaration->direction && wire->direction != declaration->direction)) {
        lexer_fail(parser->lexer, line, "%.200s was declared otherwise before", wire->name);
        return -1;
    }
    if (range->has_select) {
        wire->is_bus = true;
        wire->left = range->left;
        wire->right = range->right;
    }
    wire->is_declared = true;
    wire->direction = wire->direction ?: declaration->direction;
    if (declaration->supply) {
        wire->is_supply = true;
        struct verilog_expression value = add_term(module, declaration->supply);
        module->terms[value.first].left = range_width(wire->left, wire->right) - 1;
        add_assignment(module, add_term(module, index), value, line);
    }
    return index;
}

static bool parse_wires(struct module_parser *parser)
{
    struct declaration declaration;
    if (!parse_declaration(parser->lexer, &declaration))
        return false;
    do {
        int wire = declare(parser, &declaration);
        if (wire < 0 ||
            (lexer_is(parser->lexer, "=") && !parse_source(parser, add_term(parser->module, wire))))
            return false;
    } while (lexer_accept(parser->lexer, ","));
    return lexer_expect(parser->lexer, ";");
}

/* The inside of .name(...). */
static bool parse_named_value(struct module_parser *parser, struct verilog_expression *value)
{
    struct lexer *lexer = parser->lexer;
    if (!lexer_expect(lexer, "("))
        return false;
    const char *start = lexer->text;
    if (!lexer_is(lexer, ")") && !parse_expression(parser, value))
        return false;
    /* Left open, the pin is reported by the timer. */
    if (value->count == 1 && parser->module->terms[value->first].wire == VERILOG_UNKNOWN &&
        lexer_is(lexer, ")"))
        lexer_mark(lexer, start)->end--;
    return lexer_expect(lexer, ")");
}

/* Gives one bit of a bus, as in .D[3](n), the same name as .\D[3] (n). */
static const char *parse_pin(struct lexer *lexer)
{
    const struct name_entry *entry = parse_name(lexer, &lexer->design->pin_names, "a pin");
    struct verilog_term bit = {0};
    if (!entry || !parse_select(lexer, &bit))
        return NULL;
    struct arena *arena = &lexer->design->arena;
    return !bit.has_select ? entry->name
           : bit.left == bit.right
               ? arena_printf(arena, "%s[%d]", entry->name, bit.left)
               : arena_printf(arena, "%s[%d:%d]", entry->name, bit.left, bit.right);
}

static bool parse_connections(struct module_parser *parser)
{
    struct lexer *lexer = parser->lexer;
    bool is_named = lexer_is(lexer, ".");
    if (lexer_accept(lexer, ")"))
        return true;
    do {
        struct verilog_connection connection = {0};
        if (is_named && lexer_is(lexer, ")"))
            break;
        if (is_named ? !lexer_expect(lexer, ".") || !(connection.pin = parse_pin(lexer)) ||
                           !parse_named_value(parser, &connection.value)
                     : !lexer_is(lexer, ",") && !lexer_is(lexer, ")") &&
                           !parse_expression(parser, &connection.value))
            return false;
        APPEND(parser->module->connections, parser->module->connection_count) = connection;
    } while (lexer_accept(lexer, ","));
    return lexer_expect(lexer, ")");
}

/* Gives the type's number, or -1. */
static int parse_type(struct lexer *lexer, const char *what)
{
    struct verilog *design = lexer->design;
    struct name_entry *entry = parse_name(lexer, &design->type_names, what);
    if (entry && entry->value < 0) {
        entry->value = design->type_count;
        APPEND(design->types, design->type_count) = (struct verilog_type){entry->name};
    }
    return entry ? entry->value : -1;
}

static bool parse_instances(struct module_parser *parser)
{
    struct lexer *lexer = parser->lexer;
    struct verilog_module *module = parser->module;
    int type = parse_type(lexer, "a declaration, an assignment or an instance");
    if (type < 0 || !skip_parameters(lexer))
        return false;
    lexer->design->types[type].is_used = true;
    do {
        unsigned line = lexer->line;
        struct name_entry *entry = parse_name(lexer, &parser->instances, "an instance's name");
        if (!entry)
            return false;
        if (entry->value >= 0)
            return lexer_fail(lexer, line,
                              "%.200s has two instances named %.200s, here and on line %u; "
                              "rename one",
                              module->name, entry->name, module->instances[entry->value].line);
        entry->value = module->instance_count;
        int first = module->connection_count;
        if (!lexer_expect(lexer, "(") || !parse_connections(parser))
            return false;
        APPEND(module->instances, module->instance_count) = (struct verilog_instance){
            entry->name, type, first, module->connection_count - first, line};
    } while (lexer_accept(lexer, ","));
    return lexer_expect(lexer, ";");
}

static bool parse_statement(struct module_parser *parser)
{
    struct lexer *lexer = parser->lexer;
    if (which(lexer, net_kinds) || which(lexer, directions))
        return parse_wires(parser);
    if (lexer_is(lexer, "assign"))
        return parse_assignments(parser);
    if (lexer_is(lexer, ";") || which(lexer, ignored))
        return skip_past(lexer, ";");
    if (lexer_is(lexer, "specify"))
        return skip_past(lexer, "endspecify");
    if (lexer_is(lexer, "module"))
        return lexer_expected(lexer, "'endmodule'");
    if (which(lexer, behavior))
        return lexer_fail(lexer, lexer->line,
                          "'%.*s' has no place in a gate-level netlist; synthesize the RTL first",
                          (int)lexer->length, lexer->text);
    return parse_instances(parser);
}

/* A port written as .name(nets) gets a wire of its own, which no name inside the module finds. */
static int parse_port_expression(struct module_parser *parser)
{
    struct verilog_module *module = parser->module;
    struct verilog_expression inside = {0};
    unsigned line = parser->lexer->line;
    const char *name = parse_pin(parser->lexer);
    if (!name || !parse_named_value(parser, &inside))
        return -1;
    int wire = module->wire_count;
    APPEND(module->wires, module->wire_count) = (struct verilog_wire){name};
    if (inside.count)
        add_assignment(module, add_term(module, wire), inside, line);
    return wire;
}

static bool parse_ports(struct module_parser *parser)
{
    struct lexer *lexer = parser->lexer;
    struct declaration declaration = {0};
    if (!lexer_accept(lexer, "("))
        return true;
    while (!lexer_is(lexer, ")")) {
        if (which(lexer, directions) && !parse_declaration(lexer, &declaration))
            return false;
        int wire = declaration.direction      ? declare(parser, &declaration)
                   : lexer_accept(lexer, ".") ? parse_port_expression(parser)
                                              : parse_wire(parser);
        if (wire < 0)
            return false;
        APPEND(parser->module->ports, parser->module->port_count) = wire;
        if (!lexer_accept(lexer, ","))
            break;
    }
    return lexer_expect(lexer, ")");
}

/* Such a port is as wide as its nets, and has their direction. */
static void size_port_expression(struct verilog_module *module,
                                 const struct verilog_assignment *assignment)
{
    struct verilog_term *term = &module->terms[assignment->target.first];
    struct verilog_wire *port = &module->wires[term->wire];
    int inner = module->terms[assignment->source.first].wire;
    term->left = port->left = verilog_width(module, assignment->source) - 1;
    port->is_bus = port->left > 0;
    port->direction = inner >= 0 ? module->wires[inner].direction : PIN_OUTPUT;
}

static bool check_assignment(struct module_parser *parser,
                             const struct verilog_assignment *assignment)
{
    const struct verilog_module *module = parser->module;
    int target = verilog_width(module, assignment->target);
    int source = verilog_width(module, assignment->source);
    for (int i = 0; i < assignment->target.count; i++)
        if (module->terms[assignment->target.first + i].wire < 0)
            return lexer_fail(parser->lexer, assignment->line, "a constant is assigned to");
    if (target > VERILOG_MAX_WIDTH)
        return lexer_fail(parser->lexer, assignment->line, "an assignment has more than %d bits",
                          VERILOG_MAX_WIDTH);
    return target == source || verilog_is_constant(module, assignment->source) ||
           lexer_fail(parser->lexer, assignment->line,
                      "the two sides of the assignment differ in width: %d and %d bits", target,
                      source);
}

static bool parse_body(struct module_parser *parser)
{
    struct lexer *lexer = parser->lexer;
    struct verilog_module *module = parser->module;
    if (!skip_parameters(lexer) || !parse_ports(parser) || !lexer_expect(lexer, ";"))
        return false;
    int in_header = module->assignment_count;
    while (!lexer_is(lexer, "endmodule"))
        if (!parse_statement(parser))
            return false;
    if (!resolve_terms(parser))
        return false;
    for (int i = 0; i < module->assignment_count; i++) {
        const struct verilog_assignment *assignment = &module->assignments[i];
        if (i < in_header && !module->wires[module->terms[assignment->target.first].wire].is_supply)
            size_port_expression(module, assignment);
        if (!check_assignment(parser, assignment))
            return false;
    }
    for (int i = 0; i < module->wire_count; i++) {
        struct verilog_wire *wire = &module->wires[i];
        wire->first_bit = module->bit_count;
        if ((module->bit_count += range_width(wire->left, wire->right)) > MAX_MODULE_BITS)
            return lexer_fail(lexer, module->line, "the module has more than %d bits of wire",
                              MAX_MODULE_BITS);
    }
    return true;
}

static bool parse_module(struct lexer *lexer)
{
    struct verilog *design = lexer->design;
    unsigned line = lexer->line;
    int type = parse_type(lexer, "a module's name");
    if (type < 0)
        return false;
    struct verilog_module *module = ARENA_NEW(&design->arena, struct verilog_module, 1);
    *module = (struct verilog_module){design->types[type].name, lexer->file->name, line,
                                      .next = design->modules};
    design->types[type].module = design->modules = module;
    struct module_parser parser = {lexer, module};
    if (!parse_body(&parser))
        module->fault = arena_printf(&design->arena, "%s", lexer->err->message);
    name_table_free(&parser.wires);
    name_table_free(&parser.instances);
    while (lexer->kind != TOKEN_END && !lexer_is(lexer, "endmodule") && !lexer_is(lexer, "module"))
        lexer_next(lexer);
    return lexer_accept(lexer, "endmodule") &&
           (!lexer_accept(lexer, ":") || parse_type(lexer, "the module's name") >= 0);
}

static bool parse_modules(struct lexer *lexer)
{
    for (lexer_next(lexer); lexer->kind != TOKEN_END;)
        if (!(lexer_is(lexer, "primitive") ? skip_past(lexer, "endprimitive")
              : lexer_accept(lexer, ";")   ? true
                                           : lexer_expect(lexer, "module") && parse_module(lexer)))
            return false;
    return !lexer->has_failed;
}

static bool parse_file(struct verilog *design, const char *name, char *bytes, size_t length,
                       struct error *err)
{
    const char *text = design_file_text(name, "Verilog", bytes, length, err);
    if (!text)
        return false;
    APPEND(design->files, design->file_count) =
        (struct verilog_file){arena_printf(&design->arena, "%s", name), text};
    /* A fault that only one module has is kept there, and must not be left in `err`. */
    AUTO_ERROR(fault);
    struct lexer lexer = {design, &design->files[design->file_count - 1], &fault, .text = text,
                          .line = 1};
    return parse_modules(&lexer) || FAIL(err, fault.code, "%s", fault.message);
}

bool verilog_read(struct verilog *design, const char *path, struct error *err)
{
    size_t length;
    char *bytes = design_file_read(&design->arena, path, &length, err);
    return bytes && parse_file(design, path, bytes, length, err);
}

bool verilog_parse(struct verilog *design, const char *name, const char *text, size_t length,
                   struct error *err)
{
    return parse_file(design, name, arena_text(&design->arena, text, length), length, err);
}

void verilog_free(struct verilog *design)
{
    for (struct verilog_module *module = design->modules; module; module = module->next) {
        free(module->wires);
        free(module->ports);
        free(module->terms);
        free(module->assignments);
        free(module->instances);
        free(module->connections);
    }
    for (int i = 0; i < design->file_count; i++)
        free(design->files[i].spans);
    free(design->files);
    free(design->types);
    name_table_free(&design->type_names);
    name_table_free(&design->pin_names);
    name_table_free(&design->macros);
    arena_free(&design->arena);
    *design = (struct verilog){0};
}
