/* A short run in a sandbox whose answer is the last line that it prints. */
#pragma once

#include "base/json.h"

struct capture;

/* `spec` is sandbox_start()'s. */
struct capture *capture_start(const json_t *spec, struct error *err);
/* Waits until the program ends, frees the capture and gives that line, for the caller to free. At
 * `deadline`, a time of clock_steady(), it ends the program and gives NULL. */
char *capture_finish(struct capture *capture, double deadline);
