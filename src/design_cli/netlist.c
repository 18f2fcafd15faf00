/* Gate-level netlists, for the adapters. */
#include "base/fs.h"
#include "design_cli/program.h"

/* Checks what a timer would let by, and gives for each file the one that the timer should read:
 * the file itself, or a copy in the folder. */
json_t *command_timer(const struct request *request, struct error *err)
{
    AUTO_LIBRARY(library);
    AUTO_NETLIST(netlist);
    library.any_corner = netlist.allows_black_boxes = true;
    if (!request_read_library(request, 1, &library, err) ||
        !request_read_netlist(request, &library, &netlist, err) ||
        !netlist_check_drivers(&netlist, err))
        return NULL;
    const char *folder = json_string_value(json_array_get(request->words, 0));
    AUTO_JSON json_t *paths = json_array();
    for (int i = 0; i < netlist.source.file_count; i++) {
        const struct verilog_file *file = &netlist.source.files[i];
        AUTO_FREE char *copy = file->span_count ? xasprintf("%s/rewritten-%d.v", folder, i) : NULL;
        AUTO_BUF(text);
        if (copy) {
            verilog_write_plain(&text, file);
            if (!fs_replace(copy, text.data, text.length, 0644, err))
                return NULL;
        }
        json_array_append_new(paths, json_from_text(copy ?: file->name));
    }
    return TAKE(paths);
}
