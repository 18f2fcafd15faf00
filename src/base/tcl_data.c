#include "base/tcl_data.h"

#include "base/str.h"

#include <ctype.h>
#include <math.h>

static void write_word(struct buf *out, const char *text)
{
    if (!*text)
        buf_puts(out, "{}");
    for (; *text; text++) {
        if (*text == '\n') {
            buf_puts(out, "\\n");
            continue;
        }
        if (strchr(" \t\r\v\f\\{}\"[]$;#", *text))
            buf_putc(out, '\\');
        buf_putc(out, *text);
    }
}

static void write_element(struct buf *out, const json_t *value)
{
    if (json_is_string(value)) {
        write_word(out, json_string_value(value));
    } else {
        /* Every brace in a word is escaped, so those around an inner list always balance. */
        buf_putc(out, '{');
        tcl_data_write(out, value);
        buf_putc(out, '}');
    }
}

void tcl_data_write(struct buf *out, const json_t *value)
{
    size_t start = out->length;
    if (json_is_string(value))
        buf_puts(out, json_string_value(value));
    else if (json_is_boolean(value))
        buf_putc(out, json_is_true(value) ? '1' : '0');
    else if (json_is_number(value))
        json_write(out, value);
    JSON_EACH(item, value) {
        buf_puts(out, out->length > start ? " " : "");
        write_element(out, item);
    }
    JSON_EACH_PAIR(key, member, value) {
        buf_puts(out, out->length > start ? " " : "");
        write_word(out, key);
        buf_putc(out, ' ');
        write_element(out, member);
    }
}

struct list {
    const char *at, *end;
    struct buf word;
    bool malformed;
};

static void read_braced(struct list *list)
{
    const char *start = ++list->at;
    for (int depth = 1; list->at < list->end; list->at++) {
        if (*list->at == '\\' && list->at + 1 < list->end) {
            list->at++;
        } else if ((depth += (*list->at == '{') - (*list->at == '}')) == 0) {
            buf_add(&list->word, start, (size_t)(list->at++ - start));
            return;
        }
    }
    list->malformed = true;
}

/* Knows the escapes that Tcl itself writes into a list. */
static void read_bare(struct list *list)
{
    static const char letters[] = "ntrfv", controls[] = "\n\t\r\f\v";
    bool quoted = *list->at == '"';
    for (list->at += quoted; list->at < list->end;) {
        char byte = *list->at++;
        if (quoted ? byte == '"' : isspace((unsigned char)byte))
            return;
        if (byte == '\\' && list->at < list->end) {
            byte = *list->at++;
            const char *letter = byte ? strchr(letters, byte) : NULL;
            if (letter)
                byte = controls[letter - letters];
        }
        buf_putc(&list->word, byte);
    }
    list->malformed = quoted;
}

static bool next_word(struct list *list)
{
    while (list->at < list->end && isspace((unsigned char)*list->at))
        list->at++;
    if (list->at == list->end)
        return false;
    buf_truncate(&list->word, 0);
    (*list->at == '{' ? read_braced : read_bare)(list);
    return !list->malformed;
}

static json_t *read_word(const struct list *list, const json_t *schema, struct error *err)
{
    return tcl_data_read(buf_text(&list->word), list->word.length, schema, err);
}

static json_t *read_array(struct list *list, const json_t *schema, struct error *err)
{
    AUTO_JSON json_t *array = json_array();
    while (next_word(list))
        if (json_array_append_new(array, read_word(list, json_get(schema, "items"), err)) != 0)
            return NULL;
    return list->malformed ? FAIL_NULL(err, E_BACKEND_ERROR, "not a list") : TAKE(array);
}

static json_t *read_object(struct list *list, const json_t *schema, struct error *err)
{
    const json_t *properties = json_get(schema, "properties");
    AUTO_JSON json_t *object = json_object();
    while (next_word(list)) {
        AUTO_JSON json_t *name = read_word(list, NULL, err);
        const char *key = json_string_value(name);
        const json_t *rule = json_get(properties, key);
        if (!next_word(list))
            return FAIL_NULL(err, E_BACKEND_ERROR, "not a dict");
        json_t *value =
            read_word(list, rule ? rule : json_get(schema, "additionalProperties"), err);
        if (!value)
            return FAIL_NULL(err, E_BACKEND_ERROR, "%.80s: %s", key, err->message);
        json_put(object, key, value);
    }
    return list->malformed ? FAIL_NULL(err, E_BACKEND_ERROR, "not a dict") : TAKE(object);
}

static json_t *read_number(const char *text, bool whole, struct error *err)
{
    char *end;
    double number = strtod(text, &end);
    if (*end || (whole && isfinite(number) && number != floor(number)))
        return FAIL_NULL(err, E_BACKEND_ERROR, "'%.40s' is not %s", text,
                         whole ? "an integer" : "a number");
    if (!*text || !isfinite(number))
        return json_null();
    return whole && fabs(number) < 9e18 ? json_integer((json_int_t)number) : json_real(number);
}

static json_t *read_boolean(const char *text, struct error *err)
{
    bool value;
    if (!*text)
        return json_null();
    return str_to_switch(text, &value)
               ? json_boolean(value)
               : FAIL_NULL(err, E_BACKEND_ERROR, "'%.40s' is not a boolean", text);
}

json_t *tcl_data_read(const char *text, size_t length, const json_t *schema, struct error *err)
{
    const char *type = json_get_text(schema, "type");
    if (str_eq(type, "number") || str_eq(type, "integer"))
        return read_number(text, *type == 'i', err);
    if (str_eq(type, "boolean"))
        return read_boolean(text, err);
    if (!str_eq(type, "array") && !str_eq(type, "object"))
        return json_from_bytes(text, length);
    struct list list = {text, text + length};
    json_t *value = (*type == 'a' ? read_array : read_object)(&list, schema, err);
    buf_free(&list.word);
    return value;
}
