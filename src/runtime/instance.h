/* A tool that stays open. The database holds what it is and every step of its state, so it outlives
 * its tool, its keeper and this server. Its ops run one at a time, in the order that they came. */
#pragma once

#include "runtime/task.h"
#include "wire/instance_state.h"

/* See instance_seats.c. */
struct instance_seat {
    char *lease, *extra; /* ids, or NULL */
    bool awaited;        /* its keeper is to start as soon as the lease is granted */
    char *saved_head;    /* the last state that it was asked to save */
};

struct instance {
    char *id;
    json_t *row; /* family, owner, tool, setup, created_at */
    const char *family, *owner, *tool;
    const json_t *setup; /* workdir, inputs, sandbox, place, version, license */
    char *head;          /* its state: the id of its latest step, or "" */

    struct keeper *keeper; /* NULL while it has no keeper */
    /* Only instance_enter() changes these three. */
    enum instance_state state;
    char *reason;
    int pid;

    bool restarted;
    bool predates_server, is_carrying; /* see instance_carry.c */
    int keepers_lost;                  /* since the last result */
    double last_used;
    struct queued *queue;
    struct instance_seat seat;
    UT_hash_handle hh;
};

/* At start-up, before task_resume_all(). */
void instance_resume_all(void);

/* Starts an instance for the task's owner. The task ends with its record. */
void instance_spawn(struct task *task, const char *tool, json_t *setup);
/* Fails its tasks, and calls `ended`, which may be NULL, once its processes are gone. */
void instance_release(struct instance *instance, const char *reason, void (*ended)(void *context),
                      void *context);

/* Failing, the message says what became of it. */
struct instance *instance_find(const char *id, struct error *err);
/* The first; go on by `hh.next`. */
struct instance *instance_all(void);
size_t instance_count(const char *owner);
json_t *instance_describe(const struct instance *instance);

/* Queues an op for the keeper (see keeper/session.c), and takes it over. The task ends with it. */
void instance_submit(struct instance *instance, struct task *task, struct op *op);
