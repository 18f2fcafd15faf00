/* No mount can keep a script from making a file of some name, such as AGENTS.md or
 * sub/.claude/settings.json, that a program outside the sandbox would then obey. So the settings in
 * the workdir are compared before and after a script, and each that differs is renamed. */
#pragma once

#include "keeper/watch.h"
#include "sandbox/spec.h"

struct settings_guard;

/* NULL, which the other functions ignore, if the sandbox has no workdir that needs one.
 * `visibility` must outlast it. */
struct settings_guard *settings_guard_new(const struct sandbox_spec *sandbox,
                                          const json_t *visibility);
void settings_guard_free(struct settings_guard *guard);

/* Before a script: the settings that are there now are the user's. */
void settings_guard_begin(struct settings_guard *guard, struct watch *watch);
/* After it: renames the others, and adds a warning that names them. `tool` is the script's process,
 * or 0 if that is gone. */
void settings_guard_end(struct settings_guard *guard, struct watch *watch, pid_t tool,
                        json_t *warnings);
