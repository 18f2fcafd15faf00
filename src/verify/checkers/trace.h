/* A run that Yosys's `sat` has found, as a few lines. */
#pragma once

/* Leaves a line of "STEP NAME BITS" for each value in the log of `sat`. */
#define TRACE_FILTER "awk '$1 ~ /^[0-9]+$/ && $2 ~ /^\\\\/ { print $1, substr($2, 2), $NF }'"
#define TRACE_LEGEND "Each step of a run shows, in binary, the signals that have changed."

/* From what that filter has left. The caller frees it. */
char *trace_describe(const char *values);
