#include "verify/checkers/dut_ports.h"

#include "base/str.h"
#include "verify/checkers/rtlil.h"

#include <ctype.h>
#include <sys/param.h>

#define MAX_DEPTH 64

static void add_port(json_t *ports, const json_t *words)
{
    long width = 1, offset = 0, position = 0;
    const char *direction = NULL;
    for (int i = 1; i + 2 < (int)json_array_size(words); i++) {
        const char *word = rtlil_word(words, i);
        long number = strtol(rtlil_word(words, i + 1), NULL, 10);
        if (str_eq(word, "width"))
            width = number;
        else if (str_eq(word, "offset"))
            offset = number;
        else if (str_eq(word, "input") || str_eq(word, "output") || str_eq(word, "inout"))
            direction = word, position = number;
    }
    if (!direction)
        return;
    bool upto = json_has_text(words, "upto");
    long high = offset + width - 1;
    AUTO_FREE char *range =
        width == 1 ? xstrdup("")
                   : xasprintf("[%ld:%ld]", upto ? offset : high, upto ? high : offset);
    json_t *type = json_format("%s%s", json_has_text(words, "signed") ? "signed " : "", range);
    json_array_append_new(ports,
                          json_make("{ss ss sI so sI}", "name", rtlil_name(rtlil_word(words, -1)),
                                    "direction", direction, "width", (json_int_t)width, "type",
                                    type, "position", (json_int_t)position));
}

/* RTLIL writes 8'0101 where Verilog has 8'b0101. */
static json_t *verilog_value(const char *value)
{
    const char *mark = *value == '"' ? NULL : strchr(value, '\'');
    return mark ? json_format("%.*sb%s", (int)(mark + 1 - value), value, mark + 1)
                : json_from_text(value);
}

static int compare_positions(const json_t *a, const json_t *b)
{
    return (int)(json_get_integer(a, "position", 0) - json_get_integer(b, "position", 0));
}

/* Ports and parameters come before the first cell, and are indented once. */
void dut_ports_of_rtlil(const char *rtlil, json_t *ports, json_t *parameters)
{
    for (const char *at = rtlil; (at = strchr(at, '\n')) && !str_starts(++at, "  cell ");) {
        AUTO_FREE char *line = xstrndup(at, strcspn(at, "\n"));
        bool is_port =
            str_starts(line, "  wire ") && (strstr(line, "put ") || strstr(line, "inout "));
        AUTO_JSON json_t *words =
            is_port || str_starts(line, "  parameter ") ? rtlil_words(line) : NULL;
        if (is_port)
            add_port(ports, words);
        else if (words)
            json_put(parameters, rtlil_name(rtlil_word(words, 1)),
                     verilog_value(rtlil_word(words, 2)));
    }
    json_sort(ports, compare_positions);
    JSON_EACH(port, ports)
        json_object_del(port, "position");
}

/* A value that is no number, such as an array, is left empty. */
static json_t *number_or_empty(const char *value)
{
    return json_string(value && (isdigit((unsigned char)*value) || *value == '-') ? value : "");
}

static void add_slang_port(json_t *ports, const json_t *member, const json_t *of_netlist)
{
    const char *name = json_get_text_or(member, "name", ""),
               *type = json_get_text_or(member, "type", "$[");
    json_t *port = NULL;
    JSON_EACH(each, strstr(type, "$[") ? NULL : of_netlist)
        port = str_eq(json_get_text(each, "name"), name) ? each : port;
    const char *range = json_get_text_or(port, "type", "");
    if (port && !str_starts(range, "signed") &&
        (strstr(type, " signed") || str_eq(type, "int") || str_eq(type, "integer") ||
         str_eq(type, "byte") || str_eq(type, "shortint") || str_eq(type, "longint")))
        json_put(port, "type", json_format("signed %s", range));
    json_array_append_new(ports, port ? json_incref(port)
                                      : json_make("{ss si}", "name", name, "width", 0));
}

void dut_ports_of_slang(const char *rtlil, const char *filtered, json_t *ports, json_t *parameters)
{
    AUTO_JSON json_t *of_netlist = json_array(), *members = json_array();
    dut_ports_of_rtlil(rtlil, of_netlist, parameters);
    for (const char *line = filtered, *end; (end = strchr(line, '\n')); line = end + 1) {
        AUTO_FREE char *text = xasprintf("{%.*s}", (int)(end - line - (end[-1] == ',')), line);
        json_t *field = json_loads(text, 0, NULL);
        if (json_get(field, "name"))
            json_array_append_new(members, json_object());
        json_object_update_new(json_array_get(members, json_array_size(members) - 1), field);
    }
    JSON_EACH(member, members) {
        const char *kind = json_get_text_or(member, "kind", "");
        if (str_ends(kind, "Port"))
            add_slang_port(ports, member, of_netlist);
        else if (str_eq(kind, "Parameter") && !json_get_flag(member, "isLocal"))
            json_put(parameters, json_get_text(member, "name"),
                     number_or_empty(json_get_text(member, "value")));
    }
}

/* Both of Verilator's listings have a line for each node, indented by its depth. They are too large
 * to parse whole, so a node here is {line, children}, and only a few kinds become one. */
static char *field_of(const json_t *node, const char *in_xml, const char *in_json)
{
    const char *line = json_get_text_or(node, "line", "");
    AUTO_FREE char *mark =
        *line == '<' ? xasprintf(" %s=\"", in_xml) : xasprintf("\"%s\":\"", in_json);
    const char *value = strstr(line, mark);
    return value ? xstrndup(value + strlen(mark), strcspn(value + strlen(mark), "\"")) : NULL;
}

static bool is_kind(const char *line, const char *kind)
{
    const char *own =
        str_starts(line, "{\"type\":\"") ? line + strlen("{\"type\":\"") : line + (*line == '<');
    size_t length = strcspn(own, " \"\n"), wanted = strlen(kind);
    return own != line && length >= wanted &&
           strncasecmp(own + length - wanted, kind, wanted) == 0 &&
           (length == wanted || str_eq(kind, "dtype"));
}

static bool has_flag(const json_t *node, const char *in_xml, const char *in_json)
{
    const char *line = json_get_text_or(node, "line", "");
    return strstr(line, *line == '<' ? in_xml : in_json);
}

/* Gives the first module's node, and adds each type's to `types` by its id. */
static json_t *read_listing(const char *listing, json_t *types)
{
    AUTO_JSON json_t *top = NULL;
    struct {
        json_t *node;
        size_t indent;
    } open[MAX_DEPTH];
    size_t depth = 0;
    for (const char *at = listing, *end; *at; at = end + (*end != '\0')) {
        size_t indent = strspn(at, " ");
        const char *line = at + indent;
        end = strchrnul(line, '\n');
        while (depth && open[depth - 1].indent >= indent)
            depth--;
        bool is_type = is_kind(line, "dtype"), is_top = !top && is_kind(line, "module");
        bool in_top = depth && open[depth - 1].node == top;
        if (depth == MAX_DEPTH ||
            !(is_type || is_top || (depth && is_kind(line, in_top ? "var" : "const"))))
            continue;
        json_t *node = json_make("{so s[]}", "line", json_from_bytes(line, end - line), "children");
        AUTO_FREE char *id = field_of(node, "id", "addr");
        if (depth)
            json_array_append(json_get(open[depth - 1].node, "children"), node);
        if (is_top)
            top = node;
        else
            json_put(types, is_type && id ? id : "", node);
        open[depth].node = node;
        open[depth++].indent = indent;
    }
    return TAKE(top);
}

/* The value of a node's constant of that index, as Verilog text. */
static char *constant_of(const json_t *node, size_t index)
{
    char *text = field_of(json_array_get(json_get(node, "children"), index), "name", "name");
    char *mark = text ? strstr(text, "&apos;") : NULL;
    if (mark) {
        *mark = '\'';
        memmove(mark + 1, mark + strlen("&apos;"), strlen(mark + strlen("&apos;")) + 1);
    }
    return text;
}

static long bound_of(const json_t *array, size_t index)
{
    AUTO_FREE char *text = constant_of(array, index);
    const char *digits = text ? strchr(text, 'h') : NULL;
    return digits ? (int32_t)strtoul(digits + 1, NULL, 16) : 0;
}

static long width_of(const json_t *types, const char *id)
{
    const json_t *type = id ? json_get(types, id) : NULL;
    const char *line = json_get_text_or(type, "line", "");
    AUTO_FREE char *inner = field_of(type, "sub_dtype_id", "refDTypep");
    if (is_kind(line, "basicdtype")) {
        AUTO_FREE char *left = field_of(type, "left", "range"),
                       *right = field_of(type, "right", "range");
        return left
                   ? 1 + labs(strtol(left, NULL, 10) -
                              strtol(strchr(right, ':') ? strchr(right, ':') + 1 : right, NULL, 10))
                   : 1;
    }
    if (is_kind(line, "packarraydtype"))
        return (1 + labs(bound_of(type, 0) - bound_of(type, 1))) * width_of(types, inner);
    if (is_kind(line, "refdtype") || is_kind(line, "enumdtype") || is_kind(line, "memberdtype"))
        return width_of(types, inner);
    long width = 0;
    JSON_EACH(member, json_get(type, "children")) {
        AUTO_FREE char *own_id = field_of(member, "id", "addr");
        long own = width_of(types, own_id);
        width = is_kind(line, "structdtype") ? width + own : MAX(width, own);
    }
    return width;
}

void dut_ports_of_verilator(const char *listing, json_t *ports, json_t *parameters)
{
    AUTO_JSON json_t *types = json_object(), *top = read_listing(listing, types);
    JSON_EACH(variable, json_get(top, "children")) {
        AUTO_FREE char *name = field_of(variable, "name", "verilogName"),
                       *value = constant_of(variable, 0);
        AUTO_FREE char *direction = field_of(variable, "dir", "direction");
        AUTO_FREE char *type = field_of(variable, "dtype_id", "dtypep");
        if (name && has_flag(variable, " param=", "\"isGParam\":true"))
            json_put(parameters, name, number_or_empty(value));
        if (!name || !direction || !type ||
            !has_flag(variable, " pinIndex=", "\"isPrimaryIO\":true"))
            continue;
        for (char *letter = direction; *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
        long width = width_of(types, type);
        bool is_signed = has_flag(json_get(types, type), " signed=", "\"signed\":true");
        AUTO_FREE char *range = width > 1 ? xasprintf("[%ld:0]", width - 1) : xstrdup("");
        json_array_append_new(ports,
                              json_make("{ss ss sI so}", "name", name, "direction", direction,
                                        "width", (json_int_t)width, "type",
                                        json_format("%s%s", is_signed ? "signed " : "", range)));
    }
}
