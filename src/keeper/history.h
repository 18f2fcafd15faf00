/* Every state that an instance has been in, and the ways back to one.
 *
 * A state is named by the step that led to it, and "" is a fresh tool. A step is {id, parent,
 * method, arguments, files, seconds, replay, failed?, unfollowed?, saved?, base?}. Recovery,
 * cancel, rollback, branch and trial are all history_rebuild(): start from the nearest copy, saved
 * folder or fresh tool, and replay the steps from there.
 *
 * `files` is described in files.h; older steps have `inputs` (see inputs.h). A step with a `base`
 * replaced the design: it ran on a fresh tool after only those steps, whose ids are latest first.
 */
#pragma once

#include "keeper/tool.h"

/* The reason for a loss that a new keeper may not suffer. The adapters' request loops say it too.
 */
#define HISTORY_OLD_KEEPER "hacoo was upgraded after this keeper began"

struct history;

/* Takes over `steps`, an object by id. `spec` must outlive the history. */
struct history *history_new(const json_t *spec, json_t *steps);
/* The same steps without the copies, for another thread. */
struct history *history_clone(const struct history *history);
/* The same again, for tools that are started from another spec. */
struct history *history_clone_for(const struct history *history, const json_t *spec);
void history_free(struct history *history);

void history_add_step(struct history *history, json_t *step);
json_t *history_step(const struct history *history, const char *id);

/* A new process in that state. Fails with E_INSTANCE_LOST, and the reason, when that cannot be
 * done exactly. */
struct tool *history_rebuild(struct history *history, const char *state, struct watch *watch,
                             struct error *err);
/* The steps that make a fresh tool into that state, latest first. */
json_t *history_steps_to(const struct history *history, const char *state);
/* Their ids but for those of the `replaced` methods. NULL if that leaves none out, or there is raw
 * script among them, which may depend on anything. */
json_t *history_base_for(const struct history *history, const char *state, const json_t *replaced);
/* A new process after only those steps, or NULL. */
struct tool *history_rebuild_base(const struct history *history, const json_t *base,
                                  struct watch *watch);
/* Whether the adapter, or a spec with its methods, would now make another design in that step. */
bool history_is_outdated(const json_t *adapter, const json_t *step);
/* Whether a replay to that state would be safe and take only a moment. */
bool history_is_near(const struct history *history, const char *state);
/* Whether the state could be rebuilt without any copy. */
bool history_can_replay(const struct history *history, const char *state, struct error *err);

/* A copy is an idle fork that holds a state. `name` is a checkpoint's id, or GUARD for the one that
 * protects the instance's present state; it replaces any copy of that name. */
#define GUARD "guard"
void history_keep_copy(struct history *history, const char *name, const char *state,
                       struct tool *copy);
void history_drop_copy(struct history *history, const char *name);
bool history_has_copy(struct history *history, const char *state);
/* {name: state} for each copy, oldest first. */
json_t *history_copies(const struct history *history);
