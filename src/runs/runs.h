/* The records of flows' runs. For the loop's thread only. */
#pragma once

#include "server/caller.h"

/* `manifest` has at least `run_id`, `user` and `template`. False if the id is taken. */
bool runs_create(const json_t *manifest);
/* Sets these members of the manifest. */
void runs_update(const char *id, json_t *members);
/* Stores a stage's record, in place of any with the same `key`. `result` may be NULL. */
void runs_put_stage(const char *id, const json_t *record, const json_t *result);
/* {record, result} by key, in the order that the stages began. */
json_t *runs_stages(const char *id);
/* Sets the members of `ending`, and ends any stage that still runs. */
void runs_end(const char *id, json_t *ending);
/* Keeps a copy in the runs' folder. The one function that is for a worker. */
void runs_write_file(const json_t *manifest);

/* The whole manifest, if the run is the caller's. A NULL caller is the server itself. */
json_t *runs_manifest(const struct caller *caller, const char *id, struct error *err);
/* The caller's latest manifests without their stages. `filter` has limit, and maybe template. */
json_t *runs_list(const struct caller *caller, const json_t *filter);

/* The caller frees these. The first is all that the verdict leaves out, each part after "; ". The
 * second is one line: the status, the verdict and that, or how far a sweep has got. */
char *runs_left_out(const json_t *manifest);
char *runs_summary(const json_t *manifest);
