/* Elaborated RTL, as Yosys writes it in JSON, made safe to optimize.
 *
 * Yosys takes z, and a net without a driver, for a value that it may choose, and so removes
 * three-state drivers and registers without a word. Here each z becomes an explicit driver, and
 * each fault becomes a cell of unknown value. If optimization cannot remove that cell, the fault
 * reaches the hardware. */
#pragma once

#include "base/json.h"

/* Rewrites the design in place. Where it has a z, its assignments must be buffers, so that they
 * have a direction. What has the attribute `two_state` starts at 0. Gives:
 *   changed   whether anything was rewritten
 *   faults    by the name of its $anyseq cell: {problem, src, net?, alias?, certain?}; one that
 *             is `certain` has no cell
 *   floating  by module, the ports that got a `$__three_state` cell (pins A, E and Y), each with
 *             its direction; and as "stored", those that show a z which a register has read */
json_t *rtl_prepare(json_t *design);

/* Gives the places of the `if` and `case` statements that an x may decide, in a flat module without
 * memories. If there are any, the module is left with one output, which is 1 when a simulator gives
 * some output 0 or 1 and the netlist does not. Its registers start in reset. The comparators of
 * `case` items must have the attribute `is_case_item`. `has_x` says that the RTL writes an x. */
json_t *rtl_compare_with_simulator(json_t *design, const char *top, bool has_x);

/* In a design of simple gates, puts a `$__clock_gate_P` or `_N` cell (pins C, E and Y; the letter
 * is the level of E that lets the clock pass) in the place of the enable of each large enough group
 * of registers. Gives how many. */
size_t rtl_gate_clocks(json_t *design);
