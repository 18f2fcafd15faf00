/* The doctor's check of an adapter against the site's own installation of its tool. */
#pragma once

#include "cli/remote.h"

/* Adds a row to the doctor's table. */
void PRINTF(4, 5)
    doctor_note(json_t *checks, const char *name, const char *status, const char *format, ...);

/* Prints the table, and fails if a row has. */
enum exit_status doctor_conclude(const struct invocation *invocation, json_t *checks);

/* Runs api_check_installation and api_check_answers on a new instance, if its adapter has them, and
 * releases it. */
void doctor_check_adapter(struct client *client, const char *tool, const char *instance_id,
                          json_t *checks, struct buf *transcript);
