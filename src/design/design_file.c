#include "design/design_file.h"

#include "base/str.h"

#include <errno.h>
#include <sys/stat.h>
#include <zlib.h>

#define READ_BYTES (1 << 20)

char *design_file_read(struct arena *arena, const char *path, size_t *length, struct error *err)
{
    /* A pipe would keep the reader waiting, and all who wait for the reader. */
    struct stat kind;
    if (stat(path, &kind) == 0 && S_ISFIFO(kind.st_mode))
        return FAIL_NULL(err, E_ARGUMENT_ERROR, "cannot read %s: it is a pipe, not a file", path);
    gzFile file = gzopen(path, "rbe");
    if (!file)
        return FAIL_NULL(err, errno == ENOENT ? E_NOT_FOUND : E_ARGUMENT_ERROR,
                         "cannot read %s: %m", path);
    AUTO_BUF(text);
    gzbuffer(file, READ_BYTES / 8);
    int got, status;
    do {
        got = gzread(file, buf_room(&text, READ_BYTES), READ_BYTES);
        buf_grew(&text, got > 0 ? (size_t)got : 0);
        /* A NUL is refused later, so there is no need to read on. */
    } while (got > 0 && text.length <= DESIGN_FILE_MAX_BYTES &&
             !memchr(text.data + text.length - got, '\0', (size_t)got));
    gzerror(file, &status);
    const char *cause = status == Z_ERRNO                     ? strerror(errno)
                        : status == Z_BUF_ERROR               ? "the gzip file is cut short"
                        : status != Z_OK                      ? "the gzip file is damaged"
                        : text.length > DESIGN_FILE_MAX_BYTES ? "it holds more than 2 GB of text"
                                                              : NULL;
    gzclose(file);
    if (cause)
        return FAIL_NULL(err, E_ARGUMENT_ERROR, "cannot read %s: %s", path, cause);
    *length = text.length;
    arena_adopt(arena, text.data);
    return buf_take(&text);
}

char *design_file_text(const char *name, const char *format, char *bytes, size_t length,
                       struct error *err)
{
    if (str_starts(bytes, "\xFF\xFE") || str_starts(bytes, "\xFE\xFF"))
        return FAIL_NULL(err, E_ARGUMENT_ERROR, "%s:1: the file is UTF-16; save it as UTF-8", name);
    if (str_starts(bytes, "version https://git-lfs"))
        return FAIL_NULL(err, E_ARGUMENT_ERROR,
                         "%s:1: this is a Git LFS pointer, not %s text; run git lfs pull", name,
                         format);
    if (strlen(bytes) < length)
        return FAIL_NULL(err, E_ARGUMENT_ERROR, "%s:%zu: this is binary data, not %s text", name,
                         str_line_at(bytes, strlen(bytes)), format);
    if (!strchr(bytes, '\n'))
        for (char *end = bytes; (end = strchr(end, '\r'));)
            *end = '\n';
    return bytes + (str_without_mark(bytes) - bytes);
}
