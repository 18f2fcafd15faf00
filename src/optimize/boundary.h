/* What the real timer says of a design in each mode, and the scenarios that are made from that. */
#pragma once

#include "optimize/models.h"
#include "optimize/timing.h"

enum fact_kind {
    FACT_CLOCK,
    FACT_CONSTANT,
    FACT_DERATE,
    FACT_SAMPLE,
    FACT_LOAD,
    FACT_WIRED,
    FACT_WIRE,
    FACT_CUT,
    FACT_DRIVE,
    FACT_START,
    FACT_END,
};

/* A line of a problem's modes, in ns, pF and their quotient. */
struct fact {
    enum fact_kind kind;
    int mode, corner; /* NONE for every corner */
    int place;        /* a net or a pin */
    float values[3];  /* NAN for those that are left out */
    const struct model *cell;
    int cell_pin;
    bool is_early;
    uint8_t edge;
    int class, clock_class; /* the second is that of its clock edge alone */
};

/* Gives the timing its scenarios, and calibrates them. Its graph must be settled. The result is the
 * most by which the two timers differed on an endpoint's arrival. */
float boundary_apply(struct timing *timing, const struct models *models, const struct fact *facts,
                     int count, int mode_count, int class_count);
