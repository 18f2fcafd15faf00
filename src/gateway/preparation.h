/* What a call needs of its user's files is read on one of that user's threads, before the call
 * becomes a task. So a file system that hangs holds nobody else, and a task is still stored and
 * begun in one step. */
#pragma once

#include "gateway/request.h"

struct preparation;

struct prepared {
    json_t *data;          /* from the method's `prepare` */
    struct error err;      /* why there is none */
    char *stale_duplicate; /* the id of a duplicate whose files have changed since it began, or NULL
                            */
};

/* `prepared` is borrowed. It is NULL when the call was given up, and `why` then has the cause. */
typedef void prepared_fn(void *context, const struct prepared *prepared, const struct error *why);

/* Calls `done` once, later. Takes over `duplicate_question`, from duplicate_question(), which may
 * be NULL. */
struct preparation *preparation_start(const struct request *request, json_t *duplicate_question,
                                      prepared_fn *done, void *context);
/* Calls `done` now. */
void preparation_cancel(struct preparation *preparation);
/* Those of the tokens whose ids are the keys of `token_ids`. */
void preparation_cancel_of(const json_t *token_ids);
