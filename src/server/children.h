/* The server's child processes. All are reaped here, so a waitpid() elsewhere may find its child
 * gone. */
#pragma once

#include <sys/types.h>

void children_start_reaping(void);
void children_reap(void);
/* Calls `ended` on the loop with the child's wait status. */
void children_watch(pid_t pid, void (*ended)(void *context, int status), void *context);
