/* Yosys's cells that hold no state. */
#pragma once

#include "verify/logic/cell.h"

/* False if the cell is of no type that it knows. */
bool operators_add(const struct cell *cell);
