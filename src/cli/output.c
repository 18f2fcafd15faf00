#include "cli/output.h"

#include "base/str.h"

#include <ctype.h>

void output_json(const json_t *value)
{
    AUTO_FREE char *text = json_pretty(value);
    puts(text);
}

static void add_visible(struct buf *out, const char *text, const char *allowed)
{
    for (; *text; text++) {
        if (iscntrl((unsigned char)*text) && !strchr(allowed, *text))
            buf_printf(out, "\\x%02x", *text);
        else
            buf_putc(out, *text);
    }
}

void output_text(FILE *out, const char *text)
{
    AUTO_BUF(visible);
    add_visible(&visible, text, "\n\t");
    fputs(buf_text(&visible), out);
}

static char *cell_text(const json_t *value)
{
    if (!value || json_is_null(value))
        return xstrdup("-");
    if (json_is_boolean(value))
        return xstrdup(json_is_true(value) ? "yes" : "no");
    AUTO_FREE char *text = json_is_string(value)  ? xstrdup(json_string_value(value))
                           : json_is_array(value) ? json_join(value, ", ")
                                                  : json_text(value);
    struct buf visible = {0};
    add_visible(&visible, *text ? text : "-", "");
    return buf_take(&visible);
}

static int character_count(const char *text)
{
    int count = 0;
    for (; *text; text++)
        count += (*text & 0xc0) != 0x80;
    return count;
}

static void print_cell(const char *text, int width, bool last)
{
    printf("%s%*s", text, last ? 0 : width - character_count(text) + 2, last ? "\n" : "");
}

void output_table(const json_t *rows, const char *const *keys)
{
    size_t count = 0;
    while (keys[count])
        count++;
    AUTO_FREE int *widths = xcalloc(count, sizeof *widths);
    for (size_t i = 0; i < count; i++) {
        widths[i] = (int)strlen(keys[i]);
        JSON_EACH(row, rows) {
            AUTO_FREE char *text = cell_text(json_get(row, keys[i]));
            if (character_count(text) > widths[i])
                widths[i] = character_count(text);
        }
        AUTO_FREE char *heading = xstrdup(keys[i]);
        for (char *at = heading; *at; at++)
            *at = (char)toupper((unsigned char)*at);
        print_cell(heading, widths[i], i + 1 == count);
    }
    JSON_EACH(row, rows) {
        for (size_t i = 0; i < count; i++) {
            AUTO_FREE char *text = cell_text(json_get(row, keys[i]));
            print_cell(text, widths[i], i + 1 == count);
        }
    }
}

void output_record(const json_t *object)
{
    int width = 0;
    JSON_EACH_PAIR(key, value, object)
        if (character_count(key) > width)
            width = character_count(key);
    JSON_EACH_PAIR(key, value, object) {
        AUTO_BUF(name);
        add_visible(&name, key, "");
        AUTO_FREE char *text = cell_text(value);
        print_cell(buf_text(&name), width, false);
        puts(text);
    }
}

/* A spreadsheet would run text that starts like a formula, so that gets an apostrophe. */
static void add_csv_cell(struct buf *csv, const json_t *value)
{
    if (json_is_boolean(value) || !value) {
        buf_puts(csv, !value ? "" : json_is_true(value) ? "True" : "False");
        return;
    }
    AUTO_FREE char *text =
        json_is_string(value) ? xstrdup(json_string_value(value)) : json_text(value);
    const char *quote = strpbrk(text, "\",\r\n") ? "\"" : "";
    buf_printf(csv, "%s%s", quote, json_is_string(value) && strspn(text, "=+-@\t\r") ? "'" : "");
    for (const char *at = text; *at; at++)
        buf_printf(csv, "%c%s", *at, *at == '"' ? "\"" : "");
    buf_puts(csv, quote);
}

char *output_csv_text(const json_t *rows, const char *const *keys)
{
    AUTO_BUF(csv);
    for (const char *const *key = keys; *key; key++) {
        AUTO_JSON json_t *heading = json_string(*key);
        add_csv_cell(&csv, heading);
        buf_puts(&csv, key[1] ? "," : "\r\n");
    }
    JSON_EACH(row, rows) {
        for (const char *const *key = keys; *key; key++) {
            add_csv_cell(&csv, json_get(row, *key));
            buf_puts(&csv, key[1] ? "," : "\r\n");
        }
    }
    return buf_take(&csv);
}
