/* The process trees that a keeper has started, kept in a file. A tree ends when its keeper dies,
 * but a large one takes its time, and until then it holds its memory and its licence. */
#pragma once

#include "base/process.h"

/* In the keeper: from now on process_trees_add() writes to `folder`. */
void process_trees_open(const char *folder);
/* `root` ends only after all that is under it. Any thread may call this. */
void process_trees_add(pid_t root);

bool process_trees_alive(const char *folder, struct process keeper);
void process_trees_forget(const char *folder, struct process keeper);
