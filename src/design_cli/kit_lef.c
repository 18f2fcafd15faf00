/* Which LEF files belong to a library, and which cells only fill rows. */
#include "design_cli/kit.h"

#include "base/str.h"

#include <zlib.h>

#define BLANKS " \t\r\n;"

/* Gives {macros: {NAME: whether it is a filler}, has_layers}. */
static json_t *survey(const char *path, struct error *err)
{
    gzFile file = gzopen(path, "rbe");
    if (!file)
        return FAIL_NULL(err, E_NOT_FOUND, "cannot read %s: %m", path);
    json_t *macros = json_object();
    AUTO_FREE char *macro = NULL;
    bool has_layers = false;
    for (char line[BUFSIZ], *rest; gzgets(file, line, sizeof line);) {
        const char *keyword = strtok_r(line, BLANKS, &rest);
        const char *word = keyword ? strtok_r(NULL, BLANKS, &rest) : NULL;
        if (!word)
            continue;
        has_layers = has_layers || (str_eq(keyword, "TYPE") && str_eq(word, "ROUTING"));
        if (str_eq(keyword, "MACRO"))
            str_set(&macro, word);
        bool fills =
            str_eq(keyword, "CLASS") &&
            (str_eq(word, "ENDCAP") ||
             (str_eq(word, "CORE") && (strstr(rest, "SPACER") || strstr(rest, "WELLTAP"))));
        if (macro && (fills || str_eq(keyword, "MACRO")))
            json_object_set_new(macros, macro, json_boolean(fills));
    }
    gzclose(file);
    return json_make("{so sb}", "macros", macros, "has_layers", has_layers);
}

static bool adds_cells(const json_t *macros, const struct library *library, json_t *covered)
{
    size_t before = json_object_size(covered);
    JSON_EACH_PAIR(name, fills, macros)
        if (library_cell(library, name))
            json_put(covered, name, json_true());
    return json_object_size(covered) > before;
}

bool kit_add_lef(json_t *kit, const json_t *paths, const struct library *library, struct error *err)
{
    const json_t *given = json_get(kit, "lef");
    AUTO_JSON json_t *chosen = json_array(), *covered = json_object();
    json_t *technology = NULL;
    JSON_EACH(path, given ?: paths) {
        AUTO_JSON json_t *found = survey(json_string_value(path), err);
        if (!found)
            return false;
        if (adds_cells(json_get(found, "macros"), library, covered)) {
            json_array_append(chosen, path);
            /* The library has already told of the cells that it has. */
            JSON_EACH_PAIR(name, fills, json_get(found, "macros"))
                if (json_is_true(fills) && !library_cell(library, name))
                    kit_add_cell(kit, "fill", name);
        } else if (json_get_flag(found, "has_layers") &&
                   (!technology || strstr(basename(json_string_value(path)), "nom"))) {
            technology = path;
        }
    }
    if (technology)
        json_array_insert(chosen, 0, technology);
    if (!given)
        json_object_set(kit, "lef", chosen);
    return true;
}
