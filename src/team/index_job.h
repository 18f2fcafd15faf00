/* Work on the index's thread whose result the loop has more to do with. */
#pragma once

#include "base/json.h"

typedef json_t *index_job_work_fn(const json_t *input, struct error *err);
/* Borrows `result`, which is NULL on failure. */
typedef void index_job_done_fn(void *context, json_t *result, const struct error *err);

/* Takes over `input`, which must share nothing with what the loop goes on to change. */
void index_job_run(index_job_work_fn *work, json_t *input, index_job_done_fn *done, void *context);
