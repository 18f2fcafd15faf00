/* The edits that make one graph of another, for the timer's adapter. */
#pragma once

#include "optimize/graph.h"

/* Gives {nets, gates, dropped}, in which gates have their numbers in `before`.
 *
 * `nets` lists those that the edits name by their place in it. Each is [GATE, PIN] for the net that
 * this pin is on before any edit, or [GATE] for a new net in that gate's module.
 * `gates` has [GATE, CELL, [PIN, NET]...] for a gate that gets another cell or has pins moved,
 * [GATE, ""] for one that goes, and [-1 - GATE, CELL, [PIN, NET]...] for a new one in that gate's
 * module. `dropped` lists the nets that are left without pins. */
json_t *changes_between(const struct graph *before, const struct graph *after);
