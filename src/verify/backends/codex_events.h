#pragma once

#include "verify/record.h"

/* Logs and counts one of the app-server's notifications. */
void codex_events_note(struct record *record, const char *method, const json_t *params);
