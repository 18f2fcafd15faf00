#include "gateway/preparation.h"

#include "gateway/duplicate.h"
#include "runtime/instance.h"

#include <utlist.h>

/* Even a call with a shorter timeout becomes a task, if its files answer. */
#define MIN_PATIENCE_SECONDS 1

/* It holds all that its thread reads, since the call may be given up before that returns. */
struct preparation {
    const struct method *method;
    struct caller *caller;
    json_t *arguments, *duplicate_question;
    char *workdir;
    struct prepared prepared;
    struct worker_job *job;
    struct timer *timeout;
    prepared_fn *done; /* NULL once it has been called */
    void *context;
    struct preparation *prev, *next;
};

static struct preparation *awaited;

static void read_files(void *context)
{
    struct preparation *preparation = context;
    const struct method *method = preparation->method;
    struct prepared *prepared = &preparation->prepared;
    if (preparation->duplicate_question)
        prepared->stale_duplicate =
            duplicate_answer(preparation->duplicate_question, preparation->caller,
                             preparation->workdir, method->schema, preparation->arguments);
    if (method->prepare)
        prepared->data = method->prepare(preparation->caller, preparation->arguments,
                                         preparation->workdir, &prepared->err);
}

static void tell(struct preparation *preparation, const struct error *why)
{
    prepared_fn *done = preparation->done;
    preparation->done = NULL;
    DL_DELETE(awaited, preparation);
    timer_free(TAKE(preparation->timeout));
    done(preparation->context, why ? NULL : &preparation->prepared, why);
}

static void conclude(void *context)
{
    AUTO_FREE struct preparation *preparation = context;
    if (preparation->done)
        tell(preparation, NULL);
    caller_release(preparation->caller);
    json_decref(preparation->arguments);
    json_decref(preparation->duplicate_question);
    free(preparation->workdir);
    json_decref(preparation->prepared.data);
    error_clear(&preparation->prepared.err);
    free(preparation->prepared.stale_duplicate);
}

static void give_up(struct preparation *preparation, const struct error *why)
{
    bool is_withdrawn = worker_withdraw(preparation->job);
    tell(preparation, why);
    if (is_withdrawn)
        conclude(preparation);
}

static void time_out(void *preparation)
{
    give_up(preparation, &(struct error){E_TIMEOUT, "the call's timeout ran out while the server "
                                                    "waited for your files, and nothing was run; "
                                                    "see whether their file system answers"});
}

struct preparation *preparation_start(const struct request *request, json_t *duplicate_question,
                                      prepared_fn *done, void *context)
{
    struct preparation *preparation = NEW(struct preparation);
    *preparation = (struct preparation){request->method,
                                        caller_hold(request->caller),
                                        json_incref(request->arguments),
                                        duplicate_question,
                                        .done = done,
                                        .context = context};
    const struct instance *instance = instance_find(request->instance_id, NULL);
    preparation->workdir = instance ? xstrdup(json_get_text(instance->setup, "workdir")) : NULL;
    DL_APPEND(awaited, preparation);
    if (request->timeout > 0) {
        preparation->timeout = timer_new(time_out, preparation);
        timer_start(preparation->timeout, request->timeout > MIN_PATIENCE_SECONDS
                                              ? request->timeout
                                              : MIN_PATIENCE_SECONDS);
    }
    preparation->job =
        worker_run_for(worker_shared(), request->caller->user, read_files, conclude, preparation);
    return preparation;
}

void preparation_cancel(struct preparation *preparation)
{
    give_up(preparation, &(struct error){E_CANCELLED, "it had not begun"});
}

void preparation_cancel_of(const json_t *token_ids)
{
    struct preparation *preparation, *next;
    DL_FOREACH_SAFE(awaited, preparation, next)
        if (json_get(token_ids, preparation->caller->token_id))
            preparation_cancel(preparation);
}
