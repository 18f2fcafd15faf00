/* Both circuits as one state machine, whose state is its registers and its inputs. In a step any
 * inputs may change, clocks and resets among them, and the circuits settle. A flip-flop whose clock
 * rises in the step takes the data that it had before it. */
#pragma once

#include "equivalence/comparison.h"
#include "equivalence/simulation.h"

#define RESET_CYCLES 8

/* The level of every input in each step. */
struct stimulus {
    size_t steps, inputs;
    VECTOR(bool) levels;
};

struct machine {
    struct comparison *comparison;
    lit *next_inputs;          /* a variable for each input's level after the step */
    lit *next_states;          /* of each register */
    struct substitution after; /* turns a function into its value after the step */
    struct cone cone;          /* of the next states and the outputs */
    /* Latches or resets form a loop. A step then follows it only once, and may not settle. */
    bool has_loop;
    /* RESET_CYCLES of every clock, with the resets active and the other inputs at 0. */
    struct stimulus reset;
};

/* This also finds the comparison's clocks and, unless it has some, its resets. */
void machine_build(struct machine *machine, struct comparison *comparison);
void machine_free(struct machine *machine);

static inline bool *stimulus_step(const struct stimulus *stimulus, size_t step)
{
    return stimulus->levels.items + step * stimulus->inputs;
}

/* Adds a step that is like the last, or all 0, and gives its levels. */
bool *stimulus_add_step(struct stimulus *stimulus);
struct stimulus stimulus_copy(const struct stimulus *stimulus);

/* A simulation of the machine with three values, in which all is x at first. The caller sets states
 * and next inputs in `sure`, and may read any function of the state after run_evaluate(). */
struct run {
    const struct machine *machine;
    uint64_t *sure, *staged;
    bool has_started;
};

#define AUTO_RUN(name, machine) CLEANUP(run_free) struct run name = run_make(machine)
struct run run_make(const struct machine *machine);
void run_evaluate(struct run *run);
/* Takes the step that was evaluated. */
void run_commit(struct run *run);
void run_free(struct run *run);
