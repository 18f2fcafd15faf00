/* Files in pieces, for clients on other machines. */
#include "api/file_access.h"
#include "base/fs.h"
#include "base/str.h"
#include "gateway/method.h"

#include <fcntl.h>
#include <unistd.h>

static json_t *put_piece(const struct task *task, const json_t *context, struct error *err)
{
    const json_t *content = json_get(task->arguments, "content");
    if (!content == !task->bytes)
        return FAIL_NULL(err, E_ARGUMENT_ERROR, "give content, or else bytes after the JSON");
    bool is_base64 = content && !json_get_flag(task->arguments, "text");
    AUTO_BUF(decoded);
    if (is_base64 &&
        !str_add_unbase64(&decoded, json_string_value(content), json_string_length(content)))
        return FAIL_NULL(err, E_ARGUMENT_ERROR,
                         "content is not base64; for plain text give text: true");
    const char *bytes = is_base64 ? buf_text(&decoded) : json_string_value(content ?: task->bytes);
    size_t length = is_base64 ? decoded.length : json_string_length(content ?: task->bytes);
    AUTO_OPEN_FILE(file);
    off_t offset = json_get_integer(task->arguments, "offset", 0);
    if (!file_access_open(&file, task, context, json_get_text(task->arguments, "path"),
                          O_WRONLY | (offset ? 0 : O_CREAT), err))
        return NULL;
    if (offset > file.status.st_size)
        return FAIL_NULL(err, E_ARGUMENT_ERROR,
                         "%s has %lld bytes so far; send the pieces in order", file.path,
                         (long long)file.status.st_size);
    off_t end = offset + (off_t)length;
    if (lseek(file.fd, offset, SEEK_SET) < 0 || !fs_write_all(file.fd, bytes, length) ||
        ftruncate(file.fd, end) != 0 || fdatasync(file.fd) != 0)
        return FAIL_NULL(err, E_GATEWAY_ERROR, "cannot write %s: %m", file.path);
    return json_make("{so sI}", "path", json_from_text(file.path), "size", (json_int_t)end);
}

/* How much of a piece of text to give, so that no character is cut in two. */
static ssize_t whole_lines(const char *bytes, ssize_t length, bool is_last)
{
    const char *end = is_last ? NULL : memrchr(bytes, '\n', (size_t)length);
    ssize_t kept = end ? end - bytes + 1 : length;
    while (!is_last && !end && kept > 1 && (bytes[--kept] & 0xC0) == 0x80)
        continue;
    return kept;
}

static json_t *get_piece(const struct task *task, const json_t *context, struct error *err)
{
    AUTO_OPEN_FILE(file);
    if (!file_access_open(&file, task, context, json_get_text(task->arguments, "path"), O_RDONLY,
                          err))
        return NULL;
    off_t offset = json_get_integer(task->arguments, "offset", 0);
    size_t limit = (size_t)json_get_integer(task->arguments, "limit", 0);
    AUTO_FREE char *bytes = xmalloc(limit);
    ssize_t got = pread(file.fd, bytes, limit, offset);
    if (got < 0)
        return FAIL_NULL(err, E_GATEWAY_ERROR, "cannot read %s: %m", file.path);
    AUTO_BUF(content);
    if (task->bytes)
        json_string_setn_nocheck(task->bytes, bytes, (size_t)got);
    else if (json_get_flag(task->arguments, "text"))
        str_add_utf8(&content, bytes,
                     (size_t)(got = whole_lines(bytes, got, offset + got >= file.status.st_size)));
    else
        str_add_base64(&content, bytes, (size_t)got);
    free(TAKE(bytes));
    return json_make("{so so sI sI sb}", "path", json_from_text(file.path), "content",
                     json_stringn_nocheck(buf_text(&content), content.length), "next_offset",
                     (json_int_t)offset + got, "size", (json_int_t)file.status.st_size, "eof",
                     offset + got >= file.status.st_size);
}

static void file_put(struct task *task)
{
    file_access_offload(task, worker_shared(), put_piece);
}

static void file_get(struct task *task)
{
    file_access_offload(task, worker_shared(), get_piece);
}

#define PATH                                                                                \
    "path: {type: string, required: true, minLength: 1, description: Within your roots or " \
    "workspace}\n"
#define TEXT "text: {type: boolean, description: The content is plain text and not base64}\n"

static struct method methods[] = {
    {
        .name = "api_file_put",
        .summary = "Write a file, or the next piece of one",
        .details =
            "The file ends where the piece does, so offset 0 replaces it. Folders are created.",
        .capability = CAN_WRITE,
        .params = PATH TEXT "content: {type: string, secret: true, description: Base64; over RPC, "
                            "bytes can take its place}\n"
                            "offset: {type: integer, minimum: 0, default: 0}",
        .returns = "`path, size`.",
        .start = file_put,
        .moves_bytes = true,
    },
    {
        .name = "api_file_get",
        .summary = "Read a piece of a file as base64; api_file_read gives text",
        .capability = CAN_READ,
        .params =
            PATH TEXT "offset: {type: integer, minimum: 0, maximum: 1e15, default: 0}\n"
                      "limit: {type: integer, minimum: 1, maximum: 8388608, default: 1048576}",
        .returns = "`path, content` (base64), `next_offset, size, eof`.",
        .start = file_get,
        .moves_bytes = true,
        .limit_is_bytes = true,
    },
};
REGISTER_METHODS(methods)
