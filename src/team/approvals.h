/* A person's decision, bound to a hash of exactly what was shown. For the loop's thread.
 *
 * Whoever needs one describes the thing as it now is, and reads `status`. Once the thing differs,
 * so does its hash, and an earlier decision no longer answers for it. A question is {kind, subject,
 * title, shown}; a record adds approval_id, owner, hash, status (pending, approved, rejected or
 * void), requested_at, decided_by, decided_at and message. */
#pragma once

#include "server/caller.h"

/* The record of exactly this question, made if need be. Other pending questions of that kind and
 * subject become void. */
json_t *approvals_request(const char *owner, const json_t *question, struct error *err);

json_t *approvals_get(const struct caller *caller, const char *id, struct error *err);
/* The caller's latest, without `shown`. `filter` has limit, and maybe status and kind. */
json_t *approvals_list(const struct caller *caller, const json_t *filter);

/* `answer` is {approval_id, hash, approve, message}. No agent's token can give one, and only
 * a pending record takes one. The first function gives that record, and the second decides it. */
json_t *approvals_get_open(const struct caller *caller, const json_t *answer, struct error *err);
json_t *approvals_decide(const struct caller *caller, const json_t *answer, struct error *err);
