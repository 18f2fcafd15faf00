/* Turns a spec into the launch that the stub's child carries out. */
#pragma once

#include "sandbox/spec.h"

/* Sends LAUNCH and waits until the program runs. `filter` may be empty. */
bool plan_launch(int channel, const struct sandbox_spec *spec, const struct buf *filter,
                 const int streams[3], struct error *err);
