/* The design's side of the harness: it answers a test's requests from a simulation in this process.
 *
 * A request is a line with the number of an instance and the bits of its inputs, and the answer is
 * a line with the bits of its outputs. Both end in a spare bit, so that neither is empty, and
 * before that have the first port. Number 0 asks for a new instance. Its answer is the instance's
 * number and two masks: the inputs whose rise, and whose fall, can change an output at once.
 * Waiting is what costs most, so a request that changes none of those may negate the number, and
 * gets no answer. */
#pragma once

#include "sandbox/spec.h"
#include "verify/checkers/model.h"

#define HOST_MAX_INSTANCES 8

/* What answers a test. Whichever of these is set, the same work is done for each request, so not
 * even the time that an answer takes tells a wrong design from the right one. */
struct host {
    const struct model *model;
    const uint64_t *faults; /* as for simulation_new(); lane HOST_LANE answers */
    const literal *flipped; /* one of the circuit's outputs, which is answered inverted; or NULL */
    const struct model *other; /* a design with the same ports that runs beside it, or NULL */
    bool other_answers;
    size_t last_step; /* it stops answering after so many, unless that is 0 */
    /* Sees the model after each step. */
    void (*watch)(void *context, const struct simulation *simulation, size_t step);
    void *context;

    /* In place of all those, a program that reads requests on descriptor 8 and answers on 9. */
    const struct sandbox_spec *program;
};

#define HOST_LANE 1
/* What the stand-in prints before it ends the test for want of an answer. */
#define HOST_GONE "hacoo: no design"

struct host_report {
    size_t steps;                   /* answers */
    bool was_cut;                   /* at `last_step` */
    bool too_many;                  /* instances were asked for */
    bool differed;                  /* an answer was not the design's */
    size_t first_wrong, last_wrong; /* the lowest and highest output that was not */
};

/* Returns once the test has closed its end, or has asked for what cannot be answered. */
struct host_report host_serve(const struct host *host, int requests, int answers);

/* The Verilog of the module that stands in for the design on the test's side. The caller frees it.
 */
char *host_write_stand_in(const struct dut *design);
