/* A write that equals one in flight is taken for a resend, unless it could now end differently. */
#pragma once

#include "gateway/request.h"

struct digest duplicate_key(const struct request *request, const char *fingerprint);
/* The running task whose result may answer the request too, or NULL. */
struct task *duplicate_find(const char *key);
/* NULL when it does answer it. Otherwise it does only if the files that the request names are as
 * they were, and this is the question for duplicate_answer(). */
json_t *duplicate_question(const struct task *duplicate);
/* For a worker. The duplicate's id, which the caller frees, if they have changed; else NULL.
 * `workdir` is that of the request's instance, or NULL. */
char *duplicate_answer(const json_t *question, const struct caller *caller, const char *workdir,
                       const json_t *schema, const json_t *arguments);
