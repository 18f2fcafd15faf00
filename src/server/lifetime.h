/* How long the server has run, and how it is to end. */
#pragma once

#include <stdbool.h>

enum ending {
    ENDING_LEAVE,   /* by a signal: the keepers go on */
    ENDING_RESTART, /* the same, and another server is to follow */
    ENDING_STOP,    /* the keepers end first */
};

/* From now on, catches the signals that end the server. A stop calls `stop_work` again and again,
 * until it says that no work is left. */
void lifetime_begin(bool (*stop_work)(void));
/* Runs the loop until a signal or lifetime_end_soon(). */
enum ending lifetime_run(void);
/* Ends once the present call has been answered. */
void lifetime_end_soon(enum ending ending);
double lifetime_uptime(void);
