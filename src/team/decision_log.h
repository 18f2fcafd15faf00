/* The journal of decisions. A decision is the line that opens it and the later lines that name it:
 * its calls, their effects on slack, and its outcome. No line is ever changed. */
#pragma once

#include "base/json.h"

/* For the loop's thread. The second adds `event` and, unless it is there, `ts`. */
bool decision_log_has_room(struct error *err);
void decision_log_append(const char *event, json_t *line);

/* For the index's thread. A filter has any of decision_id, run_id, effect, status, agent, user and
 * limit. Gives the last matches, oldest first. */
json_t *decision_log_query(const json_t *filter, struct error *err);

/* Once, as the server starts. */
bool decision_log_open(struct error *err);
