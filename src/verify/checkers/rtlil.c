#include "verify/checkers/rtlil.h"
#include "base/pattern.h"
#include "base/str.h"

json_t *rtlil_words(const char *line)
{
    json_t *words = json_array();
    while (*(line += strspn(line, " "))) {
        size_t length = *line == '"' ? strlen(line) : strcspn(line, " ");
        json_array_append_new(words, json_from_bytes(line, length));
        line += length;
    }
    return words;
}

const char *rtlil_word(const json_t *words, int index)
{
    size_t place = index < 0 ? json_array_size(words) + index : (size_t)index;
    const char *word = json_string_value(json_array_get(words, place));
    return word ? word : "";
}

const char *rtlil_name(const char *word)
{
    return word + (*word == '\\');
}

/* Bytes beyond ASCII are written in octal. */
static char *unescape(const char *text)
{
    AUTO_BUF(plain);
    for (; *text; text++) {
        if (*text == '\\' && strspn(text + 1, "01234567") >= 3) {
            buf_putc(&plain, (char)((text[1] - '0') << 6 | (text[2] - '0') << 3 | (text[3] - '0')));
            text += 3;
            continue;
        }
        text += *text == '\\' && text[1];
        buf_putc(&plain, *text);
    }
    return buf_take(&plain);
}

struct place {
    char *source;
    long last_line, last_column;
};

/* Of "a.v:0.0-0.0|a.v:3.5-4.1" it takes the last place that has a line. */
static void read_place(struct place *place, struct pattern *pattern, const char *quoted)
{
    if (!pattern_match(pattern, quoted, strlen(quoted)))
        return;
    AUTO_FREE char *escaped = pattern_group(pattern, 1), *end = pattern_group(pattern, 2);
    free(place->source);
    *place = (struct place){unescape(escaped), strtol(end, NULL, 10),
                            strtol(strchr(end, '.') + 1, NULL, 10)};
}

/* An older Yosys has a type of cell for each kind of property, and a newer one has a parameter. */
static char *property_of(const json_t *words)
{
    static const char *const types[] = {"$assert", "$assume", "$cover", "$live", "$fair"};
    const char *keyword = rtlil_word(words, 0), *name = rtlil_word(words, 1);
    for (size_t i = 0; i < COUNT(types); i++)
        if (str_eq(keyword, "cell") && str_eq(name, types[i]))
            return xstrdup(name + 1);
    const char *value = rtlil_word(words, 2);
    return str_eq(keyword, "parameter") && str_eq(name, "\\FLAVOR") && *value == '"'
               ? xstrndup(value + 1, strcspn(value + 1, "\""))
               : NULL;
}

/* Yosys may start a property's place at the end of the statement before it. */
static void take_last_line(struct place *place)
{
    AUTO_FREE char *old = place->source;
    place->source = xasprintf("%.*s:%ld", (int)(strrchr(old, ':') - old), old, place->last_line);
}

void rtlil_walk(const char *text, void (*visit)(void *context, const struct rtlil_statement *),
                void *context)
{
    AUTO_PATTERN struct pattern *pattern =
        pattern_compile(".*[\"|]([^|]+:[1-9]\\d*)\\.\\d+-(\\d+\\.\\d+)", NULL);
    AUTO_FREE char *module = NULL, *cell = NULL;
    struct place place = {0};
    for (const char *end; *text; text = end + (*end != '\0')) {
        end = strchrnul(text, '\n');
        AUTO_FREE char *line = xstrndup(text, end - text);
        AUTO_JSON json_t *words = rtlil_words(line);
        const char *keyword = rtlil_word(words, 0);
        if (str_eq(keyword, "attribute")) {
            if (str_eq(rtlil_word(words, 1), "\\src"))
                read_place(&place, pattern, rtlil_word(words, 2));
            continue;
        }
        if (str_eq(keyword, "module"))
            str_set(&module, rtlil_name(rtlil_word(words, 1)));
        else if (str_eq(keyword, "cell") || str_eq(keyword, "end"))
            str_set(&cell, *keyword == 'c' ? rtlil_name(rtlil_word(words, 2)) : NULL);
        AUTO_FREE char *property = cell ? property_of(words) : NULL;
        if (property && place.source)
            take_last_line(&place);
        if (module)
            visit(context, &(struct rtlil_statement){module, cell, place.source ?: "", words,
                                                     place.last_column, property});
        if (!cell)
            str_set(&place.source, NULL);
    }
    free(place.source);
}
