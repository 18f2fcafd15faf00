/* A run's table of verdicts: a row for each stage that its template lists under `table`. */
#pragma once

#include "base/json.h"

/* Turns the manifest's `figures` into `table`, with the waivers as they stand now. For the loop. */
void runs_table_add(json_t *manifest);
