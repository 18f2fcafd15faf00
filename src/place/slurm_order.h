/* What a batch job asks for, and the script that starts its keeper. */
#pragma once

#include "runtime/place.h"

/* The options in "cores=4,partition=long,license=drc:2". */
json_t *slurm_order_options(const char *argument, struct error *err);
/* The variables that the submit command reads. */
json_t *slurm_order_variables(const struct place_order *order, struct error *err);

/* A scheduler stores a job's script and shows it on request, so the script has only half of the
 * credential. `*other_half` is for the file that is named here. The caller frees both. */
char *slurm_order_script(const json_t *launch_info, const char *file, char **other_half);
