/* `rtl FILE` prepares the design in one of Yosys's JSON files, and writes it back if it changed. */
#include "design/rtl.h"
#include "base/fs.h"
#include "base/str.h"
#include "design_cli/program.h"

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

static json_t *read_design(const char *path, struct error *err)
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

json_t *command_rtl(const struct request *request, struct error *err)
{
    const char *path = json_string_value(json_array_get(request->words, 0));
    AUTO_JSON json_t *design = read_design(path, err);
    AUTO_JSON json_t *found = design ? rtl_prepare(design) : NULL;
    AUTO_FREE char *text = json_get_flag(found, "changed") ? json_text(design) : NULL;
    return !text || fs_replace(path, text, strlen(text), 0600, err) ? TAKE(found) : NULL;
}
