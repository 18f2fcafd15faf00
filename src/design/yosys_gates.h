/* What synthesis to a clock period needs to know of a library's gates. */
#pragma once

#include "design/cell_use.h"

/* A genlib file for ABC's mappers: the smallest gate of each function, with delays in fiftieths of
 * yosys_inverter_delay(). */
void yosys_write_gates(struct buf *out, const struct cell_rules *rules);

/* The delay in ns of the smallest inverter when it drives four of its kind; 0 if it has none. */
double yosys_inverter_delay(const struct cell_rules *rules);

/* [cell, input, input, input, sum, carry], or [] if no full adder is smaller than its gates. */
json_t *yosys_full_adder(const struct cell_rules *rules);

/* [cell, clock, enable, output, pins to tie low...] of the smallest clock gate for registers of
 * the rising edge, or []. */
json_t *yosys_clock_gate(const struct cell_rules *rules);
