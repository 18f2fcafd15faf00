#include "wire/frame.h"

#include "wire/bulk.h"

#include <arpa/inet.h>
#include <string.h>

static void write_frame(struct buf *out, const json_t *message, const json_t *bytes)
{
    size_t start = out->length;
    uint32_t length = 0;
    buf_add(out, &length, sizeof length);
    bulk_write(out, message);
    if (bytes) {
        buf_putc(out, '\0');
        buf_add(out, json_string_value(bytes), json_string_length(bytes));
    }
    length = htonl((uint32_t)(out->length - start - sizeof length));
    memcpy(out->data + start, &length, sizeof length);
}

void frame_write(struct buf *out, const json_t *message)
{
    write_frame(out, message, NULL);
}

void frame_write_with_bytes(struct buf *out, const json_t *message)
{
    const json_t *bytes = json_get(message, "bytes");
    AUTO_JSON json_t *rest = bytes ? json_copy((json_t *)message) : NULL;
    json_object_del(rest, "bytes");
    write_frame(out, rest ?: message, bytes);
}

size_t frame_length(const void *header)
{
    uint32_t length;
    memcpy(&length, header, sizeof length);
    return ntohl(length);
}

/* Close to the number of values, for a small part of the cost of building them. */
static size_t count_separators(const char *text, size_t length)
{
    size_t count = 0;
    bool quoted = false;
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '"')
            quoted = !quoted;
        else if (quoted)
            i += text[i] == '\\';
        else
            count += text[i] == ',' || text[i] == '[' || text[i] == '{';
    }
    return count;
}

static json_t *parse_within_limits(const char *text, size_t length, struct error *err)
{
    if (length > MESSAGE_MAX_VALUES && count_separators(text, length) > MESSAGE_MAX_VALUES)
        return FAIL_NULL(err, E_PROTOCOL_ERROR,
                         "the message has more than the limit of %d values; split it",
                         MESSAGE_MAX_VALUES);
    return json_parse(text, length, err);
}

json_t *frame_parse_message(const char *text, size_t length, struct error *err)
{
    return bulk_parse(text, length, parse_within_limits, err);
}
