/* The other tools that an adapter's script may start, inside its own sandbox. */
#pragma once

#include "sandbox/spec.h"

/* Shows the sandbox each tool of the adapter's `uses` that is installed. The variable HACOO_USES
 * then has, by tool, the `argv` and `env` that start its request loop, as a Tcl dict. */
void uses_add(struct sandbox_spec *spec, const json_t *adapter);
