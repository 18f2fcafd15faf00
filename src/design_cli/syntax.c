/* `slang-tree LOG` and `verilog-tree LOG RTLIL` check the syntax tree that one of Yosys's readers
 * has printed. They give its `gaps`, and the second also the `two_state` names. */
#include "design/syntax.h"
#include "base/fs.h"
#include "base/str.h"
#include "design_cli/program.h"

#define MAX_TREE_BYTES ((size_t)1 << 32)
#define SOURCE_BEGINS "-- Verilog code after preprocessor --\n"
#define SOURCE_ENDS "-- END OF DUMP --\n"

static bool read_word(const struct request *request, size_t index, struct buf *text,
                      struct error *err)
{
    const char *path = json_string_value(json_array_get(request->words, index));
    AUTO_BUF(bytes);
    if (!path)
        return FAIL(err, E_ARGUMENT_ERROR, "a file is missing from the arguments");
    if (!fs_read(path, MAX_TREE_BYTES, &bytes, err))
        return false;
    buf_putc(text, '\n');
    str_add_utf8(text, bytes.data, bytes.length);
    return true;
}

json_t *command_slang_tree(const struct request *request, struct error *err)
{
    AUTO_BUF(log);
    if (!read_word(request, 0, &log, err))
        return NULL;
    json_error_t why;
    AUTO_JSON json_t *dump =
        json_loads(strstr(log.data, "\n{\n") ?: "", JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, &why);
    if (!dump)
        return FAIL_NULL(err, E_BACKEND_ERROR, "slang's syntax tree cannot be read: %s", why.text);
    buf_free(&log);
    CLEANUP(arena_free) struct arena arena = {0};
    return json_make("{so}", "gaps", syntax_check(syntax_from_slang(&arena, dump)));
}

json_t *command_verilog_tree(const struct request *request, struct error *err)
{
    AUTO_BUF(log);
    AUTO_BUF(rtlil);
    AUTO_BUF(source);
    if (!read_word(request, 0, &log, err) || !read_word(request, 1, &rtlil, err))
        return NULL;
    for (char *at = log.data, *end;
         (at = strstr(at, SOURCE_BEGINS)) && (end = strstr(at, SOURCE_ENDS)); at = end) {
        buf_add(&source, at, (size_t)(end - at));
        memset(at, ' ', (size_t)(end - at));
    }
    CLEANUP(arena_free) struct arena arena = {0};
    return json_make("{so so}", "gaps",
                     syntax_check(syntax_from_verilog(&arena, log.data, rtlil.data)), "two_state",
                     syntax_two_state_names(buf_text(&source)));
}
