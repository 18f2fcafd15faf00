#include "design/yosys_json.h"

#include "base/fs.h"
#include "base/str.h"

#define MAX_DESIGN_BYTES ((size_t)1 << 32)
#define WIDENED "\\uFFFFFF"

/* Yosys writes a byte past ASCII, as in a file's name, as a negative number of 32 bits. */
static void restore_bytes(struct buf *out, const char *text)
{
    for (const char *at; (at = strstr(text, WIDENED));) {
        buf_add(out, text, (size_t)(at - text));
        text = at + strlen(WIDENED);
        if (strnlen(text, 2) == 2 && str_add_unhex(out, text, 2))
            text += 2;
    }
    buf_puts(out, text);
}

json_t *yosys_json_read(const char *path, struct error *err)
{
    AUTO_BUF(written);
    AUTO_BUF(bytes);
    AUTO_BUF(text);
    if (!fs_read(path, MAX_DESIGN_BYTES, &written, err))
        return NULL;
    restore_bytes(&bytes, buf_text(&written));
    buf_free(&written);
    str_add_utf8(&text, bytes.data, bytes.length);
    buf_free(&bytes);
    return json_parse(text.data, text.length, err);
}
