/* Limits that the kernel holds for a single process, and that its children inherit. */
#pragma once

#include "sandbox/limits.h"

#include <sys/types.h>

/* Applies those that help with a limit which `enforced` does not list yet, and lists there the one
 * that needs nothing more. `own_users` says that the tree has a user namespace to itself, and
 * `share` is how many processes it may have if `limits` does not say. */
void rlimits_apply(pid_t pid, struct limits limits, double share, bool own_users, json_t *enforced);
