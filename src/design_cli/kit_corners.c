/* Sorts Liberty files into corners. Kits come characterized for several supplies, and a design runs
 * at one. So the corners are: typical at that supply, slow at a tenth less and hot, and fast at a
 * tenth more and cold. */
#include "design_cli/kit.h"

#include "base/str.h"

#include <math.h>

/* How far from its aim a corner's voltage may be, as a fraction. */
#define VOLTAGE_TOLERANCE 0.15

static const struct process {
    const char *name, *words;
    double supply, celsius; /* what it aims at */
} processes[] = {
    {"typical", " tt typ typical tc nom nominal ", 1, 25},
    {"slow", " ss ssg ssgnp slow wc worst max ", 0.9, 200},
    {"fast", " ff ffg ffgnp fast bc best min ", 1.1, -100},
};

/* The files that were characterized alike. */
struct candidate {
    const struct process *process; /* NULL if no name tells */
    double voltage, celsius;
    json_t *paths, *cells;
    const char *with_inverter, *rival; /* two files with inverters are two libraries */
    struct candidate *next;
};

/* The last telling word counts. It may run on into numbers, as in tt1p8v25c. */
static const struct process *process_of(const char *name)
{
    const struct process *found = NULL;
    for (const char *at = name; *at; at += strcspn(at, "_-."), at += *at != '\0') {
        AUTO_FREE char *word = xasprintf(" %.*s ", (int)strcspn(at, "_-.0123456789"), at);
        for (size_t i = 0; i < COUNT(processes); i++)
            found = strcasestr(processes[i].words, word) ? &processes[i] : found;
    }
    return found;
}

const char *kit_process(const char *name)
{
    const struct process *process = process_of(name);
    return process ? process->name : NULL;
}

static double nominal(const struct library *library, const char *name)
{
    return strtod(liberty_text(library->headers->group, name) ?: "", NULL);
}

static bool has_standard_cells(const struct library *library)
{
    struct cell_rules rules = {library};
    LIBRARY_EACH(cell, library)
        if (cell_unfit(&rules, cell) < UNFIT_PAD && (cell_is_gate(cell) || cell->storage))
            return true;
    return false;
}

static bool repeats_cells(const struct candidate *candidate, const struct library *library)
{
    LIBRARY_EACH(cell, library)
        if (json_get(candidate->cells, cell->name))
            return true;
    return false;
}

/* A file that repeats the cells of a known process is another model of them, such as one with noise
 * data. Where no name tells the process, it is taken for another corner. */
static bool belongs(const struct candidate *own, const struct library *library,
                    const struct candidate *other)
{
    return other->process == own->process && other->voltage == own->voltage &&
           other->celsius == own->celsius && (own->process || !repeats_cells(other, library));
}

static void add_file(struct candidate *candidate, const char *path, const struct library *library)
{
    if (repeats_cells(candidate, library))
        return;
    LIBRARY_EACH(cell, library)
        json_put(candidate->cells, cell->name, json_true());
    json_array_append_new(candidate->paths, json_from_text(path));
    if (cell_smallest(&(struct cell_rules){library}, ROLE_INVERTER))
        *(candidate->with_inverter ? &candidate->rival : &candidate->with_inverter) = path;
}

static bool sort_file(struct arena *arena, struct candidate **place, const char *path,
                      struct error *err)
{
    AUTO_LIBRARY(library);
    if (!library_read(&library, path, err))
        return false;
    if (!has_standard_cells(&library))
        return true;
    struct candidate own = {process_of(basename(path))
                                ?: process_of(library.headers->group->values[0]),
                            nominal(&library, "nom_voltage"), nominal(&library, "nom_temperature")};
    while (*place && !belongs(&own, &library, *place))
        place = &(*place)->next;
    if (!*place) {
        own.paths = json_array();
        own.cells = json_object();
        *place = memcpy(arena_alloc(arena, sizeof own), &own, sizeof own);
    }
    add_file(*place, path, &library);
    return true;
}

static double supply_of(const struct candidate *candidate)
{
    return candidate->voltage / (candidate->process ? candidate->process->supply : 1);
}

/* The typical corners' supply that is nearest to `wanted`, or without that their highest. */
static double choose_supply(const struct candidate *all, double wanted)
{
    const struct candidate *best = all;
    for (const struct candidate *each = all; each; each = each->next) {
        int is_typical = (each->process == processes) - (best->process == processes);
        double gain = wanted > 0 ? fabs(supply_of(best) - wanted) - fabs(supply_of(each) - wanted)
                                 : supply_of(each) - supply_of(best);
        best = is_typical > 0 || (is_typical == 0 && gain > 0) ? each : best;
    }
    return supply_of(best);
}

/* A library that states no voltage suits any. */
static double voltage_error(const struct candidate *candidate, double supply)
{
    return candidate->voltage > 0 && supply > 0 ? fabs(supply_of(candidate) / supply - 1) : 0;
}

static bool is_best_of_its_process(const struct candidate *all, const struct candidate *own,
                                   double supply)
{
    for (const struct candidate *other = all; other && own->process; other = other->next) {
        double worse = voltage_error(own, supply) - voltage_error(other, supply);
        if (other->process == own->process &&
            (worse > 0 || (worse == 0 && fabs(own->celsius - own->process->celsius) >
                                             fabs(other->celsius - own->process->celsius))))
            return false;
    }
    return true;
}

/* A corner of no known process is kept, since it may be the worst. It has its file's name, unless
 * it alone could be the typical one. */
static char *name_of(const struct candidate *all, const struct candidate *own)
{
    const char *file = basename(json_string_value(json_array_get(own->paths, 0)));
    for (const struct candidate *other = all; other && !own->process; other = other->next)
        if (other != own && (!other->process || other->process == processes))
            return xstrndup(file, (size_t)((strstr(file, ".lib") ?: strchr(file, '\0')) - file));
    return xstrdup((own->process ?: processes)->name);
}

static bool choose(json_t *kit, const struct candidate *all, double voltage, struct error *err)
{
    if (!all)
        return FAIL(err, E_ARGUMENT_ERROR,
                    "no library there has standard cells; macros and pads alone are not a kit");
    double supply = choose_supply(all, voltage);
    if (voltage > 0 && supply > 0 && fabs(supply / voltage - 1) > VOLTAGE_TOLERANCE)
        return FAIL(err, E_ARGUMENT_ERROR, "no library is for %g V; the nearest is for %g V",
                    voltage, supply);
    for (const struct candidate *each = all; each; each = each->next) {
        if (!is_best_of_its_process(all, each, supply))
            continue;
        AUTO_FREE char *name = name_of(all, each);
        if (voltage_error(each, supply) > VOLTAGE_TOLERANCE) {
            json_array_append_new(json_get(kit, "corners_left_out"), json_from_text(name));
            continue;
        }
        if (each->rival)
            return FAIL(err, E_ARGUMENT_ERROR,
                        "%s and %s are different libraries of standard cells; give --library a "
                        "part of the file names of the one that you want",
                        each->with_inverter, each->rival);
        while (json_get(json_get(kit, "libraries"), name)) {
            AUTO_FREE char *taken = name;
            name = xasprintf("%s_", taken);
        }
        json_object_set(json_get(kit, "libraries"), name, each->paths);
    }
    return true;
}

bool kit_find_corners(json_t *kit, const json_t *paths, double voltage, struct error *err)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct candidate *all = NULL;
    bool found = true;
    JSON_EACH(path, paths)
        found = found && sort_file(&arena, &all, json_string_value(path), err);
    found = found && choose(kit, all, voltage, err);
    for (struct candidate *each = all; each; each = each->next) {
        json_decref(each->paths);
        json_decref(each->cells);
    }
    return found;
}
