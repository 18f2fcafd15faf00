/* Finds the classes of registers. Each function takes a match for every register. */
#pragma once

#include "equivalence/machine.h"
#include "equivalence/points.h"
#include "equivalence/prover.h"

/* Says whether every register has found a namesake. */
bool match_by_name(const struct comparison *comparison, struct match *matches);

/* Keeps the pairs that `is_named` marks, and gives each other register the class of those that
 * always hold its value or the inverse. Without a prover it goes by simulation alone. */
void match_by_function(const struct machine *machine, struct prover *prover, struct match *matches);
