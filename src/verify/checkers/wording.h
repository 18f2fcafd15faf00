/* A fault in a netlist, in the terms of the source that it came from. */
#pragma once

#include "verify/checkers/dut.h"

/* "file:line" of a cell of Yosys's JSON, for the caller to free; or NULL if it has none. */
char *wording_line_of(const json_t *cell);

/* Adds to each {cell, port, bit, kind} its `source`, the `signal` that it spoils and the `change`.
 */
void wording_describe(json_t *faults, const struct bench *bench, const json_t *module);
