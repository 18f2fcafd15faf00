/* A kit as ciel, volare and open_pdks install it: each library of cells in libs.ref/NAME, and the
 * settings of LibreLane or OpenLane in libs.tech. Those are scripts that need the flow to run, so
 * only their plain facts are taken. */
#include "design_cli/kit.h"

#include "base/fs.h"
#include "base/str.h"

#include <fnmatch.h>

#define MAX_LIST_BYTES (1 << 20)
#define VOLTAGE "(VDD_PIN_VOLTAGE)"

static const char *const flows[] = {"librelane", "openlane"};

/* The kits' usual standard cells come first. */
static const char *usual_library(const json_t *names)
{
    static const char *const patterns[] = {"*_sc_hd", "*_sc_mcu7t5v0", "*_stdcell", "*_sc_*"};
    for (size_t i = 0; i < COUNT(patterns); i++)
        JSON_EACH(name, names)
            if (fnmatch(patterns[i], json_string_value(name), 0) == 0)
                return json_string_value(name);
    return json_array_size(names) == 1 ? json_string_value(json_array_get(names, 0)) : NULL;
}

static double stated_voltage(const char *folder)
{
    for (size_t i = 0; i < COUNT(flows); i++) {
        AUTO_FREE char *path = xasprintf("%s/libs.tech/%s/config.tcl", folder, flows[i]);
        AUTO_BUF(text);
        const char *at =
            fs_read(path, MAX_LIST_BYTES, &text, NULL) ? strstr(text.data, VOLTAGE) : NULL;
        if (at)
            return strtod(at + strlen(VOLTAGE) + strspn(at + strlen(VOLTAGE), " \t\""), NULL);
    }
    return 0;
}

/* Lists such as no_synth.cells and pnr_excluded.cells have a pattern on each line. */
static bool add_exclusions(json_t *kit, const char *settings, struct error *err)
{
    AUTO_JSON json_t *lists = kit_files(settings, 0, (const char *const[]){".cells", NULL});
    JSON_EACH(list, lists) {
        const char *path = json_string_value(list), *name = basename(path);
        AUTO_BUF(text);
        if (!strstr(name, "exclude") && !str_starts(name, "no_synth"))
            continue;
        if (!fs_read(path, MAX_LIST_BYTES, &text, err))
            return false;
        char *rest = (char *)str_without_mark(text.data);
        for (char *line; (line = strsep(&rest, "\n"));) {
            const char *pattern = str_trim(strsep(&line, "#"));
            if (*pattern)
                kit_add_cell(kit, "dont_use", pattern);
        }
    }
    return true;
}

bool kit_find_ciel(json_t *kit, const char *folder, const struct request *request,
                   struct error *err)
{
    AUTO_FREE char *references = fs_join(folder, "libs.ref");
    AUTO_JSON json_t *names = fs_list(references);
    const char *usual = usual_library(names), *name = request->library ?: usual;
    if (!name || !json_has_text(names, name)) {
        AUTO_FREE char *known = json_join(names, ", ");
        return FAIL(err, E_ARGUMENT_ERROR, "choose the standard cells with --library; %s has: %s",
                    references, *known ? known : "nothing");
    }
    AUTO_FREE char *cells = fs_join(references, name);
    AUTO_JSON json_t *paths = kit_files(cells, 1, KIT_LIBERTY_ENDINGS);
    if (!json_array_size(paths))
        return FAIL(err, E_NOT_FOUND, "%s has no Liberty file; install the library again", cells);
    json_put_text(kit, "cell_folder", cells);
    for (size_t i = 0; i < COUNT(flows); i++) {
        AUTO_FREE char *settings = xasprintf("%s/libs.tech/%s/%s", folder, flows[i], name);
        if (!add_exclusions(kit, settings, err))
            return false;
        kit_add_librelane(kit, folder, flows[i], name);
    }
    double voltage = request->voltage ?: str_eq(name, usual) ? stated_voltage(folder) : 0;
    return kit_find_corners(kit, paths, voltage, err);
}
