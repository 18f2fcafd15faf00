/* One supervised run of a mission. The present stage is the first that is neither completed nor
 * skipped. All that decides this is kept in hacoo's home, where no confined agent can reach. */
#pragma once

#include "client/client.h"
#include "verify/mission.h"
#include "verify/record.h"

#include <pthread.h>

struct supervisor {
    const struct mission *mission;
    char *run_folder; /* of the state of the workspace's run */
    char *folder;     /* of this one's, which is another if it only checks */
    int lock_file;
    struct record *record; /* NULL when it only checks */
    json_t *own_tools;     /* of `ex_tools` */
    bool offers_file_tools;
    bool logs_tool_calls; /* false when the back end does */

    bool has_ended;
    atomic_bool cancelled;  /* ends a check early */
    atomic_bool exited;     /* the agent's Exit was granted */
    atomic_int repeats;     /* refusals in a row that were alike, with no file changed */
    atomic_bool is_waiting; /* the last refusal was for an approval that is undecided */

    /* One tool at a time checks or changes the stage. It takes `turn` and then `lock`, and lets go
     * of `lock` while a checker runs, so that the tools that need only that can answer. */
    pthread_mutex_t turn;
    pthread_mutex_t lock; /* guards the rest */
    json_t *running;      /* meanwhile {name, progress, since, files_read} */
    json_t *variables;    /* of the present stage's checkers, as they were last asked for */
    double reported_at;   /* when the manifest last got the progress */
    json_t *waivers;      /* those that are granted, as for a checker's context */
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

void supervisor_take_turn(struct supervisor *self);
void supervisor_end_turn(struct supervisor *self);
/* Within a turn, these enclose slow work that uses only `context`. */
void supervisor_begin_work(struct supervisor *self, const char *name,
                           struct checker_context *context);
void supervisor_end_work(struct supervisor *self);
/* Puts the report of stage_check_all() into the workspace's manifest, unless a run is at work there
 * or the workspace is read-only. */
void supervisor_record_checks(struct supervisor *self, const json_t *report);

/* NULL when all are done. */
const struct mission_stage *supervisor_stage(const struct supervisor *self);
json_t *supervisor_progress(const struct supervisor *self, const struct mission_stage *stage);
/* `stage` may be NULL. */
struct checker_context supervisor_context(const struct supervisor *self,
                                          const struct mission_stage *stage);

/* stage_check.c. {check_pass, check_info, message, needs_human_check, bugs} */
json_t *stage_check(struct supervisor *self, const struct mission_stage *stage,
                    struct checker_context context);
/* Adds to `summary` what the manifest shows of such an outcome. */
void stage_summarize(json_t *summary, const json_t *outcome);
/* --check-only: {pass, stages: [{name, skipped, verdict, ...}]}. As in a run, a stage that
 * reproduces a bug passes, but the whole does not. */
json_t *stage_check_all(struct supervisor *self);

/* stage_complete.c: the tools Check and Complete, and the last pass. */
json_t *stage_try(struct supervisor *self, const json_t *arguments, bool completing);
/* Whether all is done and still holds. If not, the stage at fault is open again. */
bool stage_confirm_all(struct supervisor *self);
/* Whether a waiver, or the present stage's approval, is still undecided. */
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

typedef json_t *tool_fn(struct supervisor *self, const json_t *arguments, struct error *err);

/* waiving.c. The second asks the server for the decisions, and says whether any is still open. */
tool_fn waiving_request;
bool waiving_refresh(struct supervisor *self);

/* file_tools.c */
tool_fn file_tools_read, file_tools_list, file_tools_write, file_tools_replace, file_tools_delete;
/* Writes those files of the `template` that are not there. */
bool file_tools_lay_scaffold(const struct supervisor *self, struct error *err);
/* Whether the agent has read the file, named as in the workspace, to its end. */
bool file_tools_was_read(const struct supervisor *self, const char *path);
