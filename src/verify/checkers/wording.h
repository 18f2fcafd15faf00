/* A fault in a netlist, in the terms of the source that it came from. */
#pragma once

#include "verify/checkers/dut.h"

/* "file:line" of a cell of Yosys's JSON, for the caller to free; or NULL if it has none. */
char *wording_line_of(const json_t *cell);

/* slang gives no place to an expression that starts or ends in a macro. This gives such a cell that
 * of the first assignment with a macro to the signal that it leads to. */
void wording_place_macros(const struct bench *bench, const json_t *module);

/* Adds to each {cell, port, bit, kind} its `source`, the `signal` that it spoils and the `change`.
 */
void wording_describe(json_t *faults, const struct bench *bench, const json_t *module);
