/* Tells a caller when the state was made from files that have changed since. */
#pragma once

#include "keeper/history.h"

/* Adds a sentence to `warnings` if any has. `*memory`, NULL at first, saves work the next time. */
void loaded_warn(const json_t *spec, const struct history *history, const char *state,
                 json_t **memory, json_t *warnings);
