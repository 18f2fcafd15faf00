/* One sandbox and the tool processes in it: the first, and the forks that came from it. It ends
 * with the last of them. Any thread may call these. */
#pragma once

#include "base/process.h"

struct cell;

/* The caller is the first occupant. */
struct cell *cell_start(const json_t *spec, const int streams[3], struct error *err);

/* The process that is `inner_pid` inside, as the host sees it. */
struct process cell_find(struct cell *cell, pid_t inner_pid);
/* Whether the program that the sandbox started has ended. */
bool cell_program_ended(struct cell *cell);
const char *cell_breach(struct cell *cell);
bool cell_memory_ran_out(const struct cell *cell);

/* Makes sure that the sandbox shows the present `layout` (see layout.h). False if it cannot. */
bool cell_show(struct cell *cell, const json_t *spec, const json_t *layout);

/* Counts one more occupant. */
void cell_enter(struct cell *cell);
/* Names an occupant's process, so that it and its descendants are spared when another leaves. */
void cell_register(struct cell *cell, struct process process);
/* Kills an occupant's process, and with `sweep` also waits until all that it started is gone. */
void cell_leave(struct cell *cell, struct process process, bool sweep);
