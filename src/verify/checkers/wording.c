#include "verify/checkers/wording.h"

#include "base/pattern.h"
#include "base/str.h"
#include "design/array.h"
#include "verify/logic/cell.h"

#include <ctype.h>

#define MOST_QUOTED 60
#define MOST_HOPS 4096

struct span {
    const char *file;
    int file_length;
    long line, column, last_line, last_column;
};

/* A cell's `src` is as "a.v:3.5-4.1|a.v:0.0-0.0". That of a choice has the whole statement, and may
 * have its condition or its branch. */
static struct span span_of(const json_t *cell, bool widest)
{
    struct span best = {0};
    long best_size = 0;
    for (const char *at = json_get_text_or(json_get(cell, "attributes"), "src", ""), *end; *at;
         at = end + (*end != '\0')) {
        end = strchrnul(at, '|');
        const char *colon = memrchr(at, ':', end - at);
        struct span span = {at, colon ? (int)(colon - at) : 0};
        long *numbers[] = {&span.line, &span.column, &span.last_line, &span.last_column};
        char *rest = (char *)(colon ?: end);
        for (size_t i = 0; i < COUNT(numbers) && rest < end; i++)
            *numbers[i] = strtol(rest + 1, &rest, 10);
        long size = (span.last_line - span.line) * 1000 + span.last_column - span.column;
        if (span.line && (!best.line || (size > best_size) == widest))
            best = span, best_size = size;
    }
    return best;
}

char *wording_line_of(const json_t *cell)
{
    struct span span = span_of(cell, false);
    return span.line ? xasprintf("%.*s:%ld", span.file_length, span.file, span.line) : NULL;
}

struct net {
    const char *name; /* of the best wire that has it */
    const json_t *wire;
    size_t index;
    const json_t *driver, *reader;
    size_t place; /* at the reader's port */
};

struct wording {
    const struct bench *bench;
    struct net *nets;
    size_t net_count;
};

static const json_t *bits_of(const json_t *cell, const char *port)
{
    return json_get(json_get(cell, "connections"), port);
}

static const json_t *results_of(const json_t *cell)
{
    return bits_of(cell, "Y") ?: bits_of(cell, "Q");
}

/* A constant is net 0, of which nothing is noted. */
static struct net *net_of(struct wording *self, const json_t *bit)
{
    size_t number = (size_t)json_integer_value(bit);
    while (self->net_count <= number)
        APPEND(self->nets, self->net_count) = (struct net){0};
    if (!number)
        self->nets[0] = (struct net){0};
    return &self->nets[number];
}

/* Generators start the names that they make up with an underscore. */
static size_t badness(const char *name)
{
    const char *dot = strrchr(name, '.');
    return strlen(name) + ((dot ? dot[1] : *name) == '_' ? 1000 : 0);
}

static void index_nets(struct wording *self, const json_t *module)
{
    JSON_EACH_PAIR(name, wire, json_get(module, "netnames")) {
        JSON_EACH(bit, strchr(name, '$') ? NULL : json_get(wire, "bits")) {
            struct net *net = net_of(self, bit);
            if (!net->name || badness(name) < badness(net->name))
                *net = (struct net){name, wire, bit_index};
        }
    }
    JSON_EACH_PAIR(name, cell, json_get(module, "cells")) {
        JSON_EACH_PAIR(port, bits, json_get(cell, "connections")) {
            JSON_EACH(bit, bits) {
                struct net *net = net_of(self, bit);
                if (bits == results_of(cell))
                    net->driver = cell;
                else if (!net->reader)
                    net->reader = cell, net->place = bit_index;
            }
        }
    }
}

static char *name_of(const struct net *net)
{
    size_t width = json_array_size(json_get(net->wire, "bits"));
    size_t index = json_get_integer(net->wire, "upto", 0) ? width - 1 - net->index : net->index;
    return !net->name   ? NULL
           : width == 1 ? xstrdup(net->name)
                        : xasprintf("%s[%lld]", net->name,
                                    json_get_integer(net->wire, "offset", 0) + (long long)index);
}

/* The first named signal that a bit at a cell's port leads to. With `whole`, it has no index. */
static char *signal_after(struct wording *self, const json_t *cell, size_t bit, bool whole)
{
    for (size_t hops = 0; cell && hops < MOST_HOPS; hops++) {
        const json_t *results = results_of(cell);
        if (!json_array_size(results))
            return xstrdup(rtlil_name(json_get_text_or(json_get(cell, "parameters"), "MEMID", "")));
        const struct net *net =
            net_of(self, json_array_get(results, bit % json_array_size(results)));
        if (net->name)
            return whole ? xstrdup(net->name) : name_of(net);
        whole |= json_array_size(results) == 1;
        cell = net->reader;
        bit = net->place;
    }
    return xstrdup("");
}

static char *path_of(const struct wording *self, struct span span)
{
    AUTO_FREE char *named = xstrndup(span.file, span.file_length);
    return dut_source_path(self->bench, named);
}

/* The source's text there, on one line. Of a statement it is only as far as its first `)`. */
static char *quote(const struct wording *self, struct span span, bool is_statement)
{
    AUTO_FREE char *path = path_of(self, span);
    AUTO_BUF(text);
    AUTO_BUF(out);
    const char *at =
        json_get(self->bench->hashes, path) && bench_read(self->bench->copy, path, &text, NULL)
            ? buf_text(&text)
            : "";
    for (long line = 1; line < span.line && strchr(at, '\n'); line++)
        at = strchr(at, '\n') + 1;
    int depth = 0;
    for (long line = span.line, column = 1; *at && out.length < MOST_QUOTED; at++) {
        if (line > span.last_line || (line == span.last_line && column >= span.last_column))
            return buf_take(&out);
        bool is_blank = isspace((unsigned char)*at);
        if ((line > span.line || column >= span.column) &&
            !(is_blank && (!out.length || out.data[out.length - 1] == ' '))) {
            buf_putc(&out, is_blank ? ' ' : *at);
            depth += (*at == '(') - (*at == ')');
            if (is_statement && *at == ')' && !depth)
                return buf_take(&out);
        }
        line += *at == '\n';
        column = *at == '\n' ? 1 : column + 1;
    }
    return xasprintf("%s...", buf_text(&out));
}

/* "the item 3" if a comparison with that constant selects a branch, else NULL. */
static char *item_of(struct wording *self, const json_t *select)
{
    const json_t *digits = bits_of(net_of(self, select)->driver, "B");
    unsigned long long value = 0;
    JSON_EACH(digit, digits) {
        bool is_one = str_eq(json_string_value(digit), "1");
        if (!json_is_string(digit) || (is_one && digit_index >= 64))
            return NULL;
        value |= is_one ? 1ULL << digit_index : 0;
    }
    return digits ? xasprintf("the item %llu", value) : NULL;
}

static const char *const SPOILT[] = {"is stuck at 0", "is stuck at 1", "is inverted"};

static char *of_register(const struct fault *fault, const char *signal)
{
    if (str_eq(fault->port, "ARST") || str_eq(fault->port, "ALOAD"))
        return xasprintf("%s is never reset", signal);
    return xasprintf("%s %s %s",
                     str_eq(fault->port, "Q")   ? "the register"
                     : str_eq(fault->port, "D") ? "the value that is stored in"
                                                : "the enable of",
                     signal, SPOILT[fault->kind]);
}

static char *of_choice(struct wording *self, const json_t *cell, const struct fault *fault,
                       const char *signal)
{
    static const char *const TAKEN[] = {"never holds", "always holds", "is inverted"};
    AUTO_FREE char *statement = quote(self, span_of(cell, true), strstr(fault->cell, "$procmux"));
    bool is_select = str_eq(fault->port, "S");
    size_t branch = is_select ? fault->bit : fault->bit / json_array_size(results_of(cell));
    bool is_case = strstr(fault->cell, "$procmux") && strstr(statement, "case");
    AUTO_FREE char *item =
        is_case ? item_of(self, json_array_get(bits_of(cell, "S"), branch)) : NULL;
    const char *condition = item ?: is_case ? "an item" : "the condition";
    if (is_select)
        return xasprintf("for %s, %s of `%s` %s", signal, condition, statement, TAKEN[fault->kind]);
    if (str_eq(fault->port, "Y"))
        return xasprintf("the value that `%s` gives %s %s", statement, signal, SPOILT[fault->kind]);
    bool holds = str_eq(fault->port, "B");
    return xasprintf("the value for %s %s when %s of `%s` %s", signal, SPOILT[fault->kind],
                     !holds && is_case ? "no item" : condition, statement,
                     holds || is_case ? "holds" : "does not hold");
}

static char *of_operator(struct wording *self, const json_t *cell, const struct fault *fault)
{
    const json_t *bits = bits_of(cell, fault->port), *bit = json_array_get(bits, fault->bit);
    AUTO_FREE char *expression = quote(self, span_of(cell, false), false);
    AUTO_FREE char *name = name_of(net_of(self, bit));
    AUTO_FREE char *which =
        json_array_size(bits) > 1 ? xasprintf("bit %zu of ", fault->bit) : xstrdup("");
    const char *spoilt = SPOILT[fault->kind];
    if (bits == results_of(cell))
        return xasprintf("%s`%s` %s", which, expression, spoilt);
    if (name)
        return xasprintf("%s, as `%s` reads it, %s", name, expression, spoilt);
    return xasprintf("%sthe %s of `%s` %s", which,
                     json_is_string(bit)        ? "constant"
                     : str_eq(fault->port, "S") ? "index"
                     : !bits_of(cell, "B")      ? "operand"
                     : str_eq(fault->port, "A") ? "left operand"
                                                : "right operand",
                     expression, spoilt);
}

/* The place of each assignment's value that has a macro in it, by the name that is assigned. */
static json_t *assignments_with_macros(const struct bench *bench)
{
    AUTO_PATTERN struct pattern *assignment =
        pattern_compile("^(.*?\\b(\\w+)(?:\\[[^=]*\\])? *<?= *)([^=;][^;]*`[^;]*|`[^;]*)", NULL);
    json_t *places = json_object();
    JSON_EACH(file, bench->rtl) {
        AUTO_BUF(text);
        bool has_macro = bench_read(bench->copy, json_string_value(file), &text, NULL) &&
                         strchr(buf_text(&text), '`');
        AUTO_JSON json_t *lines = has_macro ? files_split_lines(text.data) : NULL;
        JSON_EACH(entry, lines) {
            const char *line = json_string_value(entry);
            if (!strchr(line, '`') || !pattern_match(assignment, line, strlen(line)))
                continue;
            AUTO_FREE char *before = pattern_group(assignment, 1),
                           *name = pattern_group(assignment, 2),
                           *all = pattern_group(assignment, 0);
            if (!json_get(places, name))
                json_put(places, name,
                         json_format("%s:%zu.%zu-%zu.%zu", json_string_value(file), entry_index + 1,
                                     strlen(before) + 1, entry_index + 1, strlen(all) + 1));
        }
    }
    return places;
}

void wording_place_macros(const struct bench *bench, const json_t *module)
{
    AUTO_JSON json_t *places = assignments_with_macros(bench);
    struct wording self = {bench};
    if (!json_object_size(places))
        return;
    index_nets(&self, module);
    JSON_EACH_PAIR(name, cell, json_get(module, "cells")) {
        if (span_of(cell, false).line || !bits_of(cell, "B"))
            continue;
        AUTO_FREE char *signal = signal_after(&self, cell, 0, true);
        const char *dot = strrchr(signal, '.');
        json_object_set(json_get(cell, "attributes"), "src",
                        json_get(places, dot ? dot + 1 : signal));
    }
    free(self.nets);
}

void wording_describe(json_t *faults, const struct bench *bench, const json_t *module)
{
    struct wording self = {bench};
    index_nets(&self, module);
    JSON_EACH(facts, faults) {
        struct fault fault = {json_get_text(facts, "cell"), json_get_text(facts, "port"),
                              json_get_integer(facts, "bit", 0),
                              json_get_integer(facts, "kind", 0)};
        const json_t *cell = json_get(json_get(module, "cells"), fault.cell);
        bool is_control = !strchr("BYDQ", *fault.port) && !str_eq(fault.port, "A");
        AUTO_FREE char *found = signal_after(&self, cell, is_control ? 0 : fault.bit, is_control);
        const char *signal = *found ? found : "an unnamed value";
        AUTO_FREE char *change = bits_of(cell, "Q") ? of_register(&fault, signal)
                                 : bits_of(cell, "S") && bits_of(cell, "B")
                                     ? of_choice(&self, cell, &fault, signal)
                                     : of_operator(&self, cell, &fault);
        struct span span = span_of(cell, false);
        AUTO_FREE char *path = path_of(&self, span);
        json_put(facts, "source", json_format("%s:%ld", path, span.line));
        json_put_text(facts, "signal", signal);
        json_put_text(facts, "change", change);
    }
    free(self.nets);
}
