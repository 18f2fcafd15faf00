/* What synthesis says of the sums and products that it has rebuilt. No prover can match two
 * different trees of adders, so the proof goes by way of a design that has both, each in a module
 * of its own. */
#pragma once

#include "design/library.h"
#include "equivalence/comparison.h"

/* Reads cut.json, the design with each sum in a module, and trees.json, the adders of each such
 * module. Adders are used only once algebra has shown them equal to their operators, and the rest
 * only gives the points steps to prove. So hints that are wrong, stale or missing change no
 * verdict. */
void hints_apply(struct comparison *comparison, const char *folder, const char *top,
                 const struct library *library);
