/* One process of a tool, running the request loop that docs/guides/adapters.md describes. One
 * thread uses it at a time. */
#pragma once

#include "keeper/outcome.h"
#include "keeper/watch.h"

#include <sys/types.h>

struct tool;

/* `spec` is the instance's, with `sandbox`, `language` and `start`; it must outlive the tool. */
struct tool *tool_start(const json_t *spec, struct watch *watch, struct error *err);
/* An exact copy in a process of its own, which outlives the original. */
struct tool *tool_fork(struct tool *tool, struct watch *watch, struct error *err);
/* Kills the process and all that it started. Takes NULL. */
void tool_end(struct tool *tool);

/* Sends {method, arguments, reads, writes} and waits. `returns` has a schema for each member of the
 * data. `*reply` is set, also for a failure that the tool reported. */
enum outcome tool_request(struct tool *tool, json_t *request, const json_t *returns,
                          struct watch *watch, struct transcript *transcript, json_t **reply,
                          struct error *err);
/* One of hacoo's own requests, whose output matters only if it fails. */
bool tool_command(struct tool *tool, const char *method, json_t *arguments, struct watch *watch,
                  struct error *err);

/* Shows it the workdir and inputs that are at their paths now. False if its sandbox cannot. */
bool tool_sees_present(struct tool *tool);

bool tool_alive(struct tool *tool);
/* Whether a dead tool never saw its last request, or that was only a fork: all can be tried again.
 */
bool tool_missed_request(const struct tool *tool);
pid_t tool_pid(const struct tool *tool);
/* The limit that has killed something in the tool's sandbox, or NULL. */
const char *tool_breach(struct tool *tool);

/* Between requests: poll this, and when it is readable drop what the tool has printed. */
int tool_output_fd(const struct tool *tool);
void tool_drop_output(struct tool *tool);
