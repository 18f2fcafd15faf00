#include "keeper/framing.h"

#include "base/digest.h"
#include "base/schema.h"
#include "base/str.h"
#include "base/tcl_data.h"
#include "base/yaml.h"

#include <pthread.h>

#define MAX_REPLY_BYTES (8 << 20)

static json_t *reply_members;

static void describe_reply(void)
{
    reply_members = yaml_literal("reads: {type: array}\n"
                                 "searched: {type: array}\n"
                                 "artifacts: {type: array, items: {type: object}}\n");
}

static void queue(struct framing *framing, const json_t *message)
{
    AUTO_BUF(text);
    (framing->is_tcl ? tcl_data_write : json_write)(&text, message);
    buf_puts(&framing->unsent, framing->marker + 1);
    str_add_hex(&framing->unsent, text.data, text.length);
    buf_putc(&framing->unsent, '\n');
}

struct framing framing_new(const char *language, const json_t *request)
{
    AUTO_FREE char *marker = random_id("", 24);
    struct framing framing = {str_eq(language, "tcl"), xasprintf("\n%s ", marker)};
    queue(&framing, request);
    return framing;
}

void framing_free(struct framing *framing)
{
    free(framing->marker);
    buf_free(&framing->unsent);
    buf_free(&framing->reply);
    reports_free(&framing->reports);
}

/* Where the marker starts, or else where the end of the text could be the start of it. */
static size_t find_marker(const struct buf *text, const char *marker)
{
    const char *found = memmem(text->data, text->length, marker, strlen(marker));
    if (found)
        return (size_t)(found - text->data);
    const char *last = memrchr(text->data, '\n', text->length);
    size_t start = last ? (size_t)(last - text->data) : text->length;
    size_t rest = text->length - start;
    return rest < strlen(marker) && memcmp(text->data + start, marker, rest) == 0 ? start
                                                                                  : text->length;
}

static void begin_report(struct framing *framing, const struct buf *text)
{
    AUTO_ERROR(err);
    AUTO_JSON json_t *options = framing->is_tcl ? tcl_data_read(buf_text(text), text->length,
                                                                reports_options_schema(), &err)
                                                : json_parse(text->data, text->length, &err);
    reports_begin(&framing->reports, options);
}

/* Acts on a line that comes before the reply. False if it is the reply. */
static bool take_interim(struct framing *framing, const char *line, size_t length,
                         struct transcript *transcript)
{
    if (!memchr(line, ' ', length))
        return true; /* our own request, which some shells echo */
    bool is_progress = str_starts(line, "progress "), is_piece = str_starts(line, "piece ");
    bool is_report = str_starts(line, "report ");
    if (!is_progress && !is_piece && !is_report && !str_starts(line, "parse "))
        return false;
    const char *hex = strchr(line, ' ') + 1;
    AUTO_BUF(text);
    bool is_whole = str_add_unhex(&text, hex, length - (size_t)(hex - line));
    if (is_progress) {
        free(transcript->progress);
        transcript->progress = xstrndup(buf_text(&text), 200);
    } else if (!is_whole) {
        reports_begin(&framing->reports, NULL);
    } else if (is_report) {
        begin_report(framing, &text);
    } else if (is_piece) {
        reports_feed(&framing->reports, text.data, text.length);
        transcript_add(transcript, text.data, text.length);
    } else {
        AUTO_JSON json_t *result = reports_end(&framing->reports);
        queue(framing, result);
    }
    return true;
}

bool framing_scan(struct framing *framing, struct buf *unread, struct transcript *transcript)
{
    size_t skip = strlen(framing->marker);
    for (;;) {
        size_t output = framing->searched ? 0 : find_marker(unread, framing->marker);
        transcript_add(transcript, unread->data, output);
        buf_drop_front(unread, output);
        if (unread->length <= skip)
            return false;
        const char *line = unread->data + skip;
        size_t held = unread->length - skip;
        const char *end = memchr(line + framing->searched, '\n', held - framing->searched);
        if (!end) {
            /* Past the limit the rest is dropped as it comes, and decoding says why. */
            framing->searched = held > 2 * MAX_REPLY_BYTES ? 2 * MAX_REPLY_BYTES + 1 : held;
            buf_truncate(unread, skip + framing->searched);
            return false;
        }
        size_t length = (size_t)(end - line), taken = skip + length + 1;
        length -= length && end[-1] == '\r';
        framing->searched = 0;
        bool is_reply = !take_interim(framing, line, length, transcript);
        if (is_reply)
            buf_add(&framing->reply, line, length);
        buf_drop_front(unread, taken);
        if (is_reply) {
            transcript_end_line(transcript);
            return true;
        }
    }
}

static json_t *read_tcl_reply(const struct buf *text, const json_t *returns, struct error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, describe_reply);
    AUTO_JSON json_t *members = json_copy(reply_members);
    json_put(members, "data", schema_of_params((json_t *)returns));
    AUTO_JSON json_t *schema = schema_of_params(members);
    return tcl_data_read(buf_text(text), text->length, schema, err);
}

enum outcome framing_decode(const struct framing *framing, const json_t *returns, json_t **reply,
                            struct error *err)
{
    const char *line = buf_text(&framing->reply), *space = strchrnul(line, ' ');
    const char *hex = space + (*space == ' ');
    AUTO_BUF(text);
    if (framing->reply.length > 2 * MAX_REPLY_BYTES) {
        error_set(err, E_BACKEND_ERROR,
                  "the result is over the limit of %d MB; ask for less, or write it to a file",
                  MAX_REPLY_BYTES >> 20);
        return OUTCOME_FAILED;
    }
    if (!str_add_unhex(&text, hex, strlen(hex)))
        error_set(err, E_BACKEND_ERROR, "other output was mixed into it");
    else
        *reply = framing->is_tcl ? read_tcl_reply(&text, returns, err)
                                 : json_parse(text.data, text.length, err);
    if (!*reply) {
        error_set(err, E_BACKEND_ERROR, "the adapter's reply cannot be read: %s", err->message);
        return OUTCOME_FAILED;
    }
    if (str_starts(line, "ok ")) {
        reports_complete(&framing->reports, json_get(*reply, "data"));
        return OUTCOME_OK;
    }
    json_to_error(*reply, err);
    return str_starts(line, "refused ") ? OUTCOME_REFUSED : OUTCOME_FAILED;
}
