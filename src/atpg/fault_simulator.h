/* Fault simulation of 64 patterns at once. A signal's values in them are the bits of one word. */
#pragma once

#include "atpg/fault_model.h"

#define BLOCK_PATTERNS 64

struct fault_simulator;

/* It lives as long as the model's network. */
struct fault_simulator *fault_simulator_new(const struct fault_model *model);
/* Simulates the good network, with a word for each of the model's free signals. Gives the value of
 * each known signal, until the next call. */
const uint64_t *fault_simulator_load(struct fault_simulator *simulator, const uint64_t *inputs);
/* The patterns in which the fault changes an output or a captured value. It is quickest to ask for
 * the faults of later gates first. */
uint64_t fault_simulator_detect(struct fault_simulator *simulator, int fault);
