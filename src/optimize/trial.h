/* A local change that can be priced without being made: some gates go, and others come between
 * the nets around them. Every move of the search is a trial.
 *
 * Name the gates that go, then the nets; this finds `present`. Then set the new gates and the
 * sinks of each net, as often as there are ideas to price, and commit the best. */
#pragma once

#include "optimize/timing.h"

#define TRIAL_MAX_NETS 24
#define TRIAL_MAX_GATES 8
#define TRIAL_MAX_PINS 12

struct trial_net {
    int net;             /* NONE for a new one */
    bool is_input;       /* its driver stays as it is */
    struct sinks *sinks; /* for each scenario: its pins, but for those of the trial's gates */
    const int *pins;     /* those of them that have to move here */
    int pin_count;
};

struct trial_gate {
    const struct model *model;
    int gate;   /* the one of those that go that it takes the place of, or NONE */
    int copies; /* side by side, each with its share of the sinks of its one output */
    uint8_t nets[TRIAL_MAX_PINS]; /* for each pin, an index into the trial's nets */
};

/* What a trial would build. Each gate comes after those that drive it. */
struct layout {
    struct trial_net nets[TRIAL_MAX_NETS];
    struct trial_gate gates[TRIAL_MAX_GATES];
    int net_count, gate_count;
};

struct trial {
    struct timing *timing;
    struct layout layout;
    int scope;
    int removed[TRIAL_MAX_GATES], removed_count;
    float present; /* the cost as things are */
    struct sinks *pool;
    int pool_used;
};

/* A trial can be begun any number of times. */
struct trial trial_make(struct timing *timing);
void trial_free(struct trial *trial);
void trial_begin(struct trial *trial, int scope);

void trial_remove(struct trial *trial, int gate);
/* Each gives the net's index in the layout. An output is driven by a gate that goes. */
int trial_add_input(struct trial *trial, int net);
int trial_add_output(struct trial *trial, int net);
int trial_add_new_net(struct trial *trial);
/* Adds a gate that goes, with its nets, and lays it out again as it is. False if it cannot be. */
bool trial_add_gate(struct trial *trial, int gate);

/* Empty sinks for each scenario, which last until the trial is begun again. */
struct sinks *trial_new_sinks(struct trial *trial);
/* Adds a pin to such sinks, or takes it out of those of its net. */
void trial_add_pin(const struct trial *trial, struct sinks *sinks, int pin);
void trial_take_pin(const struct trial *trial, struct sinks *sinks, int pin);
/* Sets `sinks` to two others together, which are or were on `net`. */
void trial_join(const struct trial *trial, struct sinks *sinks, const struct sinks *one,
                const struct sinks *other, int net);

/* The layout's cost, or any figure from `bound` up if it is that high. */
float trial_cost(const struct trial *trial, float bound);
/* What a net's timing costs now, which is the most that a faster driver could save. */
float trial_stake(const struct trial *trial, int net);
/* The cost of the inputs if the new gates were no load on them. No layout costs less. */
float trial_floor(const struct trial *trial);
/* Changes the graph, and updates the timing of the trial's nets. Gates that then drive nothing
 * are removed. */
void trial_commit(struct trial *trial);
