/* Steps: stages that several templates share, with the parameters that they need. */
#pragma once

#include "base/yaml.h"

/* Gives each stage that has `use` the stages of that step, and the template the step's `params` and
 * `needs`. `files` has each step's path by name. */
bool runs_steps_expand(const struct yaml *template, const json_t *files, struct error *err);
