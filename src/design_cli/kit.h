/* Finding the parts of a kit. A finder fills in what its layout tells of a PDK description, as
 * docs/guides/kits.md has it, and kit.c adds what the files themselves tell. */
#pragma once

#include "design_cli/program.h"

/* Each of the three sets `libraries` at least. */
bool kit_find_orfs(json_t *kit, const char *folder, const struct request *request,
                   struct error *err);
bool kit_find_ciel(json_t *kit, const char *folder, const struct request *request,
                   struct error *err);
/* From the Liberty files among `paths`. `voltage` is the nominal supply, or 0 if it is not known.
 */
bool kit_find_corners(json_t *kit, const json_t *paths, double voltage, struct error *err);

/* Sets `lef` unless it is set: of `paths`, the technology's file and those of the library's cells.
 * Adds the cells that only fill rows to `cells.fill`. */
bool kit_add_lef(json_t *kit, const json_t *paths, const struct library *library,
                 struct error *err);

/* A variable of a kit's own flow, and the key of the description that it gives, such as
 * "physical.site". A file counts only if it exists. */
struct fact {
    const char *variable, *key;
    enum fact_kind {
        FACT_NAME,
        FACT_NAMES,
        FACT_NUMBER,
        FACT_NUMBERS,
        FACT_FILE,
        FACT_FILES
    } kind;
};
/* `variables` has each one's words, and relative paths start at `folder`. Of two facts with the
 * same key, the first that the kit has counts. */
void kit_add_facts(json_t *kit, const struct fact *facts, size_t count, const json_t *variables,
                   const char *folder);
/* Sets such a key unless it is set. It takes over `value`. */
void kit_put(json_t *kit, const char *key, json_t *value);
/* The facts in libs.tech/FLOW of a kit in ciel's layout, for one library of cells. */
void kit_add_librelane(json_t *kit, const char *folder, const char *flow, const char *library);

/* The files in a folder, and `depth` levels below it, whose names end in one of `endings`, gzipped
 * or not. The list of endings ends in NULL. */
json_t *kit_files(const char *folder, int depth, const char *const *endings);
#define KIT_LIBERTY_ENDINGS ((const char *const[]){".lib", ".liberty", NULL})
#define KIT_LEF_ENDINGS ((const char *const[]){".lef", ".tlef", NULL})

/* "typical", "slow" or "fast" if a word of the name says so, such as tt, ss or BC; else NULL. */
const char *kit_process(const char *name);
/* Adds a name to the list `cells.KEY`, unless it is there. */
void kit_add_cell(json_t *kit, const char *key, const char *name);
