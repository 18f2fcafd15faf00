/* One sandbox and the tool processes in it: the first, and the forks that came from it. It ends
 * with the last of them. Any thread may call these. */
#pragma once

#include "base/process.h"
#include "sandbox/spec.h"

struct tool_sandbox;

/* The caller is the first occupant. */
struct tool_sandbox *tool_sandbox_start(const struct sandbox_spec *spec, const int streams[3],
                                        struct error *err);

/* The process that is `inner_pid` inside, as the host sees it. */
struct process tool_sandbox_find(struct tool_sandbox *tool_sandbox, pid_t inner_pid);
/* Whether the program that the sandbox started has ended. */
bool tool_sandbox_program_ended(struct tool_sandbox *tool_sandbox);
const char *tool_sandbox_breach(struct tool_sandbox *tool_sandbox);
bool tool_sandbox_memory_ran_out(const struct tool_sandbox *tool_sandbox);

/* Makes sure that the sandbox shows the present `layout` (see layout.h). False if it cannot. */
bool tool_sandbox_show(struct tool_sandbox *tool_sandbox, const struct sandbox_spec *spec,
                       const json_t *layout);

/* Counts one more occupant. */
void tool_sandbox_enter(struct tool_sandbox *tool_sandbox);
/* Names an occupant's process, so that it and its descendants are spared when another leaves. */
void tool_sandbox_register(struct tool_sandbox *tool_sandbox, struct process process);
/* Kills an occupant's process, and with `sweep` also waits until all that it started is gone. */
void tool_sandbox_leave(struct tool_sandbox *tool_sandbox, struct process process, bool sweep);
