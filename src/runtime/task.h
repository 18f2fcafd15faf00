/* Every call that passes the gate is a task. It runs to its end whoever is still waiting.
 *
 * A write is stored before it starts, so its request_id can never run again. A read is stored only
 * if its caller may come back for it. A task is freed when it ends. */
#pragma once

#include "base/loop.h"
#include "server/caller.h"
#include "wire/op.h"

#include <uthash.h>

struct task;

struct task_waiter {
    /* `outcome` is {data, text, artifacts, error}. The waiter has been removed. */
    void (*ended)(struct task_waiter *waiter, const struct task *task, json_t *outcome);
    struct task_waiter *prev, *next;
};

struct task {
    char *id;
    /* The call: `owner`, `request_id`, `method`, and maybe `instance_id`, `agent`, `run_id`,
     * `token_id` and, for a write, `fingerprint`. It is the task's row, so it is there again after
     * a restart. */
    json_t *record;
    const char *owner, *instance_id, *agent;
    /* These two are NULL after a restart. */
    struct caller *caller;
    json_t *arguments;
    /* The bytes that came beside the request's JSON, as a string, or NULL. What a read puts in
     * their place goes beside its answer, and is never stored. */
    json_t *bytes;
    const json_t *prepared; /* from the method's `prepare`, until its `start` or `run` returns */

    /* Set by whoever runs it. `stop` must end the task soon, with E_CANCELLED. */
    void (*stop)(struct task *task);
    /* If set, cancels it when nothing of it has run yet, and otherwise does nothing. */
    void (*withdraw)(struct task *task);
    void *executor;
    /* What a restarted server needs in order to take it up again: for an instance's task the op,
     * and for any other a plan, whose `executor` names who takes it up. The task owns both. */
    struct op *op;
    json_t *plan;
    /* E_CANCELLED or E_TIMEOUT, once it was asked to stop. Its work on a worker may read this. */
    _Atomic enum error_code stopping;
    char *progress;
    char *text;

    bool stored;
    bool unattended;        /* its call has been answered, so its end is audited by itself */
    const char *secret_key; /* a member of the data that is never stored */
    const char *duplicate_key;
    struct timer *deadline;
    struct task_waiter *waiters;
    UT_hash_handle by_id, by_duplicate;
};

/* The caller frees it. Any thread may ask. */
char *task_new_id(void);
/* Takes over `record`, whose `id`, if it has one, becomes the task's. */
struct task *task_new(json_t *record, struct caller *caller, json_t *arguments);
bool task_is_write(const struct task *task);
void task_store(struct task *task);
/* `spent` of those seconds have passed already. */
void task_set_timeout(struct task *task, double seconds, double spent);
/* Call it after changing `op` or `plan`. */
void task_store_plan(const struct task *task);
/* The one-line summary that goes with the data. */
void task_set_text(struct task *task, const char *format, ...) PRINTF(2, 3);

/* These end the task. The first takes over `data`, and fails with `err` when that is NULL. */
void task_finish(struct task *task, json_t *data, const struct error *err);
void task_fail(struct task *task, enum error_code code, const char *format, ...) PRINTF(3, 4);
void task_end(struct task *task, json_t *outcome);

/* Runs `work` on a worker and finishes the task with what it gives. It may read the task's caller,
 * arguments and `context`, which is taken over, and nothing else of the server's. Until the work
 * begins the task can be stopped, unless it has a plan and so has begun already. */
typedef json_t *task_work_fn(const struct task *task, const json_t *context, struct error *err);
void task_offload(struct task *task, struct worker *worker, task_work_fn *work, json_t *context);
/* The same for work that leaves more to do on the loop: `done` must end the task. If the task is
 * stopped before `work` begins, only `done` is called, and `err` says why. */
void task_run_job(struct task *task, struct worker *worker, void (*work)(void *context),
                  void (*done)(void *context), void *context, struct error *err);

/* False when the task cannot be stopped. It may have ended by the time that this returns. */
bool task_stop(struct task *task, enum error_code reason);
void task_stop_all(void);
/* Cancels the tasks that have not begun of the tokens whose ids are the keys of `token_ids`. */
void task_withdraw_of(const json_t *token_ids);

/* Has `observe` called for every task as it ends, before its waiters. */
void task_observe_ends(void (*observe)(const struct task *task, const json_t *outcome));
void task_wait(struct task *task, struct task_waiter *waiter);
void task_leave(struct task *task, struct task_waiter *waiter);

/* A running task. Of duplicates, which are calls with the same key, the latest is found. */
struct task *task_find(const char *id);
struct task *task_find_duplicate(const char *key);
/* Makes it the task of another request too, so that a repeat of that one does not run. */
void task_join(const struct task *task, const char *request_id);
size_t task_count(void);

/* The stored row, with `outcome` once it has ended; or NULL. */
json_t *task_row_of_request(const char *owner, const char *request_id);
/* Calls `then`, perhaps before it returns, with what api_task_status shows for each of `rows`,
 * which have a stored task's `id` and `rowid`. `then` borrows the list. With `brief`, results are
 * left out. If they cannot be read, `asker` fails instead. */
typedef void task_described_fn(struct task *asker, json_t *records);
void task_describe(struct task *asker, const json_t *rows, bool brief, task_described_fn *then);
/* The caller frees it. */
char *task_log_path(const char *id);

/* At start-up: hands each unfinished task to the executor that its plan names, oldest first, and
 * fails the rest. */
void task_resume_all(void);
#define TASK_EXECUTOR(name, resume)                                  \
    __attribute__((constructor)) static void register_##resume(void) \
    {                                                                \
        task_register_executor(name, resume);                        \
    }
void task_register_executor(const char *name, void (*resume)(struct task *task));
