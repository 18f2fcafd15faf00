/* Asks the keeper on behalf of processes that cannot ask for themselves. A seccomp filter stops
 * each at a system call that takes a path. If the keeper names another path, the call is made here
 * and its result is handed over; otherwise the kernel goes on with it. This guards nothing: the
 * sandbox holds for these processes and for us alike. */
#pragma once

/* Puts the calling process and its descendants under the filter. Gives the descriptor at which
 * their calls arrive, or -1 where the kernel cannot do this. */
int calls_divert(void);
/* Deals with one call, when that descriptor is readable. */
void calls_answer(int listener);
