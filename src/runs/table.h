/* A run's table of verdicts: a row for each stage that its template lists under `table`. */
#pragma once

#include "base/json.h"

/* Gives {record, result} by key. Results are large, so it is asked only when a stage has failed. */
typedef json_t *runs_stages_fn(const char *run_id);

/* Turns the manifest's `figures` into `table`, with the waivers as they stand now. For the loop. */
void runs_table_add(json_t *manifest, runs_stages_fn *stages_of);
