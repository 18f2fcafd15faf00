#pragma once

#include "base/json.h"

/* A decision as callers see it, from its lines in the journal's order. docs/guides/team.md lists
 * its members. NULL when there are no lines. */
json_t *decision_fold(const json_t *lines);
