/* The tools that hacoo knows, found in the folders of adapters, and the PDKs. */
#pragma once

#include "base/json.h"

/* Reads the built-in adapters and PDKs, and then the site's, which replace those of the same name.
 * One that is malformed is left out and listed in adapter_faults(). */
void adapter_load_all(void);

json_t *adapter_all(void); /* by name, sorted */
json_t *adapter_faults(void);
json_t *adapter_find(const char *name, struct error *err);

/* The PDK descriptions whose folders exist, by name. */
json_t *adapter_pdks(void);
json_t *adapter_find_pdk(const char *name, struct error *err);
/* Reads again the kits that were added to the home. Their descriptions get `added`. */
void adapter_load_added_pdks(void);
/* The folders that adapters and PDK descriptions were read from. */
json_t *adapter_folders(void);
