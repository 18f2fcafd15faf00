/* Reads libraries only to find their faults. An absolute path is a file, and any other word begins
 * a corner. The first corner is the one that synthesis uses; files before it belong to none. */
#include "base/str.h"
#include "design_cli/program.h"

/* Else a netlist that is mapped in one corner could not be timed in another. */
static bool has_cells_of(const struct library *library, const struct cell_rules *first,
                         struct error *err)
{
    LIBRARY_EACH(cell, first->library)
        if (cell_count_pins(cell, PIN_OUTPUT) && !cell_unfit(first, cell) &&
            !library_cell(library, cell->name))
            return FAIL(err, E_ARGUMENT_ERROR,
                        "no library has the cell %.80s, which %s:%u defines for another corner",
                        cell->name, cell->group->file, cell->group->line);
    return true;
}

/* Reads the files from word number `*at` up to the next corner. */
static bool read_files(const struct request *request, size_t *at, struct library *library,
                       json_t *included, struct error *err)
{
    const char *word;
    for (; (word = json_string_value(json_array_get(request->words, *at))) && *word == '/'; ++*at)
        if (!library_read(library, word, err))
            return false;
    json_array_extend(included, library->included);
    return true;
}

json_t *command_check(const struct request *request, struct error *err)
{
    AUTO_JSON json_t *included = json_array();
    AUTO_LIBRARY(loose);
    AUTO_LIBRARY(first);
    AUTO_ERROR(fault);
    struct cell_rules rules = {0};
    size_t at = 0;
    loose.any_corner = true;
    if (!read_files(request, &at, &loose, included, err))
        return NULL;
    for (const char *corner; (corner = json_string_value(json_array_get(request->words, at++)));) {
        AUTO_LIBRARY(other);
        if (!read_files(request, &at, rules.library ? &other : &first, included, err) ||
            (rules.library && !has_cells_of(&other, &rules, err)))
            return FAIL_NULL(err, err->code, "corner %s: %s", corner, err->message);
        if (!rules.library) {
            rules = cell_rules_make(&first, request->dont_use, request->ties);
            cell_rules_check(&rules, &fault);
        }
    }
    return json_make("{sO ss?}", "included", included, "synthesis_fault", fault.message);
}
