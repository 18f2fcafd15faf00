/* An op is one piece of work for a keeper. The server and the keeper both hold it as this struct.
 * It is JSON only as a message on the link (see wire/link.h) and as the plan of a stored task. */
#pragma once

#include "base/json.h"

enum op_kind {
    OP_UNKNOWN, /* from a newer server */
    OP_START,
    OP_CALL,
    OP_TRY,
    OP_SCRIPT,
    OP_CHECKPOINT,
    OP_ROLLBACK,
    OP_BRANCH,
    OP_SAVE,
    /* The one op of a job's keeper is either of these. */
    OP_RUN,
    OP_VERSION,
};

/* It owns every member. One that does not apply to its kind is NULL. */
struct op {
    enum op_kind kind;
    char *id;   /* that of its task */
    char *head; /* the state that the instance is in before it */
    /* What the caller asked for: {method, arguments} for a call or a script, {candidates, measure,
     * timeout_sec, baseline} for trials, and {args, input_files, outputs, refresh} for a job. */
    json_t *request;
    bool stored;         /* its task is, so its output is logged however short it is */
    bool list_files;     /* the result is to name the files that the call used */
    char *checkpoint_id; /* to make, or to roll back to */
    json_t *keep;        /* the ids of the checkpoints that still exist */
    char *state;         /* to roll back to */
    char *branch_keeper; /* the id by which a new branch is to dial in */

    /* Only the server knows these. */
    char *instance;
    char *after;        /* if set, the only state that it may start from */
    char *sent_to;      /* the keeper that may have begun it */
    char *label, *drop; /* of a checkpoint to make, and the id of one to forget */
    char *branch;       /* the instance that it makes */
    char *max_priority; /* for the licence of a copy that it starts */
};

/* Takes over `request`, which may be NULL. */
struct op *op_new(enum op_kind kind, json_t *request) NONNULL_RESULT;
void op_free(struct op *op);
#define AUTO_OP CLEANUP(op_cleanup)
void op_cleanup(struct op **op);

/* Reads a message or a plan. */
struct op *op_from_json(const json_t *json) NONNULL_RESULT;
json_t *op_to_message(const struct op *op);
json_t *op_to_plan(const struct op *op);
