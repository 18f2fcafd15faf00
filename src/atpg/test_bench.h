/* The design as the adapter's test bench simulates it. */
#pragma once

#include "atpg/scan.h"

/* Rebuilds the scan's own netlist as the module under_test, after which the scan is good for
 * nothing. Its only ports are the buses `stimulus` and `response`, so that the bench holds none of
 * the design's names. They have the network's inputs and outputs, from the left.
 *
 * With `has_probes` there are more bits, by which a chain is loaded and read in one cycle. Stimulus
 * has one that turns loading on, and then both have one for each flop of each chain, from its
 * output back. These take what would be shifted in for the flop, and show what would be shifted
 * out. */
void test_bench_make(struct netlist *netlist, const struct scan *scan, bool has_probes);
