/* A circuit beside a copy with one fault switched on, as binary AIGER for a prover. Its one output
 * is 1 when the two differ. All that is x or z counts as 0. */
#pragma once

#include "base/buf.h"
#include "verify/logic/logic.h"

/* Has no state: the two share their registers, and differ if an output or any register's next value
 * does. If they never can, the fault changes nothing. The reverse does not hold. */
void miter_write_local(struct buf *out, const struct logic *circuit, size_t fault);

/* Each has its own registers, and they differ if an output does. One step is one round of the
 * simulator's, so all that a simulation can do is among its runs. Its inputs are the circuit's. */
void miter_write_sequential(struct buf *out, const struct logic *circuit, size_t fault);
