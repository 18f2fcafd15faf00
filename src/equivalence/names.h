/* Pairs the registers of two circuits by their names. A pair is only a guess, for the proof to
 * check. */
#pragma once

#include "equivalence/circuit.h"

/* For each register of `circuit`, the state of its namesake in `reference`, inverted where the two
 * store opposite values; or 0. No register is paired twice. The caller frees the array. */
lit *names_pair_regs(const struct circuit *circuit, const struct circuit *reference);
