/* One call of an adapter's method on one tool process. */
#pragma once

#include "keeper/tool.h"

/* The step that puts a design from before an upgrade into a tool. No caller can name it. */
#define CALL_TAKE_OVER "hacoo_take_over"

/* The adapter's description of the method that `call`, {method, arguments}, names. */
const json_t *call_method(const json_t *spec, const json_t *call);
/* Where relative paths start. */
const char *call_workdir(const json_t *spec);

/* Whether the paths that a new call names can be read and written as the caller sees them. */
bool call_check_paths(const json_t *spec, const json_t *call, bool sees_present, struct error *err);

/* Runs the call and checks the tool's own signs of failure. `answer` gains `reads` and
 * `searched`, the paths that it depended on, and on success `data`, `text` and `artifacts`.
 * `transcript` must be unused. */
enum outcome call_run(const json_t *spec, struct tool *tool, const json_t *call,
                      struct watch *watch, struct transcript *transcript, json_t *answer,
                      struct error *err);

/* The same for a call whose output nobody will read. */
enum outcome call_run_quietly(const json_t *spec, struct tool *tool, const json_t *call,
                              struct watch *watch, json_t *answer, struct error *err);

/* Whether a call, or one that it holds as a trial, runs its caller's own code. */
bool call_runs_script(const json_t *spec, const json_t *call);
