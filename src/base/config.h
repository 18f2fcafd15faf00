/* Settings: the file named by HACOO_CONFIG, overridden by the environment, checked at the start.
 *
 * A module declares its own settings with SETTINGS(). One whose value is a string, number or
 * boolean is also the variable HACOO_<NAME>. */
#pragma once

#include "base/json.h"

/* `properties` is YAML text: a schema for each setting, by name. */
#define SETTINGS(properties)                                        \
    __attribute__((constructor)) static void declare_settings(void) \
    {                                                               \
        config_declare(properties);                                 \
    }

void config_declare(const char *properties);
bool config_load(struct error *err);

/* The absolute folder that holds all state. */
const char *config_home(void);
/* What the environment names now, without settling config_home(). The caller frees it. */
char *config_find_home(void);
/* `path` under the home unless it is absolute. The caller frees it. */
char *config_in_home(const char *path);

/* All settings, with defaults filled in. Read them with json_get_text() and its kin. */
json_t *config(void);
/* A setting that is a path, resolved in the home; NULL when it is not set. The caller frees it. */
char *config_path(const char *name);
/* "HACOO_" and the words in capitals. The caller frees it. */
char *config_variable(const char *name, const char *suffix);
