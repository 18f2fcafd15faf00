#include "device/notice.h"

#include "base/digest.h"
#include "base/str.h"

#define ID_DIGITS 12
#define LONGEST_PLAIN_GAP 8
#define ONE_SCREEN_BYTES 1000

/* Controls, and what prints as nothing, as a mere space, or out of order. */
static const struct {
    unsigned first, last;
} UNSEEN[] = {
    {0x0, 0x1f},        {0x7f, 0xa0},       {0xad, 0xad},        {0x300, 0x36f},   {0x61c, 0x61c},
    {0x115f, 0x1160},   {0x1680, 0x1680},   {0x17b4, 0x17b5},    {0x180b, 0x180f}, {0x2000, 0x200f},
    {0x2028, 0x202f},   {0x205f, 0x206f},   {0x2800, 0x2800},    {0x3000, 0x3000}, {0x3164, 0x3164},
    {0xe000, 0xf8ff},   {0xfe00, 0xfe0f},   {0xfeff, 0xfeff},    {0xffa0, 0xffa0}, {0xfff0, 0xffff},
    {0x1bca0, 0x1bca3}, {0x1d173, 0x1d17a}, {0xe0000, 0x10ffff},
};

static bool is_unseen(unsigned point)
{
    for (size_t i = 0; i < COUNT(UNSEEN); i++)
        if (point >= UNSEEN[i].first && point <= UNSEEN[i].last)
            return true;
    return false;
}

/* The text comes from JSON, so it is valid UTF-8. */
static size_t decode(const char *text, unsigned *point)
{
    unsigned char first = (unsigned char)*text;
    size_t length = first < 0x80 ? 1 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
    *point = length == 1 ? first : first & (0xffU >> (length + 1));
    for (size_t i = 1; i < length; i++)
        *point = *point << 6 | ((unsigned char)text[i] & 0x3fU);
    return length;
}

void notice_add_visible(struct buf *out, const char *text)
{
    for (size_t length; *text; text += length) {
        unsigned point;
        size_t gap = strspn(text, " ");
        length = gap > LONGEST_PLAIN_GAP ? gap : decode(text, &point);
        if (gap > LONGEST_PLAIN_GAP)
            buf_printf(out, "\\{%zu spaces}", gap);
        else if (point == '\\' || point == '\n' || point == '\t')
            buf_puts(out, point == '\\' ? "\\\\" : point == '\n' ? "\\n" : "\\t");
        else if (is_unseen(point))
            buf_printf(out, point < 0x80 ? "\\x%02x" : "\\u{%04x}", point);
        else
            buf_add(out, text, length);
    }
}

/* As a shell would need it, so that it is plain where one word ends. */
static void add_word(struct buf *out, const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
                                "_-+./:,@%";
    bool quoted = !*word || word[strspn(word, plain)];
    AUTO_BUF(text);
    for (const char *at = word; *at; at++)
        buf_add(&text, *at == '\'' ? "'\"'\"'" : at, *at == '\'' ? 5 : 1);
    buf_puts(out, quoted ? "'" : "");
    notice_add_visible(out, buf_text(&text));
    buf_puts(out, quoted ? "'" : "");
}

static void add_value(struct buf *out, const json_t *value)
{
    JSON_EACH(word, value) {
        buf_puts(out, word_index ? " " : "");
        add_word(out, json_string_value(word) ?: "");
    }
    AUTO_FREE char *text = json_is_string(value)  ? xstrdup(json_string_value(value))
                           : json_is_array(value) ? NULL
                                                  : json_text(value);
    if (text)
        notice_add_visible(out, text);
}

static void add_line(struct buf *out, const char *label, const json_t *value)
{
    bool is_list = json_is_array(value) || json_is_object(value);
    if (!value || (is_list && !json_array_size(value) && !json_object_size(value)))
        return;
    buf_printf(out, "  %-11s", label);
    add_value(out, value);
    buf_putc(out, '\n');
}

static const char *wish_of(const json_t *order)
{
    const char *kind = json_get_text(order, "kind");
    if (str_eq(kind, "instance"))
        return "open a tool, and then to send it any calls and scripts until it is released. The "
               "server keeps copies of the files that it loads";
    if (str_eq(kind, "job"))
        return "run a tool once";
    return json_get_flag(order, "read_only") ? "run a read-only command" : "run a command";
}

static char *text_of(const json_t *order)
{
    /* The command comes last, so that nothing can push it off the screen. */
    static const char *const lines[][2] = {
        {"As agent", "agent"},    {"Order", "reference"}, {"May write", "writable"},
        {"May read", "readable"}, {"Network", "network"}, {"Limits", "limits"},
        {"Is sent", "files"},     {"Returns", "outputs"}, {"Folder", "folder"},
        {"Tool", "tool"},         {"Version", "version"}, {"Command", "command"},
    };
    struct buf text = {0};
    notice_add_visible(&text, json_get_text_or(order, "requester", ""));
    buf_printf(&text, " asks to %s.\n", wish_of(order));
    for (size_t i = 0; i < COUNT(lines); i++)
        add_line(&text, lines[i][0], json_get(order, lines[i][1]));
    if (text.length > ONE_SCREEN_BYTES)
        buf_printf(&text, "That is %zu bytes long. Read it from its start.\n", text.length);
    return buf_take(&text);
}

json_t *notice_of(const json_t *order)
{
    AUTO_FREE char *shown = text_of(order);
    struct digest hash = digest_of_text(shown);
    AUTO_BUF(summary);
    if (json_get(order, "command"))
        add_value(&summary, json_get(order, "command"));
    json_t *notice = json_make("{ss# ss ss ss}", "id", hash.hex, ID_DIGITS, "hash", hash.hex,
                               "shown", shown, "summary", buf_text(&summary));
    json_object_update_missing(notice, (json_t *)order);
    return notice;
}
