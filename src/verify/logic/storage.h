/* Yosys's registers, latches and memories. Each is false for a cell that it cannot model. */
#pragma once

#include "verify/logic/cell.h"

bool storage_add_register(const struct cell *cell);
bool storage_add_memory(const struct cell *cell);
