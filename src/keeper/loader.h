/* Whether a library can be preloaded into a program. The preloaded library itself is built with
 * this, so it allocates nothing and goes straight to the kernel. */
#pragma once

#include <stdbool.h>

/* True for a program that is static or of another word size, and for a script that one runs. False
 * also for a file that cannot be read. */
bool loader_is_bypassed(const char *program);
