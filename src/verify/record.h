/* The run's manifest and its log of events, under .veriagent/ in the workspace. They are only ever
 * written there: a resumed run reads its own copy in the state folder. These are thread-safe. */
#pragma once

#include "verify/mission.h"

#define RECORD_MANIFEST ".veriagent/run_manifest.json"

struct record;

struct record *record_open(const struct mission *mission, const char *state_folder,
                           struct error *err);
void record_close(struct record *record);

/* Sets members of the manifest, and takes over `members`. */
void record_set(struct record *record, json_t *members);
void record_count(struct record *record, const char *key, json_int_t more);
/* Writes the manifest's files. */
void record_flush(struct record *record);
/* A copy of the manifest. */
json_t *record_manifest(struct record *record);
/* The number of tokens used so far. */
json_int_t record_tokens(struct record *record);

/* Appends an event, and with --stream-output prints it. Takes over `members`: any of item_id, text,
 * tool, command, file_paths, usage and status. */
void record_event(struct record *record, const char *kind, json_t *members);
