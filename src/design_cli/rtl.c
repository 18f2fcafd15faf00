/* `rtl FILE` prepares the design in one of Yosys's JSON files, and writes it back if it changed.
 * `unknowns` does the same for rtl_compare_with_simulator(). */
#include "design/rtl.h"
#include "base/fs.h"
#include "base/str.h"
#include "design/yosys_json.h"
#include "design_cli/program.h"

json_t *command_rtl(const struct request *request, struct error *err)
{
    const char *path = json_string_value(json_array_get(request->words, 0));
    AUTO_JSON json_t *design = yosys_json_read(path, err);
    AUTO_JSON json_t *found = design ? rtl_prepare(design) : NULL;
    AUTO_FREE char *text = json_get_flag(found, "changed") ? json_text(design) : NULL;
    return !text || fs_replace(path, text, strlen(text), 0600, err) ? TAKE(found) : NULL;
}

json_t *command_unknowns(const struct request *request, struct error *err)
{
    const char *path = json_string_value(json_array_get(request->words, 0));
    const char *top = json_string_value(json_array_get(request->words, 1));
    AUTO_JSON json_t *design = yosys_json_read(path, err);
    bool has_x = json_has_text(request->words, "has-x");
    AUTO_JSON json_t *suspects =
        design ? rtl_compare_with_simulator(design, top ?: "", has_x) : NULL;
    AUTO_FREE char *text = json_array_size(suspects) ? json_text(design) : NULL;
    return !text || fs_replace(path, text, strlen(text), 0600, err) ? TAKE(suspects) : NULL;
}
