#include "design/verilog_expression.h"

#include "base/str.h"
#include "design/array.h"

#include <ctype.h>

#define MAX_NESTING 64
#define MAX_INDEX 1000000000
#define MAX_REPEATED_TERMS 65536
#define MAX_DECIMAL_DIGITS 1000
#define UNSIZED_WIDTH 32

struct name_entry *parse_name(struct lexer *lexer, struct name_table *table, const char *what)
{
    if (lexer->kind != TOKEN_WORD && lexer->kind != TOKEN_ESCAPED) {
        lexer_expected(lexer, what);
        return NULL;
    }
    struct name_entry *entry =
        name_table_add(table, &lexer->design->arena, lexer->text, lexer->length);
    lexer_next(lexer);
    return entry;
}

int parse_wire(struct module_parser *parser)
{
    struct verilog_module *module = parser->module;
    struct name_entry *entry = parse_name(parser->lexer, &parser->wires, "a net");
    if (entry && entry->value < 0) {
        entry->value = module->wire_count;
        APPEND(module->wires, module->wire_count) = (struct verilog_wire){entry->name};
    }
    return entry ? entry->value : -1;
}

/* The decimal number at the start of `text`, or more than MAX_INDEX. */
static int leading_number(const char *text)
{
    long long value = 0;
    for (; isdigit((unsigned char)*text) || *text == '_'; text++)
        if (*text != '_' && (value = 10 * value + *text - '0') > MAX_INDEX)
            return MAX_INDEX + 1;
    return (int)value;
}

static bool is_integer(const struct lexer *lexer)
{
    return lexer->kind == TOKEN_NUMBER && !memchr(lexer->text, '\'', lexer->length);
}

static bool parse_index(struct lexer *lexer, int *index)
{
    int sign = lexer_accept(lexer, "-") ? -1 : 1;
    if (!is_integer(lexer) || leading_number(lexer->text) > MAX_INDEX)
        return lexer_expected(lexer, "the number of a bit");
    *index = sign * leading_number(lexer->text);
    lexer_next(lexer);
    return true;
}

static bool fail_too_wide(struct lexer *lexer, unsigned line)
{
    return lexer_fail(lexer, line, "a bus or a constant must have 1 to %d bits", VERILOG_MAX_WIDTH);
}

bool parse_select(struct lexer *lexer, struct verilog_term *term)
{
    term->has_select = lexer_accept(lexer, "[");
    if (!term->has_select)
        return true;
    if (!parse_index(lexer, &term->left))
        return false;
    term->right = term->left;
    if (lexer_accept(lexer, ":") && !parse_index(lexer, &term->right))
        return false;
    return range_width(term->left, term->right) > VERILOG_MAX_WIDTH
               ? fail_too_wide(lexer, lexer->line)
               : lexer_expect(lexer, "]");
}

/* Adds a digit to a number whose bits are the characters 0 and 1, the least significant first. */
static void add_decimal_digit(struct buf *bits, int carry)
{
    for (size_t i = 0; i < bits->length || carry; i++, carry /= 2) {
        if (i == bits->length)
            buf_putc(bits, '0');
        carry += 10 * (bits->data[i] - '0');
        bits->data[i] = (char)('0' + carry % 2);
    }
}

/* Gives the bits as 0, 1 and x, the least significant first. False if a digit is out of place. */
static bool read_digits(struct buf *bits, int base, const char *start, const char *end)
{
    int size = base == 'b' ? 1 : base == 'o' ? 3 : 4;
    if (base == 'd' && isdigit((unsigned char)*start)) {
        if (end - start > MAX_DECIMAL_DIGITS || start + strspn(start, "0123456789_") < end)
            return false;
        for (; start < end; start++)
            if (*start != '_')
                add_decimal_digit(bits, *start - '0');
        return true;
    }
    for (const char *at = end; at-- > start;) {
        int letter = tolower((unsigned char)*at), digit = letter - (letter > '9' ? 'a' - 10 : '0');
        bool is_known = isxdigit(letter);
        if (is_known && (base == 'd' || digit >> size))
            return false;
        for (int i = 0; i < size && letter != '_'; i++)
            buf_putc(bits, is_known ? "01"[digit >> i & 1] : 'x');
    }
    return bits->length;
}

static bool parse_constant(struct module_parser *parser)
{
    struct lexer *lexer = parser->lexer;
    struct verilog_module *module = parser->module;
    const char *end = lexer->text + lexer->length, *digits = lexer->text;
    const char *quote = memchr(lexer->text, '\'', lexer->length);
    int width = quote > lexer->text ? leading_number(lexer->text) : UNSIZED_WIDTH, base = 'd';
    if (quote) {
        quote += tolower((unsigned char)quote[1]) == 's';
        base = tolower((unsigned char)quote[1]);
        digits = quote + 1 < end ? quote + 2 + strspn(quote + 2, " \t") : end;
    }
    if (width < 1 || width > VERILOG_MAX_WIDTH)
        return fail_too_wide(lexer, lexer->line);
    AUTO_BUF(bits);
    if (digits >= end || !read_digits(&bits, base, digits, end))
        return lexer_expected(lexer, "a constant such as 1'b0");
    int given = (int)bits.length, padding = str_ends(buf_text(&bits), "x") ? 'x' : '0';
    for (int left = width - 1, right; left >= 0; left = right - 1) {
        int value = left >= given ? padding : bits.data[left];
        for (right = left >= given ? given : left; right && bits.data[right - 1] == value;)
            right--;
        APPEND(module->terms, module->term_count) = (struct verilog_term){
            value == 'x' ? VERILOG_UNKNOWN : VERILOG_ZERO + value - '0', left, right, lexer->line};
    }
    lexer_next(lexer);
    return true;
}

static bool parse_terms(struct module_parser *parser, unsigned depth);

static bool parse_replication(struct module_parser *parser, unsigned depth)
{
    struct verilog_module *module = parser->module;
    int times = 0, first = module->term_count;
    if (!parse_index(parser->lexer, &times) || !parse_terms(parser, depth + 1))
        return false;
    long long count = (long long)times * (module->term_count - first);
    if (count < 1 || count > MAX_REPEATED_TERMS)
        return lexer_fail(parser->lexer, parser->lexer->line,
                          "a replication must give 1 to %d nets", MAX_REPEATED_TERMS);
    for (int i = first; module->term_count < first + count; i++) {
        struct verilog_term term = module->terms[i];
        APPEND(module->terms, module->term_count) = term;
    }
    return true;
}

static bool parse_terms(struct module_parser *parser, unsigned depth)
{
    struct lexer *lexer = parser->lexer;
    if (depth > MAX_NESTING)
        return lexer_fail(lexer, lexer->line, "concatenations are nested too deeply");
    if (lexer->kind == TOKEN_NUMBER)
        return parse_constant(parser);
    if (lexer_accept(lexer, "{")) {
        /* Verilog allows no unsized constant here, so a bare number can only be a count. */
        if (is_integer(lexer))
            return parse_replication(parser, depth) && lexer_expect(lexer, "}");
        do {
            if (!parse_terms(parser, depth + 1))
                return false;
        } while (lexer_accept(lexer, ","));
        return lexer_expect(lexer, "}");
    }
    struct verilog_term term = {.line = lexer->line};
    if ((term.wire = parse_wire(parser)) < 0 || !parse_select(lexer, &term))
        return false;
    APPEND(parser->module->terms, parser->module->term_count) = term;
    return true;
}

bool parse_expression(struct module_parser *parser, struct verilog_expression *expression)
{
    expression->first = parser->module->term_count;
    bool parsed = parse_terms(parser, 0);
    expression->count = parser->module->term_count - expression->first;
    return parsed;
}

/* Some writers declare no wires. Such a bus has the bits that are used of it. */
static bool widen(struct verilog_wire *wire, int bit)
{
    wire->left = wire->is_bus && wire->left > bit ? wire->left : bit;
    wire->right = wire->is_bus && wire->right < bit ? wire->right : bit;
    wire->is_bus = true;
    return range_width(wire->left, wire->right) <= VERILOG_MAX_WIDTH;
}

static bool has_bit(const struct verilog_wire *wire, int bit)
{
    return wire->is_bus && (long long)(bit - wire->left) * (bit - wire->right) <= 0;
}

bool resolve_terms(struct module_parser *parser)
{
    struct verilog_module *module = parser->module;
    for (int i = 0; i < module->term_count; i++) {
        const struct verilog_term *term = &module->terms[i];
        if (!term->has_select)
            continue;
        struct verilog_wire *wire = &module->wires[term->wire];
        if (!wire->is_declared && !(widen(wire, term->left) && widen(wire, term->right)))
            return fail_too_wide(parser->lexer, term->line);
        int bit = has_bit(wire, term->left) ? term->right : term->left;
        if (!has_bit(wire, bit))
            return lexer_fail(parser->lexer, term->line, "%.200s has no bit %d", wire->name, bit);
    }
    for (int i = 0; i < module->term_count; i++) {
        struct verilog_term *term = &module->terms[i];
        if (term->wire >= 0 && !term->has_select) {
            term->left = module->wires[term->wire].left;
            term->right = module->wires[term->wire].right;
        }
    }
    return true;
}

int verilog_width(const struct verilog_module *module, struct verilog_expression expression)
{
    int width = 0;
    for (int i = expression.first; i < expression.first + expression.count; i++)
        if ((width += range_width(module->terms[i].left, module->terms[i].right)) >
            VERILOG_MAX_WIDTH)
            return VERILOG_MAX_WIDTH + 1;
    return width;
}

bool verilog_is_constant(const struct verilog_module *module, struct verilog_expression expression)
{
    for (int i = 0; i < expression.count; i++)
        if (module->terms[expression.first + i].wire >= 0)
            return false;
    return true;
}

void verilog_expand(const struct verilog_module *module, struct verilog_expression expression,
                    struct verilog_term *bits, int width)
{
    for (int i = expression.count; i--;) {
        const struct verilog_term *term = &module->terms[expression.first + i];
        for (int offset = range_width(term->left, term->right); offset-- && width;) {
            int bit = range_bit(term->left, term->right, offset);
            bits[--width] = (struct verilog_term){term->wire, bit, bit};
        }
    }
    while (width)
        bits[--width] = (struct verilog_term){VERILOG_ZERO};
}
