#include "wire/bulk.h"

#include "base/digest.h"
#include "base/str.h"

#define LONG_BYTES (32 << 10)
/* Longer lists hold rows, not texts, and are not worth searching. */
#define SHORT_LIST 8
#define BASE64_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="

/* The quote that closes the string whose content starts at `start`, or NULL. */
static const char *closing_quote(const char *start, const char *end)
{
    for (const char *at = start; (at = memchr(at, '"', (size_t)(end - at))); at++) {
        const char *escapes = at;
        while (escapes > start && escapes[-1] == '\\')
            escapes--;
        if ((at - escapes) % 2 == 0)
            return at;
    }
    return NULL;
}

static bool is_key(const char *after, const char *end)
{
    while (after < end && strchr(" \t\r\n", *after))
        after++;
    return after < end && *after == ':';
}

/* Copies the text to `rest` with a random name in place of each, and gives them by name. */
static json_t *take_out(const char *text, const char *end, struct buf *rest)
{
    json_t *taken = json_object();
    const char *copied = text, *close;
    for (const char *at = text;
         (at = memchr(at, '"', (size_t)(end - at))) && (close = closing_quote(++at, end));
         at = close + 1) {
        size_t length = (size_t)(close - at);
        if (length < LONG_BYTES || strspn(at, BASE64_LETTERS) != length || is_key(close + 1, end))
            continue;
        AUTO_FREE char *name = random_id("", 32);
        json_put(taken, name, json_stringn_nocheck(at, length));
        buf_add(rest, copied, (size_t)(at - copied));
        buf_puts(rest, name);
        copied = close;
    }
    if (copied != text)
        buf_add(rest, copied, (size_t)(end - copied));
    return taken;
}

static json_t *put_back(json_t *value, const json_t *taken)
{
    if (json_is_string(value))
        return json_get(taken, json_string_value(value)) ?: value;
    JSON_EACH(item, value)
        json_array_set(value, item_index, put_back(item, taken));
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        json_object_iter_set(value, at, put_back(json_object_iter_value(at), taken));
    return value;
}

json_t *bulk_parse(const char *text, size_t length, bulk_parser *parse, struct error *err)
{
    AUTO_BUF(rest);
    AUTO_JSON json_t *taken = length > LONG_BYTES ? take_out(text, text + length, &rest) : NULL;
    AUTO_JSON json_t *value = rest.length ? parse(rest.data, rest.length, NULL) : NULL;
    /* A fault's place is told of the text as it came. */
    return value ? json_incref(put_back(value, taken)) : parse(text, length, err);
}

size_t bulk_long_bytes(const json_t *value)
{
    size_t bytes = json_string_length(value) >= LONG_BYTES ? json_string_length(value) : 0;
    JSON_EACH(item, value)
        bytes += bulk_long_bytes(item);
    JSON_EACH_PAIR(key, member, value)
        bytes += bulk_long_bytes(member);
    return bytes;
}

static bool holds_long_string(json_t *value)
{
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        if (holds_long_string(json_object_iter_value(at)))
            return true;
    JSON_EACH(item, json_array_size(value) <= SHORT_LIST ? value : NULL)
        if (holds_long_string(item))
            return true;
    return json_string_length(value) >= LONG_BYTES;
}

static void write_string(struct buf *out, const char *text, size_t length)
{
    static const char named[] = "\"\\\b\f\n\r\t", names[] = "\"\\bfnrt";
    const char *plain = text, *end = text + length;
    buf_putc(out, '"');
    /* Most are base64 throughout, which this finds quickest. */
    for (text += strspn(text, BASE64_LETTERS); text < end; text++) {
        if ((unsigned char)*text >= ' ' && *text != '"' && *text != '\\')
            continue;
        buf_add(out, plain, (size_t)(text - plain));
        plain = text + 1;
        const char *found = *text ? strchr(named, *text) : NULL;
        if (found)
            buf_add(out, (char[]){'\\', names[found - named]}, 2);
        else
            buf_printf(out, "\\u%04X", *text);
    }
    buf_add(out, plain, (size_t)(end - plain));
    buf_putc(out, '"');
}

static void write_items(struct buf *out, const json_t *array)
{
    JSON_EACH(item, array) {
        buf_putc(out, item_index ? ',' : '[');
        bulk_write(out, item);
    }
    buf_putc(out, ']');
}

static void write_members(struct buf *out, json_t *object)
{
    char before = '{';
    JSON_EACH_PAIR(key, member, object) {
        AUTO_JSON json_t *name = json_string_nocheck(key);
        buf_putc(out, before);
        json_write(out, name);
        buf_putc(out, ':');
        bulk_write(out, member);
        before = ',';
    }
    buf_putc(out, '}');
}

void bulk_write(struct buf *out, const json_t *value)
{
    if (!holds_long_string((json_t *)value))
        json_write(out, value);
    else if (json_is_string(value))
        write_string(out, json_string_value(value), json_string_length(value));
    else if (json_is_array(value))
        write_items(out, value);
    else
        write_members(out, (json_t *)value);
}
