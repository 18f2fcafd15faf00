/* Stuck-at patterns for a design with scan chains. */
#pragma once

#include "atpg/fault_simulator.h"

enum fault_status {
    FAULT_ABSENT, /* the pin is a supply's or a bus's, or its instance has no signal */
    FAULT_UNDETECTED,
    FAULT_DETECTED, /* by fault simulation, in a pattern that is kept */
    FAULT_STOPS_SHIFT,
    FAULT_REDUNDANT,
    FAULT_STATUS_COUNT
};

/* Block b has the patterns from b * BLOCK_PATTERNS on, as a word for each free signal. */
struct patterns {
    uint64_t **blocks;
    int block_count, count;
};

struct atpg {
    const struct fault_model *model;
    struct fault_simulator *simulator;
    enum fault_status *statuses; /* by fault */
    struct patterns patterns;
};

#define AUTO_ATPG(name) CLEANUP(atpg_free) struct atpg name = {0}

/* After `seconds` no more faults go to the solver. Otherwise the result is the same every time. */
void atpg_run(struct atpg *atpg, const struct fault_model *model, int max_patterns, double seconds);
void atpg_free(struct atpg *atpg);
