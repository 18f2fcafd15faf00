#include "base/yaml.h"

#include "base/fs.h"
#include "base/str.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>
#include <yaml.h>

#define MAX_FILE_BYTES (16 << 20)
#define MAX_VALUES 1000000
#define NO_COMMENTS "// and /* begin no comment here; delete it, or begin it with #"

struct reader {
    yaml_parser_t parser;
    yaml_event_t event;
    const char *text;
    size_t length;
    bool is_block; /* it is laid out by indentation, and so is no JSON */
    struct yaml *yaml;
    struct buf path;
    json_t *anchors;
    size_t values;
    struct error *err;
};

static json_t *read_value(struct reader *reader, int depth);

static void PRINTF(2, 3) refuse(struct reader *reader, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *reason = xvasprintf(format, arguments);
    va_end(arguments);
    error_set(reader->err, E_ARGUMENT_ERROR, "%s:%zu: %s", reader->yaml->name,
              reader->event.start_mark.line + 1, reason);
}

/* YAML takes JSON's would-be comments for text, and so would keep an entry that is switched off. */
static bool is_comment(const struct reader *reader, const yaml_char_t *value,
                       yaml_scalar_style_t style)
{
    const char *text = (const char *)value;
    return !reader->is_block && style == YAML_PLAIN_SCALAR_STYLE &&
           (str_starts(text, "//") || str_starts(text, "/*") || strstr(text, " //") ||
            strstr(text, " /*"));
}

/* The line is not quoted, since it may hold a token. */
static const char *remedy(const struct reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    if (parser->error == YAML_READER_ERROR)
        return "; save the file as UTF-8";
    for (const yaml_token_t *token = parser->tokens.head; token < parser->tokens.tail; token++)
        if (token->type == YAML_SCALAR_TOKEN &&
            is_comment(reader, token->data.scalar.value, token->data.scalar.style))
            return "; " NO_COMMENTS;
    if (parser->buffer.pointer && *parser->buffer.pointer == '\t')
        return "; indent with spaces, not tabs";
    if (strstr(parser->problem, "Unicode character escape"))
        return "; write the character itself";
    if (str_starts(parser->context, "while parsing a quoted"))
        return "; between double quotes, write a backslash twice";
    static const char *const lookalikes[] = {"\u00a0", "\u3000", "\uff1a", "\uff0c", "\u201c"};
    for (size_t i = 0; i < COUNT(lookalikes); i++)
        if (memmem(reader->text, reader->length, lookalikes[i], strlen(lookalikes[i])))
            return "; look here and just above for a space, colon, comma or quote that is not "
                   "ASCII";
    return "";
}

static bool advance(struct reader *reader)
{
    yaml_parser_t *parser = &reader->parser;
    yaml_event_t *event = &reader->event;
    yaml_event_delete(event);
    if (!yaml_parser_parse(parser, event)) {
        event->start_mark.line = parser->error == YAML_READER_ERROR
                                     ? str_line_at(reader->text, parser->problem_offset) - 1
                                     : parser->problem_mark.line;
        refuse(reader, "%s%s", parser->problem, remedy(reader));
        return false;
    }
    if (event->type == YAML_SCALAR_EVENT &&
        is_comment(reader, event->data.scalar.value, event->data.scalar.style)) {
        refuse(reader, NO_COMMENTS);
        return false;
    }
    if (event->type == YAML_MAPPING_START_EVENT &&
        event->data.mapping_start.style == YAML_BLOCK_MAPPING_STYLE)
        reader->is_block = true;
    return true;
}

static json_t *plain_scalar(const char *text)
{
    if (!*text || str_eq(text, "~") || strcasecmp(text, "null") == 0)
        return json_null();
    if (strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0)
        return json_boolean(strcasecmp(text, "true") == 0);
    double number;
    /* 0022 might be octal or decimal, and is mostly meant as it stands. */
    bool is_padded = *text == '0' && isdigit((unsigned char)text[1]);
    if (is_padded || text[strspn(text, "+-.0123456789eE")] || !str_to_number(text, &number))
        return json_from_text(text);
    errno = 0;
    char *end;
    long long integer = strtoll(text, &end, 10);
    return *end || errno ? json_real(number) : json_integer(integer);
}

static json_t *read_scalar(const yaml_event_t *event)
{
    const char *text = (const char *)event->data.scalar.value;
    if (event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE && !event->data.scalar.tag)
        return plain_scalar(text);
    return json_from_bytes(text, event->data.scalar.length);
}

/* Counts what an alias would add, so that a few lines cannot expand without bound. */
static bool fits(struct reader *reader, json_t *value, int depth)
{
    reader->values += 1 + json_string_length(value) / 64;
    if (reader->values > MAX_VALUES || depth > JSON_MAX_DEPTH)
        return false;
    JSON_EACH(item, value)
        if (!fits(reader, item, depth + 1))
            return false;
    JSON_EACH_PAIR(key, member, value)
        if (!fits(reader, member, depth + 1))
            return false;
    return true;
}

static json_t *read_alias(struct reader *reader, int depth)
{
    const char *name = (const char *)reader->event.data.alias.anchor;
    json_t *value = json_object_get(reader->anchors, name);
    if (value && fits(reader, value, depth))
        return json_deep_copy(value);
    refuse(reader, value ? "the alias *%s makes the file too large" : "no anchor is named &%s",
           name);
    return NULL;
}

static void note_line(struct reader *reader)
{
    json_put(reader->yaml->lines, buf_text(&reader->path),
             json_integer((json_int_t)reader->event.start_mark.line + 1));
}

static json_t *read_sequence(struct reader *reader, int depth)
{
    AUTO_JSON json_t *array = json_array();
    size_t mark = reader->path.length;
    while (advance(reader)) {
        buf_truncate(&reader->path, mark);
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return TAKE(array);
        buf_printf(&reader->path, "[%zu]", json_array_size(array));
        note_line(reader);
        if (json_array_append_new(array, read_value(reader, depth + 1)) != 0)
            break;
    }
    return NULL;
}

static json_t *read_mapping(struct reader *reader, int depth)
{
    AUTO_JSON json_t *object = json_object();
    size_t mark = reader->path.length;
    while (advance(reader)) {
        buf_truncate(&reader->path, mark);
        if (reader->event.type == YAML_MAPPING_END_EVENT) {
            AUTO_JSON json_t *merged = json_incref(json_object_get(object, "<<"));
            json_object_del(object, "<<");
            json_object_update_missing(object, merged);
            JSON_EACH(part, merged)
                json_object_update_missing(object, part);
            return TAKE(object);
        }
        if (reader->event.type != YAML_SCALAR_EVENT) {
            refuse(reader,
                   "a key must be plain text; put quotes around a value that starts with {");
            break;
        }
        AUTO_FREE char *key = xstrdup((const char *)reader->event.data.scalar.value);
        if (strlen(key) > 1024) {
            refuse(reader, "this key is too long");
            break;
        }
        buf_printf(&reader->path, "%s%s", mark ? "." : "", key);
        /* The key is not quoted, since it may be a token. */
        if (json_object_get(object, key)) {
            refuse(reader, "this key is given twice, first on line %d; keep one",
                   (int)json_get_integer(reader->yaml->lines, buf_text(&reader->path), 0));
            break;
        }
        note_line(reader);
        if (!advance(reader) || json_object_set_new(object, key, read_value(reader, depth + 1)))
            break;
    }
    return NULL;
}

static json_t *read_value(struct reader *reader, int depth)
{
    const yaml_event_t *event = &reader->event;
    if (depth > JSON_MAX_DEPTH || ++reader->values > MAX_VALUES) {
        refuse(reader, "the limits are %d levels and %d values", JSON_MAX_DEPTH, MAX_VALUES);
        return NULL;
    }
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(reader, depth);
    /* Scalars, sequences and mappings all start with their anchor. */
    AUTO_FREE char *anchor = xstrdup((const char *)event->data.scalar.anchor);
    json_t *value = event->type == YAML_SCALAR_EVENT           ? read_scalar(event)
                    : event->type == YAML_SEQUENCE_START_EVENT ? read_sequence(reader, depth)
                                                               : read_mapping(reader, depth);
    if (anchor && value)
        json_object_set(reader->anchors, anchor, value);
    return value;
}

static json_t *read_document(struct reader *reader)
{
    AUTO_JSON json_t *root = NULL;
    while (advance(reader)) {
        if (reader->event.type == YAML_STREAM_END_EVENT)
            return root && !json_is_null(root) ? TAKE(root) : json_object();
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        if (root) {
            refuse(reader, "a second document starts here; keep one in a file");
            break;
        }
        if (!advance(reader) || !(root = read_value(reader, 0)))
            break;
    }
    return NULL;
}

bool yaml_read_text(struct yaml *yaml, const char *name, const char *text, size_t length,
                    struct error *err)
{
    *yaml = (struct yaml){.name = xstrdup(name), .lines = json_object()};
    struct reader reader = {
        .text = text, .length = length, .yaml = yaml, .anchors = json_object(), .err = err};
    yaml_parser_initialize(&reader.parser);
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text, length);
    yaml->root = read_document(&reader);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    json_decref(reader.anchors);
    buf_free(&reader.path);
    return yaml->root != NULL;
}

bool yaml_read_file(struct yaml *yaml, const char *path, struct error *err)
{
    AUTO_BUF(text);
    return fs_read(path, MAX_FILE_BYTES, &text, err) &&
           yaml_read_text(yaml, path, buf_text(&text), text.length, err);
}

void yaml_clear(struct yaml *yaml)
{
    free(yaml->name);
    json_decref(yaml->root);
    json_decref(yaml->lines);
    *yaml = (struct yaml){0};
}

json_t *yaml_literal(const char *text)
{
    AUTO_YAML(yaml);
    AUTO_ERROR(err);
    if (!yaml_read_text(&yaml, "built-in text", text, strlen(text), &err)) {
        fprintf(stderr, "hacoo: %s\n%s\n", err.message, text);
        abort();
    }
    return json_incref(yaml.root);
}

bool yaml_locate(const struct yaml *yaml, const char *path, struct error *err)
{
    AUTO_FREE char *nearest = xstrdup(path);
    for (size_t end = strlen(nearest); end && !json_get(yaml->lines, nearest);) {
        while (--end && !strchr(".[", nearest[end])) {
        }
        nearest[end] = '\0';
    }
    if (err)
        error_set(err, err->code, "%s:%d: %s", yaml->name,
                  (int)json_get_integer(yaml->lines, nearest, 1), err->message);
    return false;
}
