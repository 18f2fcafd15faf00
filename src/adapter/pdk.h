/* PDK descriptions, and what hacoo-design finds in a kit's files. It reads them in a sandbox, since
 * an ORFS platform is a makefile, and since nothing else parses design data outside one. */
#pragma once

#include "base/json.h"

/* The names of its corners, the default one first. */
json_t *pdk_corners(const json_t *pdk);

/* The folder in the home where answers are kept. Each counts as new whenever it is used. */
#define PDK_CACHE "cache/libraries"

/* The spec of a sandbox for hacoo-design, with the PDKs in view. */
json_t *pdk_reader_spec(struct error *err);

struct pdk_reader {
    json_t *spec; /* from pdk_reader_spec(), with the caller's account and mounts added */
    const _Atomic enum error_code *stopping; /* the reading ends once this is set */
};

/* The rest block, and may run on a worker. */

/* What `hacoo-design WORDS` prints. */
json_t *pdk_read(const struct pdk_reader *reader, const json_t *words, struct error *err);

/* Reads these corners, and gives {included, synthesis_fault}, where synthesis is in the first. The
 * answer is kept for as long as the files stay the same. */
json_t *pdk_check_libraries(const struct pdk_reader *reader, const json_t *pdk,
                            const json_t *corners, struct error *err);
/* The same for Liberty files that belong to no kit. */
json_t *pdk_check_files(const struct pdk_reader *reader, const json_t *paths, struct error *err);

/* Fails unless the PDK has each of `needs`: "libraries", "synthesis", or a key of the description,
 * such as "decks.magic", with the files that it names. `corners`, if given, narrows "libraries". */
bool pdk_check(const struct pdk_reader *reader, const json_t *pdk, const json_t *needs,
               const json_t *corners, struct error *err);
