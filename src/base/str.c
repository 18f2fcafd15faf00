#include "base/str.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <openssl/evp.h>

bool str_eq(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

bool str_starts(const char *text, const char *prefix)
{
    return text && strncmp(text, prefix, strlen(prefix)) == 0;
}

bool str_ends(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

bool str_empty(const char *text)
{
    return !text || !*text;
}

size_t str_index(const char *const *names, size_t count, const char *name, size_t otherwise)
{
    for (size_t i = 0; i < count; i++)
        if (str_eq(names[i], name))
            return i;
    return otherwise;
}

char *str_trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return text;
}

const char *str_without_mark(const char *text)
{
    return text + (str_starts(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
}

size_t str_line_at(const char *text, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < offset; i++)
        line += text[i] == '\n';
    return line;
}

void str_set(char **slot, const char *text)
{
    char *copy = xstrdup(text);
    free(*slot);
    *slot = copy;
}

bool str_to_number(const char *text, double *number)
{
    char *end;
    *number = strtod(text, &end);
    return end != text && !*end && isfinite(*number);
}

bool str_to_switch(const char *text, bool *value)
{
    static const char *const words[] = {"0", "1", "false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; i < COUNT(words); i++) {
        *value = i % 2;
        if (strcasecmp(text, words[i]) == 0)
            return true;
    }
    return false;
}

bool str_is_name(const char *text)
{
    if (!text || !isalnum((unsigned char)*text) || strlen(text) > 64)
        return false;
    while (isalnum((unsigned char)*text) || (*text && strchr("_.-@", *text)))
        text++;
    return !*text;
}

size_t str_distance(const char *a, const char *b)
{
    size_t width = strlen(b);
    AUTO_FREE size_t *row = xcalloc(width + 1, sizeof *row);
    for (size_t j = 0; j <= width; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= width; j++) {
            size_t replace =
                diagonal + (tolower((unsigned char)*a) != tolower((unsigned char)b[j - 1]));
            size_t insert = (row[j] < row[j - 1] ? row[j] : row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = replace < insert ? replace : insert;
        }
    }
    return row[width];
}

void str_add_hex(struct buf *out, const void *bytes, size_t length)
{
    const unsigned char *in = bytes;
    char *room = buf_room(out, length * 2);
    for (size_t i = 0; i < length; i++) {
        *room++ = "0123456789abcdef"[in[i] >> 4];
        *room++ = "0123456789abcdef"[in[i] & 15];
    }
    buf_grew(out, length * 2);
}

static int hex_value(char digit)
{
    return isxdigit((unsigned char)digit) ? (digit & 15) + (digit > '9' ? 9 : 0) : -1;
}

bool str_add_unhex(struct buf *out, const char *hex, size_t length)
{
    char *room = buf_room(out, length / 2);
    for (size_t i = 0; i + 1 < length; i += 2) {
        int high = hex_value(hex[i]), low = hex_value(hex[i + 1]);
        if (high < 0 || low < 0)
            return false;
        *room++ = (char)(high << 4 | low);
    }
    buf_grew(out, length / 2);
    return length % 2 == 0;
}

void str_add_base64(struct buf *out, const void *bytes, size_t length)
{
    unsigned char *room = (unsigned char *)buf_room(out, length / 3 * 4 + 4);
    buf_grew(out, (size_t)EVP_EncodeBlock(room, bytes, (int)length));
}

bool str_add_unbase64(struct buf *out, const char *text, size_t length)
{
    /* OpenSSL takes "-" for the end of the data and would drop the rest without a word. */
    if (length > INT_MAX || memchr(text, '-', length))
        return false;
    unsigned char *room = (unsigned char *)buf_room(out, length / 4 * 3 + 3);
    EVP_ENCODE_CTX *context = mem_check(EVP_ENCODE_CTX_new());
    int body = 0, tail = 0;
    EVP_DecodeInit(context);
    bool ok = EVP_DecodeUpdate(context, room, &body, (const void *)text, (int)length) >= 0 &&
              EVP_DecodeFinal(context, room + body, &tail) > 0;
    EVP_ENCODE_CTX_free(context);
    buf_grew(out, ok ? (size_t)body + (size_t)tail : 0);
    return ok;
}

/* The length of the well-formed character at `at`, or 0. */
static size_t utf8_width(const unsigned char *at, size_t left)
{
    if (*at < 0x80)
        return *at != 0;
    size_t width = *at < 0xc2 ? 0 : *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : *at < 0xf5 ? 4 : 0;
    if (!width || width > left)
        return 0;
    unsigned point = *at & (0xffU >> (width + 1));
    for (size_t i = 1; i < width; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (at[i] & 0x3f);
    }
    bool overlong = (width == 3 && point < 0x800) || (width == 4 && point < 0x10000);
    return overlong || point > 0x10ffff || (point >= 0xd800 && point < 0xe000) ? 0 : width;
}

size_t str_utf8_span(const char *bytes, size_t length)
{
    size_t at = 0, width;
    while (at < length && (width = utf8_width((const unsigned char *)bytes + at, length - at)))
        at += width;
    return at;
}

void str_add_utf8(struct buf *out, const char *bytes, size_t length)
{
    for (size_t at = 0; at < length;) {
        size_t valid = str_utf8_span(bytes + at, length - at);
        if (valid)
            buf_add(out, bytes + at, valid);
        else
            buf_puts(out, "\xef\xbf\xbd");
        at += valid ?: 1;
    }
}
