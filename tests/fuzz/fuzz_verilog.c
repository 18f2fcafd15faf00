/* Any text is a netlist or is refused with its file's name. The copy for timers, and the flat
 * netlist that is written, must both read back with the same instances. */
#include "base/str.h"
#include "design/netlist.h"

#include <stdint.h>

#define MAX_BITS 1000

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char cells[] =
    "library (l) { type (two) { bit_width : 2; }"
    " cell (BUF) { pin (A) { direction : input; } pin (Y) { direction : output; function : A; } }"
    " cell (AND) { pin (A, B) { direction : input; }"
    "   pin (Y) { direction : output; function : \"A B\"; } }"
    " cell (RAM) { bus (D) { bus_type : two; direction : input; }"
    "   bus (Q) { bus_type : two; direction : output; } } }";

/* A few bytes can ask for millions of wires, which is allowed but slow. */
static bool is_small(const struct verilog *source)
{
    for (const struct verilog_module *module = source->modules; module; module = module->next)
        if (module->bit_count > MAX_BITS || module->term_count > MAX_BITS)
            return false;
    return true;
}

static void require_same(const struct netlist *netlist, const struct library *library,
                         const struct buf *text)
{
    AUTO_NETLIST(again);
    again.allows_black_boxes = true;
    if (!verilog_parse(&again.source, "copy", text->data, text->length, NULL) ||
        !netlist_link(&again, library, netlist->top, NULL) ||
        again.instance_count != netlist->instance_count)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ERROR(err);
    AUTO_LIBRARY(library);
    AUTO_NETLIST(netlist);
    netlist.allows_black_boxes = true;
    if (!library_parse(&library, "l", cells, strlen(cells), &err))
        abort();
    if (!verilog_parse(&netlist.source, "input", size ? (const char *)data : "", size, &err) ||
        !is_small(&netlist.source) || !netlist_link(&netlist, &library, "top", &err)) {
        if (err.message && !str_starts(err.message, "input"))
            abort();
        return 0;
    }
    netlist_check_drivers(&netlist, &err);
    AUTO_BUF(plain);
    AUTO_BUF(flat);
    verilog_write_plain(&plain, &netlist.source.files[0]);
    netlist_write(&flat, &netlist);
    require_same(&netlist, &library, &plain);
    require_same(&netlist, &library, &flat);
    return 0;
}
