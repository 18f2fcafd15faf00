/* Reading and changing text files, as an agent wants to. */
#include "api/file_access.h"
#include "base/file_lines.h"
#include "base/fs.h"
#include "base/str.h"
#include "gateway/method.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <unistd.h>

#define MAX_READ_BYTES (32 << 10)
#define MAX_PATCHED_BYTES (64 << 20)

static json_t *read_lines(const struct task *task, const json_t *context, struct error *err)
{
    AUTO_OPEN_FILE(file);
    if (!file_access_open(&file, task, context, json_get_text(task->arguments, "path"), O_RDONLY,
                          err))
        return NULL;
    json_int_t first = json_get_integer(task->arguments, "from_line", 0), number = 0;
    json_int_t last = json_get_integer(task->arguments, "to_line", first + 199);
    AUTO_FILE_LINES(lines, file.fd, 0);
    AUTO_BUF(text);
    bool has_more;
    for (struct file_line line; (has_more = file_lines_next(&lines, &line)) && number < last;) {
        if (memchr(line.text, '\0', line.length))
            return FAIL_NULL(err, E_ARGUMENT_ERROR,
                             "%s is not UTF-8 text; api_file_get gives its bytes", file.path);
        if (text.length && text.length + line.length > MAX_READ_BYTES)
            break;
        if (++number >= first)
            buf_add(&text, line.text, line.length < MAX_READ_BYTES ? line.length : MAX_READ_BYTES);
    }
    return json_make("{so sI sb}", "text", json_from_text(str_without_mark(buf_text(&text))),
                     "to_line", number, "eof", !has_more);
}

/* With the line ends that the file has. The caller frees it. */
static char *as_in_file(const char *text, bool has_returns)
{
    AUTO_BUF(same);
    for (const char *at = text; *at; at++) {
        if (has_returns && *at == '\n' && (at == text || at[-1] != '\r'))
            buf_putc(&same, '\r');
        buf_putc(&same, *at);
    }
    return xstrdup(buf_text(&same));
}

static json_t *patch(const struct task *task, const json_t *context, struct error *err)
{
    AUTO_OPEN_FILE(file);
    if (!file_access_open(&file, task, context, json_get_text(task->arguments, "path"), O_RDWR,
                          err))
        return NULL;
    size_t size = (size_t)file.status.st_size;
    if (size > MAX_PATCHED_BYTES)
        return FAIL_NULL(err, E_ARGUMENT_ERROR, "%s has over 64 MB, too much to patch", file.path);
    AUTO_FREE char *text = xcalloc(size + 1, 1);
    if (pread(file.fd, text, size, 0) != (ssize_t)size || strlen(text) != size)
        return FAIL_NULL(err, E_ARGUMENT_ERROR, "%s cannot be read as UTF-8 text", file.path);
    bool has_returns = strstr(text, "\r\n") && !strstr(text, json_get_text(task->arguments, "old"));
    AUTO_FREE char *old = as_in_file(json_get_text(task->arguments, "old"), has_returns);
    const char *at = strstr(text, old);
    if (!at)
        return FAIL_NULL(err, E_NOT_FOUND, "%s does not have that text; read it again", file.path);
    size_t offset = (size_t)(at - text);
    const char *again = strstr(at + 1, old), *line_end = strchrnul(at, '\n');
    if (again)
        return FAIL_NULL(err, E_ARGUMENT_ERROR,
                         "%s has that text on line %zu and on line %zu; give more of it", file.path,
                         str_line_at(text, offset), str_line_at(text, (size_t)(again - text)));
    AUTO_FREE char *new =
        as_in_file(json_get_text(task->arguments, "new"), line_end > text && line_end[-1] == '\r');
    AUTO_FREE char *rest = xasprintf("%s%s", new, at + strlen(old));
    off_t end = (off_t)(offset + strlen(rest));
    /* The room is taken first, so that a full disk leaves the file as it was. */
    if ((end && (errno = posix_fallocate(file.fd, 0, end))) ||
        lseek(file.fd, (off_t)offset, SEEK_SET) < 0 || !fs_write_all(file.fd, rest, strlen(rest)) ||
        ftruncate(file.fd, end) != 0 || fdatasync(file.fd) != 0)
        return FAIL_NULL(err, E_GATEWAY_ERROR, "cannot write %s: %m", file.path);
    return json_make("{so sI}", "path", json_from_text(file.path), "line",
                     (json_int_t)str_line_at(text, offset));
}

static json_t *copy(const struct task *task, const json_t *context, struct error *err)
{
    AUTO_OPEN_FILE(from);
    AUTO_OPEN_FILE(to);
    if (!file_access_open(&from, task, context, json_get_text(task->arguments, "from"), O_RDONLY,
                          err) ||
        !file_access_open(&to, task, context, json_get_text(task->arguments, "to"),
                          O_WRONLY | O_CREAT, err))
        return NULL;
    if (from.status.st_dev == to.status.st_dev && from.status.st_ino == to.status.st_ino)
        return FAIL_NULL(err, E_ARGUMENT_ERROR, "from and to are the same file, %s", to.path);
    if (to.status.st_size && !json_get_flag(task->arguments, "replace"))
        return FAIL_NULL(err, E_ARGUMENT_ERROR, "%s exists; give replace: true, or another name",
                         to.path);
    off_t size = 0;
    ssize_t sent = 1;
    while (sent > 0)
        sent = sendfile(to.fd, from.fd, &size, 1 << 30);
    if (sent < 0 || ftruncate(to.fd, size) != 0 || fdatasync(to.fd) != 0)
        return FAIL_NULL(err, E_GATEWAY_ERROR, "cannot write %s: %m", to.path);
    return json_make("{so sI}", "path", json_from_text(to.path), "size", (json_int_t)size);
}

static void file_read(struct task *task)
{
    file_access_offload(task, worker_shared(), read_lines);
}

/* One at a time for each user, so that two patches of one file both hold. */
static void file_patch(struct task *task)
{
    file_access_offload(task, file_access_searcher(), patch);
}

static void file_copy(struct task *task)
{
    file_access_offload(task, worker_shared(), copy);
}

static struct method methods[] = {
    {
        .name = "api_file_read",
        .summary = "Lines of a text file",
        .details = "It gives 200 lines unless told otherwise, and never more than 32 KB.",
        .capability = CAN_READ,
        .params = "path: " FILE_PATH "\n"
                  "from_line: {type: integer, minimum: 1, maximum: 1e15, default: 1}\n"
                  "to_line: {type: integer, minimum: 1}",
        .returns = "`text`, `to_line` (the last one that it reached) and `eof`.",
        .start = file_read,
    },
    {
        .name = "api_file_patch",
        .summary = "Replace a text that stands once in a file",
        .details = "The new text gets the line ends that the file has there.",
        .capability = CAN_WRITE,
        .params = "path: " FILE_PATH "\n"
                  "old: {type: string, required: true, minLength: 1, secret: true}\n"
                  "new: {type: string, required: true, secret: true}",
        .returns = "`path`, and the `line` at which the change begins.",
        .start = file_patch,
    },
    {
        .name = "api_file_copy",
        .summary = "Copy a file",
        .capability = CAN_WRITE,
        .params = "from: " FILE_PATH "\n"
                  "to: " FILE_PATH "\n"
                  "replace: {type: boolean, description: Even if the target has content}",
        .returns = "`path, size`.",
        .start = file_copy,
    },
};
REGISTER_METHODS(methods)
