/* The local changes that the search makes. Each looks at one net, whose timing is up to date, makes
 * the best change of its kind if that lowers the cost, and says whether it did. */
#pragma once

#include "optimize/models.h"
#include "optimize/trial.h"

struct moves {
    struct trial trial;
    const struct models *models;
    struct templates *templates; /* made when they are first needed */
    float unit_area;             /* of the smallest inverter or buffer */
    float least_gain;            /* that is worth a change */
    int round;                   /* varies which of many alternatives are looked at */
    /* Only new cells for gates and single buffers, which is all that api_size_cell and
     * api_insert_buffer can do. */
    bool is_simple;
    /* If set, it is called with each layout that gains, and nothing is changed. */
    void (*offer)(void *context, const struct trial *trial, float gain);
    void *context;

    struct layout best;
    float best_cost;
    bool has_best;
    struct ranked_pin *ranked;
    int *pins, pin_room;
};

struct moves moves_make(struct timing *timing, const struct models *models);
void moves_free(struct moves *moves);

/* For the moves: after the trial's nets are named, then for each layout, and at the end. */
void moves_open(struct moves *moves);
bool moves_consider(struct moves *moves);
bool moves_commit(struct moves *moves);
/* Puts a net's movable sinks in `pins`, the most critical first if `ranked`, and counts them. */
int moves_list_sinks(struct moves *moves, int net, int scope, bool ranked);

/* Another cell for the net's driver, or its inputs in another order. */
bool move_resize(struct moves *moves, int net);
/* Buffers, pairs of inverters or a copy of the driver, for the less critical sinks. */
bool move_split(struct moves *moves, int net);
/* All or some of the sinks to other nets with the same signal. */
bool move_merge(struct moves *moves, int net);
/* Other gates for the function of the net. */
bool move_remap(struct moves *moves, int net);
