/* The rules for the paths in a job's `input_files` and `outputs`. */
#pragma once

#include "sandbox/spec.h"

/* The job's own files may not lie in the sandbox's mounts. */
bool job_paths_check(const json_t *order, const struct sandbox_spec *sandbox, struct error *err);
