/* A library's own scan cells: flip-flops with a multiplexer before their data input. */
#pragma once

#include "design/cell_use.h"
#include "design/netlist.h"

/* The cell takes `scan_in` while `enable` is high, and else `data`. */
struct scan_pins {
    const char *enable, *scan_in, *data;
};

/* False unless the cell is such a flip-flop and has no other input than its clock and resets. */
bool scan_cell_pins(const struct cell *cell, struct scan_pins *pins);
/* The smallest scan cell that may be used and can stand in for a plain flip-flop, or NULL. */
const struct cell *scan_cell_for(const struct cell_rules *rules, const struct cell *plain);
/* Gives an instance that cell, with its connections. The two new inputs are left open. */
void scan_cell_swap(struct netlist *netlist, int instance, const struct cell *scan_cell);
