/* Parallel-prefix adders, shaped to when each operand's bit arrives and each sum's bit is due. */
#pragma once

#include "optimize/arithmetic_datapath.h"

/* Fills the adder's `sum`. `due` has a time for each bit. The adder spends one part in `sharers` of
 * the slack on being small; with none it is as little late as it can be. So it comes out as
 * anything from a ripple of full adders to Sklansky's. */
void prefix_build(struct datapath *datapath, struct adder *adder, const int *due, int sharers);
