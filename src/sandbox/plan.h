/* Turns a spec into the launch that the stub's child carries out. */
#pragma once

#include "sandbox/spec.h"

/* The words that run the spec's setup and then its program, and all the variables that they need.
 */
json_t *plan_arguments(const struct sandbox_spec *spec);
json_t *plan_environment(const struct sandbox_spec *spec);

/* Sends LAUNCH and waits until the program runs. `filter` may be empty. */
bool plan_launch(int channel, const struct sandbox_spec *spec, const struct buf *filter,
                 const int streams[3], struct error *err);
