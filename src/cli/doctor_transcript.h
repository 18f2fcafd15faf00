/* What a tool did during the doctor's check, as a file that a site can send with a bug report. */
#pragma once

#include "cli/remote.h"

/* client_call() that adds the call, the tool's output and the answer to `transcript`. */
json_t *doctor_transcript_call(struct client *client, struct buf *transcript, const char *method,
                               const char *instance_id, json_t *arguments, struct error *err);

/* Writes the doctor's rows and then the transcript to hacoo-doctor-TOOL.txt in the present folder,
 * and gives that name for the caller to free. */
char *doctor_transcript_write(const struct buf *transcript, const char *tool, const json_t *checks,
                              struct error *err);
