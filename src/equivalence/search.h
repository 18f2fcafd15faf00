/* Looks by simulation for a sequence from reset in which an output differs.
 *
 * A difference counts only where the reference's value does not rest on an x, or on a register that
 * may have started otherwise than in the netlist. So a trace that is found is a true failure,
 * whatever was guessed about the classes. */
#pragma once

#include "equivalence/machine.h"
#include "equivalence/points.h"

/* How the circuits start, and what the inputs then do. */
struct trace {
    struct stimulus stimulus; /* it begins with the machine's reset */
    /* By register, '0', '1' or 'x'. With NULL all are x, as are black boxes and floating nets. */
    char *power_up;
};

void trace_free(struct trace *trace);

struct search {
    const struct machine *machine;
    /* By register of the reference, whose value it takes at power-up. One that leads itself is x.
     */
    const struct match *power_up;
    const struct match *matches;
    bool
        *has_parted; /* set for each register that is seen to differ from its leader in `matches` */
    double deadline;
    uint64_t seed;
};

/* Each step in `effort`, from 0, allows longer sequences and more of them. */
bool search_from_reset(struct search *search, int effort, struct trace *found);
/* Follows `lead`, whose `power_up` needs only the netlist's registers, and goes on at random. */
bool search_after(struct search *search, const struct trace *lead, int effort, struct trace *found);

struct difference {
    const struct output *output; /* NULL if there is none */
    char values[SIDES];          /* '0', '1', 'x' or 'z' */
};

/* Gives the output that differs at the end. `visit` may be NULL, or gets the value of every
 * register after each step. */
struct difference trace_replay(const struct machine *machine, const struct trace *trace,
                               void (*visit)(void *context, size_t step, const char *states),
                               void *context);
