/* The files that go into a job and come out of it. They live in a folder that only the job's
 * sandbox sees: work/ is where it starts, and root/ holds what has an absolute path inside. */
#pragma once

#include "sandbox/spec.h"

#include <time.h>

struct job_files {
    const char *folder;
    const json_t *account; /* who is to own them, or NULL */
    const json_t *inputs;  /* path to base64 */
    time_t stamp;          /* the time that inputs bear, and nothing that the job writes */
};

/* Writes the inputs, makes the folders that absolute `outputs` need, and sets the spec's `cwd` and
 * mounts. The paths must have passed job_paths_check(). */
bool job_files_stage(struct job_files *files, const json_t *outputs, struct sandbox_spec *spec,
                     struct error *err);

/* Once the job's tree is gone: [{path, source, size, fresh}] for each file that a pattern matches,
 * or without patterns for each new or changed one. Those that may not leave are added to
 * `left_out`. */
json_t *job_files_find(const struct job_files *files, const json_t *patterns, json_t *left_out);

/* Path to base64, up to `budget` bytes in all. The others move to the folder `overflow`, with
 * `prefix` before their names, and are added to `left_out`. */
json_t *job_files_pack(const json_t *found, double budget, const char *overflow, const char *prefix,
                       json_t *left_out);
