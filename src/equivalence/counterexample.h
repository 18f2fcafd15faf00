/* A trace in which an output differs, as a caller is told of it. */
#pragma once

#include "equivalence/search.h"

/* {point, expected, found, cycle, register?, inputs, state}, or NULL if the trace does not fail. */
json_t *counterexample_describe(const struct machine *machine, const struct match *matches,
                                const struct trace *trace);
