/* A scripted flow, as its runner sees it.
 *
 * The runner keeps nothing. It reports each stage to the server, and after a kill it walks the
 * template again: a stage that has ended gives its stored result, and one that has not is sent
 * again under the request id that it had, which the gateway runs only once. */
#pragma once

#include "base/digest.h"
#include "base/verdict.h"
#include "base/yaml.h"
#include "client/client.h"

#include <pthread.h>

/* The calls that a point of a sweep has so far made together with other points. */
struct shared {
    char *instance;
    char *state;         /* that they have left it in: the id of the last one's task */
    struct digest chain; /* of all that led there */
    size_t depth;        /* in how many swept parameters its points agree */
    json_t *calls;
};

/* One entry of the template's `instances`. */
struct slot {
    const char *name;
    pthread_mutex_t lock; /* for the rest */
    int generation;       /* how often it has been released */
    char *id;             /* NULL until its first call */
    char *branch_of;      /* the shared instance that it came from, or NULL */
    json_t *varied;       /* the swept parameters that its calls have depended on */
    struct shared shared;
};

struct flow {
    /* {run_id, name, address, token, salt, file, template, lines, params, workdir, inputs, place,
     * instance_room, stages, sweep}. `stages` is what was reported so far: {record, result} by key.
     * For a point of a sweep, `sweep` is {id, salt, workdir, inputs, varied}. */
    json_t *run_spec;
    struct yaml template;
    const char *run_id;
    bool shares;        /* it may make calls together with other points */
    struct slot *slots; /* ends in one without a name */

    pthread_mutex_t lock; /* for the rest, which branches share */
    json_t *names;        /* the parameters, `run`, and each stage's latest result */
    json_t *varied;       /* by stage: the swept parameters that its result depends on */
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

/* runner.c: the process. It talks to the server that started it over `link`. */
int flow_runner_main(int link);
bool flow_is_cancelled(void);
struct client *flow_client(const struct flow *flow);
/* These return once the server has stored what they say. The first takes over `message`, and
 * `result` may be NULL. */
void flow_tell(struct flow *flow, json_t *message);
void flow_report(struct flow *flow, json_t *record, json_t *result);

/* check.c: all that can be known before a stage runs; without a `client`, all that needs no
 * server. Adds the agents that are `enabled`, and to `names`, a copy of `params`, the stages. If
 * the fault is in the template, `*where` is its path, for the caller to free. */
bool flow_check(json_t *template, const json_t *params, struct client *client, json_t *enabled,
                json_t *names, char **where, struct error *err);
/* False only when the parameters alone rule the stage out. */
bool flow_may_run(const json_t *stage, const json_t *params);

/* defaults.c: fills in each of `params` that has `default_if` and was not given, and adds
 * `reasons`. Gives the values that it chose. `*where` is as for flow_check(). */
json_t *flow_choose_defaults(const json_t *template, json_t *params, struct client *client,
                             char **where, struct error *err);

/* walk.c */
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

/* omit.c */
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

/* demand.c: the most instances that a sound template holds at once. */
size_t flow_demand(const json_t *template, const json_t *params);

/* request.c. Each of these takes over `id`, `arguments` and `request`. */
/* Not to be guessed by anyone who lacks the `salt` of `owner`, which is a run's spec or its sweep.
 */
json_t *flow_request_id(const json_t *owner, const char *purpose, const char *key);
json_t *flow_request(struct position at, json_t *id, const char *method, json_t *arguments);
/* Gives the data. The second is for a call whose failure changes nothing about the run. */
json_t *flow_send(struct position at, json_t *request, struct error *err);
void flow_send_anyway(struct position at, json_t *request);
/* Gives the response of a call that may take long, and cancels it with the run. */
json_t *flow_follow(struct position at, json_t *request, struct error *err);

/* instance.c. All but the first two are about the position's instance. */
void flow_open_slots(struct flow *flow);
void flow_close_slots(struct flow *flow);
#define AUTO_SLOT(name, at) CLEANUP(flow_unlock_slot) struct slot *name = flow_lock_slot(at)
struct slot *flow_lock_slot(struct position at) NONNULL_RESULT;
void flow_unlock_slot(struct slot **slot);
json_t *flow_slot_request_id(struct position at, const struct slot *slot, const char *purpose);
/* Its entry in `instances`, with the references filled in. */
json_t *flow_instance_wish(struct position at, struct error *err);
/* NULL if it does not run. */
json_t *flow_instance_id(struct position at);
/* Starts it if need be, and names it in the record. */
bool flow_find_instance(struct position at, json_t *record, struct error *err);
/* Takes it from the record of a call that an earlier runner made. */
void flow_note_instance(struct position at, const json_t *record);
/* Ends it, if it runs. The next call starts another. */
void flow_release(struct position at);
/* The id that a spawn or a branch gives, for the caller to free; and the end of any instance. */
char *flow_start_instance(struct position at, json_t *request, struct error *err);
void flow_release_id(struct position at, const char *id);

/* varied.c */
/* The value of each name that the stage, or one in it, uses. */
json_t *flow_names_used(struct position at, const json_t *stage);
/* The swept parameters that the results among those depend on, with their values. */
json_t *flow_varied_before(struct flow *flow, const json_t *used);
/* Before each call: notes what it, and from then on its instance, depends on. */
void flow_note_varied(struct position at, const json_t *stage);

/* share.c */
/* The response to the request `call`, or NULL if the point must make it alone. */
json_t *flow_share_call(struct position at, json_t *record, json_t *call);
/* The two ways to an instance of the point's own in the shared state, with the slot locked. The
 * first gives an id for the caller to free, or NULL. The second makes the calls on a new one. */
char *flow_share_branch(struct position at, struct slot *slot);
bool flow_share_repeat(struct position at, const struct slot *slot, const char *id,
                       struct error *err);
/* For a request to a branch: makes its relative paths start in the point's own folder. */
void flow_share_anchor(struct position at, const json_t *record, json_t *request);
void flow_share_forget(struct shared *shared);

/* call.c */
struct outcome flow_call(struct position at, const json_t *stage);

/* reuse.c */
struct outcome flow_reuse(struct position at, const json_t *stage);
