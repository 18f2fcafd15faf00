#include "verify/checkers/markdown.h"

#include "base/str.h"

#include <ctype.h>

static char *without_comments(const char *text, bool *in_comment)
{
    AUTO_BUF(visible);
    for (;;) {
        const char *mark = *in_comment ? "-->" : "<!--", *found = strstr(text, mark);
        if (!*in_comment)
            buf_add(&visible, text, found ? (size_t)(found - text) : strlen(text));
        if (!found)
            return buf_take(&visible);
        text = found + strlen(mark);
        *in_comment = !*in_comment;
    }
}

json_t *markdown_read(const struct check *check, const char *path, struct error *err)
{
    AUTO_JSON json_t *raw = files_read_lines(check, path, err);
    if (!raw)
        return NULL;
    json_t *lines = json_array();
    char fence = '\0';
    bool in_comment = false;
    JSON_EACH(entry, raw) {
        const char *text = json_string_value(entry), *start = text + strspn(text, " \t");
        bool is_fence = !in_comment && (str_starts(start, "```") || str_starts(start, "~~~")) &&
                        (fence ? fence == *start : !strchr(start + strspn(start, "`"), '`'));
        if (is_fence)
            fence = fence ? '\0' : *start;
        AUTO_FREE char *visible =
            is_fence || fence ? xstrdup(is_fence ? "" : text) : without_comments(text, &in_comment);
        json_array_append_new(lines, json_make("{ss sb}", "text", visible, "code", fence != '\0'));
    }
    return lines;
}

int markdown_level(const json_t *line)
{
    const char *text = json_get_text(line, "text");
    size_t indent = strspn(text, " "), level = strspn(text + indent, "#");
    bool is_heading = indent < 4 && level <= 6 && isblank((unsigned char)text[indent + level]);
    return is_heading && !json_get_flag(line, "code") ? (int)level : 0;
}

static bool is_filler(const char *word, size_t length)
{
    static const char *const FILLERS[] = {"todo", "tbd", "fixme", "xxx", "placeholder"};
    for (size_t i = 0; i < COUNT(FILLERS); i++) {
        if (strlen(FILLERS[i]) == length && strncasecmp(word, FILLERS[i], length) == 0)
            return true;
    }
    return false;
}

/* Letters of two bytes, such as Greek, belong to words as ours do. */
static bool in_word(unsigned char byte)
{
    return isalnum(byte) || (byte >= 0x80 && byte < 0xE0);
}

size_t markdown_words(const char *text)
{
    size_t words = 0;
    while (*text) {
        unsigned char first = *text;
        size_t length = 1;
        if (first == '<' && isupper((unsigned char)text[1])) {
            size_t inside = 1 + strcspn(text + 1, "<>");
            length = text[inside] == '>' ? inside : 1;
        } else if (first >= 0xE0) {
            length = strnlen(text, first >= 0xF0 ? 4 : 3);
            /* Punctuation and blanks of full width start with other bytes. */
            words += first < 0xEF && first != 0xE2 && !str_starts(text, "\xE3\x80");
        } else if (in_word(first)) {
            while (in_word(text[length]))
                length++;
            words += length > 1 && !is_filler(text, length) && !str_starts(text, "\xC2\xA0");
        }
        text += length;
    }
    return words;
}

json_t *markdown_elements(const json_t *lines, const char *name)
{
    AUTO_FREE char *open = xasprintf("<%s>", name), *close = xasprintf("</%s>", name);
    json_t *found = json_array();
    JSON_EACH(line, lines) {
        const char *at = json_get_flag(line, "code") ? "" : json_get_text(line, "text"), *end;
        for (; (at = strstr(at, open)) && (end = strstr(at, close)); at = end) {
            AUTO_FREE char *inside = xstrndup(at + strlen(open), end - at - strlen(open));
            json_array_append_new(found, json_from_text(str_trim(inside)));
        }
    }
    return found;
}
