/* A trace in which an output differs, for a Verilog simulator. */
#pragma once

#include "equivalence/search.h"

/* The testbench fails on the netlist and, with REFERENCE defined, passes on the reference. */
void testbench_write(struct buf *out, const struct machine *machine, const struct trace *trace,
                     const char *top);
