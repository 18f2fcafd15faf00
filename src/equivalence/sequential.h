/* Proves what holds only in the states that can be reached from reset. */
#pragma once

#include "equivalence/abc.h"
#include "equivalence/search.h"

/* Whether the classes claim something that no point checks: that a latch stays open, or that a
 * register of the netlist starts equal to another or to a constant. The reference's registers need
 * no such proof, since its state at power-up is ours to choose. */
bool match_needs_reset(const struct comparison *comparison, const struct match *matches,
                       size_t reg);

/* Asks whether any of `goals`, or of those claims, can fail after the machine's reset, whatever the
 * netlist's state at power-up. If so, `lead` is set to a way there. Registers of one class share a
 * variable, so the proof is only about what is left. */
enum abc_status sequential_prove(struct machine *machine, const struct search *search,
                                 const struct lits *goals, struct abc *abc, double seconds,
                                 struct trace *lead);
