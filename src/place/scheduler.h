/* Runs the commands of a batch scheduler as child processes, a few at a time, each as a user's Unix
 * account and in the folder that the server shares with the nodes. */
#pragma once

#include "base/json.h"

struct scheduler_command {
    const char *owner;
    const char *text;  /* for sh */
    const json_t *env; /* besides HOME, PATH, SLURM_CONF and the setting `slurm.env` */
    const char *input; /* on standard input; may be NULL */
    const char *aside; /* on descriptor 3; may be NULL */
};

/* `failure` is NULL when the command worked, and else says why not. */
typedef void scheduler_done_fn(void *context, char *output, const char *failure);

/* Copies the command. `done`, which may be NULL, is called later on the loop. */
void scheduler_run(const struct scheduler_command *command, scheduler_done_fn *done, void *context);
