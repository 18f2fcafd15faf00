/* Simulates 64 copies of a circuit at once, one in each bit of a machine word. All get the same
 * inputs. Lane 0 is the design, and each other lane may have faults switched on. */
#pragma once

#include "verify/logic/logic.h"

#define SIMULATION_LANES 64

/* What all simulations of one circuit share. The circuit must outlive it. */
struct wiring;
struct wiring *wiring_new(const struct logic *circuit) NONNULL_RESULT;
void wiring_free(struct wiring *wiring);

/* `faults` has, for each of the circuit's, the lanes in which it is on; NULL is none. It must
 * outlive the simulation. */
struct simulation;
struct simulation *simulation_new(const struct wiring *wiring,
                                  const uint64_t *faults) NONNULL_RESULT;
/* The same, but a register with no initial value starts at 0, as it does for the prover. */
struct simulation *simulation_new_at_zero(const struct wiring *wiring,
                                          const uint64_t *faults) NONNULL_RESULT;
void simulation_free(struct simulation *simulation);

/* Applies one of the letters 0, 1, x or z to each input, the last input first, and lets the circuit
 * settle. Data arrives before a clock that changes with it. */
void simulation_step(struct simulation *simulation, const char *inputs);

/* The letter of a value in one lane. */
char simulation_letter(const struct simulation *simulation, literal value, unsigned lane);
/* The lanes in which it differs from lane 0; and those of them in which both are 0 or 1. */
uint64_t simulation_differing(const struct simulation *simulation, literal value);
uint64_t simulation_opposite(const struct simulation *simulation, literal value);
