/* A circuit as a plain state machine, for ABC to search cycle by cycle. */
#pragma once

#include "base/error.h"
#include "equivalence/circuit.h"

/* Writes an AIGER file of what the outputs depend on. Every flip-flop is clocked in every step, an
 * x is 0, and a register starts at its initial value or at 0. */
bool cycles_write(const struct circuit *circuit, const char *path, struct error *err);
