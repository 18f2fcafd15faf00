/* One supervised run of a mission. The present stage is the first that is neither completed nor
 * skipped. All that decides this is kept in hacoo's home, where no confined agent can reach. */
#pragma once

#include "client/client.h"
#include "verify/mission.h"
#include "verify/record.h"

#include <pthread.h>

struct supervisor {
    const struct mission *mission;
    char *folder; /* of the state */
    int lock_file;
    struct record *record; /* NULL when it only checks */
    json_t *own_tools;     /* of `ex_tools` */
    bool offers_file_tools;
    bool logs_tool_calls; /* false when the back end does */

    atomic_bool cancelled;  /* ends a check early */
    atomic_bool exited;     /* the agent's Exit was granted */
    atomic_int repeats;     /* refusals in a row that were alike, with no file changed */
    atomic_bool is_waiting; /* the last refusal was for an approval that is undecided */

    pthread_mutex_t lock; /* held while a tool runs; guards the rest */
    /* {identity, dut, inputs, found, outputs, confirmed, files_read, lines_read, last_check,
     * last_refusal, token, has_scaffold, stages: [{completed, reached, journal, fail_count, bugs,
     * approval}]} */
    json_t *state;
    struct client *client;
};

#define AUTO_SUPERVISOR(name) CLEANUP(supervisor_close) struct supervisor name = {.lock_file = -1}

/* supervisor.c. Resumes the workspace's run if it had the same design, workflow and settings.
 * With `only_checks` the state is a throw-away one, and nothing is recorded. */
bool supervisor_open(struct supervisor *self, const struct mission *mission, bool only_checks,
                     struct error *err);
void supervisor_close(struct supervisor *self);
/* Stores the state, and brings the manifest up to date. */
void supervisor_save(struct supervisor *self);

/* NULL when all are done. */
const struct mission_stage *supervisor_stage(const struct supervisor *self);
json_t *supervisor_progress(const struct supervisor *self, const struct mission_stage *stage);
/* `stage` may be NULL. */
struct checker_context supervisor_context(const struct supervisor *self,
                                          const struct mission_stage *stage);

/* stage_check.c. {check_pass, check_info, message, needs_human_check, bugs} */
json_t *stage_check(struct supervisor *self, const struct mission_stage *stage,
                    struct checker_context context);
/* --check-only: {pass, stages: [{name, skipped, verdict, ...}]}. As in a run, a stage that
 * reproduces a bug passes, but the whole does not. */
json_t *stage_check_all(struct supervisor *self);

/* stage_complete.c: the tools Check and Complete, and the last pass. */
json_t *stage_try(struct supervisor *self, const json_t *arguments, bool completing);
/* Whether all is done and still holds. If not, the stage at fault is open again. */
bool stage_confirm_all(struct supervisor *self);
/* Whether the present stage's approval is still undecided. */
bool stage_awaits_person(struct supervisor *self);

/* tips.c */
json_t *tips_current(struct supervisor *self);
json_t *tips_status(struct supervisor *self, bool in_detail);
/* The system prompt, for the caller to free. */
char *tips_role(const struct supervisor *self);

/* tools.c. These take the lock. The first is as MCP lists tools. The second gives the text for
 * the model, for the caller to free. */
json_t *tools_list(const struct supervisor *self);
char *tools_call(struct supervisor *self, const char *name, json_t *arguments, struct error *err);

/* file_tools.c */
typedef json_t *tool_fn(struct supervisor *self, const json_t *arguments, struct error *err);
tool_fn file_tools_read, file_tools_list, file_tools_write, file_tools_replace, file_tools_delete;
/* Writes those files of the `template` that are not there. */
bool file_tools_lay_scaffold(const struct supervisor *self, struct error *err);
/* Whether the agent has read the file, named as in the workspace, to its end. */
bool file_tools_was_read(const struct supervisor *self, const char *path);
