/* Any text is a library or is refused with its place. A library's copy must read back the same, and
 * what is written for Yosys must be Liberty. */
#include "base/str.h"
#include "design/yosys_library.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void write_for_yosys(struct buf *out, const struct library *library)
{
    struct cell_rules rules = cell_rules_make(library, NULL, NULL);
    cell_rules_check(&rules, NULL);
    yosys_write_ports(out, library);
    yosys_write_models(out, library);
    yosys_write_mapping(out, &rules);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ERROR(err);
    AUTO_LIBRARY(library);
    AUTO_LIBRARY(again);
    if (!library_parse(&library, "input", size ? (const char *)data : "", size, &err)) {
        if (!str_starts(err.message, "input:"))
            abort();
        return 0;
    }
    AUTO_BUF(copy);
    AUTO_BUF(first);
    AUTO_BUF(second);
    library_write(&copy, &library);
    write_for_yosys(&first, &library);
    if (!library_parse(&again, "copy", copy.data, copy.length, &err) ||
        !liberty_parse(&again.arena, "written", first.data, first.length, &err))
        abort();
    write_for_yosys(&second, &again);
    if (!str_eq(first.data, second.data))
        abort();
    return 0;
}
