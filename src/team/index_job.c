#include "team/index_job.h"

#include "store/index.h"

struct index_job {
    index_job_work_fn *work;
    index_job_done_fn *done;
    void *context;
    json_t *input, *result;
    struct error err;
};

static void on_thread(void *context)
{
    struct index_job *index_job = context;
    index_job->result = index_job->work(index_job->input, &index_job->err);
}

static void on_loop(void *context)
{
    AUTO_FREE struct index_job *index_job = context;
    index_job->done(index_job->context, index_job->result, &index_job->err);
    json_decref(index_job->input);
    json_decref(index_job->result);
    error_clear(&index_job->err);
}

void index_job_run(index_job_work_fn *work, json_t *input, index_job_done_fn *done, void *context)
{
    struct index_job *index_job = NEW(struct index_job);
    *index_job = (struct index_job){work, done, context, input};
    worker_run(index_worker(), on_thread, on_loop, index_job);
}
