/* Describes a kit, whatever its layout. */
#include "design_cli/kit.h"

#include "base/fs.h"
#include "base/str.h"

#include <fnmatch.h>

/* A plain folder may keep its files in lib/ and lef/, or in lib/NLDM/. */
#define PLAIN_DEPTH 2

static bool has_ending(const char *name, const char *const *endings)
{
    AUTO_FREE char *plain = xstrndup(name, strlen(name) - (str_ends(name, ".gz") ? 3 : 0));
    while (*endings && !str_ends(plain, *endings))
        endings++;
    return *endings;
}

json_t *kit_files(const char *folder, int depth, const char *const *endings)
{
    AUTO_JSON json_t *names = fs_list(folder);
    json_t *paths = json_array();
    JSON_EACH(name, names) {
        AUTO_FREE char *path = fs_join(folder, json_string_value(name));
        AUTO_JSON json_t *inner = depth ? kit_files(path, depth - 1, endings) : NULL;
        json_array_extend(paths, inner);
        if (!fs_is_folder(path) && has_ending(path, endings))
            json_array_append_new(paths, json_from_text(path));
    }
    return paths;
}

void kit_add_cell(json_t *kit, const char *key, const char *name)
{
    json_t *names = json_get(json_get(kit, "cells"), key);
    if (!json_has_text(names, name))
        json_array_append_new(names, json_from_text(name));
}

static bool find_plain(json_t *kit, const char *path, const struct request *request,
                       struct error *err)
{
    AUTO_JSON json_t *all = fs_is_folder(path) ? kit_files(path, PLAIN_DEPTH, KIT_LIBERTY_ENDINGS)
                                               : json_make("[o]", json_from_text(path));
    AUTO_JSON json_t *chosen = json_array();
    JSON_EACH(file, all)
        if (strstr(json_string_value(file) + strlen(path), request->library ?: ""))
            json_array_append(chosen, file);
    if (!json_array_size(all))
        return FAIL(err, E_ARGUMENT_ERROR,
                    "%s has no config.mk, no libs.ref and no Liberty file; name the folder of one "
                    "kit",
                    path);
    return json_array_size(chosen)
               ? kit_find_corners(kit, chosen, request->voltage, err)
               : FAIL(err, E_ARGUMENT_ERROR, "no Liberty file in %s has '%s' in its name", path,
                      request->library);
}

/* Leaves out the corners that were not asked for, and requires the files of the others. */
static bool settle_corners(json_t *kit, const json_t *wanted, struct error *err)
{
    AUTO_JSON json_t *all = json_copy(json_get(kit, "libraries"));
    json_t *libraries = json_get(kit, "libraries"), *left_out = json_get(kit, "corners_left_out");
    AUTO_FREE char *names = json_join(all, ", ");
    JSON_EACH(name, wanted)
        if (!json_get(all, json_string_value(name)))
            return FAIL(err, E_ARGUMENT_ERROR, "the kit has no corner '%.64s'; it has: %s",
                        json_string_value(name), names);
    JSON_EACH_PAIR(corner, paths, all) {
        if (json_array_size(wanted) && !json_has_text(wanted, corner)) {
            json_array_append_new(left_out, json_string(corner));
            json_object_del(libraries, corner);
            continue;
        }
        JSON_EACH(path, paths)
            if (!fs_exists(json_string_value(path)))
                return FAIL(err, E_NOT_FOUND, "the corner %s lacks the file %s; restore it%s%s",
                            corner, json_string_value(path),
                            json_object_size(all) > 1 ? ", or choose others with --corner from: "
                                                      : "",
                            json_object_size(all) > 1 ? names : "");
    }
    if (!json_array_size(left_out))
        json_object_del(kit, "corners_left_out");
    if (!json_get(libraries, json_get_text_or(kit, "default_corner", "")))
        json_put_text(kit, "default_corner",
                      json_get(libraries, "typical")
                          ? "typical"
                          : json_object_iter_key(json_object_iter(libraries)));
    return true;
}

/* OpenLane's lists also keep from the mapper the cells that it places by other means. */
static void allow_only_cells_of_roles(json_t *kit, const struct library *library)
{
    json_t *patterns = json_get(json_get(kit, "cells"), "dont_use");
    struct cell_rules all = cell_rules_make(library, NULL, NULL);
    for (enum role role = 0; role < ROLE_COUNT; role++) {
        struct cell_rules rules = cell_rules_make(library, patterns, NULL);
        const struct cell *cell = cell_smallest(&rules, role) ? NULL : cell_smallest(&all, role);
        for (size_t i = cell ? json_array_size(patterns) : 0; i--;)
            if (fnmatch(json_string_value(json_array_get(patterns, i)), cell->name, 0) == 0)
                json_array_remove(patterns, i);
    }
}

static void add_supply(json_t *kit, const struct cell *cell)
{
    AUTO_JSON json_t *found = json_object();
    double voltage;
    if (str_to_number(liberty_text(cell->header->group, "nom_voltage") ?: "", &voltage))
        json_put(found, "voltage", json_real(voltage));
    LIBERTY_EACH(pin, cell->group, "pg_pin") {
        const char *type = liberty_text(pin, "pg_type") ?: "";
        if (str_eq(type, "primary_power") || str_eq(type, "primary_ground"))
            json_put_text(found, type + strlen("primary_"), pin->values[0]);
    }
    json_object_update_missing(json_get(kit, "supply"), found);
}

static void add_cells(json_t *kit, const struct library *library)
{
    json_t *cells = json_get(kit, "cells");
    struct cell_rules rules = cell_rules_make(library, json_get(cells, "dont_use"), NULL);
    for (enum role role = ROLE_TIE_HIGH; role <= ROLE_TIE_LOW; role++) {
        const char *key = role == ROLE_TIE_HIGH ? "tie_high" : "tie_low";
        const struct cell *tie = cell_smallest(&rules, role);
        if (tie && !json_array_size(json_get(cells, key)))
            kit_add_cell(kit, key, tie->name);
    }
    LIBRARY_EACH(cell, library) {
        if (cell->is_clock_gate)
            kit_add_cell(kit, "clock_gate", cell->name);
        if (cell->has_model && !cell->pins)
            kit_add_cell(kit, "fill", cell->name);
    }
    add_supply(kit, cell_smallest(&rules, ROLE_INVERTER) ?: library->cells);
}

/* The cells' Verilog is named like their LEF, and may have its primitives beside it. */
static void add_models(json_t *kit, const char *folder)
{
    AUTO_JSON json_t *all = kit_files(folder, 1, (const char *const[]){".v", NULL});
    AUTO_JSON json_t *models = json_array();
    JSON_EACH(path, all) {
        const char *name = basename(json_string_value(path));
        AUTO_FREE char *lef_name = xasprintf("/%.*s.lef", (int)strcspn(name, "."), name);
        bool is_model = str_eq(name, "primitives.v") || str_ends(name, "_udp.v");
        JSON_EACH(lef, json_get(kit, "lef"))
            is_model = is_model || str_ends(json_string_value(lef), lef_name);
        if (is_model)
            json_array_append(models, path);
    }
    if (json_array_size(models))
        json_object_set(kit, "verilog", models);
}

json_t *command_kit(const struct request *request, struct error *err)
{
    const char *path = json_string_value(json_array_get(request->words, 0));
    AUTO_FREE char *config = fs_join(path, "config.mk"), *references = fs_join(path, "libs.ref");
    bool is_orfs = fs_exists(config), is_ciel = !is_orfs && fs_is_folder(references);
    if (is_orfs ? request->library || request->voltage > 0 : json_array_size(request->variables))
        return FAIL_NULL(err, E_ARGUMENT_ERROR,
                         "an ORFS platform takes --set, and other kits --library and --voltage");
    AUTO_JSON json_t *kit =
        json_make("{s{} s[] s{} s{s[] s[] s[] s[] s[]}}", "libraries", "corners_left_out", "supply",
                  "cells", "dont_use", "tie_high", "tie_low", "clock_gate", "fill");
    if (!(is_orfs   ? kit_find_orfs
          : is_ciel ? kit_find_ciel
                    : find_plain)(kit, path, request, err) ||
        !settle_corners(kit, request->corners, err))
        return NULL;
    AUTO_LIBRARY(library);
    JSON_EACH(file, json_get(json_get(kit, "libraries"), json_get_text(kit, "default_corner")))
        if (!library_read(&library, json_string_value(file), err))
            return NULL;
    if (is_ciel)
        allow_only_cells_of_roles(kit, &library);
    add_cells(kit, &library);
    AUTO_FREE char *folder = xstrdup(json_get_text_or(kit, "cell_folder", path));
    AUTO_JSON json_t *lef = kit_files(folder, PLAIN_DEPTH, KIT_LEF_ENDINGS);
    json_object_del(kit, "cell_folder");
    if (!kit_add_lef(kit, lef, &library, err))
        return NULL;
    if (json_get(kit, "physical"))
        add_models(kit, folder);
    return TAKE(kit);
}
