/* The tree of stages, which scripted flows and supervised missions share. */
#pragma once

#include "base/json.h"

/* Checks the keys and types of every stage under `stage`. On failure `*where` is the path of the
 * fault, for the caller to free. */
bool stages_check(const json_t *root, bool is_flow, char **where, struct error *err);

/* A copy without the keys that only a supervisor acts on, such as `checker`. */
json_t *stages_script_of(const json_t *stage);

/* Whether hacoo runs the stage itself: it is a call, a choice, a loop or parallel branches, or it
 * has a condition, an agent or an instance for the stages in it. */
bool stages_is_scripted(const json_t *stage);

/* The plain call that a stage with `choose` becomes by one of its alternatives. */
json_t *stages_chosen(const json_t *stage, json_t *choice);

/* "parallel" or "stage", whichever holds the stages inside this one. */
const char *stages_children_key(const json_t *stage);
