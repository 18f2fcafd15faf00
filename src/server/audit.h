/* The audit log: a journal in which each line holds the hash of the line before. */
#pragma once

#include "base/json.h"

bool audit_open(struct error *err);

/* Adds `ts`, `seq`, `prev` and `hash` to the members of `entry`, and appends the line. */
void audit_append(const json_t *entry);
/* A line for something that happened outside any call. Takes over `details`. */
void audit_event(const char *event, const char *user, json_t *details);

#define AUDIT_ANONYMOUS "<anonymous>"
/* Whether a refusal of someone unknown may have its line. If not, it has been counted. */
bool audit_allows_stranger(void);
/* Notes the latest line in the database, so that a log cut short there is noticed. */
void audit_anchor(void);

/* Whether a call may run: a write needs room on the disk, and a read room in memory. */
bool audit_has_room(bool for_write, struct error *err);

/* These two run on index_worker(). A filter has any of user, agent, run_id, method, instance_id,
 * request_id, task_id, status, since, until, before_seq and limit, and gives the last matches,
 * oldest first. */
json_t *audit_query(const json_t *filter, struct error *err);
/* {ok, lines, hash, problem}. `anchor` is from audit_latest(), taken on the loop. */
json_t *audit_verify(const json_t *anchor, struct error *err);
json_t *audit_latest(void);
