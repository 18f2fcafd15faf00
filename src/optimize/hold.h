/* Mends hold violations with the cells that delay most for their area. */
#pragma once

#include "optimize/moves.h"

/* Adds one cell to each violating path that has the setup slack for it, and gives how many it
 * added. A cell is shared by several endpoints if it helps at least `sharing` of them. All the
 * scenarios must be active; tau and the biases are left changed. */
int hold_add_delays(struct moves *moves, float gate_delay, float sharing);
