/* A scripted flow, as its runner sees it.
 *
 * The runner keeps nothing. It reports each stage to the server, and after a kill it walks the
 * template again: a stage that has ended gives its stored result, and one that has not is sent
 * again under the request id that it had, which the gateway runs only once. */
#pragma once

#include "base/verdict.h"
#include "base/yaml.h"
#include "client/client.h"

#include <pthread.h>

struct flow {
    /* {run_id, name, address, token, salt, file, template, lines, params, workdir, inputs, stages},
     * where `stages` is what was reported so far: {record, result} by key. */
    json_t *run_spec;
    struct yaml template;
    const char *run_id;

    pthread_mutex_t lock; /* for the rest, which branches share */
    json_t *names;        /* the parameters, `run`, and each stage's latest result */
    json_t *instances;    /* {generation, instance_id?} by name */
    json_t *not_run;
    struct error err; /* the first failure */
};

/* Where in the walk one thread is. Members are borrowed. */
struct position {
    struct flow *flow;
    struct client *client;
    const char *suffix;           /* the rounds and items around it, such as "#2[3]" */
    const char *agent, *instance; /* inherited from the stages around it */
    json_t *item, *round;
    bool is_unjudged;   /* it or a stage around it has `judge: false` */
    const char *role;   /* the stage around it that has a row in the template's `table` */
    const char *group;  /* the key of the stage around it that has `reuse` */
    json_t *recalled;   /* that stage's {record, result} by key, from an earlier run */
    json_t *not_reused; /* or else why not */
};

/* How a stage, or several together, ended. */
struct outcome {
    bool judged; /* else the verdict means nothing, as after a stage that only loads */
    enum verdict verdict;
    bool stopped; /* by an error or a cancel */
};

#define JUDGED(verdict) ((struct outcome){true, (verdict)})
#define NOT_JUDGED ((struct outcome){0})

/* flow_runner.c: the process. It talks to the server that started it over `link`. */
int flow_runner_main(int link);
bool flow_is_cancelled(void);
struct client *flow_client(const struct flow *flow);
/* Returns once the server has stored the stage's record. `result` may be NULL. */
void flow_report(struct flow *flow, json_t *record, json_t *result);

/* flow_check.c: all that can be known before a stage runs; without a `client`, all that needs no
 * server. Adds the agents that are `enabled`, and to `names`, a copy of `params`, the stages. If
 * the fault is in the template, `*where` is its path, for the caller to free. */
bool flow_check(json_t *template, const json_t *params, struct client *client, json_t *enabled,
                json_t *names, char **where, struct error *err);

/* flow_walk.c */
struct outcome flow_walk(struct position at, const json_t *stages);
/* The position within a stage, which has what the stage hands down. */
struct position flow_inside(struct position at, const json_t *stage);
/* What expressions see at that position. */
json_t *flow_names(struct position at);
/* A new record of the stage, running since now or since it was first reported. */
json_t *flow_record(struct position at, const json_t *stage);
/* Ends and reports a record. With an `err` that is set, the stage has failed. */
struct outcome flow_end_stage(struct position at, json_t *record, json_t *result,
                              struct outcome outcome, const struct error *err);
struct outcome flow_join(struct outcome a, struct outcome b);

/* flow_omit.c */
enum omission {
    OMITTED_AS_TOLD,     /* by `skip`, or a condition that is false */
    OMITTED_FOR_NOTHING, /* by a condition that is null or empty */
    OMITTED_IN_DOUBT,    /* by a condition on a member that is missing or null */
    OMITTED_NO_ITEMS,
};
/* Whether the stage, or one in it, could give a verdict that counts. It may ask the server. */
bool flow_may_judge(struct position at, const json_t *stage);
/* Notes that the stage does not run. If that costs the run its pass, `record` says why. */
struct outcome flow_omit(struct position at, const json_t *stage, enum omission why,
                         json_t *record);

/* flow_call.c */
struct outcome flow_call(struct position at, const json_t *stage);
/* Ends the named instance, if it runs. The next call to that name starts another. */
void flow_release(struct position at, const char *name);
/* The position's entry in `instances`, with its references filled in. */
json_t *flow_instance_wish(struct position at, struct error *err);
/* The id of the position's instance, or NULL if it does not run. */
json_t *flow_instance_id(struct position at);

/* flow_reuse.c */
struct outcome flow_reuse(struct position at, const json_t *stage);
