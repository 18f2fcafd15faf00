#include "server/audit_chain.h"

#include "base/file_lines.h"
#include "base/log.h"
#include "base/str.h"
#include "store/segments.h"

#include <fcntl.h>
#include <unistd.h>

#define HEX_BYTES 64
#define HASH_KEY ",\"hash\":\""
#define PREV_KEY ",\"prev\":\""
#define HASH_PART (sizeof HASH_KEY - 1 + HEX_BYTES + sizeof "\"}\n" - 1)
#define PREV_PART (sizeof PREV_KEY - 1 + HEX_BYTES + 1)
/* More than any one line. */
#define TAIL_BYTES (1 << 20)

struct chain chain_start(void)
{
    struct chain chain = {0};
    memset(chain.hash.hex, '0', HEX_BYTES);
    return chain;
}

void chain_seal(struct chain *chain, struct buf *line)
{
    buf_printf(line, ",\"seq\":%lld" PREV_KEY "%s\"", ++chain->seq, chain->hash.hex);
    chain->hash = digest_of(line->data, line->length);
    buf_puts(line, HASH_KEY);
    buf_puts(line, chain->hash.hex);
    buf_puts(line, "\"}\n");
}

static struct chain last_in(const char *path)
{
    struct chain chain = chain_start();
    AUTO_CLOSE int fd = open(path, O_RDWR | O_CLOEXEC);
    off_t size = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
    AUTO_FILE_LINES(lines, fd, size > TAIL_BYTES ? size - TAIL_BYTES : 0);
    AUTO_BUF(last);
    for (struct file_line line; size > 0 && file_lines_next(&lines, &line);) {
        if (line.complete) {
            buf_truncate(&last, 0);
            buf_add(&last, line.text, line.length);
        } else if (ftruncate(fd, line.offset) == 0) {
            log_line("removed half a line, of a call never answered, from the end of %s", path);
        }
    }
    AUTO_JSON json_t *record = json_loadb(buf_text(&last), last.length, 0, NULL);
    if (json_string_length(json_get(record, "hash")) == HEX_BYTES) {
        chain.seq = json_get_integer(record, "seq", 0);
        memcpy(chain.hash.hex, json_get_text(record, "hash"), HEX_BYTES);
    }
    return chain;
}

struct chain chain_resume(const char *path)
{
    struct chain chain = last_in(path);
    AUTO_SEGMENTS(parts, path);
    const json_t *closed = json_array_get(parts.closed, json_array_size(parts.closed) - 1);
    return chain.seq || !closed ? chain : last_in(json_get_text(closed, "path"));
}

static void start_at_rotation(struct chain *chain, const struct file_line *first)
{
    AUTO_JSON json_t *record = json_loadb(first->text, first->length, 0, NULL);
    if (!str_eq(json_get_text(record, "event"), CHAIN_ROTATED) ||
        json_string_length(json_get(record, "prev")) != HEX_BYTES)
        return;
    chain->seq = json_get_integer(record, "seq", 1) - 1;
    memcpy(chain->hash.hex, json_get_text(record, "prev"), HEX_BYTES);
}

/* NULL when the line follows from the chain, which then includes it. */
static const char *check_line(struct chain *chain, const struct file_line *line)
{
    if (line->length < HASH_PART + PREV_PART)
        return "is not an audit line";
    size_t body = line->length - HASH_PART;
    struct digest hash = digest_of(line->text, body);
    AUTO_FREE char *ending = xasprintf(HASH_KEY "%s\"}\n", hash.hex);
    if (memcmp(line->text + body, ending, HASH_PART) != 0)
        return "was changed";
    if (memcmp(line->text + body - HEX_BYTES - 1, chain->hash.hex, HEX_BYTES) != 0)
        return "does not follow the line before it: lines were removed, added or moved";
    *chain = (struct chain){chain->seq + 1, hash};
    return NULL;
}

struct verification {
    struct chain chain;
    const json_t *anchor;
    json_int_t lines;
};

static const char *check_part(struct verification *check, int fd)
{
    struct chain *chain = &check->chain;
    AUTO_FILE_LINES(lines, fd, 0);
    for (struct file_line line; file_lines_next(&lines, &line) && line.complete; check->lines++) {
        if (!check->lines)
            start_at_rotation(chain, &line);
        struct chain next = *chain;
        const char *fault = check_line(&next, &line);
        if (!fault && next.seq == json_get_integer(check->anchor, "seq", 0) &&
            !str_eq(next.hash.hex, json_get_text(check->anchor, "hash")))
            fault = "is not the one that the server wrote: the log was rewritten";
        if (fault)
            return fault;
        *chain = next;
    }
    return NULL;
}

json_t *chain_verify(const char *path, const json_t *anchor, struct error *err)
{
    AUTO_SEGMENTS(parts, path);
    if (parts.open_fd < 0 && !json_array_size(parts.closed))
        return FAIL_NULL(err, E_NOT_FOUND, "cannot read %s", path);
    struct verification check = {chain_start(), anchor};
    const char *fault = NULL;
    JSON_EACH(part, parts.closed) {
        AUTO_CLOSE int fd = open(json_get_text(part, "path"), O_RDONLY | O_CLOEXEC);
        fault = fault ? fault : check_part(&check, fd);
    }
    fault = fault ? fault : check_part(&check, parts.open_fd);
    json_int_t last = check.chain.seq;
    if (!fault && last < json_get_integer(anchor, "seq", 0))
        fault = "and any after it are missing: the log was cut short";
    return json_make("{sb sI sI ss so}", "ok", !fault, "lines", check.lines, "first_seq",
                     last - check.lines + 1, "hash", check.chain.hash.hex, "problem",
                     fault ? json_format("line %lld %s", last + 1, fault) : json_null());
}
